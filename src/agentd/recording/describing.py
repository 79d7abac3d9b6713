"""Finds the plainest words that lead back to a control: its label, a neighbour, a symbol, or a picture."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from agentd.config.intents import Verb, parse_intent
from agentd.grounding.ranking import layout
from agentd.grounding.ranking.description import parse
from agentd.grounding.ranking.naming import CONFIDENCE
from agentd.grounding.ranking.ranker import Ranker
from agentd.grounding.ranking.spelling import LabelFit
from agentd.grounding.ranking.vocabulary import ORDINALS, TOGGLE_STATES
from agentd.perception.geometry import Box, Point
from agentd.perception.observation import Kind, Mark, Observation
from agentd.recording.controls import control_at
from agentd.recording.pictures import ExamplePictures
from agentd.recording.views import names

_NOUNS = {Kind.CHECKBOX: "checkbox", Kind.SLIDER: "slider", Kind.DROPDOWN: "dropdown", Kind.FIELD: "field"}
_NEIGHBOURS = 4
_ICON_LINES = 2
"""An icon further from a label than this does not belong to it, and parts from it at another window size."""
_SURE_SYMBOL = 0.85
_SURE_LABEL = 0.6


@dataclass(frozen=True)
class NamedTarget:
    words: str
    box: Box
    """On the frame that it was described on."""
    mark: Mark | None = None
    label: Mark | None = None
    """The label that the words quote: the target's own, or its neighbour's."""


class TargetNamer:
    def __init__(self, ranker: Ranker, pictures: ExamplePictures) -> None:
        self._ranker, self._pictures = ranker, pictures

    def describe(self, point: Point, seen: Observation, again: NamedTarget | None = None) -> NamedTarget:
        """The point is on the frame. `again` was described before the pointer came to rest on it."""
        if cell := self._pictures.cell(point, seen):
            return NamedTarget(cell.text, cell.box)
        mark = control_at(point, seen)
        if again and (again.words in self._pictures.cuttings or self._leads_to(again.words, mark, seen)):
            return again
        if mark and (target := self.first_in_words([mark], seen)):
            return target
        return NamedTarget(*self._pictures.name(point, mark, seen), mark)

    def first_in_words(self, marks: Iterable[Mark], seen: Observation) -> NamedTarget | None:
        """The first of them that needs no picture."""
        for mark in marks:
            for words, label in _descriptions(mark, seen):
                if not self._pictures.has(words) and _is_target(words) and self._leads_to(words, mark, seen):
                    return NamedTarget(words, mark.box, mark, label)
        return None

    def _leads_to(self, words: str, mark: Mark | None, seen: Observation) -> bool:
        """By the ranking alone, so that it holds for every model, and not by luck among repeats."""
        ranking = self._ranker.rank(words, seen)
        found = [candidate for candidate in ranking.candidates if candidate.fits]
        if not (found and ranking.named and found[0].mark == mark):
            return False
        return len(found) == 1 or found[0].score >= CONFIDENCE[LabelFit.DECORATED]


def _descriptions(mark: Mark, seen: Observation) -> Iterator[tuple[str, Mark | None]]:
    """The plainest first, each with the label that it quotes."""
    if mark.text and mark.kind is not Kind.CLOSE and mark.confidence >= _SURE_LABEL:
        caption, colon, value = mark.text.partition(": ")
        if colon and value and mark.is_outlined:  # the value may differ next time
            yield _quoted(caption), mark
        name = _quoted(mark.text)
        yield name, mark
        yield from ((f"{name} {place}", label) for place, label in _places(mark, seen))
        yield from ((f'the {word} "{mark.text}"', mark) for word in ORDINALS if word.isalpha())
        return
    if layout.is_cross(mark):
        titles = [m for m in names(seen) if layout.cross_of(m, seen.marks) == mark]
        yield from ((f"the X that closes {_quoted(title.text)}", title) for title in titles)
        yield "the close button", None
    if noun := _NOUNS.get(mark.kind):
        own = [label for label in seen.labels if label.control == mark.box]
        yield from ((f"the {noun} next to {_quoted(label.text)}", label) for label in own)
        yield from ((f"the {noun} {place}", label) for place, label in _places(mark, seen))
        return
    symbol = mark.looks.symbol if mark.looks.chance(mark.looks.symbol or "") >= _SURE_SYMBOL else None
    icon = f"the {symbol.replace('-', ' ')} icon" if symbol else "the icon"
    for place, label in _places(mark, seen):
        if symbol or mark.box.gap_x(label.box) + mark.box.gap_y(label.box) <= _ICON_LINES * label.box.height:
            yield f"{icon} {place}", label
    if symbol:
        yield icon, None


def _places(mark: Mark, seen: Observation) -> list[tuple[str, Mark]]:
    """Such as "right of Music". Those in its row go first. A label behind its dialog is no neighbour."""
    found: list[tuple[int, int, str, Mark]] = []
    popups = [popup for popup in seen.frame.popups if popup.contains(mark.box.centre)]
    for label in names(seen):
        box, own = label.box, mark.box
        behind = bool(popups) and not popups[-1].contains(box.centre)
        if behind or label.text == mark.text or label.text.casefold() in TOGGLE_STATES or box.shared(own):
            continue
        if box.same_row(own):
            after = box.x0 < own.x0
            gap = box.gap_x(own) * (1 if after else int(layout.LEFTWARD_COST))
            found.append((0, gap, "right of" if after else "left of", label))
        elif box.same_column(own) and box.gap_y(own) <= layout.BELONGS_LINES * box.height:
            below = box.y0 < own.y0
            found.append((1, box.gap_y(own) * (1 if below else 2), "under" if below else "above", label))
    nearest = sorted(found, key=lambda item: item[:2])[:_NEIGHBOURS]
    return [(f"{relation} {_quoted(label.text.rstrip(': '))}", label) for *_, relation, label in nearest]


def _quoted(label: str) -> str:
    """Without quotes, only where the words can be taken for nothing but this label."""
    description = parse(label)
    plain = description.quotes_label and description.core.name == label and description.closes is None
    return label if plain or '"' in label else f'"{label}"'


def _is_target(words: str) -> bool:
    try:
        return parse_intent(f"{Verb.CLICK} {words}").targets == (words,)
    except ValueError:  # a label such as "10, 20" passes for coordinates
        return False
