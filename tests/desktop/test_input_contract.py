"""What every system's input must do, seen from a real window. Runs on X11 and on Windows."""

import asyncio
import subprocess
import sys
from itertools import pairwise

import psutil
import pytest

from agentd.actuation.actions import Click, Drag, Hold, Look, Move, Press, Scroll, Type
from agentd.actuation.guard import RefusedError
from agentd.actuation.keys import parse_chord
from agentd.config.game import Input
from agentd.perception.geometry import Box, Point
from agentd.perception.observation import Kind, Mark
from tests.support.probe import held_down, is_alive, until
from tests.support.probe_rig import STOP_KEY, screens

# For what a window manager has no say in.
once = pytest.mark.parametrize("screen", screens()[:1], indirect=True)

DOOMED = """
import asyncio
from agentd.actuation.actions import Drag, Hold, Move
from agentd.actuation.backends import open_backend
from agentd.actuation.executor import Executor
from agentd.actuation.guard import Guard
from agentd.perception.capture import Camera
from agentd.perception.geometry import Point
from agentd.perception.observation import Observation, Scene
from agentd.perception.windows import GameWindow, Match, find_window, open_desktop

async def main():
    desktop = open_desktop()
    window = GameWindow(desktop, find_window(desktop, Match(title="probe")))
    seen = Observation(Camera(window).grab(), (), Scene.MENU)
    executor = Executor(open_backend(), Guard(window, [], []), 300)
    await executor.perform(Move(Point(20, 50)), seen)  # Wine forgets held keys when the pointer comes in
    hold = asyncio.create_task(executor.perform(Hold(("w",), 60), seen))
    while True:
        await executor.perform(Drag(Point(20, 50), Point(200, 50)), seen)

asyncio.run(main())
"""


def refusal(rig, action, seen=None):
    with pytest.raises(RefusedError) as caught:
        rig.do(action, seen=seen)
    return caught.value


def while_holding(rig, interruption, chord=("w",)):
    """Runs a coroutine function while a key is held. Gives what the hold ended with."""

    async def scene():
        hold = asyncio.create_task(rig.executor.perform(Hold(chord, 30), rig.observe()))
        await asyncio.sleep(0)
        assert rig.executor.holding
        until(held_down)
        await interruption(hold)
        return (await asyncio.gather(hold, return_exceptions=True))[0]

    outcome = asyncio.run(scene())
    assert not rig.executor.holding
    assert not held_down()
    return outcome


def test_clicks_hit_the_exact_pixel_even_after_the_window_has_moved(rig):
    seen = rig.observe()
    rig.game.call("geometry", "+500+350")
    client = until(lambda: (box := rig.window.layout().client).x0 > 400 and box)
    rig.do(Click(Point(0, 0)), Click(Point(299, 199), "right"), Click(Point(50, 60), count=2), seen=seen)
    assert [(e["event"], e["button"], e["at"]) for e in rig.game.presses()] == [
        ("ButtonPress", 1, [0, 0]),
        ("ButtonPress", 3, [299, 199]),
        ("ButtonPress", 1, [50, 60]),
        ("Double", 1, [50, 60]),
    ]
    assert rig.executor.pointer_target == rig.desktop.pointer() == (client.x0 + 50, client.y0 + 60)


@once
def test_a_drag_travels_and_the_wheel_turns(rig):
    rig.do(Drag(Point(20, 50), Point(260, 150)), Scroll(2, Point(40, 40)), Scroll(-1, Point(40, 40)))
    events = rig.game.events("ButtonPress", "Motion", "ButtonRelease")
    names = [event["event"] for event in events]
    way = [event["at"] for event in events[names.index("ButtonPress") : names.index("ButtonRelease") + 1]]
    assert (way[0], way[-1]) == ([20, 50], [260, 150])
    assert len(way) > 3
    assert all(a <= b for a, b in pairwise(way))
    assert [(e["down"], e["at"]) for e in rig.game.events("Wheel")] == [
        (d, [40, 40]) for d in (True, True, False)
    ]


@once
def test_looking_moves_the_pointer_from_where_it_is(rig):
    rig.do(Move(Point(100, 100)))
    before = rig.desktop.pointer()
    rig.do(Look(45, -17))
    after = rig.desktop.pointer()
    assert rig.executor.pointer_target is None
    if sys.platform == "win32":  # the cursor is accelerated there, though raw input is not
        assert after.x > before.x
        assert after.y < before.y
    else:
        assert after == (before.x + 45, before.y - 17)


def test_keys_arrive_under_their_names(rig):
    names = {
        "w": "w",
        "Esc": "Escape",
        "Return": "Return",
        "Up": "Up",
        "PgDn": "Next",
        "Del": "Delete",
        "F5": "F5",
    }
    rig.do(*(Press(parse_chord(name)) for name in (*names, "rctrl", "Ctrl+S")))
    assert [e["key"] for e in rig.game.presses()] == [*names.values(), "Control_R", "Control_L", "s"]
    assert [e["key"] for e in rig.game.events("KeyRelease")][-2:] == ["s", "Control_L"]


@once
def test_a_game_that_polls_sees_100_of_100_taps(rig):
    async def tap(key):
        for _ in range(25):
            await rig.executor.perform(Press((key,)), seen)

    async def side_by_side():
        await asyncio.gather(*map(tap, "wasd"))

    rig.hold_ms, seen = Input().hold_ms, rig.observe()
    asyncio.run(side_by_side())
    assert len(rig.game.events("Polled")) == 100


