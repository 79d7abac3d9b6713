"""What llama.cpp says of itself: its build, and its log, the only place that tells why something failed."""

import collections
import ctypes
import re
from pathlib import Path
from typing import Any

import llama_cpp
from llama_cpp import mtmd_cpp

from agentd.errors import ModelError
from agentd.inference.model import DoesNotFitError

# GGML_LOG_LEVEL_ERROR in ggml.h. The binding's own table is out of date.
ERROR_LEVEL = 4
KEPT_LINES = 3
OUT_OF_MEMORY = re.compile("(failed|unable) to allocate|out of memory", re.IGNORECASE)


def has_amx() -> bool:
    """Whether the build has AMX kernels. As GCC 12 compiles them, they die of an illegal instruction."""
    return b"AMX_INT8 = 1" in llama_cpp.llama_print_system_info()


class NativeLog:
    def __init__(self) -> None:
        self._errors: collections.deque[str] = collections.deque(maxlen=KEPT_LINES)
        self._callback = llama_cpp.llama_log_callback(self._hear)  # must outlive every call
        llama_cpp.llama_log_set(self._callback, ctypes.c_void_p())
        mtmd_cpp.mtmd_helper_log_set(self._callback, ctypes.c_void_p())

    def cause(self) -> str:
        """The first of the recent errors, since later ones only pass it on."""
        first = self._errors[0] if self._errors else "llama.cpp gave no reason"
        self._errors.clear()
        return first.strip().partition("\n")[0][:200].rstrip(".")

    def load_failure(self, path: Path, expected: str) -> ModelError:
        if any(map(OUT_OF_MEMORY.search, self._errors)):
            return DoesNotFitError(
                f"{path.name} does not fit in memory ({self.cause()}). Lower `gpu_layers` in its preset."
            )
        return ModelError(
            f"Cannot load {path} ({self.cause()}). "
            f"Check that it is {expected}; `agentd models pull` repairs a downloaded file."
        )

    def _hear(self, level: int, text: bytes, _: Any) -> None:
        if level == ERROR_LEVEL:
            self._errors.append(text.decode(errors="replace"))
