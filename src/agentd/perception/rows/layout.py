"""Which marks belong to a caption: those after it in its row, or else those beneath it or just before it."""

from collections.abc import Sequence

from agentd.perception.geometry import Box
from agentd.perception.observation import Kind, Mark, Observation
from agentd.perception.rows.wording import is_negated, number_of, split, state_of
from agentd.perception.screens import same_place
from agentd.perception.words import same_text, words

MORE = frozenset(("right", "plus", "up", *">›»▶►+▲"))
LESS = frozenset(("left", "minus", "down", *"<‹«◀◄-−–—▼"))
# In heights of the caption.
REACH = 45
_APART = 5
"""The choices of one setting stand closer together."""
_TALLEST_FIGURE, _TALLEST_ARROW = 2.6, 4.5
_BELOW = _JUST_BEFORE = 1.5
_INDENT, _GROUP = 16, 8
"""How far a setting may lie to the right of its group's heading, and below it."""
_LONGEST_VALUED, _LONGEST_ENTRY = 7, 3
_LIKELY = 0.6


def controls_of(caption: Mark, marks: Sequence[Mark]) -> list[Mark]:
    """From left to right."""
    return _in_its_row(caption, marks) or _before_it(caption, marks) or _lone_list(caption, marks)


def _before_it(caption: Mark, marks: Sequence[Mark]) -> list[Mark]:
    """A value with an arrow, where the label comes last and no other label stands before them."""
    box = caption.box
    before = sorted((m for m in marks if m.box.same_row(box) and m.box.x1 <= box.x0), key=lambda m: m.box.x0)
    *others, value = [mark for mark in before if mark.text and not is_glyph(mark)] or [caption]
    if caption.kind is not Kind.TEXT or split(caption.text)[1] or not value.is_outlined:
        return []
    arrows = [m for m in before if symbol_of(m) in MORE | LESS and m.box.gap_x(value.box) <= box.height]
    if not arrows or value.box.gap_x(box) > 2 * _JUST_BEFORE * box.height:
        return []
    rivals = [m for m in others if m.is_plain or m.box.gap_x(value.box) <= _APART * box.height]
    over = value.box.grow(box.height, 0)._replace(y0=value.box.y0 - 3 * box.height, y1=value.box.y0)
    rivals += [m for m in marks if m.text and m.is_plain and m.box.share_inside(over) > 0.8]
    return [] if rivals else [mark for mark in before if mark == value or mark in arrows]


def _lone_list(tab: Mark, marks: Sequence[Mark]) -> list[Mark]:
    """A list without a label, with nothing but buttons beside it on a page, goes by the page's name."""
    if tab.kind is Kind.CHECKBOX or split(tab.text)[1]:
        return []
    below = sorted((m for m in marks if m.text and m.box.y0 >= tab.box.y1), key=lambda m: m.box.y0)
    if not below or any(m.kind is not Kind.BUTTON or m.box.same_row(below[0].box) for m in below[1:]):
        return []
    value = below[0]
    arrow = [m for m in _after(value, marks)[:1] if symbol_of(m) in ("down", "▼")]
    span = value.box.union(arrow[0].box) if arrow else value.box
    is_beneath = span.same_column(tab.box) and span.gap_y(tab.box) <= _APART * value.box.height
    return [value, *arrow] if is_beneath and (arrow or value.kind is Kind.DROPDOWN) else []


def _in_its_row(caption: Mark, marks: Sequence[Mark]) -> list[Mark]:
    if caption.kind in (Kind.CHECKBOX, Kind.TAB):
        return []
    marks = [mark for mark in marks if not _is_scenery(mark, caption)]
    row = _after(caption, marks)
    if not caption.is_plain:  # the next button in a row of buttons is no value of this one
        return [m for m in row if not (m.kind is Kind.BUTTON and m.is_outlined)]
    if split(caption.text)[1]:
        return [mark for mark in row if is_glyph(mark)]
    if len(row) == 1 and _are_tabs(caption, row[0], marks):
        return []
    if any(
        symbol_of(mark) in MORE | LESS or looks_like_a_switch(mark) for mark in row[:2] if not row[0].text
    ):
        return row
    if row and row[0].text and (row[0].is_outlined or not row[0].text[0].isalpha()):
        return row  # a control, or a value such as <auto>
    # Where the control hangs beneath its caption, the rest of the row is another column's.
    below = _beneath(caption, marks, is_alone=not row)
    is_the_next_row = any(a.is_bare and b.is_bare and a.box.same_column(b.box) for a in row for b in below)
    return row if is_the_next_row else below or row


