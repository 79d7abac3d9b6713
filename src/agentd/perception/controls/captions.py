"""Ties checkboxes and sliders to the text that says what they set."""

from agentd.perception.controls.elements import Element
from agentd.perception.geometry import WORD_GAP, Box
from agentd.perception.observation import Kind

# In heights of the control, or of the text where that is taller.
_TOUCHING, _OWN, _CLOSE, _FAR, _ABOVE = 0.3, 0.9, 2.0, 30.0, 1.5
_CLEARLY_NEARER, _IN_LINE = 2.0, 0.6
_TALLEST = 2.6
"""In heights of the text. A larger box without a sure state is a tile of the scenery."""


def tied(labels: list[Element], controls: list[Element]) -> list[Element]:
    """All of them. A caption keeps its own box, and takes the kind and the state of its one control."""
    owned: dict[Element, list[Element]] = {}
    nearest = {c: _caption(c, labels, controls) for c in controls if c.kind in (Kind.CHECKBOX, Kind.SLIDER)}
    for control in nearest:
        label = _like_its_column(control, nearest, labels) or nearest[control]
        if label and (
            control.state
            or control.kind is Kind.SLIDER
            or control.box.height <= _TALLEST * label.anchor.height
        ):
            owned.setdefault(label, []).append(control)
    whole = {label: own for label, own in owned.items() if not _runs_on(label, labels)}
    captioned = {control for own in owned.values() for control in own}
    return [
        *(_with_control(label, whole.get(label, [])) for label in labels),
        *(control if control in captioned else _without_caption(control) for control in controls),
    ]


def _without_caption(control: Element) -> Element:
    """A blank square by itself is as likely a tile or an empty slot."""
    is_blank = control.kind is Kind.CHECKBOX and control.state != "on"
    return control._replace(kind=Kind.ICON, state=None) if is_blank else control


def _runs_on(label: Element, labels: list[Element]) -> bool:
    """A caption that was read in two pieces stays plain text: half of it would name another setting."""
    row = (other for other in labels if other is not label and other.anchor.same_row(label.anchor))
    return any(len(other.text) > 1 and _gap(other, label.anchor) <= WORD_GAP for other in row)


def _with_control(label: Element, controls: list[Element]) -> Element:
    if len(controls) != 1:
        return label
    (control,) = controls
    return label._replace(box=label.anchor, kind=control.kind, state=control.state, control=control.box)


def _caption(control: Element, labels: list[Element], controls: list[Element]) -> Element | None:
    box = control.box
    wordy = [label for label in labels if sum(map(str.isalpha, label.text)) > 1]
    row = [item for item in wordy + controls if item is not control and item.anchor.same_row(box)]
    before = max((i for i in row if i.anchor.centre.x < box.x0), key=lambda i: i.anchor.x1, default=None)
    after = min((i for i in row if i.anchor.centre.x >= box.x1), key=lambda i: i.anchor.x0, default=None)
    left, right = _gap(before, box), _gap(after, box)
    if control.kind is Kind.SLIDER:
        return before if left <= _FAR and _is_plain(before, box) else _above(box, wordy)
    if right > _CLOSE:
        return before if left <= _FAR and _is_plain(before, box) else None
    # Between two labels, only a clearly smaller gap tells whose it is.
    if left >= _CLEARLY_NEARER * max(right, _TOUCHING):
        return after if _is_plain(after, box) else None
    return before if right >= _CLEARLY_NEARER * max(left, _TOUCHING) and _is_plain(before, box) else None


def _like_its_column(
    control: Element, nearest: dict[Element, Element | None], labels: list[Element]
) -> Element | None:
    """The label before it, where that stands flush with the caption of a box above or below.

    The boxes at the right edge of a menu may be nearer to the words behind the menu than to their own.
    """
    box, taken = control.box, [label for other, label in nearest.items() if other is not control]
    row = (label for label in labels if label.anchor.same_row(box) and label.anchor.centre.x < box.x0)
    before = max(row, key=lambda label: label.anchor.x1, default=None)
    if control.kind is not Kind.CHECKBOX or before is None or before in taken or not _is_plain(before, box):
        return None
    is_one_of_several = any(other is not control and other.box.same_row(box) for other in nearest)
    if is_one_of_several or _gap(nearest[control], box) < _OWN:
        return None
    alike = (
        label
        for other, label in nearest.items()
        if label and other.kind is Kind.CHECKBOX and taken.count(label) == 1
        if box.iou(other.box.shift(0, box.y0 - other.box.y0)) > _IN_LINE
    )
    return (
        before if any(abs(label.anchor.x0 - before.anchor.x0) <= box.height / 4 for label in alike) else None
    )


def _above(box: Box, labels: list[Element]) -> Element | None:
    over = [
        label
        for label in labels
        if label.kind is Kind.TEXT
        and -2 <= box.y0 - label.anchor.y1 <= _ABOVE * max(box.height, label.anchor.height)
        and -_CLOSE * box.height <= box.x0 - label.anchor.x0 <= _FAR * box.height
    ]
    return max(over, key=lambda label: label.anchor.x0, default=None)


def _is_plain(item: Element | None, control: Box) -> bool:
    """Text that is no control itself. A row's highlight passes for a button, but holds the control too."""
    if item is None or not item.text:
        return False
    return item.kind is Kind.TEXT or item.box == item.anchor or item.box.contains(control.centre)


def _gap(item: Element | None, box: Box) -> float:
    if item is None:
        return float("inf")
    text = item.anchor
    return text.gap_x(box) / max(box.height, text.height)
