"""Hears keys and buttons as Raw Input. A hook would make the mouse wait whenever we read a frame."""

import ctypes
import queue
import struct
import threading
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager

from agentd.actuation.backends.win32 import VIRTUAL_KEYS
from agentd.actuation.keys import EXTENDED, MODIFIERS, SCAN_CODES
from agentd.control.background import in_background
from agentd.errors import AgentdError
from agentd.perception.geometry import Point
from agentd.perception.windows.dpi import use_real_pixels
from agentd.perception.windows.windll import BOOL, HANDLE, INT, POINT, POINTER, UINT, last_error, load
from agentd.recording.hearing import Hear, InputDevice, UserInput, moment

_TEXT = ctypes.c_wchar_p
_FUNCTIONS = {
    "CreateWindowExW": (HANDLE, UINT, _TEXT, _TEXT, UINT, INT, INT, INT, INT, *[HANDLE] * 4),
    "DestroyWindow": (BOOL, HANDLE),
    "DispatchMessageW": (ctypes.c_ssize_t, POINTER),
    "GetAsyncKeyState": (ctypes.c_int16, INT),
    "GetForegroundWindow": (HANDLE,),
    "GetKeyboardLayout": (HANDLE, UINT),
    "GetKeyState": (ctypes.c_int16, INT),
    "GetRawInputData": (INT, HANDLE, UINT, POINTER, POINTER, UINT),
    "GetSystemMetrics": (INT, INT),
    "GetWindowThreadProcessId": (UINT, HANDLE, POINTER),
    "MapVirtualKeyW": (UINT, UINT, UINT),
    "MsgWaitForMultipleObjects": (UINT, UINT, POINTER, BOOL, UINT, UINT),
    "PeekMessageW": (BOOL, POINTER, HANDLE, UINT, UINT, UINT),
    "RegisterRawInputDevices": (BOOL, POINTER, UINT, UINT),
    "ToUnicodeEx": (INT, UINT, UINT, POINTER, POINTER, INT, UINT, HANDLE),
}
_HWND_MESSAGE, _WM_INPUT, _RID_INPUT, _RIDEV_INPUTSINK = -3, 0xFF, 0x10000003, 0x100
_DESKTOP_PAGE, _MOUSE_USAGE, _KEYBOARD_USAGE = 1, 2, 6
_TYPE_MOUSE, _TYPE_KEYBOARD = 0, 1
_HEADER_BYTES, _DATA_BYTES = 8 + 2 * ctypes.sizeof(HANDLE), 64
_QS_ALLINPUT, _PM_REMOVE, _WAIT_MS = 0x4FF, 1, 50
_SM_SWAPBUTTON, _WHEEL, _NOTCH = 23, 0x400, 120
_KEY_UP, _KEY_E0 = 1, 2
_VK_SHIFT, _VK_CONTROL, _VK_MENU, _VK_CAPITAL, _VK_PAUSE, _VK_FAKE = 0x10, 0x11, 0x12, 0x14, 0x13, 0xFF
_VK_TO_SCAN, _KEEP_DEAD_KEYS = 0, 4
_IDLE_S = 2.0
_NAMES = {code: name for name, code in SCAN_CODES.items()}
_ACCENTS = {"^": "\u0302", "`": "\u0300", "~": "\u0303", "'": "\u0301", '"': "\u0308"}


class _Source(ctypes.Structure):
    _fields_ = (("page", ctypes.c_uint16), ("usage", ctypes.c_uint16), ("flags", UINT), ("window", HANDLE))


class _Message(ctypes.Structure):
    _fields_ = (
        ("window", HANDLE),
        ("kind", UINT),
        ("word", HANDLE),
        ("data", HANDLE),
        ("time", UINT),
        ("point", POINT),
        ("private", UINT),
    )


@contextmanager
def listening(hear: Hear) -> Iterator[None]:
    listener = _Listener(hear)
    with in_background("raw input", listener.serve):
        if error := listener.started.get():
            raise AgentdError(f"Windows does not let us hear input (error {error}). Record on the desktop.")
        yield