def _are_tabs(caption: Mark, after: Mark, marks: Sequence[Mark]) -> bool:
    """Only the second has an outline, or the caption stands in the middle of evenly spaced words."""
    if caption.text.endswith(":") or not after.text[:1].isalpha() or state_of(after.text):
        return False
    box, gap = caption.box, caption.box.gap_x(after.box)
    before = (m for m in marks if m.text and m.is_plain and m.box.same_row(box) and m.box.x1 <= box.x0)
    is_even = gap <= _APART * box.height and any(abs(m.box.gap_x(box) - gap) <= gap / 4 for m in before)
    return after.kind is Kind.TAB or (after.is_plain and is_even)


def in_front(seen: Observation) -> list[Mark]:
    """The marks of the topmost menu or dialog, or else all. A tooltip hides nothing."""
    for popup in reversed(seen.frame.popups):
        marks = [mark for mark in seen.marks if popup.contains(mark.box.centre)]
        entries = [mark for mark in marks if 0 < len(mark.text.split()) <= _LONGEST_ENTRY]
        is_a_notice = any(m.is_outlined for m in entries) and any(m.text and m.is_plain for m in marks)
        if len(entries) > 1 or is_a_notice:
            return marks
    return list(seen.marks)


def glyph_before(label: Mark, marks: Sequence[Mark]) -> Mark | None:
    """One that stands just before the label, and clearly further from any other."""
    box = label.box
    before = [mark for mark in marks if mark.box.same_row(box) and mark.box.centre.x < box.x0]
    glyph = max(before, key=lambda mark: mark.box.x1, default=None)
    if glyph is None or not glyph.is_bare or _is_scenery(glyph, label):
        return None
    gap = max(glyph.box.gap_x(box), 1)
    rivals = (m for m in before if m.text and m.is_plain and m != glyph and not glyph_before(m, marks))
    is_own = all(rival.box.gap_x(glyph.box) > 2 * gap for rival in rivals)
    return glyph if is_own and gap <= _JUST_BEFORE * max(box.height, glyph.box.height) else None


def boxes_in_line(box: Box, marks: Sequence[Mark]) -> list[Mark]:
    """The other figures of its column. The one that has the focus may be drawn larger."""
    return [
        mark
        for mark in marks
        if not mark.text and not mark.box.shared(box) and 0.5 < mark.box.height / box.height < 2
        if abs(mark.box.centre.x - box.centre.x) <= min(box.width, mark.box.width) / 4
    ]


def find_again(caption: Mark, marks: Sequence[Mark]) -> Mark | None:
    """The same caption, whose value may have changed and whose menu may have shifted."""
    name = split(caption.text)[0]
    named = [mark for mark in marks if mark.text and same_text(split(mark.text)[0], name)]
    in_place = [m for m in marks if same_place(m, caption) and words(m.text)[:1] == words(name)[:1]]
    exact = [mark for mark in named if words(split(mark.text)[0]) == words(name)]
    return next(iter([mark for mark in named if mark in in_place] or exact or named or in_place), None)


def caption_of(control: Mark, marks: Sequence[Mark]) -> Mark | None:
    """The nearest plain label before it in its row."""
    before = [m for m in marks if m.text and m.is_plain and m.box.x1 <= control.box.x0]
    return max((m for m in before if m.box.same_row(control.box)), key=lambda m: m.box.x1, default=None)


