"""What the controls do, from made-up tracks."""

from itertools import chain

import numpy as np
import pytest

from agentd.steering.controls import DIRECTIONS, Keys
from agentd.steering.response import Samples, fit_of, learn

TRIAL = np.array(list(chain.from_iterable(Keys(DIRECTIONS).trial(number) for number in range(3))))


def track(gains, keep=0.0, delay=1, drift=0.0, axis=0, controls=TRIAL):
    velocity, places = 0.0, np.zeros((len(controls), 2))
    for tick in range(1, len(controls)):
        push = controls[tick - 1 - delay] @ gains if tick > delay else 0
        velocity = keep * velocity + push + drift
        places[tick, axis] = places[tick - 1, axis] + velocity
    noise = np.random.default_rng(0).uniform(-0.5, 0.5, places.shape)
    return Samples(places + noise, np.ones(len(controls), bool), controls)


@pytest.mark.parametrize(("keep", "delay"), [(0.0, 0), (0.0, 3), (0.6, 1), (0.86, 2)])
def test_delay_and_inertia_are_found(keep, delay):
    across, down = learn(track([-4, 4, 0, 0], keep, delay), 1, 0.5).axes
    assert down is None
    assert (across.keep, across.delay) == (keep, delay)
    assert across.gains == pytest.approx([-4, 4, 0, 0], abs=0.5)


def test_a_key_does_what_it_does_and_not_what_it_is_called():
    across, down = learn(track([-5, 5, 0, 0], axis=1), 1, 0.5).axes
    assert across is None
    assert down.gains == pytest.approx([-5, 5, 0, 0], abs=0.5)


def test_gravity_is_found():
    down = learn(track([0, 0, -2, 0], 0.93, drift=0.5, axis=1), 1, 0.5).axes[1]
    assert (down.gains[2], down.drift) == pytest.approx((-2, 0.5), abs=0.2)


def test_a_jump_is_a_leap():
    samples, rising = track([-4, 4, 0, 0]), 0.0
    heights = samples.places[:, 1]
    for tick in range(2, len(heights)):
        takes_off = TRIAL[tick - 1, 2] > TRIAL[tick - 2, 2] and heights[tick - 1] >= 0
        rising = 16 if takes_off else rising - 1.5
        heights[tick] = min(0, heights[tick - 1] - rising)
    leap = learn(samples, 1, 0.5).leap
    assert (leap.control, leap.axis) == (DIRECTIONS.index("up"), 1)
    assert (leap.height, leap.rise) == pytest.approx((-93, 11), abs=2)


@pytest.mark.parametrize("seed", range(20))
def test_a_thing_that_wanders_by_itself_is_not_taken_for_the_player(seed):
    turns = np.random.default_rng(seed).normal(0, 4, (len(TRIAL) // 12 + 1, 2))
    places = np.cumsum(turns.repeat(12, 0)[: len(TRIAL)], 0)
    assert fit_of(Samples(places, np.ones(len(TRIAL), bool), TRIAL), 1) < 0.55


def test_play_tunes_a_control_but_does_not_forget_one_that_was_blocked():
    known = learn(track([-4, 4, 0, 0]), 1, 0.5)
    assert learn(track([-5, 5, 0, 0]), 1, 0.5, known).axes[0].gains[1] > 4.6
    assert learn(track([0, 4, 0, 0]), 1, 0.5, known).axes[0].gains[0] < -2