class _Listener:
    def __init__(self, hear: Hear) -> None:
        self._hear, self._user = hear, load("user32", _FUNCTIONS)
        self._clock = load("kernel32", {"GetTickCount": (UINT,)}).GetTickCount
        self._down: set[str] = set()
        self._caps_lock = self._user.GetKeyState(_VK_CAPITAL) & 1
        self._key_at = 0.0
        self._turned = 0
        """A touchpad turns the wheel by parts of a notch."""
        self.started: queue.SimpleQueue[int] = queue.SimpleQueue()
        """Gets Windows' error number, or 0."""

    def serve(self, leaving: threading.Event) -> None:
        user, message, error = self._user, _Message(), -1
        try:
            use_real_pixels()
            window = user.CreateWindowExW(0, "STATIC", None, 0, 0, 0, 0, 0, _HWND_MESSAGE, None, None, None)
            wanted = [
                _Source(_DESKTOP_PAGE, use, _RIDEV_INPUTSINK, window)
                for use in (_MOUSE_USAGE, _KEYBOARD_USAGE)
            ]
            if window and user.RegisterRawInputDevices((_Source * 2)(*wanted), 2, ctypes.sizeof(_Source)):
                error = 0
        finally:
            self.started.put(error and (last_error() or error))
        while not (error or leaving.is_set()):
            user.MsgWaitForMultipleObjects(0, None, False, _WAIT_MS, _QS_ALLINPUT)
            while user.PeekMessageW(ctypes.byref(message), None, 0, 0, _PM_REMOVE):
                if message.kind == _WM_INPUT:
                    self._read(message)
                user.DispatchMessageW(ctypes.byref(message))  # which frees the input's data
        user.DestroyWindow(window)

    def _read(self, message: _Message) -> None:
        data, size = ctypes.create_string_buffer(_DATA_BYTES), UINT(_DATA_BYTES)
        if self._user.GetRawInputData(message.data, _RID_INPUT, data, ctypes.byref(size), _HEADER_BYTES) <= 0:
            return
        (kind,), when = struct.unpack_from("<I", data), moment(message.time, self._clock())
        if kind == _TYPE_MOUSE:
            flags, turn = struct.unpack_from("<4xHh", data, _HEADER_BYTES)
            self._mouse(flags, turn, when, Point(message.point.x, message.point.y))
        elif kind == _TYPE_KEYBOARD:
            scan, flags, key = struct.unpack_from("<HH2xH", data, _HEADER_BYTES)
            self._key(scan, flags, key, when)

    def _mouse(self, flags: int, turn: int, when: float, point: Point) -> None:
        sides = ("right", "left") if self._user.GetSystemMetrics(_SM_SWAPBUTTON) else ("left", "right")
        for bit, (name, down) in enumerate((n, d) for n in (*sides, "middle") for d in (True, False)):
            if flags >> bit & 1:
                self._hear(UserInput(InputDevice.BUTTON, name, down, when, point))
        if flags & _WHEEL:
            self._turned += turn
            notches = int(self._turned / _NOTCH)
            self._turned -= notches * _NOTCH
            for _ in range(abs(notches)):
                self._hear(UserInput(InputDevice.WHEEL, "up" if notches > 0 else "down", True, when, point))

    def _key(self, scan: int, flags: int, key: int, when: float) -> None:
        if key == _VK_FAKE:  # part of another key's sequence
            return
        scan, down = scan or self._user.MapVirtualKeyW(key, _VK_TO_SCAN), not flags & _KEY_UP
        name = "pause" if key == _VK_PAUSE else _NAMES.get(scan | (EXTENDED if flags & _KEY_E0 else 0), "")
        if when - self._key_at > _IDLE_S:  # a lock screen hides the release of the keys that led to it
            held = (key for key in MODIFIERS if self._user.GetAsyncKeyState(VIRTUAL_KEYS[key]) < 0)
            self._down = self._down.intersection(held)
        self._key_at = when
        if name == "capslock" and down and name not in self._down:
            self._caps_lock ^= 1
        self._down = self._down | {name} if down else self._down - {name}
        letter = chr(key).lower() if ord("A") <= key <= ord("Z") else ""
        self._hear(
            UserInput(InputDevice.KEY, name, down, when, None, self._typed(key, scan) if down else "", letter)
        )

    def _typed(self, key: int, scan: int) -> str:
        """By the game's layout. The right Alt is AltGr, which Windows takes for Ctrl and Alt."""
        user, down, state = self._user, self._down, bytearray(256)
        if "ralt" in down:
            state[_VK_CONTROL] = state[_VK_MENU] = state[VIRTUAL_KEYS["ralt"]] = 0x80
        elif down & {"ctrl", "rctrl", "alt", "win", "rwin"}:
            return ""
        state[_VK_SHIFT], state[_VK_CAPITAL] = 0x80 * bool(down & {"shift", "rshift"}), self._caps_lock
        layout = user.GetKeyboardLayout(user.GetWindowThreadProcessId(user.GetForegroundWindow(), None))
        text = ctypes.create_unicode_buffer(8)
        count = user.ToUnicodeEx(key, scan, bytes(state), text, len(text), _KEEP_DEAD_KEYS, layout)
        typed = text.value[: abs(count)]
        if count < 0:  # a dead key
            return _ACCENTS.get(typed) or unicodedata.normalize("NFKD", typed)[-1:]
        return typed[-1:] if typed.isprintable() else ""
