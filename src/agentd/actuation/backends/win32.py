"""Input through SendInput: scan codes and relative motion, which games that read raw input need."""

import ctypes
import struct

from agentd.actuation.backends import Switch
from agentd.actuation.keys import EXTENDED, MODIFIERS, SCAN_CODES
from agentd.errors import GameLostError
from agentd.perception.windows.dpi import use_real_pixels
from agentd.perception.windows.windll import BOOL, HANDLE, INT, POINT, POINTER, UINT, last_error, load

_INPUT_MOUSE, _INPUT_KEYBOARD = 0, 1
_KEY_EXTENDED, _KEY_UP, _KEY_UNICODE, _KEY_SCANCODE = 0x1, 0x2, 0x4, 0x8
_MOUSE_MOVE, _MOUSE_WHEEL, _MOUSE_VIRTUALDESK, _MOUSE_ABSOLUTE = 0x1, 0x800, 0x4000, 0x8000
_LEFT_DOWN, _RIGHT_DOWN = 0x2, 0x8  # a button's "up" flag is the next bit
_MOUSE_TILT = 0x1000
_NOTCH = 120
_ABSOLUTE_RANGE = 65536
_SM_SWAPBUTTON = 23
_SM_VIRTUAL_SCREEN = (76, 77, 78, 79)
_VK_TO_SCAN, _SCAN_TO_VK = 0, 1
_PAUSE_SCAN = 0x45

# The virtual keys that the scan code's low byte does not give.
VIRTUAL_KEYS = {
    "shift": 0xA0,
    "rshift": 0xA1,
    "ctrl": 0xA2,
    "rctrl": 0xA3,
    "alt": 0xA4,
    "ralt": 0xA5,
    "win": 0x5B,
    "rwin": 0x5C,
    "menu": 0x5D,
    "pageup": 0x21,
    "pagedown": 0x22,
    "end": 0x23,
    "home": 0x24,
    "left": 0x25,
    "up": 0x26,
    "right": 0x27,
    "down": 0x28,
    "printscreen": 0x2C,
    "insert": 0x2D,
    "delete": 0x2E,
    "numenter": 0x0D,
    "num/": 0x6F,
    "pause": 0x13,
}
_VIRTUAL_KEY_OF_SCAN = {SCAN_CODES[name]: key for name, key in VIRTUAL_KEYS.items()}

_FUNCTIONS = {
    "GetAsyncKeyState": (ctypes.c_int16, INT),
    "GetCursorPos": (BOOL, POINTER),
    "GetForegroundWindow": (HANDLE,),
    "GetKeyboardLayout": (HANDLE, UINT),
    "GetSystemMetrics": (INT, INT),
    "GetWindowThreadProcessId": (UINT, HANDLE, POINTER),
    "MapVirtualKeyExW": (UINT, UINT, UINT, HANDLE),
    "SendInput": (UINT, UINT, POINTER, INT),
    "SetCursorPos": (BOOL, INT, INT),
}


class _Mouse(ctypes.Structure):
    _fields_ = (("dx", INT), ("dy", INT), ("data", INT), ("flags", UINT), ("time", UINT), ("extra", POINTER))


class _Keyboard(ctypes.Structure):
    _fields_ = (
        ("key", ctypes.c_uint16),
        ("scan", ctypes.c_uint16),
        ("flags", UINT),
        ("time", UINT),
        ("extra", POINTER),
    )


class _Event(ctypes.Union):
    _fields_ = (("mouse", _Mouse), ("keyboard", _Keyboard))


class INPUT(ctypes.Structure):
    _fields_ = (("type", UINT), ("event", _Event))


