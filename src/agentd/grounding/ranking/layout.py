"""Where marks lie, in relation to each other and to the window."""

from collections.abc import Iterable, Sequence

from agentd.grounding.ranking.description import Place
from agentd.grounding.ranking.vocabulary import Relation
from agentd.perception.geometry import Box
from agentd.perception.observation import Kind, Mark

OFF_ROW_COST = 12.0
OFF_COLUMN_COST = 0.5
LEFTWARD_COST = 3.0
"""A control usually follows its caption."""
NEAR_LINES = 3.0
BELONGS_LINES = 12.0
OTHER_ROW = 10_000.0
CAPTION_REACH_LINES = 20.0
CAPTION_ABOVE_LINES = 0.8
HEADING_LINES = 2.0
FIELD_WIDTHS = 3
_CROSSES = frozenset("xX×✕✖")


def distance(box: Box, relation: Relation, anchor: Box) -> float | None:
    """How far the box is from the anchor in that relation; None if it does not stand in it."""
    if box == anchor:
        return None
    if relation in (Relation.RIGHT, Relation.LEFT):
        onward = box.centre.x >= anchor.x1 if relation is Relation.RIGHT else box.centre.x < anchor.x0
        return _along_row(box, anchor) if onward else None
    if relation in (Relation.BELOW, Relation.ABOVE):
        onward = box.centre.y >= anchor.y1 if relation is Relation.BELOW else box.centre.y < anchor.y0
        return box.gap_y(anchor) + OFF_COLUMN_COST * box.gap_x(anchor) if onward else None
    if relation is Relation.IN:
        below = distance(box, Relation.BELOW, anchor)
        return _along_row(box, anchor) if below is None else below
    along = _along_row(box, anchor)
    if along is not None:
        return along
    reach = (NEAR_LINES if relation is Relation.BESIDE else BELONGS_LINES) * anchor.height
    near = box.same_column(anchor) and box.gap_y(anchor) <= reach
    return OTHER_ROW + box.gap_y(anchor) if near else None


def nearest(marks: Iterable[Mark], relation: Relation, anchors: Sequence[Mark]) -> Mark | None:
    found = [
        (far, mark)
        for mark in marks
        for anchor in anchors
        if (far := distance(mark.box, relation, anchor.box)) is not None
    ]
    return min(found, key=lambda pair: pair[0])[1] if found else None


def neighbour(marks: Iterable[Mark], relation: Relation, anchors: Sequence[Mark]) -> Mark | None:
    """The nearest, for a target that only its place identifies: it must line up with the anchor."""
    if relation in (Relation.ABOVE, Relation.BELOW):
        marks = [mark for mark in marks if any(_stands_close(mark.box, a.box) for a in anchors)]
    elif relation is not Relation.LEFT and relation is not Relation.RIGHT:
        marks = list(marks)
        following = nearest(marks, Relation.RIGHT, anchors)
        closest = nearest(marks, Relation.BESIDE, anchors)
        if following and closest and _gap(following, anchors) <= LEFTWARD_COST * _gap(closest, anchors):
            return following
        return closest
    return nearest(marks, relation, anchors)


def headed_by(choices: Iterable[Mark], headings: Sequence[Mark], marks: Sequence[Mark]) -> Mark | None:
    """The choice on the line below a heading, if that line has no caption of its own."""

    def belongs(box: Box, heading: Box) -> bool:
        captions = (m.box for m in marks if m.text and m.box != box and m.box.same_column(heading))
        close = box.gap_y(heading) <= HEADING_LINES * heading.height and box.x0 >= heading.x0
        return close and not any(caption.same_row(box) for caption in captions)

    headed = [mark for mark in choices if any(belongs(mark.box, heading.box) for heading in headings)]
    return nearest(headed, Relation.BELOW, headings)


def from_place(box: Box, place: Place, window: Box) -> float:
    """In fractions of the window."""
    x = (box.centre.x - window.x0) / max(1, window.width)
    y = (box.centre.y - window.y0) / max(1, window.height)
    return sum(abs(at - wanted) for at, wanted in zip((x, y), place, strict=True) if wanted is not None)


def reading_order(marks: Iterable[Mark]) -> list[Mark]:
    rows: list[list[Mark]] = []
    for mark in sorted(marks, key=lambda m: m.box.centre.y):
        if rows and rows[-1][0].box.same_row(mark.box):
            rows[-1].append(mark)
        else:
            rows.append([mark])
    return [mark for row in rows for mark in sorted(row, key=lambda m: m.box.x0)]


def follows(first: Box, second: Box) -> bool:
    """The second could continue the first's text, after a wide space or on the next line."""
    line = min(first.height, second.height)
    if first.same_row(second):
        return second.centre.x > first.x1 and first.gap_x(second) <= 2 * line
    return second.centre.y > first.y1 and first.same_column(second) and first.gap_y(second) <= line


