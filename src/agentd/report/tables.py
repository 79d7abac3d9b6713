"""The figures at the top of the page."""

import math
import statistics
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from agentd.report.reading import Attempt, Run
from agentd.run.stopwatch import Part


class TimeSpent(NamedTuple):
    name: str
    samples: int
    median: float
    p95: float
    longest: float
    total: float


def causes(attempts: Sequence[Attempt]) -> list[tuple[str, list[Attempt]]]:
    """The failed attempts by cause, the most frequent cause first."""
    failed = defaultdict(list)
    for attempt in attempts:
        if attempt.result and attempt.result.cause:
            failed[attempt.result.cause].append(attempt)
    return sorted(failed.items(), key=lambda item: -len(item[1]))


def timings(run: Run) -> list[TimeSpent]:
    """A time of 0 means that the part did not run: a key press needs no grounding."""
    samples: dict[str, list[float]] = {name: [] for name in (*Part, "step")}
    for attempt in run.attempts:
        if attempt.result:
            # A second look repeats the figures of the first.
            parts = {} if attempt.second_look else attempt.result.timings
            for name, seconds in (parts | {"step": attempt.result.seconds}).items():
                if seconds > 0:
                    samples.setdefault(name, []).append(seconds)
    samples[Part.READING] = run.readings or samples[Part.READING]
    return [_timing(name, sorted(values)) for name, values in samples.items() if values]


def _timing(name: str, ordered: list[float]) -> TimeSpent:
    p95 = ordered[math.ceil(0.95 * len(ordered)) - 1]
    return TimeSpent(name, len(ordered), statistics.median(ordered), p95, ordered[-1], sum(ordered))