@once
def test_text_is_typed_exactly_with_caps_lock_on_or_off(rig):
    text = "Aa zZ 1!@_\\| éÉß€ Жж 游戏"
    rig.do(Type(text), Press(("capslock",)), Type(text), Press(("q",)), Press(("capslock",)))
    assert rig.game.typed() == text + text + "Q"


def test_a_point_on_a_popup_reaches_the_popup_and_a_stale_one_nothing(rig):
    before = rig.observe()
    rig.game.open("popup", "menu", "200x150+30+220")
    until(lambda: rig.window.layout().popups)
    assert "menu or dialog" in str(refusal(rig, Click(Point(20, 190)), before))
    popup = rig.observe().frame.popups[0]
    rig.do(Click(Point(popup.x0 + 5, popup.y0 + 140)))
    assert [(e["window"], e["at"]) for e in rig.game.presses()] == [("popup", [5, 140])]


@once
def test_a_menu_bar_is_part_of_the_frame_and_its_menus_work(rig):
    rig.hold_ms = 60
    rig.game.add_menu_bar()
    until(lambda: rig.observe().frame.pixels[5, 150].tolist() not in ([255, 0, 0], [0, 0, 0]))
    rig.do(Click(Point(15, 8)))
    rig.do(Click(until(lambda: rig.observe().frame.popups)[0].centre))
    until(lambda: rig.game.events("Chosen"))


@once
def test_rules_refuse_for_good_and_send_nothing(rig):
    seen = rig.observe(Mark(1, Box(50, 50, 150, 70), "Multipiayer", Kind.TEXT))
    for action in (
        Click(Point(100, 60)),
        Drag(Point(10, 150), Point(100, 60)),
        Press(("alt", "f4")),
        Hold(STOP_KEY, 1),
        Type("ab\x1b"),
    ):
        error = refusal(rig, action, seen)
        assert error.lasting
        assert not error.partial
    assert rig.game.presses() == []


def test_points_that_are_not_the_games_are_refused_and_never_clamped(rig):
    seen, client = rig.observe(), rig.window.layout().client
    other = rig.cover(f"60x60+{client.x0 + 100}+{client.y0 + 50}")
    for action in (
        Click(Point(130, 80)),
        Click(Point(300, 10)),
        Click(Point(10, -1)),
        Move(Point(-5000, 10)),
        Drag(Point(10, 80), Point(250, 80)),
    ):
        assert not refusal(rig, action, seen).lasting
    assert rig.window.resize(320, 200)
    assert "size has changed" in str(refusal(rig, Click(Point(10, 10)), seen))
    assert rig.game.presses() == other.presses() == []


@once
def test_a_pointer_that_is_moved_away_clicks_nothing(rig):
    async def scene():
        click = asyncio.create_task(rig.executor.perform(Click(Point(50, 50)), seen))
        await asyncio.sleep(0)
        await rig.executor.perform(Look(15, 0), seen)
        with pytest.raises(RefusedError, match="not at the target"):
            await click

    rig.do(Move(Point(200, 150)))
    seen = rig.observe()
    asyncio.run(scene())
    assert rig.game.presses() == []


def test_losing_focus_releases_keys_and_the_other_window_gets_nothing(rig):
    other = rig.probe("Other", "200x100+600+100")
    rig.focus(other)
    until(rig.window.focus)

    async def steal_focus(_):
        rig.focus(other)

    assert while_holding(rig, steal_focus, ("shift",)).partial
    pointer = rig.desktop.pointer()
    for action in (Press(("a",)), Type("a"), Click(Point(5, 5)), Move(Point(5, 5)), Look(5, 5)):
        error = refusal(rig, action)
        assert not error.lasting
        assert not error.partial
    assert rig.desktop.pointer() == pointer
    assert other.presses() == []
    until(rig.window.focus)
    rig.do(Press(("a",)))
    assert rig.game.typed() == "a"


@once
def test_suspending_and_cancelling_release_at_once(rig):
    async def suspend(_):
        await asyncio.to_thread(lambda: (rig.executor.suspend(), released.append(not held_down())))

    async def cancel(hold):
        hold.cancel()

    released = []
    assert while_holding(rig, suspend).partial
    assert released == [True]
    assert not refusal(rig, Press(("a",))).partial
    rig.executor.resume()
    assert isinstance(while_holding(rig, cancel), asyncio.CancelledError)
    assert set(rig.game.typed()) == {"w"}


@once
def test_overlapping_actions_share_keys_but_cannot_add_up_to_a_shortcut(rig):
    async def overlap(hold):
        await rig.executor.perform(Press(("ctrl", "j")), rig.observe())
        assert held_down()
        with pytest.raises(RefusedError, match="system shortcut"):
            await rig.executor.perform(Press(("escape",)), rig.observe())
        hold.cancel()

    while_holding(rig, overlap, ("ctrl",))
    assert {event["key"] for event in rig.game.presses()} == {"Control_L", "j"}


@once
def test_nothing_stays_down_when_the_daemon_is_killed(rig):
    with subprocess.Popen([sys.executable, "-c", DOOMED]) as daemon:
        try:
            until(lambda: len(held_down()) == 2, 60)
            helpers = psutil.Process(daemon.pid).children(recursive=True)
        finally:
            daemon.kill()
    until(lambda: not held_down())
    assert helpers
    until(lambda: not any(map(is_alive, helpers)))


@once
def test_a_window_with_an_ordinary_pointer_does_not_hide_it(rig):
    rig.do(Move(Point(40, 40)))
    assert not rig.desktop.hides_pointer()
