"""Real key presses, on X11 and on Windows."""

import sys
import time
from contextlib import closing, contextmanager

import pytest
from structlog.testing import capture_logs

from agentd.actuation.backends import open_backend
from agentd.control.hotkeys import hotkeys
from agentd.run.state import Pause, RunState
from tests.support.probe import until

NOTICE_S = 0.15


@pytest.fixture
def pressed(screen):
    with closing(open_backend()) as backend:

        @contextmanager
        def pressed(*names):
            for name in names:
                backend.send(backend.key(name), True)
            time.sleep(NOTICE_S)
            try:
                yield lambda: backend.send(backend.key(names[-1]), True)
            finally:
                for name in reversed(names):
                    backend.send(backend.key(name), False)
                time.sleep(NOTICE_S)

        yield pressed


@pytest.mark.parametrize("key", ["f12", "end", "numplus", "]"])
def test_the_stop_key_is_heard_while_other_keys_are_held(pressed, key):
    state = RunState()
    with hotkeys(state, key, "f8"), pressed("ctrl", "w"):
        assert state.running
        with pressed(key):
            until(lambda: state.stop_reason)


def test_a_repeating_pause_key_toggles_once(pressed):
    state = RunState()
    with hotkeys(state, "f12", "f8"), capture_logs() as logs:
        with pressed("f8") as repeat:
            for _ in range(3):
                repeat()
                time.sleep(NOTICE_S)
        assert state.pauses == [Pause.USER]
        with pressed("f8"):
            until(lambda: state.running)
    assert [entry["event"] for entry in logs] == ["paused", "resumed"]


def test_a_chord_needs_all_of_its_keys_and_beats_a_part_of_itself(pressed):
    state = RunState()
    with hotkeys(state, "ctrl+shift+q", "ctrl+q"):
        with pressed("q"):
            assert state.running
        with pressed("rctrl", "q"):
            until(lambda: state.pauses)
        assert not state.stop_reason
        with pressed("shift", "ctrl", "q"):
            until(lambda: state.stop_reason)
        assert state.pauses == [Pause.USER]


def test_keys_are_not_heard_afterwards(pressed):
    state = RunState()
    with hotkeys(state, "f12", "f8"):
        pass
    with pressed("f12"):
        assert state.running


@pytest.mark.skipif(sys.platform == "win32", reason="Windows always has a desktop")
def test_keys_that_cannot_be_heard_are_a_warning_that_names_the_other_ways(monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    with capture_logs() as logs, hotkeys(RunState(), "f12", "f8"):
        pass
    assert [entry["log_level"] for entry in logs] == ["warning"]
    assert "`agentd stop` or Ctrl+C" in logs[0]["event"]