def heading_of(caption: Mark, marks: Sequence[Mark]) -> str:
    """For a name that several rows share, such as Volume: the label on the line above."""
    box, name = caption.box, split(caption.text)[0]
    if sum(same_text(split(mark.text)[0], name) for mark in marks) < 2:
        return ""
    above = [m for m in marks if m.text and m.box.y1 <= box.centre.y and m.box.same_column(box)]
    nearest = max(above, key=lambda mark: mark.box.y1, default=None)
    return nearest.text if nearest and nearest.box.gap_y(box) <= 2 * box.height else ""


def section_of(caption: Mark, marks: Sequence[Mark]) -> str:
    """For one of a column of checkboxes: the label that heads them, unless it reverses them, as Hide does."""
    if caption.kind is not Kind.CHECKBOX:
        return ""
    last, span = caption, caption.box.union(caption.control or caption.box)
    above = (m for m in marks if m.text and m.box.y1 <= caption.box.centre.y and m.box.same_column(span))
    for mark in sorted(above, key=lambda m: -m.box.y1):
        if mark.box.gap_y(last.box) > 2 * last.box.height:
            break
        if mark.kind is not Kind.CHECKBOX:
            return mark.text if mark.is_plain and not (split(mark.text)[1] or is_negated(mark.text)) else ""
        last = mark
    return ""


def group_of(caption: Mark, marks: Sequence[Mark]) -> str:
    """The heading under which it is indented: alone on its line, and with only settings in between."""
    box, line = caption.box.union(caption.control or caption.box), caption.box.height
    left = [m for m in marks if m.text and m.is_plain and m.box.x0 < box.x0 - line / 2]
    above = [m for m in left if m.box.y1 <= box.centre.y and m.box.gap_x(box) <= _INDENT * line]
    heading = max(above, key=lambda mark: mark.box.y1, default=None)
    if heading is None or heading.box.gap_y(box) > _GROUP * line:
        return ""
    end = max(mark.box.x1 for mark in (caption, *controls_of(caption, marks)))
    span = Box(heading.box.x0, heading.box.y0, end, box.y1)
    inside = [m for m in marks if m not in (heading, caption) and m.box.intersect(span).area]
    if _has_a_value(heading, [heading, *inside]):
        return ""
    for mark in (m for m in inside if m.text and m.box.x0 < box.x1):
        is_in_another_column = mark.box.x1 <= box.x0 and not glyph_before(mark, marks)
        if is_in_another_column or mark.box.same_row(heading.box) or not _has_a_value(mark, marks):
            return ""
    return heading.text


def _has_a_value(label: Mark, marks: Sequence[Mark]) -> bool:
    is_boxed = label.control or glyph_before(label, marks)
    return bool(is_boxed or split(label.text)[1] or (label.is_plain and _after(label, marks)))


def shows_a_name_and_value(mark: Mark) -> bool:
    return ":" in mark.text and bool(split(mark.text)[1]) and len(words(mark.text)) <= _LONGEST_VALUED


def is_glyph(mark: Mark) -> bool:
    is_wordless = not any(map(str.isalnum, mark.text))
    return is_wordless and (bool(mark.text) or mark.box.width <= 2 * mark.box.height)


def is_a_handle_read_as_text(mark: Mark, marks: Sequence[Mark]) -> bool:
    if len(mark.text) != 1 or mark.is_outlined:
        return False
    return mark.text in "Il|" or any(
        m.kind is Kind.SLIDER and not m.text and same_place(m, mark) for m in marks
    )


def looks_like_a_switch(mark: Mark) -> bool:
    is_likely = sum(map(mark.looks.chance, ("on", "off", "tick"))) > _LIKELY
    return mark.is_bare and mark.kind in (Kind.ICON, Kind.CHECKBOX) and (is_likely or mark.state is not None)


def symbol_of(mark: Mark) -> str:
    return (mark.text if mark.text in MORE | LESS else mark.looks.symbol or "") if is_glyph(mark) else ""


