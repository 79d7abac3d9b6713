"""Finds room for the panel outside the game. Boxes are in real pixels, and sizes in Qt's logical ones."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from agentd.perception.geometry import Box


class Shape(NamedTuple):
    least: tuple[int, int]
    best: tuple[int, int]
    merit: float


TALL = Shape((184, 420), (480, 960), 1.0)
WIDE = Shape((640, 104), (1600, 280), 0.7)
_GAP = 10
_TITLE_BAR = 40


class Monitor(NamedTuple):
    box: Box
    work: Box
    """The part of the monitor that task bars leave free."""
    scale: float = 1.0

    @classmethod
    def from_logical(cls, box: Box, work: Box, scale: float) -> "Monitor":
        return cls(_scaled(box, box, scale), _scaled(work, box, scale), scale)

    def to_logical(self, box: Box) -> Box:
        return _scaled(box, self.box, 1 / self.scale)

    def to_real(self, box: Box) -> Box:
        return _scaled(box, self.box, self.scale)


class Spot(NamedTuple):
    monitor: Monitor
    box: Box


def place(game: Box, monitors: Sequence[Monitor]) -> Spot | None:
    """The roomiest spot, and of equals the nearest. None where the panel would have to cover the game."""
    offers = [
        (merit, -round(box.centre.distance(game.centre), -1), Spot(monitor, box))
        for monitor in monitors
        for space in _spaces(game, monitor)
        for merit, box in _fits(space, game, monitor.scale)
    ]
    return max(offers, key=lambda offer: offer[:2])[2] if offers else None


def place_alone(monitor: Monitor) -> Spot | None:
    """Where the panel goes while there is no game yet: at the monitor's right edge."""
    work = monitor.work
    return place(Box(work.x1, work.y0, work.x1, work.y1), [monitor])


def monitor_of(box: Box, monitors: Sequence[Monitor]) -> Monitor:
    return max(monitors, key=lambda monitor: monitor.box.intersect(box).area)


def _spaces(game: Box, monitor: Monitor) -> list[Box]:
    """The free space to the right of the game, to its left, below it and above it."""
    gap, bar = round(_GAP * monitor.scale), round(_TITLE_BAR * monitor.scale)
    work = monitor.work
    sides = (
        work._replace(x0=game.x1 + gap),
        work._replace(x1=game.x0 - gap),
        work._replace(y0=game.y1 + gap),
        work._replace(y1=game.y0 - bar),
    )
    return [side.intersect(work) for side in sides]


def _fits(space: Box, game: Box, scale: float) -> Iterator[tuple[float, Box]]:
    for shape in (TALL, WIDE):
        best_width, best_height = (round(length * scale) for length in shape.best)
        width, height = min(space.width, best_width), min(space.height, best_height)
        if width >= shape.least[0] * scale and height >= shape.least[1] * scale:
            x = max(space.x0, min(game.centre.x - width // 2, space.x1 - width))
            y = max(space.y0, min(game.centre.y - height // 2, space.y1 - height))
            # Coarse, so that a few pixels do not send the panel to another side.
            merit = round(shape.merit * width * height / (best_width * best_height), 1)
            yield merit, Box(x, y, x + width, y + height)


def _scaled(box: Box, monitor: Box, factor: float) -> Box:
    """Qt leaves a monitor's corner where it is, and scales from there."""
    x0, y0, x1, y1 = (round(value * factor) for value in box.shift(-monitor.x0, -monitor.y0))
    return Box(x0, y0, x1, y1).shift(monitor.x0, monitor.y0)
