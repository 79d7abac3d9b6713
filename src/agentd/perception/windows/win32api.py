"""The Win32 calls about windows and processes, in Python's terms. A window is its handle, or 0 for none."""

import ctypes
from collections.abc import Iterator
from contextlib import ExitStack
from ctypes import byref, sizeof
from pathlib import PureWindowsPath
from typing import Any

from agentd.perception.geometry import Box, Point
from agentd.perception.windows.dpi import use_real_pixels
from agentd.perception.windows.windll import BOOL, HANDLE, INT, POINT, POINTER, UINT, last_error, load

WS_EX_TRANSPARENT, WS_EX_TOOLWINDOW, WS_EX_APPWINDOW, WS_EX_LAYERED = 0x20, 0x80, 0x40000, 0x80000
HIGH_INTEGRITY = 0x3000

_GW_HWNDNEXT, _GW_HWNDPREV, _GW_OWNER = 2, 3, 4
_GA_ROOT = 2
_GWL_EXSTYLE = -20
_SM_VIRTUAL_SCREEN = (76, 77, 78, 79)
_SM_CYMENU = 15
_OBJID_MENU = -3
_CURSOR_SHOWING = 0x1
_SW_SHOW, _SW_RESTORE = 5, 9
_SWP_NOZORDER, _SWP_NOACTIVATE, _SWP_ASYNCWINDOWPOS = 0x4, 0x10, 0x4000
_DWMWA_EXTENDED_FRAME_BOUNDS, _DWMWA_CLOAKED = 9, 14
_DESKTOP_READOBJECTS = 0x1
_PROCESS_QUERY_LIMITED_INFORMATION = 0x1000
_TOKEN_QUERY = 0x8
_TOKEN_INTEGRITY_LEVEL = 25
_ERROR_ACCESS_DENIED = 5
_WM_NULL = 0x0
_WM_CLOSE = 0x10
_ANSWER_MS = 200
_LONGEST_TEXT, _LONGEST_PATH = 512, 32_767
_MOST_WINDOWS = 10_000  # the order can change under us, which could make a walk endless

_Rect = INT * 4


class _MenuBarInfo(ctypes.Structure):
    _fields_ = (("size", UINT), ("bar", _Rect), ("menu", HANDLE), ("window", HANDLE), ("flags", UINT))


class _CursorInfo(ctypes.Structure):
    _fields_ = (("size", UINT), ("flags", UINT), ("cursor", HANDLE), ("place", POINT))


_QUERIES = {
    "ClientToScreen": (BOOL, HANDLE, POINTER),
    "GetAncestor": (HANDLE, HANDLE, UINT),
    "GetClassNameW": (INT, HANDLE, POINTER, INT),
    "GetClientRect": (BOOL, HANDLE, POINTER),
    "GetCursorInfo": (BOOL, POINTER),
    "GetCursorPos": (BOOL, POINTER),
    "GetForegroundWindow": (HANDLE,),
    "GetLastActivePopup": (HANDLE, HANDLE),
    "GetMenu": (HANDLE, HANDLE),
    "GetSystemMetrics": (INT, INT),
    "GetTopWindow": (HANDLE, HANDLE),
    "GetWindow": (HANDLE, HANDLE, UINT),
    "GetWindowLongW": (INT, HANDLE, INT),
    "GetWindowRect": (BOOL, HANDLE, POINTER),
    "GetWindowRgnBox": (INT, HANDLE, POINTER),
    "GetWindowThreadProcessId": (UINT, HANDLE, POINTER),
    "InternalGetWindowText": (INT, HANDLE, POINTER, INT),
    "IsIconic": (BOOL, HANDLE),
    "IsWindowVisible": (BOOL, HANDLE),
    "IsZoomed": (BOOL, HANDLE),
    "MonitorFromPoint": (HANDLE, POINT, UINT),
    "OpenInputDesktop": (HANDLE, UINT, BOOL, UINT),
    "CloseDesktop": (BOOL, HANDLE),
}
_REQUESTS = {
    "GetMenuBarInfo": (BOOL, HANDLE, INT, INT, POINTER),
    "PostMessageW": (BOOL, HANDLE, UINT, POINTER, POINTER),
    "SendMessageTimeoutW": (POINTER, HANDLE, UINT, POINTER, POINTER, UINT, UINT, POINTER),
    "SetForegroundWindow": (BOOL, HANDLE),
    "SetWindowPos": (BOOL, HANDLE, HANDLE, INT, INT, INT, INT, UINT),
    "ShowWindowAsync": (BOOL, HANDLE, INT),
    "WindowFromPoint": (HANDLE, POINT),
    "mouse_event": (None, UINT, UINT, UINT, UINT, POINTER),
}
_KERNEL = {
    "CloseHandle": (BOOL, HANDLE),
    "GetConsoleWindow": (HANDLE,),
    "OpenProcess": (HANDLE, UINT, BOOL, UINT),
    "QueryFullProcessImageNameW": (BOOL, HANDLE, UINT, POINTER, POINTER),
}
_SECURITY = {
    "GetSidSubAuthority": (ctypes.POINTER(UINT), POINTER, UINT),
    "GetTokenInformation": (BOOL, HANDLE, INT, POINTER, UINT, POINTER),
    "OpenProcessToken": (BOOL, HANDLE, UINT, POINTER),
}


