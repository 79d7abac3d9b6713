"""Hears keys by polling: Windows silently removes a slow hook, and a hotkey needs exact modifiers."""

import ctypes
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from agentd.actuation.backends.win32 import VIRTUAL_KEYS
from agentd.actuation.keys import SCAN_CODES
from agentd.agent.control.background import in_background
from agentd.errors import AgentdError
from agentd.perception.windll import INT, UINT, load

_POLL_SECONDS = 0.005
_SCAN_TO_VK = 1
_FUNCTIONS = {"GetAsyncKeyState": (ctypes.c_int16, INT), "MapVirtualKeyW": (UINT, UINT, UINT)}
# Windows names the number pad's keys by Num Lock. These are their names while it is on.
_NUMBER_PAD = {f"num{digit}": 0x60 + digit for digit in range(10)} | {
    "num.": 0x6E,
    "num*": 0x6A,
    "numlock": 0x90,
}


@contextmanager
def watch_keys(names: Sequence[str], hear: Callable[[str, bool], None]) -> Iterator[None]:
    user = load("user32", _FUNCTIONS, keep_gil=True)
    keys = {name: virtual_key(name) for name in names}
    # Asking also clears the lowest bit, which says that the key was pressed since the last question.
    down = {name: user.GetAsyncKeyState(key) < 0 for name, key in keys.items()}

    def poll(leaving: threading.Event) -> None:
        while not leaving.is_set():
            for name, key in keys.items():
                state = user.GetAsyncKeyState(key)
                if state and not down[name]:
                    hear(name, True)
                if state >= 0 and (state or down[name]):
                    hear(name, False)
                down[name] = state < 0
            time.sleep(_POLL_SECONDS)

    with in_background("hotkeys", poll):
        yield


def virtual_key(name: str) -> int:
    translate = load("user32", _FUNCTIONS).MapVirtualKeyW
    key: int = (VIRTUAL_KEYS | _NUMBER_PAD).get(name) or translate(SCAN_CODES[name], _SCAN_TO_VK)
    if not key:
        raise AgentdError(f"This keyboard layout has no key '{name}'. Choose another under [input].")
    return key
