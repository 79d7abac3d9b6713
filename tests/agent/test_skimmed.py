"""No decision rests on words that the spotter missed. Here it misses all, and the scenery never rests."""

import asyncio
import itertools
import time
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from agentd.agent.aiming import Aimer
from agentd.agent.config.conditions import Condition
from agentd.agent.config.realtime import Grid
from agentd.agent.deciding import Decider, Question
from agentd.agent.files import WrittenFiles
from agentd.agent.judge import Judge
from agentd.agent.places import Places
from agentd.agent.senses import Senses
from agentd.agent.state import RunState
from agentd.agent.verification import Verifier
from agentd.perception.geometry import Box, Point
from agentd.perception.observation import Frame
from tests.perception.pictures import fresh_perceiver, texts, texture, write

VICTORY = Condition(text="Victory")


@pytest.fixture
def senses(monkeypatch):
    """The word Victory has come up, unread."""
    senses, seeds = Senses(None, fresh_perceiver(), RunState(), False), itertools.count()
    search = senses.perceiver.text.search
    monkeypatch.setattr(search.spotter, "chances", lambda _, tiles: np.zeros(tiles.shape))
    monkeypatch.setattr(search, "_next_part", np.zeros_like)

    async def next_frame():
        image = texture(640, 360, seed=(seed := next(seeds)), grain=15)
        write(image, "Level 3", 20, 20, 24)
        write(image, "Victory" if seed else "", 260, 200, 24)
        return replace(Frame.of(image), time=time.perf_counter())

    senses.next_frame = next_frame
    assert [texts(asyncio.run(senses.look())) for _ in range(2)] == [["Level 3"]] * 2
    yield senses
    senses.thread.shutdown()


@pytest.fixture
def judge():
    return Judge({}, WrittenFiles([], {}), str)


def test_a_branch_is_taken_on_a_full_reading(senses, judge):
    assert asyncio.run(Decider(senses, judge, RunState()).decide(Question(VICTORY, 60))) is True


def test_words_that_were_there_before_the_action_prove_nothing_about_it(senses, judge):
    baseline = SimpleNamespace(unhovered=senses.observation, hovered=senses.observation)
    claim = asyncio.run(Verifier(senses, judge, RunState()).claim(baseline, None, VICTORY, None, False))
    assert claim.expect_held_before


def test_a_missing_word_has_the_next_reading_look_for_it(senses, judge):
    senses.careful.append(judge.careful_areas)
    absent = Condition(no_text="Victory")
    assert judge.holds(absent, senses.observation) is None
    assert judge.holds(absent, asyncio.run(senses.look())) is False


def test_the_label_under_the_pointer_is_read(senses):
    executor = SimpleNamespace(pointer_target=Point(290, 212))
    aimer = Aimer(senses, None, executor, None, None, SimpleNamespace(thread=None))
    assert "Victory" in texts(asyncio.run(senses.look(aimer.under_the_pointer)))


def test_a_cell_is_not_empty_because_its_word_was_missed(senses):
    grids = {"board": Grid(region=(0.3, 0.4, 0.7, 0.8), columns=1, rows=1)}
    judge = Judge({}, WrittenFiles([], {}), str, grids)
    places, empty = Places(grids, judge, senses.perceiver), Condition(cell="column 1 row 1", shows="")
    frame = senses.observation.frame
    assert judge.holds(empty, places.with_cells(senses.observation)) is None
    assert judge.careful_areas(frame) == judge.worded_areas(empty)(frame) == [Box(192, 144, 448, 288)]
    in_full = places.with_cells(senses.perceiver.observe(frame, judge.careful_areas(frame)))
    assert [cell.state for cell in in_full.cells] == ["Victory"]
    assert judge.holds(empty, in_full) is False