class Win32:
    def __init__(self) -> None:
        self._queries = load("user32", _QUERIES, keep_gil=True)
        self._requests = load("user32", _REQUESTS)
        self._dwm = load("dwmapi", {"DwmGetWindowAttribute": (INT, HANDLE, UINT, POINTER, UINT)})
        self._kernel = load("kernel32", _KERNEL)
        self._security = load("advapi32", _SECURITY)

    @property
    def _ask(self) -> Any:
        use_real_pixels()
        return self._queries

    @property
    def _user(self) -> Any:
        use_real_pixels()
        return self._requests

    def screen(self) -> Box:
        x, y, width, height = map(self._ask.GetSystemMetrics, _SM_VIRTUAL_SCREEN)
        return Box(x, y, x + width, y + height)

    def on_a_monitor(self, point: Point) -> bool:
        return bool(self._ask.MonitorFromPoint(POINT(*point), 0))

    def pointer(self) -> Point | None:
        point = POINT()
        return Point(point.x, point.y) if self._ask.GetCursorPos(byref(point)) else None

    def hides_pointer(self) -> bool:
        info = _CursorInfo(sizeof(_CursorInfo))
        return bool(self._ask.GetCursorInfo(byref(info))) and not (
            info.flags & _CURSOR_SHOWING and info.cursor
        )

    def is_locked(self) -> bool:
        """The sign-in screen and the administrator prompt are on a desktop that we may not open."""
        desktop = self._ask.OpenInputDesktop(0, False, _DESKTOP_READOBJECTS)
        if desktop:
            self._ask.CloseDesktop(desktop)
        return not desktop

    def all_windows(self) -> Iterator[int]:
        if top := self._ask.GetTopWindow(None):
            yield top
            yield from self._walk(top, _GW_HWNDNEXT)

    def windows_above(self, window: int) -> Iterator[int]:
        """Lowest first."""
        return self._walk(window, _GW_HWNDPREV)

    def owners(self, window: int) -> Iterator[int]:
        return self._walk(window, _GW_OWNER)

    def foreground(self) -> int:
        return self._ask.GetForegroundWindow() or 0

    def console(self) -> int:
        return self._kernel.GetConsoleWindow() or 0

    def window_at(self, point: Point) -> int:
        return self._ask.GetAncestor(self._user.WindowFromPoint(POINT(*point)), _GA_ROOT) or 0

    def title(self, window: int) -> str:
        text = ctypes.create_unicode_buffer(_LONGEST_TEXT)
        self._ask.InternalGetWindowText(window, text, _LONGEST_TEXT)  # never waits for a window that hangs
        return text.value

    def window_class(self, window: int) -> str:
        text = ctypes.create_unicode_buffer(_LONGEST_TEXT)
        self._ask.GetClassNameW(window, text, _LONGEST_TEXT)
        return text.value

    def pid(self, window: int) -> int:
        """0 once the window is gone."""
        pid = UINT()
        self._ask.GetWindowThreadProcessId(window, byref(pid))
        return pid.value

    def extended_style(self, window: int) -> int:
        return int(self._ask.GetWindowLongW(window, _GWL_EXSTYLE))

    def is_visible(self, window: int) -> bool:
        """A minimised window is. One on another virtual desktop, or a suspended Store app, is cloaked."""
        if not self._ask.IsWindowVisible(window):
            return False
        cloaked = UINT()
        self._dwm.DwmGetWindowAttribute(window, _DWMWA_CLOAKED, byref(cloaked), sizeof(cloaked))
        return not cloaked.value

    def is_minimised(self, window: int) -> bool:
        return bool(self._ask.IsIconic(window))

    def client_box(self, window: int) -> Box:
        """With the menu bar, which Windows counts as frame but a player needs."""
        rect, corner = _Rect(), POINT()
        self._ask.GetClientRect(window, rect)
        self._ask.ClientToScreen(window, byref(corner))
        box = Box(*rect).shift(corner.x, corner.y)
        if not self._ask.GetMenu(window):
            return box
        info = _MenuBarInfo(sizeof(_MenuBarInfo))
        if self._user.GetMenuBarInfo(window, _OBJID_MENU, 0, byref(info)):
            bar = Box(*info.bar)
            return box._replace(y0=min(box.y0, bar.y0)) if bar.area else box
        return box._replace(y0=box.y0 - self._ask.GetSystemMetrics(_SM_CYMENU))

    def drawn_box(self, window: int) -> Box:
        """With the title bar, and without the invisible borders that GetWindowRect counts."""
        rect, shape = _Rect(), _Rect()
        if self._ask.GetWindowRgnBox(window, shape):  # a shaped window may draw on little of its rectangle
            self._ask.GetWindowRect(window, rect)
            return Box(*shape).shift(rect[0], rect[1]).intersect(Box(*rect))
        if self._dwm.DwmGetWindowAttribute(window, _DWMWA_EXTENDED_FRAME_BOUNDS, rect, sizeof(rect)):
            self._ask.GetWindowRect(window, rect)
        return Box(*rect)

    def activate(self, window: int) -> None:
        if self.is_minimised(window) or not self._ask.IsWindowVisible(window):
            self._user.ShowWindowAsync(window, _SW_RESTORE if self.is_minimised(window) else _SW_SHOW)
        popup = self._ask.GetLastActivePopup(window)
        target = popup if popup and self.is_visible(popup) else window
        if not self._user.SetForegroundWindow(target):
            # Only the source of the last input may change the foreground. An empty event counts.
            self._user.mouse_event(0, 0, 0, 0, None)
            self._user.SetForegroundWindow(target)

    def place(self, window: int, client: Box) -> None:
        rect, now = _Rect(), self.client_box(window)
        self._ask.GetWindowRect(window, rect)
        outer = Box(
            *(edge + wanted - current for edge, wanted, current in zip(rect, client, now, strict=True))
        )
        if self._ask.IsZoomed(window):
            self._user.ShowWindowAsync(window, _SW_RESTORE)
        flags = _SWP_NOZORDER | _SWP_NOACTIVATE | _SWP_ASYNCWINDOWPOS
        self._user.SetWindowPos(window, None, outer.x0, outer.y0, outer.width, outer.height, flags)

    def ask_to_close(self, window: int) -> bool:
        return bool(self._user.PostMessageW(window, _WM_CLOSE, None, None))

    def answers(self, window: int) -> bool:
        return bool(self._user.SendMessageTimeoutW(window, _WM_NULL, None, None, 0, _ANSWER_MS, None))

    def process_name(self, pid: int) -> str:
        path = ctypes.create_unicode_buffer(_LONGEST_PATH)
        if process := self._kernel.OpenProcess(_PROCESS_QUERY_LIMITED_INFORMATION, False, pid):
            self._kernel.QueryFullProcessImageNameW(process, 0, path, byref(UINT(_LONGEST_PATH)))
            self._kernel.CloseHandle(process)
        return PureWindowsPath(path.value).name

    def integrity(self, pid: int) -> int | None:
        """The process's integrity level, or None if that cannot be told."""
        with ExitStack() as handles:
            process, token = (
                self._kernel.OpenProcess(_PROCESS_QUERY_LIMITED_INFORMATION, False, pid),
                HANDLE(),
            )
            if not process:
                return None
            handles.callback(self._kernel.CloseHandle, process)
            if not self._security.OpenProcessToken(process, _TOKEN_QUERY, byref(token)):
                return HIGH_INTEGRITY if last_error() == _ERROR_ACCESS_DENIED else None
            handles.callback(self._kernel.CloseHandle, token)
            label = (POINTER * 16)()  # starts with a pointer to the SID, which follows
            read = self._security.GetTokenInformation
            if not read(token, _TOKEN_INTEGRITY_LEVEL, label, sizeof(label), byref(UINT())):
                return None
            return int(self._security.GetSidSubAuthority(label[0], 0)[0])

    def _walk(self, window: int, relation: int) -> Iterator[int]:
        for _ in range(_MOST_WINDOWS):
            if not (window := self._ask.GetWindow(window, relation)):
                return
            yield window
