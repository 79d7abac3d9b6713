"""Shares the panel out among its sections: one column in a tall space, several in a wide one."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from PySide6.QtCore import QRect, QSize

from agentd.overlay import sections
from agentd.overlay.sheet import Sheet
from agentd.run.status import Status, Target

Writer = Callable[[Sheet], None]

_WIDE_RATIO = 1.5
_ROOMY = QSize(400, 840), QSize(1300, 220)
"""A panel that is at least one of these sizes gets larger text."""
_FIVE_COLUMNS, _SIX_COLUMNS, _LOW = 960, 1200, 190
_PLAN_WEIGHT = 1.35
_CONTROLS_WIDTH = 0.14, 164
_PICTURE_SHARE = 0.32
_BUTTON_LINES = 1.6


class PanelPart(NamedTuple):
    name: str
    rank: int
    """Where room is short, the part with the highest rank is left out first."""
    write: Writer | None = None
    height: int = 0
    """0 means that the height is measured from what the part writes."""
    stretches: bool = False


@dataclass
class Arrangement:
    text_size: int
    gap: int
    areas: dict[str, QRect] = field(default_factory=dict)
    writers: dict[str, Writer] = field(default_factory=dict)


def arrange(size: QSize, aspect: float, status: Status, target: Target | None) -> Arrangement:
    """`aspect` is the picture's width over its height."""
    roomy = any(size.expandedTo(least) == size for least in _ROOMY)
    result = Arrangement(14, 11) if roomy else Arrangement(12, 6)
    area = QRect(0, 0, size.width(), size.height()).adjusted(result.gap, result.gap, -result.gap, -result.gap)
    line = Sheet(area, result.text_size).line
    is_tall = size.width() < _WIDE_RATIO * size.height()
    reason_lines = 2 if is_tall else max(1, min(4, area.height() // line - 6))
    parts = {part.name: part for part in _parts(status, target, line, reason_lines)}
    if is_tall:
        height = round(min(area.width() / aspect, _PICTURE_SHARE * area.height()))
        parts["picture"] = parts["picture"]._replace(height=height, stretches=False)
        _stack(result, area, list(parts.values()))
    else:
        parts["header"] = parts["header"]._replace(stretches=True)  # the buttons must not move under a click
        for column, names in _columns(area, aspect, 2 * result.gap):
            _stack(result, column, [parts[name] for name in names.split()])
    return result


def _parts(status: Status, target: Target | None, line: int, reason_lines: int) -> list[PanelPart]:
    return [
        PanelPart("header", 0, lambda sheet: sections.header(sheet, status)),
        PanelPart("picture", 1, height=1, stretches=True),
        PanelPart("plan", 1, lambda sheet: sections.plan(sheet, status), 4 * line, stretches=True),
        PanelPart("target", 3, lambda sheet: sections.target(sheet, status, target)),
        PanelPart("verdict", 2, lambda sheet: sections.verdict(sheet, status, reason_lines)),
        PanelPart("ladder", 4, lambda sheet: sections.ladder(sheet, status)),
        PanelPart("tallies", 6, lambda sheet: sections.tallies(sheet, status)),
        PanelPart("sensors", 8, lambda sheet: sections.sensors(sheet, status)),
        PanelPart("timings", 7, lambda sheet: sections.timings(sheet, status)),
        PanelPart("keys", 5, lambda sheet: sections.keys(sheet, status)),
        PanelPart("buttons", 0, height=round(_BUTTON_LINES * line)),
    ]


def _columns(area: QRect, aspect: float, gap: int) -> list[tuple[QRect, str]]:
    last = "header keys buttons"
    if area.width() < _FIVE_COLUMNS:
        middle, last = ["plan", "target verdict ladder tallies sensors"], "header timings keys buttons"
    elif area.width() >= _SIX_COLUMNS and area.height() < _LOW:
        middle = ["plan", "target verdict", "ladder tallies", "timings sensors"]
    else:
        middle, last = ["plan", "target verdict ladder", "tallies timings"], "header sensors keys buttons"
    picture = round(min(area.height() * aspect, _PICTURE_SHARE * area.width() * 0.8))
    controls = max(round(_CONTROLS_WIDTH[0] * area.width()), _CONTROLS_WIDTH[1])
    each = (area.width() - picture - controls - (len(middle) + 1) * gap) / (len(middle) - 1 + _PLAN_WEIGHT)
    widths = [picture, *(int(each * (_PLAN_WEIGHT if names == "plan" else 1)) for names in middle)]
    x, columns = area.x(), []
    for width, names in zip(widths, ["picture", *middle], strict=True):
        columns.append((QRect(x, area.y(), width, area.height()), names))
        x += width + gap
    return [*columns, (QRect(area.x() + area.width() - controls, area.y(), controls, area.height()), last)]


def _stack(result: Arrangement, column: QRect, parts: list[PanelPart]) -> None:
    heights: dict[str, int] = {}
    spare = column.height() + result.gap
    for part in sorted(parts, key=lambda part: part.rank):
        height = part.height or _measure(part, Sheet(column, result.text_size))
        if height and (height + result.gap <= spare or part.rank == 0):
            heights[part.name] = height
            spare -= height + result.gap
    y = column.y()
    for part in parts:
        if part.name in heights:
            height = heights[part.name] + (spare if part.stretches else 0)
            result.areas[part.name] = QRect(column.x(), y, column.width(), height)
            if part.write:
                result.writers[part.name] = part.write
            y += height + result.gap


def _measure(part: PanelPart, sheet: Sheet) -> int:
    if part.write:
        part.write(sheet)
    return sheet.y
