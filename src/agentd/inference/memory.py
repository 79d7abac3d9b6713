"""How much of the graphics card a model may take."""

import importlib.util
import json
import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from agentd.children import module_command
from agentd.errors import ModelError, UsageError

GAME_VARIABLE = "AGENTD_GAME_VIDEO_MB"
GAME_MB = 3000
"""Of the card's whole memory, for the game and the desktop. The game may not have started yet."""
SPARE_MB = 500
"""Of what is free now, for a game that has."""
PROBE_TIMEOUT_S = 60
_CPU_LIBRARY = re.compile(r"(lib)?ggml(-base|-blas|-cpu.*)?\.")


@dataclass(frozen=True)
class Device:
    name: str
    dedicated: bool
    """A graphics card with memory of its own."""
    free_mb: int
    total_mb: int


def video_room_mb(taken_mb: int = 0) -> int | None:
    """What a model may take beside the game and other models. None where llama.cpp has no graphics card."""
    setting = os.environ.get(GAME_VARIABLE) or str(GAME_MB)
    if not setting.strip().isdecimal():
        raise UsageError(f"{GAME_VARIABLE} is '{setting}'. Set it to a number of megabytes, such as 2000.")
    if not (found := cards()):
        return None
    free, total = sum(card.free_mb for card in found), sum(card.total_mb for card in found)
    return max(0, min(free - SPARE_MB, total - int(setting) - taken_mb))


def cards() -> list[Device]:
    try:
        return [device for device in devices() if device.dedicated] if _may_have_gpu() else []
    except ModelError:
        return []  # loading a model says what is wrong with llama.cpp


def devices() -> list[Device]:
    """Asked in a child, since a driver that is amiss aborts the process."""
    command = module_command("agentd.inference.worker.devices")
    try:
        child = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=PROBE_TIMEOUT_S, check=True
        )
        return [Device(**fields) for fields in json.loads(child.stdout.splitlines()[-1])]
    except (OSError, subprocess.SubprocessError, ValueError, IndexError) as error:
        raise ModelError(f"llama.cpp cannot list its devices ({error}). Run `agentd doctor`.") from error


def _may_have_gpu() -> bool:
    """Spares each start of a build for the CPU alone the second that asking takes."""
    package = importlib.util.find_spec("llama_cpp")
    if not (package and package.origin):
        return False
    libraries = [file.name for file in Path(package.origin).parent.glob("lib/*ggml*") if file.is_file()]
    return "LLAMA_CPP_LIB_PATH" in os.environ or not libraries or not all(map(_CPU_LIBRARY.match, libraries))
