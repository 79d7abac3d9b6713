"""Learns during a run which grounding path works on which class of scene."""

import threading
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import structlog

from agentd.grounding.calibration import calibrated
from agentd.inference.presets import PATHS, Preset

DEFAULT_PREFERENCE: Mapping[str, float | None] = {"marks": 0.8}
PREFERENCE_WEIGHT = 3.0
"""The starting estimate counts as this many outcomes."""
FADE_IN_USE = 0.88
"""What remains of a path's evidence after each new outcome of its own."""
FADE_AT_REST = 0.95
"""The same after an outcome of another path, so that one that lost gets another turn."""
HOPE = 0.6
"""Only the path in use gets outcomes. The others count as about this good, so a failing one is replaced."""
DOUBT = 0.15
"""How far the preference moves that estimate."""
MAX_HOPE = 2.0
"""As a multiple of the preference: one bad click must not bring in a path that hardly ever works."""
MAX_COST_PENALTY = 0.15
HALF_PENALTY_S = 3.0
COST_SMOOTHING = 0.3


@dataclass
class _Evidence:
    won: float = 0.0
    tried: float = 0.0


class Arbiter:
    """`preference` gives each path's expected share of successes.

    A path at 0 is switched off. One at None is unmeasured, and comes after all the measured ones.
    """

    def __init__(self, preference: Mapping[str, float | None] | None = None) -> None:
        self.preference = dict(DEFAULT_PREFERENCE if preference is None else preference)
        self._evidence: dict[str, dict[str, _Evidence]] = {}
        self._seconds: dict[str, float] = {}
        self._totals: dict[str, dict[str, Counter[bool]]] = {}
        self._lock = threading.Lock()

    @classmethod
    def for_preset(cls, preset: Preset) -> Self:
        """Starts from the model's saved calibration, or else from its preset."""
        return cls(dict.fromkeys(PATHS) | dict(DEFAULT_PREFERENCE) | calibrated(preset).preference)

    def order(self, scene: str) -> list[str]:
        """The paths to try, best first."""
        enabled = [path for path, start in self.preference.items() if start != 0]
        with self._lock:
            return sorted(enabled, key=lambda path: (not self.preference[path], -self._promise(scene, path)))

    def credit(self, scene: str, path: str) -> None:
        self._record(scene, path, won=True)

    def debit(self, scene: str, path: str) -> None:
        self._record(scene, path, won=False)

    def charge(self, path: str, seconds: float) -> None:
        """Notes how long a call took."""
        with self._lock:
            usual = self._seconds.get(path, 0.0)
            self._seconds[path] = usual + COST_SMOOTHING * (seconds - usual)

    def tallies(self) -> dict[str, dict[str, tuple[int, int]]]:
        """(won, lost) over the whole run, by scene class and path."""
        with self._lock:
            return {
                scene: {path: (count[True], count[False]) for path, count in paths.items()}
                for scene, paths in self._totals.items()
            }

    def _promise(self, scene: str, path: str) -> float:
        preference = self.preference[path] or HOPE
        start = min(HOPE + DOUBT * (preference - HOPE), MAX_HOPE * preference)
        evidence = self._evidence.get(scene, {}).get(path, _Evidence())
        share = (evidence.won + PREFERENCE_WEIGHT * start) / (evidence.tried + PREFERENCE_WEIGHT)
        # A path that has not been timed must not look free.
        seconds = self._seconds.get(path, max(self._seconds.values(), default=0.0))
        return share - MAX_COST_PENALTY * seconds / (seconds + HALF_PENALTY_S)

    def _record(self, scene: str, path: str, won: bool) -> None:
        with self._lock:
            paths = self._evidence.setdefault(scene, {})
            own = paths.setdefault(path, _Evidence())
            for evidence in paths.values():
                fade = FADE_IN_USE if evidence is own else FADE_AT_REST
                evidence.won *= fade
                evidence.tried *= fade
            own.won += won
            own.tried += 1
            self._totals.setdefault(str(scene), {}).setdefault(path, Counter())[won] += 1
        structlog.get_logger().info("arbiter", path=path, won=won, tallies=self.tallies())
