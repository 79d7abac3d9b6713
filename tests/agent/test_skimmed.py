"""No decision rests on words that the spotter missed. Here it misses all, and the scenery never rests."""

import asyncio
import itertools
import time
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from agentd.agent.conditions.evaluator import ConditionEvaluator
from agentd.agent.conditions.files import WrittenFiles
from agentd.agent.observer import Observer
from agentd.agent.step.aiming import Aimer
from agentd.agent.step.deciding import Branch, BranchDecider
from agentd.agent.step.places import ConfiguredTargets
from agentd.agent.verification.verifier import Verifier
from agentd.config.conditions import Condition
from agentd.config.realtime import Grid
from agentd.perception.geometry import Box, Point
from agentd.perception.observation import Frame
from agentd.run.state import RunState
from tests.perception.pictures import fresh_perceiver, texts, texture, write

VICTORY = Condition(text="Victory")


@pytest.fixture
def full_read_areas():
    return []


@pytest.fixture
def observer(monkeypatch, full_read_areas):
    """The word Victory has come up, unread."""
    observer, seeds = Observer(fresh_perceiver(), RunState(), None, full_read_areas), itertools.count()
    search = observer.perceiver.text.search
    monkeypatch.setattr(search.spotter, "chances", lambda _, tiles: np.zeros(tiles.shape))
    monkeypatch.setattr(search, "_next_part", np.zeros_like)

    async def next_frame():
        image = texture(640, 360, seed=(seed := next(seeds)), grain=15)
        write(image, "Level 3", 20, 20, 24)
        write(image, "Victory" if seed else "", 260, 200, 24)
        return replace(Frame.of(image), time=time.perf_counter())

    observer.next_frame = next_frame
    assert [texts(asyncio.run(observer.look())) for _ in range(2)] == [["Level 3"]] * 2
    return observer


@pytest.fixture
def evaluator():
    return ConditionEvaluator({}, WrittenFiles([], {}), str)


def test_a_branch_is_taken_on_a_full_reading(observer, evaluator):
    assert asyncio.run(BranchDecider(observer, evaluator).decide(Branch(VICTORY, 60), 60)) is True


def test_words_that_were_there_before_the_action_prove_nothing_about_it(observer, evaluator):
    baseline = SimpleNamespace(unhovered=observer.observation, hovered=observer.observation)
    claim = asyncio.run(Verifier(observer, evaluator).claim(baseline, None, VICTORY, None, False))
    assert claim.expect_held_before


def test_a_missing_word_has_the_next_reading_look_for_it(observer, evaluator, full_read_areas):
    full_read_areas.append(evaluator.areas_to_read_in_full)
    absent = Condition(no_text="Victory")
    assert evaluator.holds(absent, observer.observation) is None
    assert evaluator.holds(absent, asyncio.run(observer.look())) is False


def test_the_label_under_the_pointer_is_read(observer):
    executor = SimpleNamespace(own_cursor=None, pointer_target=Point(290, 212))
    aimer = Aimer(observer, None, executor, None, None, None)
    assert "Victory" in texts(asyncio.run(observer.look(aimer.under_the_pointer)))


def test_a_cell_is_not_empty_because_its_word_was_missed(observer):
    grids = {"board": Grid(region=(0.3, 0.4, 0.7, 0.8), columns=1, rows=1)}
    evaluator = ConditionEvaluator({}, WrittenFiles([], {}), str, grids)
    places, empty = (
        ConfiguredTargets(grids, evaluator, observer.perceiver),
        Condition(cell="column 1 row 1", shows=""),
    )
    frame = observer.observation.frame
    assert evaluator.holds(empty, places.with_cells(observer.observation)) is None
    assert (
        evaluator.areas_to_read_in_full(frame)
        == evaluator.worded_areas(empty)(frame)
        == [Box(192, 144, 448, 288)]
    )
    in_full = places.with_cells(observer.perceiver.observe(frame, evaluator.areas_to_read_in_full(frame)))
    assert [cell.state for cell in in_full.cells] == ["Victory"]
    assert evaluator.holds(empty, in_full) is False
