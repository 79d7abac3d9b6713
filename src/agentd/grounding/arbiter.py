"""Learns during a run which grounding path works on which class of scene."""

import threading
from collections import Counter, deque
from collections.abc import Mapping

MEMORY = 16
"""Outcomes kept for each scene class. Older ones are forgotten, so a path that lost gets another turn."""
PREFERENCE_WEIGHT = 4
"""The starting preference counts as this many outcomes."""
DEFAULT_PREFERENCE: Mapping[str, float | None] = {"marks": 0.8}


class Arbiter:
    """`preference` gives each path's expected share of successes.

    A path at 0 is switched off. One at None is unmeasured, and comes after all the measured ones.
    """

    def __init__(self, preference: Mapping[str, float | None] | None = None) -> None:
        self._preference = dict(DEFAULT_PREFERENCE if preference is None else preference)
        self._recent: dict[str, deque[tuple[str, bool]]] = {}
        self._totals: dict[str, dict[str, Counter[bool]]] = {}
        self._lock = threading.Lock()

    def order(self, scene: str) -> list[str]:
        """The paths to try, best first."""
        with self._lock:
            recent = Counter(self._recent.get(scene, ()))
        promise = {
            path: (recent[path, True] + PREFERENCE_WEIGHT * start)
            / (recent[path, True] + recent[path, False] + PREFERENCE_WEIGHT)
            for path, start in self._preference.items()
            if start
        }
        unmeasured = [path for path, start in self._preference.items() if start is None]
        return sorted(promise, key=lambda path: -promise[path]) + unmeasured

    def credit(self, scene: str, path: str) -> None:
        self._record(scene, path, won=True)

    def debit(self, scene: str, path: str) -> None:
        self._record(scene, path, won=False)

    def tallies(self) -> dict[str, dict[str, tuple[int, int]]]:
        """(won, lost) over the whole run, by scene class and path."""
        with self._lock:
            return {
                scene: {path: (count[True], count[False]) for path, count in paths.items()}
                for scene, paths in self._totals.items()
            }

    def _record(self, scene: str, path: str, won: bool) -> None:
        with self._lock:
            self._recent.setdefault(scene, deque(maxlen=MEMORY)).append((path, won))
            self._totals.setdefault(str(scene), {}).setdefault(path, Counter())[won] += 1
