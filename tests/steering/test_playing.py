"""The pilot in the test games, with no window, and with its input two frames late."""

from collections import deque
from dataclasses import replace
from itertools import repeat

import cv2
import numpy as np
import pytest

from agentd.arcade.catalog import open_game
from agentd.arcade.players import play
from agentd.config.intents import parse_intent
from agentd.grounding.things import ThingWords
from agentd.perception.observation import Frame
from agentd.perception.things.tracker import ThingTracker
from agentd.steering.controls import DIRECTIONS, FIRE, Command, Keys, Pointer
from agentd.steering.pilot import Pilot
from agentd.steering.player import Player
from agentd.steering.targets import Target


def steer(game, goal, seconds, by_pointer=False):
    world, (height, width) = ThingTracker(), game.draw().shape[:2]
    pilot = Pilot(world, Player(world, [Pointer(width) if by_pointer else Keys(DIRECTIONS)]))
    pilot.begin([Target(order, ThingWords(order.target)) for order in parse_intent(goal).orders])
    late, pointer = Command(), np.array([width // 2, height // 2])
    for tick in range(30 * seconds):
        world.see(replace(Frame.of(game.draw()), time=1 + tick / 30))
        command, late = late, pilot.steer()
        pointer = (pointer + command.motion).clip(0, (width - 1, height - 1))
        for _ in range(2):
            keys = frozenset("space" if key == FIRE else key for key in command.keys)
            game.step(keys, tuple(pointer.tolist()) if by_pointer else None)
    return game.tally()


class Gallery:
    """A gun under a row of ducks, which drop thin stones on it."""

    def __init__(self):
        self.gun, self.ducks, self.steps, self.hits = 60.0, [30.0, 70.0, 110.0, 150.0], 0, 0
        self.shot, self.stones = None, deque()

    def step(self, keys, pointer=None):
        self.steps += 1
        self.gun = np.clip(self.gun + 1.5 * (("right" in keys) - ("left" in keys)), 10, 230)
        self.ducks = [duck + (0.4 if self.steps % 360 < 180 else -0.4) for duck in self.ducks]
        if self.steps > 180 and self.steps % 70 == 0:
            self.stones.append([self.gun, 50])
        for stone in self.stones:
            stone[1] += 2
            self.hits += stone[1] == 164 and abs(stone[0] - self.gun) < 9
        if self.shot:
            x, y = self.shot
            self.ducks = [duck for duck in self.ducks if not (y == 30 and abs(duck - x) < 8)]
            self.shot = (x, y - 4) if y > 30 else None
        elif "space" in keys:
            self.shot = self.gun, 150

    def draw(self):
        picture = np.full((180, 240, 3), 25, np.uint8)
        cv2.circle(picture, (round(self.gun), 165), 8, (240, 120, 40), -1)
        for duck in self.ducks:
            cv2.circle(picture, (round(duck), 25), 7, (40, 220, 240), -1)
        for x, y in (*self.stones, *filter(None, [self.shot])):
            cv2.line(picture, (round(x), y), (round(x), y + 6), (230, 230, 230), 2)
        return picture

    def tally(self):
        return {"ducks": len(self.ducks), "hits": self.hits}


class Court:
    """A ball above a paddle. After 5 s, the paddle is there only while it moves."""

    def __init__(self):
        self.steps, self.rested, self.returns, self.lost = 0, 0, 0, 0
        self.paddle, self.ball, self.pace = 120.0, np.array([60.0, 40.0]), np.array([1.3, 2.0])

    @property
    def is_faded(self):
        return self.steps > 300 and self.rested > 14

    def step(self, keys, pointer=None):
        push = ("right" in keys) - ("left" in keys)
        self.steps, self.rested = self.steps + 1, 0 if push else self.rested + 1
        self.paddle = np.clip(self.paddle + 2.5 * push, 20, 220)
        self.ball += self.pace * (self.steps > 170)
        self.pace *= np.where((self.ball < 8) | (self.ball > (232, 999)), -1, 1)
        if self.ball[1] > 158:
            is_met = abs(self.ball[0] - self.paddle) < 24 and not self.is_faded
            self.returns, self.lost, self.pace[1] = self.returns + is_met, self.lost + (not is_met), -2

    def draw(self):
        picture = np.full((180, 240, 3), 25, np.uint8)
        if not self.is_faded:
            picture[162:170, round(self.paddle) - 20 : round(self.paddle) + 20] = 240, 120, 40
        cv2.circle(picture, self.ball.round().astype(int), 4, (40, 220, 240), -1)
        return picture

    def tally(self):
        return {"returns": self.returns, "lost": self.lost}


def test_a_paddle_that_fades_at_rest_is_kept_moving():
    assert steer(Court(), "catch the ball", 13) == {"returns": 4, "lost": 0}


@pytest.mark.parametrize(("turned", "by_pointer"), [(True, False), (False, True)])
def test_it_serves_and_keeps_the_ball_in_play(turned, by_pointer):
    tally = steer(open_game("bricks", 1, turned=turned), "catch the ball", 12, by_pointer)
    assert tally["lost"] == 0
    assert tally["score"] >= 3


def test_it_holds_a_bar_on_a_fish_against_gravity():
    assert steer(open_game("fishing", 2), "follow the fish", 12)["on_target"] > 0.65


def test_it_gathers_loot_among_monsters_while_the_ground_scrolls():
    tally = steer(open_game("field", 3), "catch the yellow things and avoid the monsters", 9)
    assert tally["loot"] >= 5
    assert tally["hits"] == 0


def test_it_jumps_over_what_is_in_its_way():
    first_pipe = play(open_game("ledges", 1), repeat(frozenset({"right"})), 7)["distance"]
    assert steer(open_game("ledges", 1), "head right", 7)["distance"] > first_pipe + 3


def test_it_shoots_and_dodges_without_fleeing_its_own_shots():
    assert steer(Gallery(), "shoot the ducks and avoid the shots", 16) == {"ducks": 0, "hits": 0}
