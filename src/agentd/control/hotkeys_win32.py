"""A hook keeps the keys from the game. Windows silently removes a slow one, so they are polled as well."""

import ctypes
import queue
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from agentd.actuation.backends.win32 import VIRTUAL_KEYS
from agentd.actuation.keys import MODIFIERS, SCAN_CODES
from agentd.control.background import in_background
from agentd.control.chords import Chords, Claim
from agentd.errors import AgentdError
from agentd.perception.windows.windll import BOOL, HANDLE, INT, POINTER, UINT, load

_POLL_SECONDS = 0.005
_SCAN_TO_VK = 1
_FUNCTIONS = {"GetAsyncKeyState": (ctypes.c_int16, INT), "MapVirtualKeyW": (UINT, UINT, UINT)}
_HOOKING = {
    "SetWindowsHookExW": (HANDLE, INT, POINTER, HANDLE, UINT),
    "UnhookWindowsHookEx": (BOOL, HANDLE),
    "CallNextHookEx": (ctypes.c_ssize_t, HANDLE, INT, ctypes.c_size_t, POINTER),
    "MsgWaitForMultipleObjects": (UINT, UINT, POINTER, BOOL, UINT, UINT),
    "PeekMessageW": (BOOL, POINTER, HANDLE, UINT, UINT, UINT),
}
_WH_KEYBOARD_LL = 13
_LLKHF_UP = 0x80
_QS_ALLINPUT = 0x4FF
_PM_REMOVE = 1
_WAIT_MS = 50
_MESSAGE_BYTES = 64
_REPEAT_MS = 1100
"""Longer than a keyboard's longest delay before it repeats."""
# Windows names the number pad's keys by Num Lock. These are their names while it is on.
_NUMBER_PAD = {f"num{digit}": 0x60 + digit for digit in range(10)} | {
    "num.": 0x6E,
    "num*": 0x6A,
    "numlock": 0x90,
}


@contextmanager
def watch_keys(chords: Chords) -> Iterator[bool]:
    user = load("user32", _FUNCTIONS, keep_gil=True)
    keys, hear = {name: virtual_key(name) for name in chords.keys}, chords.hear
    hook = _Hook(keys, chords.claim, lambda key: bool(user.GetAsyncKeyState(key) < 0))
    # Asking also clears the lowest bit, which says that the key was pressed since the last question.
    down = {name: user.GetAsyncKeyState(key) < 0 for name, key in keys.items()}

    def poll(leaving: threading.Event) -> None:
        while not leaving.is_set():
            while not hook.due.empty():
                hook.due.get()()
            for name, key in keys.items():
                state = user.GetAsyncKeyState(key)
                if state and not down[name]:
                    hear(name, True)
                if state >= 0 and (state or down[name]):
                    hear(name, False)
                down[name] = state < 0
            time.sleep(_POLL_SECONDS)

    with in_background("hotkeys", poll), in_background("key hook", hook.serve):
        yield hook.installed.get()


class _Hook:
    """All of the system's keys wait for it, so it leaves the actions to another thread."""

    def __init__(self, keys: Mapping[str, int], claim: Claim, is_down: Callable[[int], bool]) -> None:
        self._keys, self._claim, self._is_down = keys, claim, is_down
        self._names = {key: name for name, key in keys.items() if name not in MODIFIERS}
        self._kept: dict[int, int] = {}
        """The keys that are down unknown to the game, with the time of their last repeat."""
        self.due: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self.installed: queue.SimpleQueue[bool] = queue.SimpleQueue()

    def keeps(self, key: int, down: bool, milliseconds: int) -> bool:
        last = self._kept.pop(key, None)
        if not down:
            return last is not None
        if last is None or milliseconds - last > _REPEAT_MS:  # a lock screen can hide a release
            if key not in self._names or self._is_down(key):
                return False
            others = [name for name, other in self._keys.items() if self._is_down(other)]
            if (action := self._claim(self._names[key], others)) is None:
                return False
            self.due.put(action)
        self._kept[key] = milliseconds
        return True

    def serve(self, leaving: threading.Event) -> None:
        def on_key(code: int, message: int, details: int) -> int:
            if code >= 0:
                key, _, flags, milliseconds = (UINT * 4).from_address(details)
                if self.keeps(key, not flags & _LLKHF_UP, milliseconds):
                    return 1
            return int(user.CallNextHookEx(None, code, message, details))

        user, hook = load("user32", _HOOKING), None
        try:
            if sys.platform == "win32":
                callback = ctypes.WINFUNCTYPE(ctypes.c_ssize_t, INT, ctypes.c_size_t, POINTER)(on_key)
                hook = user.SetWindowsHookExW(_WH_KEYBOARD_LL, callback, None, 0)
        finally:
            self.installed.put(bool(hook))
        message = ctypes.create_string_buffer(_MESSAGE_BYTES)
        while hook and not leaving.is_set():  # Windows calls the hook from inside PeekMessage
            user.MsgWaitForMultipleObjects(0, None, False, _WAIT_MS, _QS_ALLINPUT)
            user.PeekMessageW(message, None, 0, 0, _PM_REMOVE)
        user.UnhookWindowsHookEx(hook)


def virtual_key(name: str) -> int:
    translate = load("user32", _FUNCTIONS).MapVirtualKeyW
    key: int = (VIRTUAL_KEYS | _NUMBER_PAD).get(name) or translate(SCAN_CODES[name], _SCAN_TO_VK)
    if not key:
        raise AgentdError(f"This keyboard layout has no key '{name}'. Choose another under [input].")
    return key
