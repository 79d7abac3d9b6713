import time
from dataclasses import replace

import numpy as np
import pytest

from agentd.agent.conditions.evaluator import ConditionEvaluator
from agentd.agent.conditions.files import WrittenFiles
from agentd.config.conditions import Condition, Sensor
from agentd.perception.change import tiles_under
from agentd.perception.geometry import Box
from agentd.perception.images import write_image
from agentd.perception.observation import Frame, Kind, Mark, Observation, Scene

PIXELS = np.random.default_rng(0).integers(0, 200, (100, 400, 3), np.uint8)
LABELS = {
    "Euro (EUR)": (0, 0),
    "Gold:": (0, 40),
    "Debt -50": (0, 80),
    "8,100": (90, 40),
    "Skip Al moves": (300, 0),
    "Britlsh Poumd": (300, 80),
}


def screen(scene=Scene.MENU):
    marks = [Mark(1, Box(x, y, x + 80, y + 14), text, Kind.TEXT) for text, (x, y) in LABELS.items()]
    return Observation(Frame.of(PIXELS), tuple(marks), scene)


def holds(condition, seen, sensors=None):
    evaluator = ConditionEvaluator(
        {name: Sensor(**s) for name, s in (sensors or {}).items()}, WrittenFiles([], {}), lambda _: "12"
    )
    return evaluator.holds(Condition(**condition), seen)


@pytest.mark.parametrize(
    ("condition", "truth"),
    [
        ({"text": "euro"}, True),
        ({"text": "Eur o pe"}, False),
        ({"text": "Gol"}, None),
        ({"text": "Gold 8,100"}, True),
        ({"text": "100"}, False),
        ({"text": "Debt 50"}, False),
        ({"text": "Debt -50"}, True),
        ({"text": "Gold 8,101"}, False),
        ({"text": "Skip AI moves"}, True),
        ({"text": "Euro", "region": [0.5, 0, 1, 1]}, False),
        ({"no_text": "Euro"}, False),
        ({"no_text": "Dollar"}, True),
        ({"no_text": "British Pound"}, None),
        ({"window": "closed"}, False),
        ({"all": [{"text": "Euro"}, {"no_text": "British Pound"}]}, None),
        ({"all": [{"text": "Dollar"}, {"no_text": "British Pound"}]}, False),
        ({"any": [{"text": "Euro"}, {"no_text": "British Pound"}]}, True),
        ({"any": [{"text": "Dollar"}, {"no_text": "British Pound"}]}, None),
    ],
)
def test_conditions_have_three_values(condition, truth):
    assert holds(condition, screen()) is truth


@pytest.mark.parametrize("seen", [None, screen(Scene.LOADING)])
def test_the_screen_is_unknown_while_loading_or_closed(seen):
    assert holds({"text": "Euro"}, seen) is None
    assert holds({"no_text": "Dollar"}, seen) is None


def test_missing_words_prove_nothing_under_another_window_or_on_a_featureless_picture():
    covered = replace(screen(), frame=replace(screen().frame, covered=(Box(0, 0, 200, 100),)))
    assert holds({"no_text": "Dollar"}, covered) is None
    assert holds({"no_text": "Dollar", "region": [0.6, 0, 1, 1]}, covered) is True
    gradient = np.broadcast_to(np.arange(100, dtype=np.uint8)[:, None, None], PIXELS.shape).copy()
    assert holds({"no_text": "Dollar"}, Observation(Frame.of(gradient), (), Scene.WORLD)) is None
    assert holds({"no_text": "Dollar"}, Observation(Frame.of(PIXELS), (), Scene.WORLD)) is True


def test_a_small_window_may_hide_a_word_or_a_digit_but_a_taskbar_on_the_rim_does_not():
    gold = {"gold": {"number": [0.2, 0.3, 0.8, 0.7]}}
    for cover, truth in ((Box(200, 40, 220, 54), None), (Box(0, 95, 400, 100), True)):
        seen = replace(screen(), frame=replace(screen().frame, covered=(cover,)))
        assert holds({"no_text": "Dollar"}, seen) is truth
        assert holds({"sensor": "gold", "below": 100}, seen, gold) is truth


def test_a_sensor_is_unknown_outside_its_when():
    for when, truth in (("Gold", True), ("Silver", None)):
        sensors = {"gold": {"number": [0, 0, 1, 1], "when": {"text": when}}}
        assert holds({"sensor": "gold", "above": 11, "below": 13}, screen(), sensors) is truth


def test_a_template_matches_only_in_its_region(tmp_path):
    write_image(tmp_path / "coin.png", PIXELS[10:40, 20:50].copy())
    condition = {"image": str(tmp_path / "coin.png")}
    assert holds(condition, screen()) is True
    assert holds({**condition, "region": [0.5, 0, 1, 1]}, screen()) is False


def test_only_a_file_written_during_the_run_counts(tmp_path):
    home = tmp_path / "[me]"
    home.mkdir()
    (home / "old.sav").write_text("won")
    condition = Condition(file="~/*.sav", contains="won")
    evaluator = ConditionEvaluator(
        {}, WrittenFiles([condition], {"HOME": str(home), "USERPROFILE": str(home)}), str
    )
    assert evaluator.holds(condition, None) is False
    (home / "new.sav").write_text("lost")
    assert evaluator.holds(condition, None) is False
    (home / "old.sav").write_text("won twice", encoding="utf-16")
    assert evaluator.holds(condition, None) is True


@pytest.mark.parametrize(
    ("state", "checked", "unchecked"), [("on", True, False), ("off", False, True), (None, None, None)]
)
def test_a_checkbox_whose_state_is_unsure_is_neither(state, checked, unchecked):
    seen = replace(screen(), marks=(Mark(1, Box(0, 0, 80, 14), "Music", Kind.CHECKBOX, state=state),))
    assert (holds({"checked": "music"}, seen), holds({"unchecked": "music"}, seen)) == (checked, unchecked)


def test_words_are_not_known_to_be_missing_where_text_was_only_skimmed():
    evaluator = ConditionEvaluator({}, WrittenFiles([], {}), str)
    seen = replace(screen(), skimmed=tiles_under([Box(300, 30, 400, 60)], (13, 50)))
    frame = replace(seen.frame, time=time.perf_counter())
    assert evaluator.holds(Condition(no_text="Euro"), seen) is False
    assert evaluator.areas_to_read_in_full(frame) == []
    right = Condition(no_text="Dollar", region=[0.5, 0, 1, 1])
    assert evaluator.holds(right, seen) is None
    assert evaluator.seems(right, seen)
    assert evaluator.areas_to_read_in_full(frame) == [Box(200, 0, 400, 100)]
    assert evaluator.holds(Condition(no_text="Dollar", region=[0, 0, 0.5, 1]), seen) is True
    assert evaluator.areas_to_read_in_full(replace(frame, time=frame.time + 600)) == []
