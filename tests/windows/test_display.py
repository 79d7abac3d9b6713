import ctypes
import sys

import pytest

from agentd.perception.geometry import Box
from agentd.perception.windows.hdr import is_hdr_on
from agentd.perception.windows.win32api import Win32
from agentd.perception.windows.windll import BOOL, HANDLE, INT, POINTER, UINT, load

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="needs Windows or Wine")
POPUP = 0x80000000
USER = {
    "CreateWindowExW": (HANDLE, UINT, ctypes.c_wchar_p, POINTER, UINT, *[INT] * 4, *[HANDLE] * 4),
    "DestroyWindow": (BOOL, HANDLE),
    "SetWindowRgn": (INT, HANDLE, HANDLE, BOOL),
}


def test_a_plain_monitor_shows_no_hdr():
    assert is_hdr_on() is False


def test_a_shaped_window_covers_only_its_shape():
    api, user, gdi = Win32(), load("user32", USER), load("gdi32", {"CreateRectRgn": (HANDLE, *[INT] * 4)})
    api.screen()  # real pixels from here on
    window = user.CreateWindowExW(0, "static", None, POPUP, 100, 50, 400, 300, None, None, None, None)
    try:
        assert api.drawn_box(window) == Box(100, 50, 500, 350)
        user.SetWindowRgn(window, gdi.CreateRectRgn(10, 20, 40, 60), False)
        assert api.drawn_box(window) == Box(110, 70, 140, 110)
        user.SetWindowRgn(window, gdi.CreateRectRgn(0, 0, 0, 0), False)
        assert not api.drawn_box(window).area
    finally:
        user.DestroyWindow(window)
