"""Looks for a change that the motion seen before an action does not explain."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from agentd.agent.motion import Envelope, difference
from agentd.agent.screens import is_among, same_text
from agentd.perception.geometry import Box
from agentd.perception.observation import Mark, Observation

_LEVELS = 14
"""A smaller difference is noise."""
_MIN_PIXELS = 12
_ANIMATED_SHARE = 0.01
_SAMPLES = 400
# The share of a changed patch, with its rim, that may still be moving: at the target, and elsewhere.
_LOCAL_MOVING, _DISTANT_MOVING = 0.25, 0.02
_LARGE_SHARE, _VIEW_SHARE = 0.01, 0.1
_CURSOR_PX = 48

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Change:
    reason: str
    strong: bool
    """A weak change could be a clock or a caret, and must stay for longer to count."""
    local: bool = False
    new_labels: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Effect:
    """Some of the pixels that an action changed, to tell later whether its work is still done."""

    where: tuple[NDArray[np.intp], ...]
    before: NDArray[np.int16]
    after: NDArray[np.int16]
    shape: tuple[int, ...]

    def remains(self, observation: Observation) -> bool:
        if observation.frame.pixels.shape != self.shape:
            return False
        now = observation.frame.pixels[self.where].astype(np.int16)
        return bool(np.mean(abs(now - self.after).sum(axis=1) < abs(now - self.before).sum(axis=1)) > 0.5)


@dataclass(frozen=True, eq=False)
class Baseline:
    unhovered: Observation
    hovered: Observation
    envelope: Envelope
    """Every frame from the one to the other, and on until the action."""
    target: Box | None

    def animated(self) -> bool:
        moved = self.envelope.spread() > _LEVELS
        if self.target:
            self.target.grow(_CURSOR_PX).crop(moved)[:] = False
        return bool(moved.mean() > _ANIMATED_SHARE)

    def lasting_change(self, earlier: Observation, now: Observation) -> Change | None:
        """What differs from before the action, and is the same in both later observations."""
        if now.frame.pixels.shape != earlier.frame.pixels.shape:
            return None
        if len(earlier.frame.popups) == len(now.frame.popups) != len(self.hovered.frame.popups):
            return Change("a window opened or closed", strong=True)
        if not self._comparable(now):
            return Change("the window changed its size", strong=True)
        excess = self.envelope.excess(now.frame.pixels)
        changed = excess > _LEVELS
        if np.count_nonzero(changed) < _MIN_PIXELS:
            return None
        moving = difference(earlier.frame.pixels, now.frame.pixels) > np.maximum(excess // 3, _LEVELS)
        found = [self._in_labels(earlier, now, changed), self._in_pixels(changed, moving)]
        return max(filter(None, found), key=lambda change: change.strong, default=None)

    def stirred(self, since: Envelope) -> bool:
        """Whether anything at all happened, however briefly, where nothing did before."""
        if since.low.shape != self.envelope.low.shape:
            return True
        excess = np.maximum(self.envelope.excess(since.low), self.envelope.excess(since.high))
        return bool(np.count_nonzero(excess > _LEVELS) >= _MIN_PIXELS)

    def target_unchanged(self, now: Observation) -> bool:
        if self.target is None or not self._comparable(now):
            return False
        changed = self.target.crop(self.envelope.excess(now.frame.pixels)) > _LEVELS
        return bool(np.count_nonzero(changed) < _MIN_PIXELS)

    def effect(self, now: Observation) -> Effect | None:
        if not self._comparable(now):
            return None
        changed = self.envelope.excess(now.frame.pixels) > _LEVELS
        if self.target and self.animated():
            band = np.zeros_like(changed)
            self._row(changed).crop(band)[:] = True
            changed &= band & self._calm()
        rows, columns = np.nonzero(changed)
        if len(rows) < _MIN_PIXELS:
            return None
        stride = len(rows) // _SAMPLES + 1
        where = rows[::stride].copy(), columns[::stride].copy()
        before, after = (seen.frame.pixels[where].astype(np.int16) for seen in (self.unhovered, now))
        return Effect(where, before, after, now.frame.pixels.shape)

    def _calm(self) -> Mask:
        """Pixels that did not move, or only because of the pointer."""
        hover = difference(self.unhovered.frame.pixels, self.hovered.frame.pixels)
        return np.asarray(cv2.subtract(self.envelope.spread(), hover) <= _LEVELS)

    def _comparable(self, now: Observation) -> bool:
        return now.frame.pixels.shape == self.envelope.low.shape == self.hovered.frame.pixels.shape

    def _in_labels(self, earlier: Observation, now: Observation, changed: Mask) -> Change | None:
        def redrawn(mark: Mark) -> bool:  # otherwise it was only read differently
            return bool(np.count_nonzero(mark.box.crop(changed)) >= _MIN_PIXELS)

        def absent(mark: Mark, *observations: Observation) -> bool:  # by text alone: a label may drift
            return not any(same_text(mark.text, other.text) for seen in observations for other in seen.labels)

        came = [
            mark.text
            for mark in now.labels
            if redrawn(mark) and absent(mark, self.unhovered, self.hovered) and _stays(mark, earlier, now)
        ]
        went = [
            mark.text
            for mark in self.hovered.labels
            if redrawn(mark) and absent(mark, earlier, now) and _stays(mark, self.unhovered, self.hovered)
        ]
        if not came and not went:
            return None
        reason = f"{_some(came)} appeared" if came else f"{_some(went)} went away"
        return Change(reason, strong=max(len(came), len(went)) >= 3, new_labels=tuple(came))

    def _in_pixels(self, changed: Mask, moving: Mask) -> Change | None:
        if self.target and _still_area(self.target.crop(changed), self.target.crop(moving), _LOCAL_MOVING):
            return Change("the target changed", strong=True, local=True)
        animated = self.animated()
        # Where the whole view moves, only the target's row is telling: a checkbox may sit at its far end.
        area = (
            self._row(changed)
            if self.target and animated and changed.mean() > _VIEW_SHARE
            else Box.of(changed)
        )
        size = _still_area(area.crop(changed), area.crop(moving), _DISTANT_MOVING)
        if not size:
            return None
        beside = self._beside() if self.target else Box(0, 0, 0, 0)
        near = _still_area(beside.crop(changed), beside.crop(moving), _DISTANT_MOVING)
        return Change(
            "the picture changed", strong=not animated and (bool(near) or size > _LARGE_SHARE * changed.size)
        )

    def _beside(self) -> Box:
        assert self.target
        return self.target.grow(3 * self.target.height, 2)

    def _row(self, changed: Mask) -> Box:
        assert self.target
        return self.target.grow(changed.shape[1] // 4, 2)


def _stays(mark: Mark, earlier: Observation, later: Observation) -> bool:
    """In the very same place in both, so not part of a scrolling view."""
    return all(
        is_among(mark, [other for other in seen.labels if other.box.centre.distance(mark.box.centre) <= 3])
        for seen in (earlier, later)
    )


def _some(texts: list[str]) -> str:
    return f"'{texts[0]:.40}'" + (f" and {len(texts) - 1} more" if len(texts) > 1 else "")


def _still_area(changed: Mask, moving: Mask, allowed: float) -> int:
    """The pixels in changed patches that have come to rest. A sprite in flight has a moving rim."""
    if not changed.any():
        return 0
    patches = cv2.dilate(changed.astype(np.uint8), np.ones((5, 5), np.uint8))
    count, labels = cv2.connectedComponents(patches)
    index = np.asarray(labels, np.intp)
    sizes = np.bincount(index[changed], minlength=count)
    stirring = np.bincount(index[moving], minlength=count)
    return int(sizes[(sizes >= _MIN_PIXELS) & (stirring <= allowed * sizes)].sum())
