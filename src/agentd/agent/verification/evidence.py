"""Looks for a change that the motion seen before an action does not explain."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from agentd.perception.geometry import Box
from agentd.perception.motion import BOLD, Activity, Envelope, Levels, Mask, difference
from agentd.perception.observation import Frame, Mark, Observation
from agentd.perception.screens import is_among
from agentd.perception.words import same_text

_LEVELS = 14
"""A pixel whose value differs by less than this has not changed."""
_MIN_PIXELS = 12
_ANIMATED_SHARE = 0.01
_SAMPLES = 400
_REST_S = 0.15
# The share of a changed patch, with its rim, that may still be moving: at the target, and elsewhere.
_LOCAL_MOVING = 0.25
_DISTANT_MOVING = 0.02
_LARGE_SHARE = 0.01
_VIEW_SHARE = 0.1
_CURSOR_PX = 48
_DRIFT_PX = 3
_RIM_PX = 8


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
    patch: NDArray[np.intp]
    """Which changed patch each pixel is from."""
    before: NDArray[np.int16]
    after: NDArray[np.int16]
    shape: tuple[int, ...]

    def remains(self, observation: Observation) -> bool:
        """Whether any changed patch is still there. A checkbox's tick stays when its message has gone."""
        if observation.frame.pixels.shape != self.shape:
            return True
        now = observation.frame.pixels[self.where].astype(np.int16)
        kept = abs(now - self.after).sum(axis=1) < abs(now - self.before).sum(axis=1)
        sizes = np.bincount(self.patch)
        return bool(np.any((np.bincount(self.patch, kept) > sizes / 2) & (sizes >= _MIN_PIXELS)))


