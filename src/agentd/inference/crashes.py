"""Why a model's process died, and what the user can do about it."""

import re
import signal
from typing import NamedTuple

from agentd.inference.model import IllegalInstructionError, ModelCrashError
from agentd.installing import reinstall_llama

REINSTALL = f"run `{reinstall_llama()}`, or use a model server (--model-url)"
_CHECK_FILES = f"Run `agentd doctor`, which checks the model's files. If they are sound, {REINSTALL}."
_FREE_MEMORY = "Close other programs, or use a smaller model."


class _Death(NamedTuple):
    signs: str
    """A pattern for the status and the last words. Windows hands some faults to Python, which prints them."""
    cause: str
    remedy: str
    error: type[ModelCrashError] = ModelCrashError


_DEATHS = (
    _Death(
        "SIGILL|0xC000001D",
        "of an illegal instruction",
        f"This build of llama.cpp does not suit the processor: {REINSTALL}.",
        IllegalInstructionError,
    ),
    _Death(
        "0xC0000017|0xC000012D|MemoryError|bad_alloc|out of memory|OutOf(Device|Host)Memory|to allocate",
        "for lack of memory",
        _FREE_MEMORY,
    ),
    _Death(
        "SIGKILL",
        "because it was killed",
        f"Unless you did that, the system ran out of memory. {_FREE_MEMORY}",
    ),
    _Death("SIGTERM|SIGHUP", "because another program ended it", "Run again."),
    _Death("SIGSEGV|0xC0000005|access violation", "of a segmentation fault", _CHECK_FILES),
    _Death("SIGBUS|0xC0000006", "because a file in use could no longer be read", _CHECK_FILES),
    _Death("SIGABRT|0xC0000409", "because llama.cpp aborted", _CHECK_FILES),
)
_UNKNOWN = _Death("", "unexpectedly", _CHECK_FILES)


def explain_crash(status: int, last_words: str) -> ModelCrashError:
    detail = ": ".join(filter(None, (_name(status), last_words)))
    death = next((death for death in _DEATHS if re.search(death.signs, detail, re.IGNORECASE)), _UNKNOWN)
    return death.error(f"The model's process died {death.cause} ({detail}). {death.remedy}")


def _name(status: int) -> str:
    if -status in set(signal.Signals):
        return signal.Signals(-status).name
    return f"status 0x{status:X}" if status >> 16 > 0 else f"status {status}"
