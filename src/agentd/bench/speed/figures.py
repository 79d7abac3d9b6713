"""What each part of the speed benchmark hands in."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Settings:
    model: str
    recordings: Path | None
    """None has screens drawn instead."""
    repeats: int
    """Of the slowest calls."""
    minutes: float
    """How long the run lasts whose memory is watched."""
    out: Path
    """For run folders and scratch files."""


@dataclass
class Timing:
    """One contender at one job."""

    job: str
    who: str
    seconds: list[float] = field(default_factory=list)
    cpu_seconds: float = 0.0
    """Over all the samples, on all cores."""
    peak_mb: float | None = None
    """Of the process that did the work."""

    def add(self, seconds: float, cpu_seconds: float, peak_mb: float | None = None) -> None:
        self.seconds.append(seconds)
        self.cpu_seconds += cpu_seconds
        if peak_mb is not None:
            self.peak_mb = max(self.peak_mb or 0.0, peak_mb)

    @property
    def median(self) -> float:
        return float(np.median(self.seconds))

    @property
    def mean(self) -> float:
        return float(np.mean(self.seconds))

    def to_json(self) -> dict[str, Any]:
        return {
            "job": self.job,
            "who": self.who,
            "samples": len(self.seconds),
            "median_ms": round(1000 * self.median, 3),
            "mean_ms": round(1000 * self.mean, 3),
            "p99_ms": round(1000 * float(np.percentile(self.seconds, 99)), 3),
            "cpu_ms": round(1000 * self.cpu_seconds / len(self.seconds), 3),
            "peak_mb": None if self.peak_mb is None else round(self.peak_mb),
        }


@dataclass(frozen=True)
class Figure:
    key: str
    """For scripts. It never changes."""
    measure: str
    value: float
    unit: str
    at_least: float | None = None
    at_most: float | None = None

    @property
    def met(self) -> bool | None:
        if self.at_least is not None:
            return self.value >= self.at_least
        return None if self.at_most is None else self.value <= self.at_most

    def to_json(self) -> dict[str, Any]:
        return {**vars(self), "value": round(self.value, 3), "met": self.met}


@dataclass
class Findings:
    timings: list[Timing] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    """What could not be measured here, each with its cause and remedy."""
