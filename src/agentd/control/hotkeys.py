"""The stop and pause keys, heard whichever window is in front. No other program gets them."""

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager

import structlog

from agentd.actuation.keys import Chord, parse_chord, show_chord
from agentd.control.chords import Chords
from agentd.errors import AgentdError
from agentd.run.state import RunState


@contextmanager
def hotkeys(state: RunState, stop_key: str, pause_key: str) -> Iterator[None]:
    stop, pause = parse_chord(stop_key), parse_chord(pause_key)
    reason = f"Stopped by the {show_chord(stop)} key."
    with ExitStack() as stack:
        try:
            if not stack.enter_context(listen({stop: lambda: state.stop(reason), pause: state.toggle_pause})):
                structlog.get_logger().warning(
                    "The stop and pause keys work, but the system would not keep them from the game. "
                    "If the game uses them, choose others under [input]."
                )
        except AgentdError as error:
            structlog.get_logger().warning(
                f"THE STOP AND PAUSE KEYS DO NOT WORK. {error} To stop this run, use `agentd stop` or Ctrl+C "
                "in its terminal; moving the mouse pauses it."
            )
        yield


def listen(actions: Mapping[Chord, Callable[[], None]]) -> AbstractContextManager[bool]:
    """Entering gives whether the keys are ours alone, and raises AgentdError if they cannot be heard.

    Actions run on a listener's thread.
    """
    if sys.platform == "win32":
        from agentd.control.hotkeys_win32 import watch_keys
    else:
        from agentd.control.hotkeys_x11 import watch_keys
    return watch_keys(Chords(actions))
