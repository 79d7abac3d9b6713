"""What `never_confirm` takes for its words, and for a way out."""

import numpy as np
import pytest

from agentd.actuation.confirming import WaysOut
from agentd.agent.conditions.evaluator import ConditionEvaluator
from agentd.agent.conditions.files import WrittenFiles
from agentd.agent.tick.lookout import may_hold
from agentd.config.conditions import Condition
from agentd.perception.geometry import Box, Point
from agentd.perception.observation import Frame, Kind, Mark, Observation, Scene

FRAME = Frame.of(np.full((300, 400, 3), 90, np.uint8))
JUDGE = ConditionEvaluator({}, WrittenFiles([], {}), lambda _pixels: "")
FIRST_LINE = Point(150, 110)


def screen(*lines, kind=Kind.TEXT, scene=Scene.DIALOG):
    marks = (Mark(n, Box(100, 100 + 24 * n, 300, 120 + 24 * n), text, kind) for n, text in enumerate(lines))
    return Observation(FRAME, tuple(marks), scene)


@pytest.mark.parametrize(
    "line", ["Spend 5 GEMS?", "50gems", "1 gem", "5 gerns", "5 qems", "SpendGems", "g ems"]
)
def test_a_possible_misreading_holds_in_any_scene(line):
    assert all(may_hold(Condition(text="gems"), screen(line, scene=scene), JUDGE) for scene in Scene)


@pytest.mark.parametrize("line", ["Games", "It gets dark", "Items", "Gemstone Valley", "Stratagems"])
def test_other_words_do_not(line):
    assert not may_hold(Condition(text="gems"), screen(line), JUDGE)


def test_a_phrase_may_wrap_and_a_region_or_a_second_condition_narrows_it():
    seen = screen("This costs real", "money")
    assert may_hold(Condition(text="real money"), seen, JUDGE)
    assert not may_hold(Condition(text="money", region=(0, 0.8, 1, 1)), seen, JUDGE)
    assert not may_hold(Condition(all=[{"text": "money"}, {"text": "Buy"}]), seen, JUDGE)
    assert not may_hold(Condition(checked="Use gems"), seen, JUDGE)


@pytest.mark.parametrize(
    ("label", "is_way_out"),
    [("CANCEL", True), ("< Back", True), ("No, thanks", True), ("Schließen", True), ("取消", True)]
    + [(label, False) for label in ("OK", "Skip", "Buy back", "Cancel for 5 gems", "Pack", "")],
)
def test_only_a_whole_label_is_a_way_out(label, is_way_out):
    assert WaysOut([]).has_point(screen(label, kind=Kind.BUTTON), FRAME, FIRST_LINE) == is_way_out


def test_a_cursor_may_garble_a_way_out_but_no_other_button_takes_its_place():
    ways = WaysOut([])
    labels = "Ca4el", "Cancel", "Ca4el", "Confirm"
    assert [ways.has_point(screen(label), FRAME, FIRST_LINE) for label in labels] == [
        False,
        True,
        True,
        False,
    ]
