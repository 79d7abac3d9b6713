"""Keeps Windows from scaling our coordinates on a monitor that is set to 125% or 150%.

A capture has real pixels in any case, so with scaled positions every frame and every click would be off.
"""

import threading
from typing import Any

from agentd.errors import GameLostError
from agentd.perception.windows.windll import BOOL, HANDLE, INT, load

_PER_MONITOR = 2
_CONTEXTS = (-4, -3)  # per monitor, in its second and first version
_FUNCTIONS = {
    "GetAwarenessFromDpiAwarenessContext": (INT, HANDLE),
    "GetThreadDpiAwarenessContext": (HANDLE,),
    "SetProcessDpiAwarenessContext": (BOOL, HANDLE),
    "SetThreadDpiAwarenessContext": (HANDLE, HANDLE),
}
_thread = threading.local()


def use_real_pixels() -> None:
    """Call it on each thread that asks for a position or sends one. Only the first call costs anything.

    A process chooses its mode once, and a compatibility setting or a host program may have done so for us.
    A thread can still choose its own.
    """
    if getattr(_thread, "ready", False):
        return
    try:
        user = load("user32", _FUNCTIONS)
    except AttributeError as error:
        raise GameLostError("This Windows is too old. Update to Windows 10 1703 or later.") from error
    for choose in (user.SetProcessDpiAwarenessContext, user.SetThreadDpiAwarenessContext):
        for context in _CONTEXTS:
            if not _is_real(user):
                choose(context)
    if not _is_real(user):
        raise GameLostError(
            "Windows scales agentd's coordinates, so its clicks would miss. In python.exe's Properties, "
            "under Compatibility, remove the override of high DPI scaling."
        )
    _thread.ready = True


def _is_real(user: Any) -> bool:
    return bool(user.GetAwarenessFromDpiAwarenessContext(user.GetThreadDpiAwarenessContext()) == _PER_MONITOR)
