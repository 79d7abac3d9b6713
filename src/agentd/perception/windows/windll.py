"""Loads a Windows library for our use alone: pynput changes the argument types on ctypes' shared copies."""

import ctypes
import sys
from collections.abc import Mapping
from typing import Any

# Fixed widths, because those in ctypes.wintypes are right only on Windows.
HANDLE = POINTER = ctypes.c_void_p
BOOL = INT = ctypes.c_int32
UINT = ctypes.c_uint32

Prototypes = Mapping[str, tuple[Any, ...]]
"""Each function's result type, then its argument types."""


class POINT(ctypes.Structure):
    _fields_ = (("x", INT), ("y", INT))


def load(name: str, prototypes: Prototypes, *, keep_gil: bool = False) -> Any:
    """`keep_gil` is for calls that never wait: taking the GIL back from a busy thread costs 5 ms each."""
    library: Any
    if sys.platform == "win32":
        # PyDLL's calling convention is Windows' own only in a 64-bit process.
        loader = ctypes.PyDLL if keep_gil and ctypes.sizeof(HANDLE) == 8 else ctypes.WinDLL
        library = loader(name, use_last_error=True)
    else:
        raise OSError(f"{name} exists only on Windows")
    for function, (result, *arguments) in prototypes.items():
        getattr(library, function).restype = result
        getattr(library, function).argtypes = arguments
    return library


def last_error() -> int:
    code = 0
    if sys.platform == "win32":
        code = ctypes.get_last_error()
    return code