def in_list(mark: Mark, marks: Sequence[Mark]) -> bool:
    others = (other.box for other in marks if other.text and not other.box.same_row(mark.box))
    return any(follows(mark.box, box) or follows(box, mark.box) for box in others)


def is_cross(mark: Mark) -> bool:
    return mark.kind is Kind.CLOSE or mark.text in _CROSSES


def cross_of(title: Mark, marks: Sequence[Mark]) -> Mark | None:
    """The close X in the title's row, with no other window's title in between."""
    line = title.box.grow(0, title.box.height // 2)
    row = [mark for mark in marks if mark.box.same_row(line)]
    labels = [
        mark for mark in row if len(mark.text) > 2 and mark is not title and mark.box.same_row(title.box)
    ]
    crosses = [
        cross
        for cross in row
        if is_cross(cross) and not any(cross.box.union(title.box).contains(m.box.centre) for m in labels)
    ]
    return min(crosses, key=lambda cross: cross.box.gap_x(title.box), default=None)


def control_of(caption: Mark, marks: Sequence[Mark], expected: bool = False) -> Mark | None:
    """The control that shows the value of what a caption names: after it, or straight beneath.

    A button's label passes for a caption, so the control must look like one unless it is `expected`.
    """
    if not caption.is_plain:
        return None
    box, colon = caption.box, caption.text.endswith(":")
    in_reach = [mark for mark in marks if mark.box.gap_x(box) <= CAPTION_REACH_LINES * box.height]
    wide = [mark for mark in in_reach if not _is_glyph(mark)]
    after, first = (nearest(group, Relation.RIGHT, [caption]) for group in (wide, in_reach))
    if after and colon:
        return None if after.text.endswith(":") else after
    if first and not (after and first.box.gap_x(after.box) <= first.box.width):
        return None  # it has an arrow or a tick of its own
    under = nearest([mark for mark in wide if _hangs_from(mark.box, box)], Relation.BELOW, [caption])
    for mark in (after, under):
        if mark and not mark.is_plain:
            field = mark is after and _is_field(mark, box)
            if expected or colon or field or _shows_value(mark, marks):
                return mark
    return None


def handle_of(caption: Mark, marks: Sequence[Mark]) -> Mark | None:
    """A slider's handle: after its caption, or on the line below."""
    if caption.kind is Kind.SLIDER and (own := [m for m in marks if m.box == caption.control]):
        return own[0]
    line = caption.box.height
    marks = [mark for mark in marks if mark.kind is Kind.SLIDER] or marks
    after = [m for m in marks if not m.text and m.box.gap_x(caption.box) <= CAPTION_REACH_LINES * line]
    below = [m for m in after if m.box.gap_y(caption.box) <= 2 * line and m.box.x0 >= caption.box.x0]
    return nearest(after, Relation.RIGHT, [caption]) or nearest(below, Relation.BELOW, [caption])


def _is_glyph(mark: Mark) -> bool:
    return not mark.text and mark.box.width <= 2 * mark.box.height


def _hangs_from(box: Box, caption: Box) -> bool:
    """A caption sits over its control's left end, whereas a menu centres its entries."""
    touches = box.same_column(caption) and box.gap_y(caption) <= CAPTION_ABOVE_LINES * caption.height
    return touches and (box.centre.x - caption.centre.x > caption.height or box.x0 == caption.x0)


def _is_field(mark: Mark, caption: Box) -> bool:
    """Buttons in one row are about as wide as each other, and have more room around their labels."""
    return mark.box.gap_x(caption) <= 2 * caption.height and mark.box.width >= FIELD_WIDTHS * caption.width


def _shows_value(mark: Mark, marks: Sequence[Mark]) -> bool:
    """It is a dropdown or a field, holds a number, or ends in an arrow."""
    if mark.kind in (Kind.DROPDOWN, Kind.FIELD):
        return True
    end = Box(mark.box.x1, mark.box.y0, mark.box.x1, mark.box.y1).grow(mark.box.height, 0)
    return mark.text.isdigit() or any(_is_glyph(other) and end.contains(other.box.centre) for other in marks)


def _along_row(box: Box, anchor: Box) -> float | None:
    if not box.same_row(anchor):
        return None
    return box.gap_x(anchor) + OFF_ROW_COST * abs(box.centre.y - anchor.centre.y)


def _stands_close(box: Box, anchor: Box) -> bool:
    return box.same_column(anchor) and box.gap_y(anchor) <= BELONGS_LINES * anchor.height


def _gap(mark: Mark, anchors: Sequence[Mark]) -> int:
    return min(mark.box.gap_x(a.box) + mark.box.gap_y(a.box) + a.box.height for a in anchors)