class Win32Backend:
    def __init__(self) -> None:
        self._user = load("user32", _FUNCTIONS)

    def key(self, name: str) -> Switch:
        return Switch("key", SCAN_CODES[name])

    def letter(self, letter: str) -> Switch:
        scan = self._translate(ord(letter.upper()), _VK_TO_SCAN)
        return Switch("key", scan) if scan else self.key(letter)

    def button(self, name: str) -> Switch:
        swapped = bool(self._user.GetSystemMetrics(_SM_SWAPBUTTON))
        return Switch("button", _LEFT_DOWN if (name == "left") != swapped else _RIGHT_DOWN)

    def wheel(self, down: bool, sideways: bool = False) -> Switch:
        if sideways:
            return Switch("tilt", _NOTCH if down else -_NOTCH)
        return Switch("wheel", -_NOTCH if down else _NOTCH)

    def spell(self, character: str) -> tuple[Switch, ...] | None:
        return (Switch("character", ord(character)),)

    def typing_locks(self) -> tuple[Switch, ...]:
        return ()

    def modifiers_down(self) -> tuple[str, ...]:
        return tuple(name for name in MODIFIERS if self._user.GetAsyncKeyState(VIRTUAL_KEYS[name]) < 0)

    def send(self, switch: Switch, down: bool) -> None:
        up = 0 if down else _KEY_UP
        if switch.kind == "key":
            key = _VIRTUAL_KEY_OF_SCAN.get(switch.code) or self._translate(switch.code, _SCAN_TO_VK)
            self._send(key_input(switch.code, key, up))
        elif switch.kind == "character":
            units = struct.iter_unpack("<H", chr(switch.code).encode("utf-16-le"))
            self._send(*(_keyboard(0, unit, _KEY_UNICODE | up) for (unit,) in units))
        elif switch.kind == "button":
            self._send(_mouse(switch.code if down else switch.code << 1))
        elif down:
            self._send(_mouse(_MOUSE_TILT if switch.kind == "tilt" else _MOUSE_WHEEL, data=switch.code))

    def move_to(self, x: int, y: int) -> None:
        use_real_pixels()
        left, top, width, height = map(self._user.GetSystemMetrics, _SM_VIRTUAL_SCREEN)
        flags = _MOUSE_MOVE | _MOUSE_ABSOLUTE | _MOUSE_VIRTUALDESK
        self._send(_mouse(flags, absolute(x, left, width), absolute(y, top, height)))
        now = POINT()
        self._user.GetCursorPos(ctypes.byref(now))
        if (now.x, now.y) != (x, y):  # between monitors of different scales the rounding can be off
            self._user.SetCursorPos(x, y)

    def move_by(self, dx: int, dy: int) -> None:
        self._send(_mouse(_MOUSE_MOVE, dx, dy))

    def close(self) -> None:
        """Nothing is kept open."""

    def _translate(self, code: int, direction: int) -> int:
        """By the game's layout: each thread has its own."""
        thread = self._user.GetWindowThreadProcessId(self._user.GetForegroundWindow(), None)
        return int(self._user.MapVirtualKeyExW(code, direction, self._user.GetKeyboardLayout(thread)))

    def _send(self, *inputs: INPUT) -> None:
        array = (INPUT * len(inputs))(*inputs)
        if self._user.SendInput(len(inputs), array, ctypes.sizeof(INPUT)) != len(inputs):
            raise GameLostError(
                f"Windows did not accept our input (error {last_error()}). "
                "Keep the session unlocked, and a Remote Desktop window open, while agentd runs."
            )


def absolute(pixel: int, first: int, count: int) -> int:
    """The pixel's middle, on SendInput's scale from 0 to 65535 across all monitors."""
    return ((pixel - first) * _ABSOLUTE_RANGE + _ABSOLUTE_RANGE // 2) // count


def key_input(scan: int, virtual_key: int, flags: int) -> INPUT:
    """Windows goes by the scan code and Wine by the virtual key, so both are filled."""
    if scan == SCAN_CODES["pause"]:  # its prefix is E1, for which there is no flag
        return _keyboard(virtual_key, _PAUSE_SCAN, flags)
    extended = _KEY_EXTENDED if scan & EXTENDED else 0
    return _keyboard(virtual_key, scan & 0xFF, _KEY_SCANCODE | extended | flags)


def _keyboard(key: int, scan: int, flags: int) -> INPUT:
    return INPUT(_INPUT_KEYBOARD, _Event(keyboard=_Keyboard(key, scan, flags)))


def _mouse(flags: int, dx: int = 0, dy: int = 0, data: int = 0) -> INPUT:
    return INPUT(_INPUT_MOUSE, _Event(mouse=_Mouse(dx, dy, data, flags)))
