"""Points and boxes in whole pixels. A box includes x0 and y0, and excludes x1 and y1."""

from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.uint8]
"""Height x width x BGR."""

Region = tuple[float, float, float, float]
"""x0, y0, x1, y1 as fractions of the window."""

WORD_GAP = 0.8
"""The widest space between two words of one label, in heights of the text."""

_Array = TypeVar("_Array", bound=NDArray[Any])


class Point(NamedTuple):
    x: int
    y: int

    def distance(self, other: "Point") -> float:
        return float(np.hypot(self.x - other.x, self.y - other.y))


class Box(NamedTuple):
    x0: int
    y0: int
    x1: int
    y1: int

    @classmethod
    def of(cls, image: NDArray[Any]) -> "Box":
        return cls(0, 0, image.shape[1], image.shape[0])

    @property
    def width(self) -> int:
        return max(0, self.x1 - self.x0)

    @property
    def height(self) -> int:
        return max(0, self.y1 - self.y0)

    @property
    def area(self) -> int:
        return self.width * self.height

    @property
    def centre(self) -> Point:
        return Point((self.x0 + self.x1) // 2, (self.y0 + self.y1) // 2)

    def contains(self, point: Point) -> bool:
        return self.x0 <= point.x < self.x1 and self.y0 <= point.y < self.y1

    def intersect(self, other: "Box") -> "Box":
        """The shared part, with an area of 0 where there is none."""
        x0, y0 = max(self.x0, other.x0), max(self.y0, other.y0)
        return Box(x0, y0, max(x0, min(self.x1, other.x1)), max(y0, min(self.y1, other.y1)))

    def union(self, other: "Box") -> "Box":
        return Box(
            min(self.x0, other.x0), min(self.y0, other.y0), max(self.x1, other.x1), max(self.y1, other.y1)
        )

    def shared(self, other: "Box") -> int:
        """The area of the shared part. Perception asks this of every pair of boxes, and few pairs meet."""
        if self[0] >= other[2] or other[0] >= self[2] or self[1] >= other[3] or other[1] >= self[3]:
            return 0
        return self.intersect(other).area

    def iou(self, other: "Box") -> float:
        shared = self.shared(other)
        return shared / (self.area + other.area - shared) if shared else 0.0

    def share_inside(self, other: "Box") -> float:
        shared = self.shared(other)
        return shared / self.area if shared else 0.0

    def gap_x(self, other: "Box") -> int:
        """The pixels between them from side to side: 0 where one stands over the other."""
        return max(0, self.x0 - other.x1, other.x0 - self.x1)

    def gap_y(self, other: "Box") -> int:
        return max(0, self.y0 - other.y1, other.y0 - self.y1)

    def same_row(self, other: "Box") -> bool:
        """More than half of the shorter box lies level with the taller one."""
        return min(self.y1, other.y1) - max(self.y0, other.y0) > min(self.height, other.height) / 2

    def same_column(self, other: "Box") -> bool:
        return self.gap_x(other) == 0

    def grow(self, dx: int, dy: int | None = None) -> "Box":
        dy = dx if dy is None else dy
        return Box(self.x0 - dx, self.y0 - dy, self.x1 + dx, self.y1 + dy)

    def shift(self, dx: int, dy: int) -> "Box":
        return Box(self.x0 + dx, self.y0 + dy, self.x1 + dx, self.y1 + dy)

    def part(self, region: Region) -> "Box":
        """The region's pixels: at least one, however thin the region."""
        x0 = min(self.x0 + round(region[0] * self.width), self.x1 - 1)
        y0 = min(self.y0 + round(region[1] * self.height), self.y1 - 1)
        x1, y1 = self.x0 + round(region[2] * self.width), self.y0 + round(region[3] * self.height)
        return Box(x0, y0, max(x1, x0 + 1), max(y1, y0 + 1))

    def crop(self, image: _Array) -> _Array:
        """A view of the part that lies on the image."""
        box = self.intersect(Box.of(image))
        view: _Array = image[box.y0 : box.y1, box.x0 : box.x1]  # type: ignore[assignment]
        return view
