"""The game gets neither the stop key nor the pause key, nor any sign of them."""

import sys
import time
from contextlib import closing

import pytest

from agentd.actuation.backends import open_backend
from agentd.control.chords import Chords
from agentd.control.hotkeys import hotkeys
from agentd.control.hotkeys_win32 import _Hook
from agentd.perception.windows.xconnection import XConnection
from agentd.run.state import Pause, RunState
from tests.support.probe import held_down, until
from tests.support.runs import Run

x11 = pytest.mark.skipif(sys.platform == "win32", reason="X11 only")


@pytest.fixture(scope="module")
def game(screen, tmp_path_factory):
    with Run(tmp_path_factory.mktemp("game"), "", game=["--still"]).start_game() as run:
        until(lambda: run.received("focus"))
        yield run


@pytest.fixture
def keyboard(game):
    """Presses "+key" and releases "-key". A last "z" returns all else that the game has got."""
    with closing(open_backend()) as backend:
        names = "key_down", "key_up", "focus"
        before = {name: len(game.received(name)) for name in names}

        def news():
            return {name: [e.get("key") for e in game.received(name)[before[name] :]] for name in names}

        def send(keys):
            for key in keys.split():
                backend.send(backend.key(key[1:]), key[0] == "+")
                time.sleep(0.03)
            return until(lambda: "z" in news()["key_up"] and news()) if keys.endswith("-z") else None

        yield send


def test_the_game_hears_nothing_of_them_and_its_held_key_comes_up(keyboard):
    state = RunState()
    with hotkeys(state, "f12", "f8"):
        keyboard("+w +f8")
        until(lambda: state.pauses == [Pause.USER])
        keyboard("-w")
        assert not held_down()
        keyboard("-f8 +numlock -numlock +shift +f8 -f8 -shift +numlock -numlock")
        until(lambda: state.running)
        keyboard("+f12")
        until(lambda: state.stop_reason)
    got = keyboard("-f12 +z -z")
    assert got["key_down"] == ["w", "numlock", "left shift", "numlock", "z"]
    assert got["key_up"] == got["key_down"]
    assert got["focus"] == []


def test_a_chords_key_alone_is_still_the_games(keyboard):
    state = RunState()
    with hotkeys(state, "ctrl+q", "f8"):
        keyboard("+q -q +ctrl +q -q -ctrl")
        until(lambda: state.stop_reason)
    assert keyboard("+f8 -f8 +z -z")["key_down"] == ["q", "left ctrl", "f8", "z"]


@x11
def test_a_key_that_repeats_pauses_once_and_one_that_comes_up_with_it_is_not_lost(keyboard):
    from Xlib import X

    state, changes = RunState(), []
    state.on_change(changes.append)
    with hotkeys(state, "f12", "f8"), closing(open_backend()) as backend, closing(XConnection()) as x:
        keyboard("+w")
        with x.use() as display:  # the back end would switch the repeat off
            display.xtest_fake_input(X.KeyPress, backend.key("f8").code)
            display.xtest_fake_input(X.KeyRelease, backend.key("w").code)
            display.sync()
        time.sleep(0.9)
        got = keyboard("-f8 +z -z")
    assert changes == [True, False]
    assert got["key_down"] == got["key_up"] == ["w", "z"]


def test_the_windows_hook_keeps_the_press_its_repeats_and_the_release():
    down, keys = set(), {"ctrl": 17, "q": 81}
    hook = _Hook(keys, Chords({("ctrl", "q"): print}).claim, down.__contains__)
    assert not any([hook.keeps(81, True, 0), hook.keeps(81, False, 1), hook.keeps(17, True, 2)])
    down.add(17)
    assert hook.keeps(81, True, 3)
    down.clear()
    assert hook.keeps(81, True, 500) and hook.keeps(81, False, 530)
    assert hook.due.qsize() == 1
