"""Hears keys and buttons as the X server records them."""

import importlib
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from Xlib import X

from agentd.actuation.backends import open_backend
from agentd.actuation.keys import SCAN_CODES
from agentd.control.overhearing_x11 import overheard
from agentd.perception.geometry import Point
from agentd.recording.hearing import Hear, InputDevice, UserInput, moment

_MIDDLE = 2
_SHORTCUT = X.ControlMask | X.Mod1Mask | X.Mod4Mask
_NUM_LOCK, _ALT_GR = X.Mod2Mask, X.Mod5Mask
_GROUP_SHIFT = 13
_UNICODE_KEYSYMS = 0x01000000
_PAD, _PAD_CHARACTERS = 0xFF80, range(0xFFAA, 0xFFBA)


@contextmanager
def listening(hear: Hear) -> Iterator[None]:
    with closing(open_backend()) as backend:  # it only names the codes
        keys = {backend.key(name).code: name for name in SCAN_CODES}
        buttons = {backend.button(name).code: name for name in ("left", "right")} | {_MIDDLE: "middle"}
        notches = {backend.wheel(down=True).code: "down", backend.wheel(down=False).code: "up"}

    def on_event(display: Any, event: Any) -> None:
        down, code = event.type in (X.KeyPress, X.ButtonPress), event.detail
        # A local server stamps its events by the clock that `perf_counter` reads.
        when, point = moment(event.time, round(time.perf_counter() * 1000)), Point(event.root_x, event.root_y)
        if event.type in (X.KeyPress, X.KeyRelease):
            row = [*display.get_keyboard_mapping(code, 1)[0], *[X.NoSymbol] * 6] if down else [X.NoSymbol] * 6
            letter = chr(row[0]) if ord("a") <= row[0] <= ord("z") else ""
            hear(
                UserInput(
                    InputDevice.KEY, keys.get(code, ""), down, when, None, typed_by(row, event.state), letter
                )
            )
        elif code in buttons:
            hear(UserInput(InputDevice.BUTTON, buttons[code], down, when, point))
        elif code in notches and down:
            hear(UserInput(InputDevice.WHEEL, notches[code], down, when, point))

    with overheard(X.ButtonRelease, on_event):
        yield


def typed_by(row: list[int], state: int) -> str:
    """A key's row has a plain and a shifted symbol for the first layout, the second, and AltGr."""
    if state & _SHORTCUT:
        return ""
    first = 4 if state & _ALT_GR else 2 if state >> _GROUP_SHIFT & 3 and row[2] else 0
    plain, shifted = row[first], row[first + 1] or row[first]
    locked = state & _NUM_LOCK if shifted in _PAD_CHARACTERS else state & X.LockMask and _has_case(plain)
    return _character(shifted if bool(state & X.ShiftMask) != bool(locked) else plain)


def _has_case(keysym: int) -> bool:
    return _character(keysym).islower()


def _character(keysym: int) -> str:
    if keysym in _PAD_CHARACTERS:
        return chr(keysym - _PAD)
    if keysym < 0x100 or keysym >> 24 == 1:
        return chr(keysym % _UNICODE_KEYSYMS).strip("\0")
    table: Any = importlib.import_module("pynput._util.xorg_keysyms")  # importing pynput opens the display
    return str(table.SYMBOLS[table.KEYSYMS[keysym]][1]) if keysym in table.KEYSYMS else ""
