"""The words that name the control at a point: its own text, or the label that it belongs to."""

from collections.abc import Sequence

from agentd.perception.geometry import WORD_GAP, Box, Point
from agentd.perception.observation import Mark, Observation

# All in heights of the label.
_ROW_MARGIN = 0.5
_BARE_REACH = 3.0  # from a point on no mark: the rest of a button, or a checkbox that was not detected
_REACH_TO_RIGHT = 3.0  # a checkbox stands just before its label
_REACH_TO_LEFT = 25.0  # a switch stands at the far end of its row
_TALLEST_BUTTON = 6.0


def labels_at(observation: Observation, point: Point) -> list[str]:
    labels, here = observation.labels, observation.marks_at(point)
    found = [mark for mark in here if mark.text]
    outline = next((mark for mark in here if not mark.is_plain), None)
    inside = _inside(outline, labels) if outline else []
    if not found and not inside:
        is_control = outline is not None and not any(m.box.share_inside(outline.box) > 0.7 for m in labels)
        found = _beside(outline.box, labels) if outline and is_control else []
        found = found or _around(point, labels)
    captions = [mark.text for mark in labels if mark.control and mark.control.contains(point)]
    return [*captions, *(_line(mark, labels) for mark in found), " ".join(mark.text for mark in inside)]


def popup_at(popups: Sequence[Box], point: Point) -> Box | None:
    return next((box for box in reversed(popups) if box.contains(point)), None)


def _inside(outline: Mark, labels: Sequence[Mark]) -> list[Mark]:
    """A button's text in reading order. An outline that is much taller than its text is a panel."""
    held = [mark for mark in labels if mark.box.share_inside(outline.box) > 0.7]
    if len(held) > 1 and outline.box.height > _TALLEST_BUTTON * max(mark.box.height for mark in held):
        return []
    return sorted(held, key=lambda mark: (mark.box.y0, mark.box.x0))


def _beside(control: Box, labels: Sequence[Mark]) -> list[Mark]:
    def in_reach(label: Box) -> bool:
        reach = _REACH_TO_RIGHT if label.x0 > control.x0 else _REACH_TO_LEFT
        return control.same_row(label) and control.gap_x(label) <= reach * label.height

    return sorted((mark for mark in labels if in_reach(mark.box)), key=lambda m: control.gap_x(m.box))[:1]


def _around(point: Point, labels: Sequence[Mark]) -> list[Mark]:
    """The nearest label. Rows are close together, so a pixel up or down counts for more than one sideways."""

    spot = Box(*point, *point)

    def distance(label: Box) -> float:
        across = label.gap_x(spot) / _BARE_REACH
        down = label.gap_y(spot) / _ROW_MARGIN
        return max(across, down) / max(label.height, 1)

    nearest = min((distance(mark.box) for mark in labels), default=0)
    return [mark for mark in labels if distance(mark.box) <= min(nearest, 1)]


def _line(mark: Mark, labels: Sequence[Mark]) -> str:
    """Recognition can split a phrase, so plain text is read with the words that it runs on into."""
    if not mark.is_plain:
        return mark.text
    line, box = [mark], mark.box
    row = [m for m in labels if m is not mark and m.is_plain and mark.box.same_row(m.box)]
    for other in sorted(row, key=lambda m: mark.box.gap_x(m.box)):
        if box.gap_x(other.box) <= WORD_GAP * mark.box.height:
            line.append(other)
            box = box.union(other.box)
    return " ".join(word.text for word in sorted(line, key=lambda m: m.box.x0))
