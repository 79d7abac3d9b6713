"""The benchmark's own bookkeeping, and its game."""

from contextlib import closing

import pytest

from agentd.bench.speed import ticking
from agentd.bench.speed.arena import arena
from agentd.bench.speed.contender import Contender
from agentd.bench.speed.figures import Settings
from agentd.bench.speed.probe import Probe, Stretch
from agentd.perception.capture import RATE
from tests.support.runs import wait_until


def test_late_and_dropped_ticks_both_count_against_punctuality():
    ends = {slot: 1.2 if slot == 7 else 0.3 for slot in range(12) if slot not in (3, 4)}
    ticks = [((slot + 0.1) / RATE, (slot + end) / RATE) for slot, end in ends.items()]
    timing, figures = ticking.punctuality(Stretch(0.5 / RATE, 11.5 / RATE, ticks))
    assert [figure.value for figure in figures[:2]] == pytest.approx([0.8 * RATE, 70])
    assert not any(figure.met for figure in figures)
    assert max(timing.seconds) == pytest.approx(1.2 / RATE)


def test_a_real_session_answers_the_games_danger_while_its_model_works(tmp_path):
    with (
        arena(Settings("tiny", None, 1, 1, tmp_path), "flashes", ticking.REFLEX) as place,
        closing(Contender("the run", Probe, place.config, "tiny", tmp_path / "run")) as probe,
    ):
        wait_until(place.game_log)
        _, busy = probe.call("play", 1.5)
        assert "key" in [event["event"] for event in place.game_log()]
    assert busy.ticks
    assert busy.model_cores > 0
