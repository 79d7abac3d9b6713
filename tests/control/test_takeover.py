"""A real pointer and executor. The frames' own clock drives the watch, so no test depends on speed."""

import asyncio
import sys
from contextlib import closing
from dataclasses import replace

import pytest

from agentd.actuation.actions import Click, Drag, Look, Move
from agentd.actuation.backends import open_backend
from agentd.control.takeover import MouseWatch
from agentd.perception.geometry import Point
from agentd.run.state import Pause, RunState
from tests.support.probe import until
from tests.support.probe_rig import Rig


class Desk:
    def __init__(self, rig, hand):
        self.rig, self.hand, self.state = rig, hand, RunState()
        self.frame = replace(until(rig.camera.grab), time=0.0)
        self.watch = MouseWatch(rig.desktop, rig.executor, self.state)
        self.put(20, 30)
        self.rest(1)

    def rest(self, seconds):
        for _ in range(max(1, round(seconds * 30))):
            self.frame = replace(self.frame, time=self.frame.time + 1 / 30)
            self.watch.tick(self.frame)

    def put(self, x, y):
        """Someone else puts the pointer at this point of the 300x200 window, and a tick passes."""
        point = self.frame.to_screen(Point(x, y))
        if sys.platform == "win32":
            # Wine plays each move back when the window under the pointer reads it, which would undo this one.
            self.rig.game.call("update")
        self.hand.move_to(*point)
        until(lambda: self.rig.desktop.pointer() == point)
        self.rest(0)

    def open_menu(self):
        self.frame = replace(self.frame, pixels=255 - self.frame.pixels)

    def agent(self, *actions):
        async def perform():
            for action in actions:
                task = asyncio.create_task(self.rig.executor.perform(action, self.rig.observe()))
                while not task.done():
                    await asyncio.sleep(0.015)
                    self.rest(0)
                await task

        asyncio.run(perform())

    def is_paused(self):
        self.rest(0.5)
        return self.state.pauses == [Pause.MOUSE]


@pytest.fixture(scope="module")
def rig(screen):
    with Rig() as rig:
        yield rig.start()


@pytest.fixture
def desk(rig):
    with closing(open_backend()) as hand:
        yield Desk(rig, hand)


@pytest.mark.parametrize(
    "path",
    [
        [(250, 170)],
        [(600, 400)],
        [(20 + 3 * step, 30) for step in range(15)],
        [(40, 30), (20, 30), (0, 30)],
    ],
    ids=["one jump", "out of the window", "small steps", "a shake"],
)
def test_a_deliberate_move_pauses_until_the_user_resumes(desk, path):
    for point in path:
        desk.put(*point)
    assert desk.is_paused()
    desk.rest(5)
    assert desk.is_paused()


def test_bumps_and_jitter_do_not_add_up(desk):
    for bump in range(8):
        for shake in range(10):
            desk.put(20 + 6 * bump + shake % 2 * 3, 30)
        desk.rest(2)
    assert not desk.is_paused()


def test_the_agent_s_own_motion_does_not_pause_but_a_move_after_it_does(desk):
    desk.agent(Click(Point(250, 150)), Drag(Point(30, 40), Point(270, 60)), Look(-90, 40), Look(30, 30))
    desk.agent(Move(Point(270, 60)), Look(-60, 0))
    assert not desk.is_paused()
    desk.put(10, 190)
    assert desk.is_paused()


def test_mouse_look_may_keep_the_pointer_at_the_centre(desk):
    for _ in range(3):
        desk.put(150, 100)
        desk.agent(Look(50, 20))
        desk.rest(0.5)
    desk.put(150, 100)
    assert not desk.is_paused()
    desk.rest(2)
    for _ in range(4):
        desk.put(162, 100)
        desk.put(150, 100)
    assert desk.is_paused()


@pytest.mark.parametrize("menu_first", [True, False])
def test_a_game_may_warp_the_pointer_once_as_a_menu_opens(desk, menu_first):
    events = [desk.open_menu, lambda: desk.rest(0.1), lambda: desk.put(240, 60)]
    for event in events if menu_first else reversed(events):
        event()
    assert not desk.is_paused()


def test_a_hand_that_moves_as_a_menu_opens_still_pauses(desk):
    desk.open_menu()
    desk.put(90, 30)
    desk.put(160, 40)
    assert desk.is_paused()


def test_a_hand_may_settle_after_resuming_but_not_go_on_playing(desk):
    desk.put(600, 400)
    assert desk.is_paused()
    desk.state.resume()
    for step in range(30):
        desk.put(10 * step, 30)
    assert not desk.is_paused()

    desk.state.set_pause(Pause.USER)
    desk.state.resume()
    for step in range(90):
        desk.put(3 * step, 30)
    assert desk.is_paused()


def test_using_another_window_is_no_takeover(desk):
    desk.state.set_pause(Pause.FOCUS)
    for step in range(90):
        desk.put(500 + step, 5 * step)
    desk.state.set_pause(Pause.FOCUS, False)
    assert not desk.is_paused()
