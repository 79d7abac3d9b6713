"""Finds the checkbox or arrow that belongs to a label."""

from dataclasses import replace

from agentd.grounding.result import Grounding
from agentd.perception.observation import Kind, Observation
from agentd.perception.rows.layout import glyph_before
from agentd.perception.rows.row import Row


def control_of(label: Grounding, seen: Observation) -> Grounding | None:
    if label.mark is None or not label.mark.text or label.mark.kind is Kind.ICON:
        return None
    row = Row.of(label.mark, seen.marks, seen.frame.pixels)
    inside = [mark for mark in seen.marks if mark.box.share_inside(label.mark.box) > 0.7]
    near = (*inside, glyph_before(label.mark, seen.marks), *row.controls[:1])
    icons = (mark.box for mark in near if mark and mark.is_bare and mark.kind in (Kind.ICON, Kind.CHECKBOX))
    if (box := row.switch or next(icons, None)) is None:
        return None
    return replace(label, point=box.centre, box=box, mark=next(iter(seen.marks_at(box.centre)), None))
