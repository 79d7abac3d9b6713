"""Our own small network that says where text may be, for a small part of what detecting it costs."""

import cv2
import numpy as np
from numpy.typing import NDArray

from agentd.perception.change import TILE
from agentd.perception.controls.detector import load_network
from agentd.perception.crew import each
from agentd.perception.geometry import Box, Image

STRIDE = TILE
_BLOCK = 16
"""The network takes sides that are a multiple of this."""
_ROWS = 48
_COLUMNS = 80
"""In tiles. A piece of this size stays in the processor's cache."""
_MARGIN = 2


class Spotter:
    def __init__(self) -> None:
        self._network = load_network("spotter", threads=1)

    def chances(self, image: Image, tiles: NDArray[np.bool_]) -> NDArray[np.float32]:
        """For each of the given tiles, the chance that text lies on it. The others get 0."""
        rows, columns = tiles.shape
        pieces = []
        for top in range(0, rows, _ROWS):
            for left in range(0, columns, _COLUMNS):
                part = tiles[top : top + _ROWS, left : left + _COLUMNS]
                x, y, width, height = cv2.boundingRect(part.astype(np.uint8))
                pieces += [Box(x, y, x + width, y + height).shift(left, top)] * bool(width)
        chances = np.zeros(tiles.shape, np.float32)
        for piece, answer in zip(pieces, each(lambda piece: self._look(image, piece), pieces), strict=True):
            piece.crop(chances)[:] = answer
        chances[~tiles] = 0
        return chances

    def _look(self, image: Image, piece: Box) -> NDArray[np.float32]:
        area = Box(*(side * TILE for side in piece.grow(_MARGIN))).intersect(Box.of(image))
        bottom, right = -area.height % _BLOCK, -area.width % _BLOCK
        padded = cv2.copyMakeBorder(area.crop(image), 0, bottom, 0, right, cv2.BORDER_REPLICATE)
        answer: NDArray[np.float32] = self._network.run(pixels=padded[None])[0]
        return piece.shift(-area.x0 // TILE, -area.y0 // TILE).crop(answer)
