"""What a run achieved, as the game itself shows it. agentd's own account is not asked."""

import json
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from agentd.arcade.game import STEPS_A_SECOND
from agentd.bench.play.suite import Gauge
from agentd.perception.capture import Camera
from agentd.perception.geometry import Box, Image
from agentd.perception.sensors import colour_share
from agentd.perception.windows import Desktop, GameWindow, Match, find_window

_TOLERANCE = 45


@dataclass(frozen=True)
class Standing:
    seconds: float
    """Of play so far."""
    tally: dict[str, float]
    frames_a_second: float | None = None


class Scorekeeper(Protocol):
    def read(self) -> Standing | None:
        """None until the play has begun."""

    def close(self) -> None: ...


class TallyFile:
    """What `agentd arcade --tally` writes."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def read(self) -> Standing | None:
        with suppress(FileNotFoundError):
            report = json.loads(self._path.read_text("utf-8"))
            if seconds := report["steps"] / STEPS_A_SECOND:
                return Standing(seconds, report["tally"], round(report["frames"] / seconds, 1))
        return None

    def close(self) -> None:
        pass


class Lamp:
    """Follows a colour's share of a region. It skips a share that is 0 or does not stay, as in a fade."""

    def __init__(self, gauge: Gauge) -> None:
        self._gauge, self._last, self._steady = gauge, 0.0, 0.0
        self.count: int | None = None

    def see(self, picture: Image) -> None:
        region = self._gauge.falls or self._gauge.changes
        assert region and self._gauge.colour
        share = colour_share(Box.of(picture).part(region).crop(picture), self._gauge.colour, _TOLERANCE)
        if share and share == self._last:
            counts = share < 0.95 * self._steady if self._gauge.falls else share != self._steady
            self.count = 0 if self.count is None else self.count + counts
            self._steady = share
        self._last = share


class Gauges:
    """Reads another game's output, and its window. The play begins once every gauge reads something."""

    def __init__(self, gauges: Mapping[str, Gauge], log: Path, desktop: Desktop, match: Match) -> None:
        self._patterns = {name: gauge.most for name, gauge in gauges.items() if gauge.most}
        self._lamps = {name: Lamp(gauge) for name, gauge in gauges.items() if gauge.colour}
        self._log, self._desktop, self._match = log, desktop, match
        self._camera: Camera | None = None
        self._began: float | None = None

    def read(self) -> Standing | None:
        if self._lamps and (picture := self._picture()) is not None:
            for lamp in self._lamps.values():
                lamp.see(picture)
        tally: dict[str, float] = {
            name: n for name, lamp in self._lamps.items() if (n := lamp.count) is not None
        }
        output = self._log.read_text("latin-1") if self._patterns and self._log.exists() else ""
        for name, pattern in self._patterns.items():
            with suppress(ValueError):  # no line yet, or half of one
                tally[name] = max(map(float, pattern.findall(output)))
        if len(tally) < len(self._patterns) + len(self._lamps):
            return None
        self._began = self._began or time.perf_counter()
        return Standing(time.perf_counter() - self._began, tally)

    def close(self) -> None:
        if self._camera:
            self._camera.close()
        self._desktop.close()

    def _picture(self) -> Image | None:
        if self._camera is None and (info := find_window(self._desktop, self._match)):
            self._camera = Camera(GameWindow(self._desktop, info))
        frame = self._camera.grab() if self._camera else None
        return frame.window.crop(frame.pixels) if frame else None
