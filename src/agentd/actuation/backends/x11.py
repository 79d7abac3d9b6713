"""Input through XTEST, which games cannot tell from a keyboard and a mouse."""

import time
from contextlib import suppress
from typing import Any

from Xlib import X

from agentd.actuation.backends import Switch
from agentd.actuation.keys import MODIFIERS, SCAN_CODES
from agentd.errors import GameLostError
from agentd.perception.windows.xconnection import XConnection

# An X key code is Linux's plus 8, and Linux's equals the scan code but for these keys.
_KEYCODES = {name: code + 8 for name, code in SCAN_CODES.items()} | {
    "numenter": 104,
    "rctrl": 105,
    "num/": 106,
    "printscreen": 107,
    "ralt": 108,
    "home": 110,
    "up": 111,
    "pageup": 112,
    "left": 113,
    "right": 114,
    "end": 115,
    "down": 116,
    "pagedown": 117,
    "insert": 118,
    "delete": 119,
    "pause": 127,
    "win": 133,
    "rwin": 134,
    "menu": 135,
}
_CHARACTER_KEYS = tuple(code for name, code in _KEYCODES.items() if len(name) == 1 or name == "space")
_BUTTONS = {"left": 1, "right": 3}
_WHEEL_UP, _WHEEL_LEFT = 4, 6  # down and right are the next ones
_EVENTS = {"key": (X.KeyRelease, X.KeyPress), "button": (X.ButtonRelease, X.ButtonPress)}
_UNICODE_KEYSYMS = 0x01000000
_GROUP_SHIFT = 13
_READ_SECONDS = 0.5  # a game looks a key up when it reads the event, so a borrowed key must keep its meaning


class X11Backend:
    def __init__(self) -> None:
        self._connection = XConnection()
        self._keymap: dict[int, list[int]] = {}
        self._borrowed: dict[int, float] = {}
        """Unused key codes that we gave a character, with the time of their last use."""
        with self._connection.use() as display:
            usable = display.has_extension("XTEST")
        if not usable:
            self._connection.close()
            raise GameLostError("This X server lacks the XTEST extension. Enable it, or pass --headless.")

    def key(self, name: str) -> Switch:
        return Switch("key", _KEYCODES[name])

    def letter(self, letter: str) -> Switch:
        with self._connection.use() as display:
            found = self._on_layout(display, ord(letter))
        return found[-1] if found else self.key(letter)

    def button(self, name: str) -> Switch:
        with self._connection.use() as display:
            mapping, wanted = list(display.get_pointer_mapping()), _BUTTONS[name]
        return Switch("button", mapping.index(wanted) + 1 if wanted in mapping else wanted)

    def wheel(self, down: bool, sideways: bool = False) -> Switch:
        return Switch("button", (_WHEEL_LEFT if sideways else _WHEEL_UP) + down)

    def spell(self, character: str) -> tuple[Switch, ...] | None:
        keysym = ord(character) if ord(character) < 0x100 else _UNICODE_KEYSYMS | ord(character)
        with self._connection.use() as display:
            return self._on_layout(display, keysym) or self._borrow(display, keysym)

    def typing_locks(self) -> tuple[Switch, ...]:
        with self._connection.use() as display:
            if not display.screen().root.query_pointer().mask & X.LockMask:
                return ()
            codes = display.get_modifier_mapping()[X.LockMapIndex]
        return tuple(Switch("key", code) for code in codes if code)[:1]

    def modifiers_down(self) -> tuple[str, ...]:
        with self._connection.use() as display:
            down = int.from_bytes(bytes(display.query_keymap()), "little")
        return tuple(name for name in MODIFIERS if down >> _KEYCODES[name] & 1)

    def send(self, switch: Switch, down: bool) -> None:
        if switch.kind == "key" and down:
            self._press_without_repeat(switch.code)
        else:
            self._fake(_EVENTS[switch.kind][down], switch.code)

    def move_to(self, x: int, y: int) -> None:
        self._fake(X.MotionNotify, 0, x, y)

    def move_by(self, dx: int, dy: int) -> None:
        self._fake(X.MotionNotify, 1, dx, dy)

    def close(self) -> None:
        with suppress(GameLostError), self._connection.use() as display:
            if self._borrowed:
                time.sleep(max(0, max(self._borrowed.values()) + _READ_SECONDS - time.perf_counter()))
            for code in self._borrowed:
                display.change_keyboard_mapping(code, [(X.NoSymbol, X.NoSymbol)])
            display.sync()
        self._borrowed.clear()
        self._connection.close()

    def _fake(self, event: int, detail: int, x: int = 0, y: int = 0) -> None:
        with self._connection.use() as display:
            display.xtest_fake_input(event, detail, x=x, y=y)
            display.sync()

    def _press_without_repeat(self, code: int) -> None:
        """A repeat would go to whichever window has just taken the focus. Windows repeats no sent key either.

        The server decides at the press, so the setting is put back in the same write.
        """
        with self._connection.use() as display:
            repeats = display.get_keyboard_control().auto_repeats[code >> 3] >> (code & 7) & 1
            if repeats:
                display.change_keyboard_control(key=code, auto_repeat_mode=X.AutoRepeatModeOff)
            display.xtest_fake_input(X.KeyPress, code)
            if repeats:
                display.change_keyboard_control(key=code, auto_repeat_mode=X.AutoRepeatModeOn)
            display.sync()

    def _read_keymap(self, display: Any) -> None:
        """The only events that this connection gets say that the layout has changed."""
        changes = display.pending_events()
        for _ in range(changes):
            display.next_event()
        if changes or not self._keymap:
            first, last = display.display.info.min_keycode, display.display.info.max_keycode
            rows = display.get_keyboard_mapping(first, last - first + 1)
            self._keymap = {first + offset: list(row) for offset, row in enumerate(rows)}

    def _on_layout(self, display: Any, keysym: int) -> tuple[Switch, ...] | None:
        group = display.screen().root.query_pointer().mask >> _GROUP_SHIFT & 3
        self._read_keymap(display)
        if group > 1:  # the core protocol lists only two layouts in fixed columns
            return None
        for level, modifiers in enumerate(((), (self.key("shift"),))):
            column = 2 * group + level
            for code in _CHARACTER_KEYS:
                if self._keymap[code][column : column + 1] == [keysym]:
                    return (*modifiers, Switch("key", code))
        return None

    def _borrow(self, display: Any, keysym: int) -> tuple[Switch, ...] | None:
        """Puts a character that the layout lacks on a key code that no keyboard has."""
        now = time.perf_counter()
        code = next((code for code in self._borrowed if self._keymap[code][0] == keysym), None)
        if code is None:
            unused = [code for code, row in self._keymap.items() if not any(row) and code > 8]
            if not unused and not self._borrowed:
                raise GameLostError(
                    "The keyboard layout has no free key to type with. Reset it with setxkbmap."
                )
            code = unused[-1] if unused else min(self._borrowed, key=self._borrowed.__getitem__)
            if not unused and now - self._borrowed[code] < _READ_SECONDS:
                return None
            display.change_keyboard_mapping(code, [(keysym, keysym)])
            display.sync()
        self._borrowed[code] = now
        return (Switch("key", code),)
