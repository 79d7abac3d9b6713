"""Joins what the networks found with the text and the contours."""

from collections import Counter
from collections.abc import Callable, Sequence

from agentd.perception.controls.captions import tied
from agentd.perception.controls.detector import GROUPS, Detection
from agentd.perception.controls.elements import MAX_ICONS, Element
from agentd.perception.controls.symbols import NOTHING, PICTURE
from agentd.perception.geometry import Box
from agentd.perception.observation import Kind, Looks

CERTAIN, SURE, LIKELY = 0.9, 0.6, 0.35
"""Of a detection's score."""
_KINDS = {"button": Kind.BUTTON, "dropdown": Kind.DROPDOWN, "field": Kind.FIELD, "tab": Kind.TAB}
_STATES = ("on", "off")
_SURE_STATE, _STATE_ODDS = 0.8, 15
_GLYPH_LETTERS = 2
_LARGER = 4
_TALLEST_BUTTON = 4
"""In heights of its text."""

Describe = Callable[[Sequence[Box]], list[Looks]]


def merge(elements: Sequence[Element], found: Sequence[Detection], describe: Describe) -> list[Element]:
    """`elements` are the labels, and whatever contours gave."""
    labels, figures = [item for item in elements if item.text], [item for item in elements if not item.text]
    framed = [item.box for item in figures if item.confidence > SURE]
    small = [item for item in found if item.kind in GROUPS[0]]
    small = _without_repeats([i for i in small if not (_is_lettering(i, labels) or _straddles(i, framed))])
    wide = [item for item in found if item.kind in GROUPS[1] and item.score >= LIKELY]
    boxes = [*(item.box for item in small), *framed]
    looks = dict(zip(boxes, describe(boxes), strict=True))
    controls = [
        _control(item, looks[item.box], wide) for item in small if _is_real(item, looks[item.box], figures)
    ]
    controls = [_snapped(_beside_ticks(item, controls), framed, looks) for item in controls]
    controls = list({item.box: item for item in controls}.values())  # two may snap to one outline
    labels = [_outlined(label, wide, labels, controls) for label in _with_looks(labels, controls)]
    controls = [item for item in controls if not any(_is_part(item, label) for label in labels)]
    figures = [_as_field(item, wide)._replace(looks=looks.get(item.box, Looks())) for item in figures]
    controls = _with_figures(controls, figures)
    return tied(labels, sorted(controls, key=lambda item: -item.confidence)[:MAX_ICONS])


def _is_lettering(item: Detection, labels: list[Element]) -> bool:
    """Text can swallow a checkbox or an arrow at its ends, but what lies within it is a letter."""
    box = item.box
    for text in (label.anchor for label in labels if len(label.text) > _GLYPH_LETTERS):
        if box.share_inside(text) > 0.5:
            at_end = min(box.x0 - text.x0, text.x1 - box.x1) < box.width / 2
            if not (at_end and item.score >= SURE and text.width > 2 * box.width):
                return True
        elif text.share_inside(box) > 0.7 and text.area > box.area / 4:
            return True
    return False


def _straddles(item: Detection, framed: list[Box]) -> bool:
    """It lies across several outlined controls, whose own boxes are the better ones."""
    under = [box for box in framed if box.share_inside(item.box) > 0.4 and item.box.area < _LARGER * box.area]
    return len(under) > 1


def _is_real(item: Detection, looks: Looks, figures: list[Element]) -> bool:
    """A doubtful one needs a second opinion: a clear symbol, or an outline."""
    if item.score >= SURE and looks.chance(NOTHING) < 0.7:
        return True
    outlined = any(item.box.iou(figure.box) > 0.6 for figure in figures)
    return outlined or (item.score >= LIKELY and looks.chance(NOTHING) < 0.5)


def _control(item: Detection, looks: Looks, wide: list[Detection]) -> Element:
    kind, state = Kind.ICON, None
    on_track = any(other.kind == "slider" and other.box.grow(2).contains(item.box.centre) for other in wide)
    if item.kind == "handle" and (on_track or looks.chance("handle") > 0.5):
        kind = Kind.SLIDER
    elif item.kind in _STATES and sum(_evidence(looks).values()) > 0.3:
        kind, state = Kind.CHECKBOX, _state(item, looks)
    elif item.kind == PICTURE:
        looks = _pictured(looks)
    return Element(item.box, "", kind, item.score, item.box, state, looks)


def _snapped(control: Element, framed: list[Box], looks: dict[Box, Looks]) -> Element:
    """An outline is exact, holds still from frame to frame, and gives the namer a second view."""
    box = control.box
    same = [other for other in framed if _coincide(box, other) and box.area / 6 < other.area < 1.6 * box.area]
    if len(same) != 1 or control.looks.chance(PICTURE) == 1:
        return control
    both = Counter(dict(control.looks.symbols))
    both.update(dict(looks[same[0]].symbols))
    symbols = tuple((name, round(total / 2, 3)) for name, total in both.most_common())
    return control._replace(box=same[0], anchor=same[0], looks=control.looks._replace(symbols=symbols))


