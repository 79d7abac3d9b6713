"""The no-progress ladder: what to try next when a step has failed. It climbs one rung at a time."""

from collections import Counter
from collections.abc import Collection
from enum import IntEnum

import structlog

log = structlog.get_logger()

MAX_INCONCLUSIVE = 4
MAX_VISITS = 2
MAX_BACK_OUTS = 3


class Rung(IntEnum):
    WAIT = 1
    GROUND_AGAIN = 2
    REVEAL = 3
    REPLAN = 4
    BACK_OUT = 5
    STOP = 6

    @property
    def label(self) -> str:
        return self.name.lower().replace("_", " ")


class Ladder:
    def __init__(self) -> None:
        self.rung: Rung | None = None
        self._inconclusive = 0
        self._back_outs = 0
        self._step = 0
        self._visits: Counter[tuple[int, int]] = Counter()

    def climb(self, usable: Collection[Rung], step: int, reason: str) -> Rung:
        """The next of the usable rungs. Stopping always is one. `step` and `reason` are for the record."""
        higher = [rung for rung in sorted(usable) if rung > (self.rung or 0)]
        if self._back_outs >= MAX_BACK_OUTS:
            higher = [rung for rung in higher if rung is not Rung.BACK_OUT]
        self.rung = higher[0] if higher else Rung.STOP
        self._back_outs += self.rung is Rung.BACK_OUT
        log.info("ladder", step=step, rung=self.rung.value, action=self.rung.label, reason=reason)
        self._step = step
        return self.rung

    def progress(self) -> None:
        if self.rung:
            log.info("progress", step=self._step)
        self.rung = None

    def begin_anew(self) -> None:
        """A round has finished, so what went wrong in it counts no longer."""
        self._inconclusive = self._back_outs = 0
        self._visits.clear()

    def is_stalled(self, inconclusive: bool) -> bool:
        """Notes an action's verdict. True after a run of inconclusive ones."""
        self._inconclusive = self._inconclusive + 1 if inconclusive else 0
        return inconclusive and self._inconclusive % MAX_INCONCLUSIVE == 0

    def is_circling(self, screen: int, step: int) -> bool:
        """Notes that the run resumes at this step on this screen. True when it has done so too often."""
        self._visits[screen, step] += 1
        return self._visits[screen, step] > MAX_VISITS
