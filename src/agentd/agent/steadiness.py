"""Whether a target is still where it was seen."""

import numpy as np

from agentd.agent.motion import difference
from agentd.agent.screens import is_among, same_text
from agentd.grounding.result import Grounding
from agentd.perception.geometry import Box
from agentd.perception.observation import Frame, Kind, Observation, Scene

_NEIGHBOURS = 5
_REDRAWN_LEVELS, _REDRAWN_SHARE = 48, 0.4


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


def is_redrawn(box: Box, before: Frame, after: Frame) -> bool:
    if before.pixels.shape != after.pixels.shape:
        return True
    changed = difference(box.crop(before.pixels), box.crop(after.pixels)) > _REDRAWN_LEVELS
    return bool(np.mean(changed) > _REDRAWN_SHARE)


def _printed_text(grounding: Grounding) -> str:
    """An icon's text is its tooltip, which is not on the icon."""
    return grounding.mark.text if grounding.mark and grounding.mark.kind is not Kind.ICON else ""
