"""Whether Windows shows HDR on a monitor. A capture of such a monitor is washed out."""

import struct
from ctypes import byref, create_string_buffer
from typing import Any

from agentd.perception.windows.windll import INT, POINTER, UINT, load

_FUNCTIONS = {
    "DisplayConfigGetDeviceInfo": (INT, POINTER),
    "GetDisplayConfigBufferSizes": (INT, UINT, POINTER, POINTER),
    "QueryDisplayConfig": (INT, UINT, POINTER, POINTER, POINTER, POINTER, POINTER),
}
_ONLY_ACTIVE_PATHS = 2
_PATH = struct.Struct("<20x12s40x")  # of DISPLAYCONFIG_PATH_INFO, the target's adapter and number
_MODE_BYTES = 64
_COLOUR_INFO, _COLOUR_INFO_2 = 9, 15
_ADVANCED, _ONLY_WIDE, _HDR_MODE = 0x2, 0x4, 2


def is_hdr_on() -> bool:
    user, paths, modes = load("user32", _FUNCTIONS), UINT(), UINT()
    if user.GetDisplayConfigBufferSizes(_ONLY_ACTIVE_PATHS, byref(paths), byref(modes)):
        return False
    listing = create_string_buffer(paths.value * _PATH.size)
    unused = create_string_buffer(modes.value * _MODE_BYTES)
    if user.QueryDisplayConfig(_ONLY_ACTIVE_PATHS, byref(paths), listing, byref(modes), unused, None):
        return False
    return any(_shows_hdr(user, target) for (target,) in [*_PATH.iter_unpack(listing.raw)][: paths.value])


def _shows_hdr(user: Any, target: bytes) -> bool:
    """Only the newer question, from Windows 11 24H2 on, tells HDR from automatic colour management."""
    if newer := _ask(user, target, _COLOUR_INFO_2, 4):
        return newer[-1] == _HDR_MODE
    older = _ask(user, target, _COLOUR_INFO, 3)
    return bool(older) and older[0] & (_ADVANCED | _ONLY_WIDE) == _ADVANCED


def _ask(user: Any, target: bytes, kind: int, count: int) -> tuple[int, ...]:
    """The numbers after the header; none if Windows does not know the question."""
    layout = struct.Struct(f"<II12s{count}I")
    packet = create_string_buffer(layout.pack(kind, layout.size, target, *[0] * count), layout.size)
    return () if user.DisplayConfigGetDeviceInfo(packet) else layout.unpack(packet.raw)[3:]
