"""The cells of a board as marks: each has its name as its text, and what it shows as its state."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from agentd.perception.geometry import Box, Image, Region
from agentd.perception.observation import Kind, Mark, Observation
from agentd.perception.sensors import colour_share

FIRST_ID = 1001
"""Clear of the numbers that perception gives out."""
_STATE_TOLERANCE, _STATE_SHARE = 30, 0.02
_INSIDE_SHARE = 0.6
_COLUMN, _ROW = r"col(?:umn)?\s*(?P<column>\d{1,9})", r"row\s*(?P<row>\d{1,9})"
_GRID = r"(?:the\s+)?(?:(?P<grid>.+?)[\s,:]+)?(?:(?:cell|square)\s+)?(?:(?:at|in)\s+)?"
_OF_GRID = r"(?:\s+(?:of|on|in)\s+(?:the\s+)?(?P<of>.+))?"
_FORMS = [re.compile(rf"{_GRID}{a}[\s,]+{b}{_OF_GRID}") for a, b in ((_COLUMN, _ROW), (_ROW, _COLUMN))]


class Cell(NamedTuple):
    grid: str
    column: int
    row: int

    def __str__(self) -> str:
        return f"{self.grid} column {self.column} row {self.row}"


@dataclass(frozen=True, eq=False)
class WithCells(Observation):
    """Cells stay out of `marks`, or their names would count as words on the screen."""

    cells: tuple[Mark, ...] = ()


def cells_of(seen: Observation) -> tuple[Mark, ...]:
    return seen.cells if isinstance(seen, WithCells) else ()


def shown_marks(seen: Observation) -> tuple[Mark, ...]:
    """Every mark, with a cell in place of what was found inside it. A view of steering shows its things."""
    if seen.things:
        return seen.things
    cells = cells_of(seen)
    outside = (m for m in seen.marks if not any(m.box.share_inside(c.box) >= _INSIDE_SHARE for c in cells))
    return (*outside, *cells)


def parse_cell(words: str, grids: Collection[str]) -> Cell | None:
    """The cell that the words name. Where there is one grid, its name may be left out."""
    for form in _FORMS:
        if found := form.fullmatch(words.strip().strip("\"'").casefold()):
            name = found["of"] or found["grid"]
            if len(grids) == 1 and name in (None, "cell", "square"):
                name = next(iter(grids))
            return Cell(name, int(found["column"]), int(found["row"])) if name in grids else None
    return None


class Board:
    """Reads a cell again only when its pixels have changed, or its text was skimmed."""

    def __init__(
        self, name: str, region: Region, size: tuple[int, int], states: Mapping[str, str], first_id: int
    ) -> None:
        self._region, self._size, self._states, self._first_id = region, size, states, first_id
        self._cells = [Cell(name, x + 1, y + 1) for y in range(size[1]) for x in range(size[0])]
        self._read: dict[Cell, tuple[int | None, str]] = {}

    def marks(self, seen: Observation, read_digits: Callable[[Image, Box], str]) -> list[Mark]:
        """Without the cells that a menu or another window lies over."""
        frame, marks = seen.frame, []
        area = frame.window.part(self._region)
        labels = [label for label in seen.labels if label.box.intersect(area).area]
        for number, cell in enumerate(self._cells, self._first_id):
            box = self._box(area, cell)
            if not box.area or any(cover.contains(box.centre) for cover in (*frame.popups, *frame.hidden)):
                continue
            pixels = hash(box.crop(frame.pixels).tobytes())
            if cell not in self._read or self._read[cell][0] != pixels:
                words = " ".join(m.text for m in labels if m.box.share_inside(box) >= _INSIDE_SHARE)
                shows = self._state(box.crop(frame.pixels)) or words or read_digits(frame.pixels, box)
                self._read[cell] = None if seen.is_skimmed(box) else pixels, shows
            marks.append(Mark(number, box, str(cell), Kind.ICON, state=self._read[cell][1] or None))
        return marks

    def _box(self, area: Box, cell: Cell) -> Box:
        width, height = area.width / self._size[0], area.height / self._size[1]
        corners = (cell.column - 1) * width, (cell.row - 1) * height, cell.column * width, cell.row * height
        return Box(*map(round, corners)).shift(area.x0, area.y0)

    def _state(self, pixels: Image) -> str:
        shares = ((name, colour_share(pixels, c, _STATE_TOLERANCE)) for name, c in self._states.items())
        return next((name for name, share in shares if share >= _STATE_SHARE), "")
