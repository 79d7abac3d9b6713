"""The stop and pause keys, heard whichever window is in front. The game gets them too."""

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager

import structlog

from agentd.actuation.keys import MODIFIERS, Chord, parse_chord, show_chord
from agentd.agent.state import RunState
from agentd.errors import AgentdError


@contextmanager
def hotkeys(state: RunState, stop_key: str, pause_key: str) -> Iterator[None]:
    stop, pause = parse_chord(stop_key), parse_chord(pause_key)
    reason = f"Stopped by the {show_chord(stop)} key."
    with ExitStack() as stack:
        try:
            stack.enter_context(listen({stop: lambda: state.stop(reason), pause: state.toggle_pause}))
        except AgentdError as error:
            structlog.get_logger().warning(
                f"THE STOP AND PAUSE KEYS DO NOT WORK. {error} To stop this run, use `agentd stop` or Ctrl+C "
                "in its terminal; moving the mouse pauses it."
            )
        yield


def listen(actions: Mapping[Chord, Callable[[], None]]) -> AbstractContextManager[None]:
    """Entering raises AgentdError if keys cannot be heard. Actions run on the listener's thread."""
    chords = _Chords(actions)
    if sys.platform == "win32":
        from agentd.agent.control.hotkeys_win32 import watch_keys
    else:
        from agentd.agent.control.hotkeys_x11 import watch_keys
    return watch_keys(chords.keys, chords.hear)


class _Chords:
    """Other keys may be down too, since the agent may be holding them. Either Ctrl counts as Ctrl."""

    def __init__(self, actions: Mapping[Chord, Callable[[], None]]) -> None:
        # The longest first, so that Shift+F12 can mean something else than F12.
        longest_first = sorted(actions, key=len, reverse=True)
        self._actions = [(set(map(_sideless, chord)), actions[chord]) for chord in longest_first]
        self._down: set[str] = set()
        self.keys = tuple(dict.fromkeys((*MODIFIERS, *(key for chord in actions for key in chord))))

    def hear(self, key: str, down: bool) -> None:
        if not down:
            self._down.discard(key)
        elif key not in self._down:  # otherwise it is repeating
            before = set(map(_sideless, self._down))
            self._down.add(key)
            for chord, action in self._actions:
                if chord - before == {_sideless(key)} and (key not in MODIFIERS or chord <= set(MODIFIERS)):
                    action()
                    return


def _sideless(key: str) -> str:
    return key.removeprefix("r") if key in MODIFIERS else key