def _is_scenery(mark: Mark, caption: Mark) -> bool:
    if mark.text:
        return False
    is_sure = mark.state or mark.kind in (Kind.FIELD, Kind.SLIDER) or symbol_of(mark) in MORE | LESS
    return mark.box.height > (_TALLEST_ARROW if is_sure else _TALLEST_FIGURE) * caption.box.height


def _after(caption: Mark, marks: Sequence[Mark]) -> list[Mark]:
    """Up to the next setting, or to words that stand too far from the value to be a choice beside it."""
    box, row, is_a_group = caption.box, list[Mark](), caption.text.endswith(":")
    after = (m for m in marks if (box.x1 if m.text or caption.is_plain else box.centre.x) <= m.box.centre.x)
    in_line = (m for m in after if m.box.same_row(box) and m.box.centre.x <= box.x1 + REACH * box.height)
    for mark in sorted(in_line, key=lambda m: m.box.x0):
        worded = [other for other in row if other.text and not is_glyph(other)]
        is_a_caption = mark.text.endswith((":", ";")) or shows_a_name_and_value(mark)
        has_its_own = mark.control is not None and (not is_a_group or any(m.control is None for m in worded))
        is_far = bool(row and mark.text) and row[-1].box.gap_x(mark.box) > _APART * box.height
        if is_a_caption or has_its_own or (is_far and (worded or number_of(mark.text) is None)):
            return [other for other in row if other.box != mark.control]
        if _has_a_nearer_caption(mark, box, marks):
            break
        row.append(mark)
    return row


def _has_a_nearer_caption(control: Mark, caption: Box, marks: Sequence[Mark]) -> bool:
    """The lines of a second column need not be level with those of the first."""
    between = (m for m in marks if caption.x1 <= m.box.x0 and m.box.x1 <= control.box.x0)
    labels = (m.box for m in between if m.text[:1].isalnum() and m.is_plain and not m.box.same_row(caption))
    y = control.box.centre.y
    return any(
        box.same_row(control.box) and abs(box.centre.y - y) < abs(caption.centre.y - y) for box in labels
    )


def _beneath(caption: Mark, marks: Sequence[Mark], is_alone: bool) -> list[Mark]:
    """A list or a field under its left end, a row of numbers, or a column of radio buttons."""
    box, line = caption.box, caption.box.height
    near = [m for m in marks if -line / 2 < m.box.y0 - box.y1 <= _BELOW * line and m.box.same_column(box)]
    for mark in sorted(near, key=lambda m: m.box.x0):
        beside = sorted((m for m in marks if m.box.same_row(mark.box)), key=lambda m: m.box.x0)
        following = next((m for m in beside if m.box.centre.x > mark.box.x1), None)
        arrow = [following] if following and is_glyph(following) else []
        # The left end of a list's outline is easily missed.
        begins = (
            box.x0 - line
            <= mark.box.x0
            <= (box.x1 if is_alone and mark.is_outlined and arrow else box.x0 + line)
        )
        if begins and min(part.box.y0 for part in (mark, *arrow)) - box.y1 <= line:
            is_wider = is_alone and mark.is_outlined and mark.box.centre.x - box.centre.x > line
            is_a_value = mark.text and ":" not in mark.text and mark.control is None
            has_arrow = is_a_value and arrow and not looks_like_a_switch(arrow[0])
            if mark.kind in (Kind.DROPDOWN, Kind.FIELD) or is_wider or has_arrow:
                return [mark, *arrow]
        if is_alone and len(beside) > 2 and all(m.is_outlined and m.text.isdigit() for m in beside):
            return beside
    return _radio_buttons(caption, marks) if is_alone else []


def _radio_buttons(caption: Mark, marks: Sequence[Mark]) -> list[Mark]:
    column = [caption]
    for mark in sorted((m for m in marks if m.text and m.kind is Kind.CHECKBOX), key=lambda m: m.box.y0):
        last = column[-1].box
        if last.centre.y < mark.box.y0 <= last.y1 + 2 * last.height and mark.box.same_column(last):
            column.append(mark)
    states = [mark.state for mark in column[1:]]
    return column[1:] if caption.text.endswith(":") and states.count("on") == 1 < len(states) else []