@dataclass(frozen=True, eq=False)
class Baseline:
    unhovered: Observation
    hovered: Observation
    envelope: Envelope
    """The range of each pixel over all frames from before the hover until the action."""
    target: Box | None
    activity: Activity

    @cached_property
    def animated(self) -> bool:
        moved = self.envelope.spread() > _LEVELS
        if self.target:
            self.target.grow(_CURSOR_PX).crop(moved)[:] = False
        return bool(moved.mean() > _ANIMATED_SHARE)

    def lasting_change(
        self, now: Observation, other: Frame, its_labels: Sequence[Mark] = ()
    ) -> Change | None:
        """What differs from before the action, and is the same on a second frame, which need not be read."""
        if now.frame.pixels.shape != other.pixels.shape:
            return None
        if len(other.popups) == len(now.frame.popups) != len(self.hovered.frame.popups):
            return Change("a window opened or closed", strong=True)
        if not self._comparable(now):
            return Change("the window changed its size", strong=True)
        excess = self.envelope.excess(now.frame.pixels)
        changed = excess > _LEVELS
        if np.count_nonzero(changed) < _MIN_PIXELS:
            return None
        moving = difference(other.pixels, now.frame.pixels) > np.maximum(excess // 3, _LEVELS)
        in_labels = self._in_labels(now, its_labels, changed, moving)
        if in_labels and in_labels.strong:
            return in_labels
        in_pixels = self._at_target(now.frame, changed, moving) or (
            self._amid_motion(now.frame, other) if self.animated else self._on_still_screen(changed, moving)
        )
        return in_pixels if in_pixels and in_pixels.strong else in_labels or in_pixels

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
        if self.target and self.animated:
            moving = self.activity.since(now.frame.time - _REST_S, now.frame)
            own = np.zeros_like(changed)
            for box in (self.target, *self._resting_amid_motion(now.frame, moving)):
                box.crop(own)[:] = True
            changed &= own
        where = np.nonzero(changed)
        if len(where[0]) < _MIN_PIXELS:
            return None
        patch = np.asarray(cv2.connectedComponents(_joined(changed))[1], np.intp)[where]
        # Large patches are thinned out, and small ones kept whole.
        taken = np.arange(len(patch)) % (np.bincount(patch) // _SAMPLES + 1)[patch] == 0
        where = where[0][taken], where[1][taken]
        before, after = (seen.frame.pixels[where].astype(np.int16) for seen in (self.unhovered, now))
        return Effect(where, patch[taken], before, after, now.frame.pixels.shape)

    def _comparable(self, now: Observation) -> bool:
        return now.frame.pixels.shape == self.envelope.low.shape == self.hovered.frame.pixels.shape

    def _in_labels(
        self, now: Observation, others: Sequence[Mark], changed: Mask, moving: Mask
    ) -> Change | None:
        def redrawn(mark: Mark) -> bool:  # otherwise it was only read differently
            return bool(np.count_nonzero(mark.box.crop(changed)) >= _MIN_PIXELS)

        def still(mark: Mark) -> bool:
            return bool(np.count_nonzero(mark.box.crop(moving)) < _MIN_PIXELS)

        def absent(mark: Mark, labels: Sequence[Mark]) -> bool:  # by text alone: a label may drift
            return not any(same_text(mark.text, other.text) for other in labels)

        came = [
            mark.text
            for mark in now.labels
            if redrawn(mark)
            and (still(mark) or _stays(mark, others))
            and absent(mark, self.unhovered.labels + self.hovered.labels)
        ]
        went = [
            mark.text
            for mark in self.hovered.labels
            if redrawn(mark)
            and _stays(mark, self.unhovered.labels)
            and absent(mark, now.labels)
            and (absent(mark, others) if others else still(mark))
        ]
        if not came and not went:
            return None
        reason = f"{_some(came)} appeared" if came else f"{_some(went)} went away"
        return Change(reason, strong=max(len(came), len(went)) >= 3, new_labels=tuple(came))

    def _at_target(self, frame: Frame, changed: Mask, moving: Mask) -> Change | None:
        box = self.target
        if box is None or not _resting(box.crop(changed), box.crop(moving), _LOCAL_MOVING):
            return None
        if self.animated and _shows_through(box, frame, changed):
            return None
        opaque = not self.animated or np.count_nonzero(box.grow(-2).crop(moving)) < _MIN_PIXELS
        return Change("the target changed", strong=bool(opaque), local=True)

    def _on_still_screen(self, changed: Mask, moving: Mask) -> Change | None:
        patches = _resting(changed, moving, _DISTANT_MOVING)
        beside = self.target.grow(3 * self.target.height, 2) if self.target else Box(0, 0, 0, 0)
        near = any(patch.intersect(beside).area for patch in patches)
        large = sum(patch.area for patch in patches) > _LARGE_SHARE * changed.size
        return Change("the picture changed", strong=near or large) if patches else None

    def _amid_motion(self, now: Frame, other: Frame) -> Change | None:
        stirring = self.activity.since(min(other.time, now.time), now)
        patches = self._resting_amid_motion(now, stirring, difference(other.pixels, now.pixels))
        return Change("the picture changed", strong=False) if patches else None

    def _resting_amid_motion(self, now: Frame, stirring: Mask, wobble: Levels | int = 0) -> list[Box]:
        """At two strengths, so that a bold tick stands out from the pulsing highlight around it."""
        excess, stirring = self.envelope.excess(now.pixels), stirring | self.envelope.restless()
        patches = []
        for level in (BOLD, 2 * BOLD):
            changed = excess > level
            patches += _resting(
                changed, stirring | (wobble > np.where(changed, _LEVELS // 2, level - BOLD // 2)), 0
            )
        if self.target is None or np.mean(excess > BOLD) <= _VIEW_SHARE:
            return patches
        # Where the whole view moves, only the target's row is telling: a checkbox may sit at its far end.
        row = self.target.grow(excess.shape[1] // 2, self.target.height)
        return [patch for patch in patches if patch.share_inside(row) == 1]


def _stays(mark: Mark, labels: Sequence[Mark]) -> bool:
    """Whether those labels have the mark in the very same place, so that it is not scrolling."""
    return is_among(
        mark, [other for other in labels if other.box.centre.distance(mark.box.centre) <= _DRIFT_PX]
    )


def _some(texts: list[str]) -> str:
    return f"'{texts[0]:.40}'" + (f" and {len(texts) - 1} more" if len(texts) > 1 else "")


def _joined(changed: Mask) -> cv2.typing.MatLike:
    return cv2.dilate(changed.astype(np.uint8), np.ones((5, 5), np.uint8))


def _resting(changed: Mask, moving: Mask, allowed: float) -> list[Box]:
    """The changed patches that have come to rest. A sprite in flight has a moving rim."""
    if not changed.any():
        return []
    count, labels, stats, _ = cv2.connectedComponentsWithStats(_joined(changed))
    index = np.asarray(labels, np.intp)
    sizes = np.bincount(index[changed], minlength=count)
    stirring = np.bincount(index[moving], minlength=count)
    kept = np.asarray(stats)[(sizes >= _MIN_PIXELS) & (stirring <= allowed * sizes)]
    return [Box(x, y, x + width, y + height) for x, y, width, height, _ in kept.tolist()]


def _shows_through(box: Box, frame: Frame, changed: Mask) -> bool:
    """Whether what is new in the box goes on outside it, as a background does behind a bare label."""
    around = box.grow(_RIM_PX)
    outside = changed.copy()
    box.crop(outside)[:] = False
    colours = around.crop(frame.pixels)[around.crop(outside)].astype(np.int16)
    inner = np.median(box.crop(frame.pixels)[box.crop(changed)], axis=0)
    return bool(np.count_nonzero(abs(colours - inner).max(axis=1, initial=0) <= _LEVELS) >= _MIN_PIXELS)