def _beside_ticks(control: Element, controls: list[Element]) -> Element:
    """A tinted box may be a lamp that is on, but not in a column where its like show a tick."""
    box, evidence = control.box, _evidence(control.looks)
    if control.kind is not Kind.CHECKBOX or control.state or evidence["off"] < max(0.5, 3 * evidence["on"]):
        return control
    ticked = (other.box for other in controls if other.state == "on")
    in_column = any(box.iou(other.shift(0, box.y0 - other.y0)) > 0.6 for other in ticked)
    return control._replace(state="off") if in_column else control


def _evidence(looks: Looks) -> dict[str, float]:
    return {"on": looks.chance("on") + looks.chance("tick"), "off": looks.chance("off")}


def _state(item: Detection, looks: Looks) -> str | None:
    """A wrong state would pass a condition, so both networks must be sure of it."""
    evidence = _evidence(looks)
    own = evidence.pop(item.kind)
    agreed = own >= SURE and own >= _STATE_ODDS * sum(evidence.values())
    return item.kind if agreed and min(item.score, item.certainty) >= _SURE_STATE else None


def _with_looks(labels: list[Element], controls: list[Element]) -> list[Element]:
    """A symbol is often read as a letter, and a button may have a symbol beside its words."""
    return [
        label._replace(looks=next((c.looks for c in controls if _is_part(c, label)), label.looks))
        for label in labels
    ]


def _is_part(control: Element, label: Element) -> bool:
    if len(label.text) <= _GLYPH_LETTERS and label.anchor.share_inside(control.box) > 0.7:
        return control.kind is Kind.ICON and control.box.area < 12 * label.anchor.area
    return False


def _outlined(
    label: Element, wide: list[Detection], labels: list[Element], controls: list[Element]
) -> Element:
    """The label as the control that it is written on. A contour, where there is one, gives the better box."""
    text = label.anchor
    for item in wide:
        if item.kind not in _KINDS or text.share_inside(item.box) < 0.7:
            continue
        others = [
            other.anchor for other in labels if other.anchor != text and len(other.text) > _GLYPH_LETTERS
        ]
        others += [other.box for other in controls if other.kind is not Kind.ICON]
        if item.box.height > _TALLEST_BUTTON * text.height or any(
            item.box.contains(b.centre) for b in others
        ):
            continue
        kind = _KINDS[item.kind] if item.certainty >= SURE else Kind.BUTTON
        if label.kind is Kind.BUTTON:
            return label._replace(kind=kind) if label.box.iou(item.box) > 0.4 else label
        if item.score >= CERTAIN and _is_clear(item.box, kind, label, labels):
            return label._replace(box=item.box.union(text), kind=kind)
    return label


def _is_clear(box: Box, kind: Kind, label: Element, labels: list[Element]) -> bool:
    """With no contour to back it, the box must keep off other labels, and a button be centred."""
    text = label.anchor
    centred = kind in (Kind.DROPDOWN, Kind.FIELD) or text.grow(text.height).contains(box.centre)
    return centred and not any(box.shared(other.box) for other in labels if other.anchor != text)


def _as_field(figure: Element, wide: list[Detection]) -> Element:
    """Scenery has many a long blank strip, so an empty field takes both an outline and a detection."""
    is_field = any(item.kind == "field" and item.box.iou(figure.box) > 0.4 for item in wide)
    return figure._replace(kind=Kind.FIELD) if is_field and figure.kind is Kind.ICON else figure


def _with_figures(controls: list[Element], figures: list[Element]) -> list[Element]:
    """Contours know a close button by its corner, and see framed controls that the finder overlooks."""
    for figure in figures:
        same = [item for item in controls if _coincide(item.box, figure.box)]
        parts = [item for item in same if item.box.area < _LARGER * figure.box.area]
        if figure.kind is Kind.CLOSE:
            controls = [figure, *(item for item in controls if item not in parts)]
        elif figure.kind is Kind.FIELD:
            controls = [*controls, figure]
        elif pieces := [item for item in parts if figure.confidence > SURE and _is_piece(item, figure)]:
            # The finder often sees a large picture in pieces.
            whole = pieces[0]._replace(box=figure.box, anchor=figure.box, looks=_pictured(figure.looks))
            controls = [whole, *(item for item in controls if item not in pieces)]
        elif not same and _stands_alone(figure):
            controls = [*controls, figure._replace(confidence=figure.confidence / 2)]
    return controls


def _is_piece(item: Element, figure: Element) -> bool:
    return item.looks.chance(PICTURE) == 1 and item.box.share_inside(figure.box) > 0.6


def _pictured(looks: Looks) -> Looks:
    return looks._replace(symbols=((PICTURE, 1.0), *(pair for pair in looks.symbols if pair[0] != PICTURE)))


def _without_repeats(found: list[Detection]) -> list[Detection]:
    """A figure may be boxed in parts as well as whole. A picture, though, can have controls on it."""
    kept: list[Detection] = []
    for item in found:
        near = [other for other in kept if item.box.shared(other.box)]
        peers = [other.box for other in near if (other.kind == PICTURE) == (item.kind == PICTURE)]
        repeats = any(item.box.iou(other.box) > 0.5 for other in near)
        if not (repeats or any(_coincide(item.box, box) for box in peers)):
            kept.append(item)
    return kept


def _coincide(a: Box, b: Box) -> bool:
    shared = a.shared(b)
    return shared > 0 and 2 * shared > min(a.area, b.area)


def _stands_alone(figure: Element) -> bool:
    return figure.confidence > SURE and figure.looks.chance(NOTHING) < 0.5
