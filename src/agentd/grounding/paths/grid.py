"""The grid path: the model names a labelled cell. It suits places rather than things."""

from collections.abc import Mapping, Sequence
from string import ascii_uppercase

import cv2
import numpy as np

from agentd.grounding.grammar import NONE, plain
from agentd.grounding.paths.path import at_point, is_avoided, on_game, track_record
from agentd.grounding.paths.questions import MAX_DESCRIPTION_CHARACTERS
from agentd.grounding.result import Grounding
from agentd.inference.model import Model, Question, ask_what_fits
from agentd.inference.pictures import picture_size
from agentd.perception.geometry import Box, Image, Point, Region
from agentd.perception.observation import Observation

CELL_SIDE = 64
"""The least, on the image that the model is sent: a smaller cell would be mostly its name."""
FEWEST_CELLS, MOST_CELLS = 2, 12
"""Along one side."""
LINE_COLOUR = (0, 255, 255)
MAX_TOKENS = len(NONE) + 1
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_FONT_SCALE = 0.5
_PADDING = 2


class GridPath:
    name = "grid"

    def __init__(self, model: Model) -> None:
        self._model = model
        self._confidence = track_record(model.preset, self.name)

    def locate(self, description: str, observation: Observation, avoid: Sequence[Box]) -> Grounding:
        frame, whole = observation.frame, Box.of(observation.frame.pixels)
        size = self._size(whole)
        cells = _cells(whole, max(size))
        centres = {name: whole.part(cell).centre for name, cell in cells.items()}
        offered = [name for name, at in centres.items() if on_game(at, frame) and not is_avoided(at, avoid)]
        grammar = "root ::= " + " | ".join(f'"{name}"' for name in (*offered, NONE)) + "\n"
        image = _draw(frame.pixels, cells, size)
        question = Question(_prompt(description), grammar, image, max_tokens=MAX_TOKENS)
        answer = ask_what_fits(self._model, [question])
        if answer.text not in offered:
            return Grounding(path=self.name, reason="the model named no cell")
        return at_point(centres[answer.text], observation, avoid, self.name, self._confidence)

    def cell_at(self, point: Point, frame: Box) -> Box:
        cells = (frame.part(cell) for cell in _cells(frame, max(self._size(frame))).values())
        return next(cell for cell in cells if cell.contains(point))

    def _size(self, frame: Box) -> tuple[int, int]:
        return picture_size(frame.width, frame.height, self._model.preset)


def _cells(frame: Box, side: int) -> dict[str, Region]:
    """About square on the frame. Letters name the columns, and numbers the rows."""
    across = min(MOST_CELLS, side // CELL_SIDE) / max(frame.width, frame.height)
    columns, rows = (max(FEWEST_CELLS, round(across * length)) for length in (frame.width, frame.height))
    return {
        f"{ascii_uppercase[x]}{y + 1}": (x / columns, y / rows, (x + 1) / columns, (y + 1) / rows)
        for y in range(rows)
        for x in range(columns)
    }


def _draw(pixels: Image, cells: Mapping[str, Region], size: tuple[int, int]) -> Image:
    """At the model's own size, so that no later stretching distorts the names."""
    picture = np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), np.uint8)
    for name, cell in cells.items():
        x0, y0, x1, y1 = Box.of(picture).part(cell)
        (width, height), _ = cv2.getTextSize(name, _FONT, _FONT_SCALE, 1)
        Box(x0, y0, x0 + width + 2 * _PADDING, y0 + height + 2 * _PADDING).crop(picture)[:] = 0
        corner = (x0 + _PADDING, y0 + _PADDING + height)
        cv2.putText(picture, name, corner, _FONT, _FONT_SCALE, (255, 255, 255), 1, cv2.LINE_AA)
        cv2.rectangle(picture, (x0, y0), (x1, y1), LINE_COLOUR)
    return picture


def _prompt(description: str) -> str:
    return (
        "This is a game's screen under a grid. Each cell has its name in its top left corner. "
        f"Name the cell that holds the target, or answer {NONE} if it is not there.\n"
        f'Target: "{plain(description, MAX_DESCRIPTION_CHARACTERS)}"'
    )
