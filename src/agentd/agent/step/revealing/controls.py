"""Finds the checkbox or arrow that belongs to a label."""

from dataclasses import replace

from agentd.grounding.result import Grounding
from agentd.perception.geometry import Box
from agentd.perception.observation import Kind, Mark, Observation

# In heights of the label. A checkbox stands just before its label; a switch or arrow may end the row.
_BEFORE = 3
_AFTER = 30
_TALLEST = 4


def control_of(label: Grounding, seen: Observation) -> Grounding | None:
    box = label.box
    if box is None or label.mark is None or not label.mark.text or label.mark.kind is Kind.ICON:
        return None
    if label.mark.kind is Kind.CHECKBOX and (own := label.mark.control):
        return replace(label, point=own.centre, box=own, mark=next(iter(seen.marks_at(own.centre)), None))
    row = [mark for mark in seen.marks if mark.box != box and mark.box.same_row(box)]
    row = [mark for mark in row if mark.box.height <= _TALLEST * box.height]
    before = sorted((m for m in row if m.box.centre.x < box.x0), key=lambda m: -m.box.x1)
    after = sorted((m for m in row if m.box.centre.x >= box.x1), key=lambda m: m.box.x0)
    inside = [mark for mark in row if _is_switch(mark) and mark.box.share_inside(box) > 0.7]
    control = next(iter(inside), None) or _owned(box, before, _BEFORE) or _owned(box, after, _AFTER)
    return replace(label, point=control.box.centre, box=control.box, mark=control) if control else None


def _owned(label: Box, outwards: list[Mark], reach: int) -> Mark | None:
    """The first mark on that side, if it is a control that no other label is closer to."""
    if not outwards or not _is_switch(outwards[0]):
        return None
    control = outwards[0]
    gap = label.gap_x(control.box)
    rivals = [
        mark.box.gap_x(control.box) for mark in outwards[1:] if mark.text and mark.box.x0 > control.box.x0
    ]
    return (
        control
        if gap <= reach * label.height and all(rival > min(gap, _BEFORE * label.height) for rival in rivals)
        else None
    )


def _is_switch(mark: Mark) -> bool:
    return mark.is_bare and mark.kind in (Kind.ICON, Kind.CHECKBOX)
