"""Runs the parts of the speed benchmark, and reports them."""

import importlib
import platform
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import psutil

from agentd.bench.speed.figures import Findings, Settings
from agentd.bench.speed.recordings import load_recordings
from agentd.bench.workplace import RESULTS, workplace, write_results
from agentd.errors import UsageError
from agentd.networks import has_card, worker_threads
from agentd.run.narrator import say
from agentd.tomlfile import suggestion

FORMAT = 1
PARTS = {
    "clicks": "clicking",
    "perception": "perceiving",
    "model": "asking",
    "world": "looking",
    "tick": "ticking",
    "memory": "memory",
}
"""With the module of each."""
_SCRATCH = "menus", "still", "flashes", "rounds", "llama-server.log"


def run_benchmark(settings: Settings, only: Sequence[str]) -> dict[str, Any]:
    """The results are written after each part, so that an interruption loses only one."""
    parts = _chosen(only)
    if settings.recordings:
        load_recordings(settings.recordings)  # a mistake should not wait for its part's turn
    with workplace(settings.out, "speed", (RESULTS, *_SCRATCH)):
        return _measure(settings, parts)


def _measure(settings: Settings, parts: Sequence[str]) -> dict[str, Any]:
    results: dict[str, Any] = {
        "format": FORMAT,
        "computer": _computer(),
        "model": settings.model,
        "recordings": str(settings.recordings or "drawn screens"),
        "parts": {},
    }
    write_results(settings.out, results)
    for part in parts:
        say(f"Measuring: {part}", sys.stderr)
        findings: Findings = importlib.import_module(f"{__package__}.{PARTS[part]}").measure(settings)
        results["parts"][part] = {
            "timings": [timing.to_json() for timing in findings.timings],
            "figures": [figure.to_json() for figure in findings.figures],
            "skipped": findings.skipped,
        }
        write_results(settings.out, results)
    return results


def _chosen(only: Sequence[str]) -> list[str]:
    wanted = [name.casefold() for name in only]
    for name in wanted:
        if name not in PARTS:
            hint = suggestion(name, PARTS) or f" The parts are: {', '.join(PARTS)}."
            raise UsageError(f"The speed benchmark has no part '{name}'.{hint}")
    return [part for part in PARTS if part in wanted or not wanted]


def _computer() -> dict[str, Any]:
    listing, processor = Path("/proc/cpuinfo"), platform.processor()
    for line in listing.read_text("latin-1").splitlines() if listing.exists() else ():
        processor = line.partition(":")[2].strip() if line.startswith("model name") else processor
    return {
        "system": platform.system(),
        "processor": processor or platform.machine(),
        "cores": psutil.cpu_count(),
        "threads": worker_threads(),
        "onnx_on_card": has_card(),
    }
