"""Remembers where a description was found on a screen, for as long as that screen looks the same."""

import re
import threading
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from agentd.grounding.paths.path import fitting, is_avoided
from agentd.grounding.ranking.ranker import Ranker
from agentd.grounding.result import Grounding
from agentd.perception.change import THRESHOLD
from agentd.perception.geometry import Box, Image
from agentd.perception.observation import Mark, Observation
from agentd.perception.words import key

MAX_DESCRIPTIONS = 64
MAX_SCREENS = 4
"""For each description."""
PATCH_SIDE = 160
"""A larger patch is kept scaled down."""
RIM = 0.15
"""The share of a control's height that is left out all round: the background shows at its corners."""
CHANGED_SHARE = 0.002
JITTER = 4
NEIGHBOURS = 6
SURROUNDINGS = 48
"""How far around a point that lies on no mark the pixels have to stay."""

_Placed = tuple[str, Box]


@dataclass(frozen=True, eq=False)
class _Entry:
    grounding: Grounding
    layout: object
    labels: list[_Placed]
    fitting: list[_Placed]
    patches: list[tuple[Box, Image]]


class Cache:
    """A miss costs one grounding and a stale hit a wrong click, so any doubt is a miss."""

    def __init__(self, ranker: Ranker) -> None:
        self._ranker = ranker
        self._entries: OrderedDict[str, list[_Entry]] = OrderedDict()
        self._size = (0, 0)
        self._lock = threading.Lock()

    def get(self, description: str, observation: Observation, avoid: Sequence[Box]) -> Grounding | None:
        with self._lock:
            self._drop_if_resized(observation)
            entries = list(self._entries.get(description, ()))
            if entries:
                self._entries.move_to_end(description)
        for entry in entries:
            old = entry.grounding
            assert old.point
            if not is_avoided(old.point, avoid) and self._holds(entry, description, observation):
                return _on_current_mark(old, observation)
        return None

    def put(self, description: str, observation: Observation, grounding: Grounding) -> None:
        matches = self._fitting(description, observation)
        named = grounding.literal and len(matches) == 1
        boxes = _witnesses(grounding, observation, named)
        patches = [(box, _patch(box, observation.frame.pixels)) for box in boxes]
        entry = _Entry(grounding, _layout(observation), _labels(observation, grounding), matches, patches)
        with self._lock:
            self._drop_if_resized(observation)
            self._entries[description] = [entry, *self._entries.pop(description, ())][:MAX_SCREENS]
            if len(self._entries) > MAX_DESCRIPTIONS:
                self._entries.popitem(last=False)

    def forget(self, description: str) -> None:
        with self._lock:
            self._entries.pop(description, None)

    def _drop_if_resized(self, observation: Observation) -> None:
        size = observation.frame.window.width, observation.frame.window.height
        if size != self._size:
            self._size = size
            self._entries.clear()

    def _holds(self, entry: _Entry, description: str, observation: Observation) -> bool:
        return (
            entry.layout == _layout(observation)
            and all(_looks_alike(old, _patch(box, observation.frame.pixels)) for box, old in entry.patches)
            and _same(entry.labels, _labels(observation, entry.grounding))
            and _same(entry.fitting, self._fitting(description, observation))
        )

    def _fitting(self, description: str, observation: Observation) -> list[_Placed]:
        marks = [candidate.mark for candidate in self._ranker.spelled_out(description, observation)]
        return [
            (mark.text, mark.box) for mark in marks or fitting(self._ranker.rank(description, observation))
        ]


def _on_current_mark(old: Grounding, observation: Observation) -> Grounding:
    point, box = old.point, old.box
    assert point and box
    mark = max(observation.marks_at(point), key=lambda mark: mark.box.iou(box), default=None)
    return replace(old, mark=mark, box=mark.box if mark else box, cached=True)


def _layout(observation: Observation) -> object:
    frame = observation.frame
    return frame.pixels.shape, frame.window, frame.popups, observation.scene


def _labels(observation: Observation, grounding: Grounding) -> list[_Placed]:
    """What makes the screen this screen. Outside the target's row, clocks and counters may run."""
    assert grounding.box
    placed = [
        (key(m.text if m.box.same_row(grounding.box) else re.sub(r"\d", "", m.text)), m.box)
        for m in observation.labels
    ]
    # Moving scenery is now and then read as a letter.
    return [(text, box) for text, box in placed if sum(c.isalnum() or c == "<" for c in text) > 1]


def _same(these: list[_Placed], those: list[_Placed]) -> bool:
    return len(these) == len(those) and all(
        any(text == other and box.grow(JITTER).contains(there.centre) for other, there in those)
        for text, box in these
    )


def _witnesses(grounding: Grounding, observation: Observation, named: bool) -> list[Box]:
    """Where the pixels have to stay. Unless words alone picked the target, pictures near it may have."""
    box = grounding.box
    assert box
    if grounding.mark is None:
        return [box, box.grow(SURROUNDINGS)]
    icons = [] if named else [mark for mark in observation.marks if not mark.text]
    icons.sort(key=lambda mark: (not mark.box.same_row(box), mark.box.centre.distance(box.centre)))
    return [_face(mark) for mark in (grounding.mark, *icons[:NEIGHBOURS])]


def _face(mark: Mark) -> Box:
    return mark.box.grow(-int(RIM * min(mark.box.width, mark.box.height)))


def _patch(box: Box, pixels: Image) -> Image:
    patch = box.crop(pixels)
    size = min(PATCH_SIDE, patch.shape[1]), min(PATCH_SIDE, patch.shape[0])
    return np.asarray(cv2.resize(patch, size, interpolation=cv2.INTER_AREA), np.uint8)


def _looks_alike(old: Image, new: Image) -> bool:
    return bool(np.mean(cv2.absdiff(old, new).max(axis=2) > THRESHOLD) <= CHANGED_SHARE)
