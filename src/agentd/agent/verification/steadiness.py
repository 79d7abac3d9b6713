"""Whether a target is still where it was seen."""

import numpy as np

from agentd.grounding.result import Grounding
from agentd.perception.geometry import Box
from agentd.perception.motion import difference
from agentd.perception.observation import Frame, Kind, Observation, Scene
from agentd.perception.screens import is_among
from agentd.perception.words import same_text

_NEIGHBOURS = 5
_NEWS_SHARE = 0.005
_NEWS_STEP = 4
_REDRAWN_LEVELS = 48
_REDRAWN_SHARE = 0.4
_TOUCHED_SHARE = 0.005
_FADE_LEVELS = 4
_FADE_SHARE = 0.75


def has_moved(grounding: Grounding, before: Observation, after: Observation) -> bool:
    """Whether the screen was rearranged, so that something else may now lie at the point."""
    assert grounding.point and grounding.box
    if before.frame.window != after.frame.window or after.scene is Scene.LOADING:
        return True
    if text := _printed_text(grounding):
        point = grounding.point
        here = [mark.text for mark in after.marks_at(point) if mark.text]
        if text in here:
            return False
        if any(mark.text in here and not mark.box.contains(point) for mark in before.labels):
            return True
        if any(
            mark.text == text and not mark.box.contains(point) and not is_among(mark, before.labels)
            for mark in after.labels
        ):
            return True
    others = [mark for mark in before.labels if not mark.box.contains(grounding.point)]
    near = sorted(others, key=lambda mark: mark.box.centre.distance(grounding.point or mark.box.centre))[
        :_NEIGHBOURS
    ]
    gone = sum(not is_among(mark, after.labels) for mark in near)
    return gone > len(near) / 2 and is_redrawn(grounding.box, before.frame, after.frame)


def looks_the_same(grounding: Grounding, before: Observation, after: Observation) -> bool:
    """False where the target reads differently now: a hover effect, or another control in its place."""
    assert grounding.point and grounding.box
    text = _printed_text(grounding)
    if not text:
        return not is_redrawn(grounding.box, before.frame, after.frame)
    return any(same_text(mark.text, text) for mark in after.labels if mark.box.intersect(grounding.box).area)


def reads_the_same(grounding: Grounding, hovered: Observation, now: Observation) -> bool:
    """Whether the label is unchanged. The pointer is on it both times, so a cursor garbles both alike."""
    assert grounding.box

    def text(seen: Observation) -> str:
        return " ".join(m.text for m in seen.labels if grounding.box and m.box.intersect(grounding.box).area)

    return same_text(text(hovered), text(now)) or (
        bool(_printed_text(grounding)) and looks_the_same(grounding, hovered, now)
    )


def is_fading(before: Observation, now: Frame, target: Box | None) -> bool:
    """Whether all the labels have gained contrast, or all lost it. A hover changes only the target's."""
    boxes = [mark.box for mark in before.labels if not (target and mark.box.intersect(target).area)]
    if not boxes or before.frame.pixels.shape != now.pixels.shape:
        return False
    gains = np.array(
        [int(np.ptp(b.crop(now.pixels))) - int(np.ptp(b.crop(before.frame.pixels))) for b in boxes]
    )
    return bool(max(np.mean(gains >= _FADE_LEVELS), np.mean(gains <= -_FADE_LEVELS)) > _FADE_SHARE)


def may_hold_news(read: Frame, now: Frame) -> bool:
    """Whether enough has changed since a frame was read for a pop-up to have opened."""
    if read.pixels.shape != now.pixels.shape:
        return True
    before, after = (frame.pixels[::_NEWS_STEP, ::_NEWS_STEP].copy() for frame in (read, now))
    return bool(np.mean(difference(before, after) > _REDRAWN_LEVELS) > _NEWS_SHARE)


def is_touched(box: Box, before: Frame, after: Frame) -> bool:
    """Whether anything in the box has changed, even as little as one word."""
    return is_redrawn(box, before, after, _TOUCHED_SHARE)


def is_redrawn(box: Box, before: Frame, after: Frame, share: float = _REDRAWN_SHARE) -> bool:
    if before.pixels.shape != after.pixels.shape:
        return True
    changed = difference(box.crop(before.pixels), box.crop(after.pixels)) > _REDRAWN_LEVELS
    return bool(np.mean(changed) > share)


def _printed_text(grounding: Grounding) -> str:
    """The text that is drawn on the target. An icon has none, although its mark may hold its tooltip."""
    return grounding.mark.text if grounding.mark and grounding.mark.kind is not Kind.ICON else ""
