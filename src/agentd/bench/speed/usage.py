"""The processor time and memory that a process has used."""

import sys
from pathlib import Path

import psutil


def cpu_seconds(process: psutil.Process) -> float:
    times = process.cpu_times()
    return float(times.user + times.system)


def peak_mb(process: psutil.Process) -> float:
    """The most that it has had resident. Where the system does not keep that, what it has now."""
    memory = process.memory_info()
    if sys.platform == "linux":
        status = Path(f"/proc/{process.pid}/status").read_text("latin-1")
        return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6
    return float(getattr(memory, "peak_wset", memory.rss)) / 1e6
