"""Prints the devices that llama.cpp can compute on, as JSON."""

import ctypes
import json
from pathlib import Path
from typing import Any

import llama_cpp
from llama_cpp._ctypes_extensions import load_shared_library

DEDICATED_GPU = 1  # GGML_BACKEND_DEVICE_TYPE_GPU in ggml-backend.h
MEGABYTE = 1_000_000


def _function(name: str, library: str, result: Any, *arguments: Any) -> Any:
    """The binding has none of these. Only Windows needs to be told which library does."""
    function: Any = getattr(llama_cpp.llama_cpp._lib, name, None)
    if function is None:
        function = getattr(load_shared_library(library, Path(llama_cpp.llama_cpp._base_path)), name)
    function.restype, function.argtypes = result, arguments
    return function


def _describe(device: int) -> dict[str, object]:
    handle, size = ctypes.c_void_p, ctypes.POINTER(ctypes.c_size_t)
    free, total = ctypes.c_size_t(), ctypes.c_size_t()
    _function("ggml_backend_dev_memory", "ggml-base", None, handle, size, size)(device, free, total)
    name = _function("ggml_backend_dev_description", "ggml-base", ctypes.c_char_p, handle)(device)
    kind = _function("ggml_backend_dev_type", "ggml-base", ctypes.c_int, handle)(device)
    return {
        "name": name.decode(errors="replace").strip(),
        "dedicated": kind == DEDICATED_GPU,
        "free_mb": free.value // MEGABYTE,
        "total_mb": total.value // MEGABYTE,
    }


def main() -> None:
    llama_cpp.llama_backend_init()
    count = _function("ggml_backend_dev_count", "ggml", ctypes.c_size_t)()
    device = _function("ggml_backend_dev_get", "ggml", ctypes.c_void_p, ctypes.c_size_t)
    print(f"\n{json.dumps([_describe(device(index)) for index in range(count)])}")


if __name__ == "__main__":
    main()
