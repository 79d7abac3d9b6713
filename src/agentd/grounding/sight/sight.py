"""Says how well pictures fit some words. The model behind it is fetched and loaded on first need."""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from typing import NamedTuple

import cv2
import numpy as np
import structlog

from agentd.errors import ModelError
from agentd.grounding.sight.wanted import Wanted, wanted
from agentd.inference.imagetext import files
from agentd.inference.imagetext.towers import PATCH, TILE, Floats, PictureTower, TextTower
from agentd.inference.model import CallCancelledError
from agentd.perception.geometry import Image

log = structlog.get_logger()

SHARPNESS = 50
RIVALRY = 4
FITS, AS_WELL = 0.035, 0.02
"""For `fitting`: the least score, and how far behind the best a picture may be."""
REMEMBERED = 1024
_POLL_S = 0.1
_GREY = 128


class Towers(NamedTuple):
    pictures: PictureTower
    words: TextTower
    others: Floats


def load(prepared: files.Prepared | None = None) -> Towers:
    prepared = prepared or files.provide()
    try:
        words = TextTower(prepared.words, prepared.tokens)
        return Towers(PictureTower(prepared.pictures), words, np.load(prepared.others))
    except Exception as error:  # The libraries have no narrower base class.
        raise ModelError(
            f"The files in {prepared.words.parent} are damaged. To repair them: agentd models pull siglip"
        ) from error


class Sight:
    """Use it from one thread. A score is about 0 for an ordinary thing, and 0.1 for a clear likeness."""

    def __init__(self, loader: Callable[[], Towers] = load) -> None:
        self._loader = loader
        self._loading: Future[Towers] | None = None
        self._closed = False
        self.may_fetch = True
        """While it is false, the model is used only if it needs no download."""
        self._remembered: OrderedDict[tuple[int, bytes], Floats] = OrderedDict()

    @property
    def is_out(self) -> bool:
        """It is switched off, may not be fetched now, or has turned out not to be had."""
        if not (self.may_fetch or self._loading or files.is_here()):
            return True
        failed = self._loading and self._loading.done() and isinstance(self._loading.exception(), ModelError)
        return bool(failed) or files.is_switched_off()

    def is_ready(self) -> bool:
        """Loads the model if need be."""
        if self.is_out:
            return False
        if self._loading is None:
            self._loading = Future()
            # On a thread of its own, so that a stop need not wait for a download.
            threading.Thread(target=self._load, args=[self._loading], name="sight", daemon=True).start()
        while not wait([self._loading], _POLL_S).done:
            self._check_open()
        return not self.is_out

    def close(self) -> None:
        """Safe from any thread. The work under way ends with `CallCancelledError`."""
        self._closed = True

    def fitting(self, description: str, pictures: Sequence[Image]) -> list[int] | None:
        """The indices of the pictures that show it, best first. None if there is no model to ask."""
        if not self.is_ready():
            return None
        if not pictures:
            return []
        scores = self.judge(wanted(description), self.see(pictures, across=2))
        least = max([FITS, *(scores - AS_WELL)])
        return [int(index) for index in np.argsort(-scores) if scores[index] >= least]

    def see(self, pictures: Sequence[Image], across: int) -> Floats:
        """An embedding of the middle of each. The model is shown `across` by `across` of them at once."""
        pitch, side = (TILE // PATCH + 1) // across, TILE // PATCH // across
        rim = side // 4
        squares = [resized(mounted(picture), (side * PATCH, side * PATCH)) for picture in pictures]
        keys = [(across, hashlib.sha256(picture.tobytes()).digest()) for picture in squares]
        new = list({k: s for k, s in zip(keys, squares, strict=True) if k not in self._remembered}.items())
        for start in range(0, len(new), across**2):
            sheet, middles = np.full((TILE, TILE, 3), _GREY, np.uint8), {}
            for number, (key, picture) in enumerate(new[start : start + across**2]):
                y, x = (pitch * step for step in divmod(number, across))
                sheet[y * PATCH : (y + side) * PATCH, x * PATCH : (x + side) * PATCH] = picture
                middles[key] = np.s_[y + rim : y + side - rim, x + rim : x + side - rim]
            values = self.values(sheet)
            pooled = np.array([values[middle].mean(axis=(0, 1)) for middle in middles.values()])
            self._remembered.update(zip(middles, self.embed(pooled), strict=True))
        embeddings = np.array([self._remembered[key] for key in keys])
        while len(self._remembered) > REMEMBERED:
            self._remembered.popitem(last=False)
        return embeddings

    def values(self, tile: Image) -> Floats:
        """What the model sees in each patch of a tile. Those of several patches can be averaged."""
        self._check_open()
        return self._towers.pictures.look(tile)

    def embed(self, values: Floats) -> Floats:
        """With one more number at the end: how well the best of the ordinary things would fit."""
        embeddings = self._towers.pictures.embed(values)
        odds = np.exp(SHARPNESS * (embeddings @ self._towers.others.T)).mean(axis=-1, keepdims=True)
        return np.concatenate([embeddings, np.log(odds) / SHARPNESS], axis=-1)

    def score(self, look: str, embeddings: Floats) -> Floats:
        return embeddings @ np.append(self._towers.words.embed(f"a {look}"), np.float32(-1))

    def judge(self, thing: Wanted, embeddings: Floats) -> Floats:
        """The score, less a penalty where a rival fits better: any card is much like the queen of spades."""
        scores = self.score(thing.look, embeddings)
        rivals = [scores, *(self.score(rival, embeddings) for rival in thing.rivals)]
        return np.asarray(scores - RIVALRY * (np.max(rivals, axis=0) - scores), np.float32)

    @property
    def _towers(self) -> Towers:
        assert self._loading
        return self._loading.result()

    def _load(self, loading: Future[Towers]) -> None:
        try:
            loading.set_result(self._loader())
        except ModelError as error:
            log.warning("going on without the model that finds things by their look", reason=str(error))
            loading.set_exception(error)
        except Exception as error:  # noqa: BLE001 - it is raised where the model is used
            loading.set_exception(error)

    def _check_open(self) -> None:
        if self._closed:
            raise CallCancelledError


def mounted(picture: Image, margin: float = 1.0) -> Image:
    """In the middle of a square that has the colour of its rim."""
    height, width = picture.shape[:2]
    side = round(margin * max(height, width))
    square = np.full((side, side, 3), rim_colour(picture), np.uint8)
    x, y = (side - width) // 2, (side - height) // 2
    square[y : y + height, x : x + width] = picture
    return square


def rim_colour(picture: Image) -> Image:
    rim = np.concatenate([picture[0], picture[-1], picture[:, 0], picture[:, -1]])
    return np.asarray(np.median(rim, axis=0), np.uint8)


def resized(picture: Image, size: tuple[int, int]) -> Image:
    way = cv2.INTER_AREA if size[0] < picture.shape[1] else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(picture, size, interpolation=way), np.uint8)
