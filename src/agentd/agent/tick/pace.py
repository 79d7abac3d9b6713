"""How well the tick kept up while it steered."""

import time
from collections import deque

import numpy as np

_TICKS = 10_000


class Pace:
    def __init__(self) -> None:
        self._ticks: deque[tuple[float, float, float]] = deque(maxlen=_TICKS)

    def note(self, grabbed_at: float, began: float) -> None:
        """Call it once a frame's input is on its way. `began` is when the tracking of that frame began."""
        self._ticks.append((grabbed_at, began, time.perf_counter()))

    def take(self) -> dict[str, float]:
        """The figures since the last call, or none. Times are those that 95% of the ticks stayed within."""
        ticks, self._ticks = np.array(self._ticks), deque(maxlen=_TICKS)
        if len(ticks) < 2:
            return {}
        grabbed, began, ended = ticks.T
        figures = {
            "ticks_a_second": (len(ticks) - 1) / (grabbed[-1] - grabbed[0]),
            "work_ms": 1000 * np.percentile(ended - began, 95),
            # A change may come just after one grab, and is answered at the end of the next tick.
            "answer_ms": 1000 * np.percentile(ended[1:] - grabbed[:-1], 95),
        }
        return {name: round(float(figure), 1) for name, figure in figures.items()}
