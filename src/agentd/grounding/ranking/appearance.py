"""Finds a control by its looks: its symbol, kind and colour, its place, and the words beside it."""

import math
from typing import NamedTuple

from agentd.grounding.ranking import layout, vocabulary
from agentd.grounding.ranking.depiction import Depiction, depict
from agentd.grounding.ranking.description import Description, Place
from agentd.grounding.ranking.meaning import stem
from agentd.grounding.ranking.vocabulary import Relation, Role
from agentd.perception.controls.symbols import PICTURE
from agentd.perception.observation import Kind, Looks, Mark, Observation
from agentd.perception.words import words

LEAST_FOR_A_CONTROL, LEAST_FOR_A_THING, LEAST_FOR_A_PURPOSE = 0.04, 0.12, 0.25
"""Of the score. "the bridge" may well be in the world, and "the bridge tool" is not."""
LEAST_SHARE = 0.4
"""Of all the marks' squared scores. With less, the description does not single one out."""
CLEAR_LIKENESS = 0.3
"""From here on it goes before a label that is merely close in meaning."""
ANY_CONTROL = 0.1
UNFAMILIAR = 0.8
NEIGHBOUR_GAIN = 30.0
PLACE_SPREAD = 0.15
LARGE_PICTURE = 40
_DIRECTIONS = (Relation.LEFT, Relation.RIGHT, Relation.ABOVE, Relation.BELOW)
_NEAR_COLOURS = {
    "red": ("orange", "pink", "brown"),
    "orange": ("yellow", "red", "brown"),
    "yellow": ("orange",),
    "brown": ("orange",),
    "purple": ("pink", "blue"),
    "pink": ("purple", "red"),
    "white": ("grey",),
}


class Likeness(NamedTuple):
    mark: Mark
    confidence: float
    clear: bool
    by_symbol: bool


def by_looks(description: Description, seen: Observation) -> Likeness | None:
    core, wanted = description.core, depict(description.text)
    least = _least(description, wanted)
    if least is None:
        return None
    place = next((reading.place for reading in reversed(description.readings) if reading.place), None)
    neighbours = _neighbours(wanted, seen)
    beside = bool(neighbours) and core.relation not in (None, Relation.FOR, Relation.IN)
    located = beside or (place is not None and (wanted.is_control or None not in place))
    likenesses = {mark: like for mark in seen.marks if (like := likeness(mark, wanted, located))}
    scores = {
        mark: like
        * _at_place(mark, place, seen)
        * (1 + NEIGHBOUR_GAIN * _nearness(mark, core.relation, neighbours))
        for mark, like in likenesses.items()
    }
    if not scores:
        return None
    best = max(scores, key=lambda mark: scores[mark])
    share = scores[best] ** 2 / sum(score**2 for score in scores.values())
    if core.ordinal is not None:
        equals = layout.reading_order(mark for mark in scores if scores[mark] >= scores[best] / 3)
        if not -len(equals) <= core.ordinal < len(equals):
            return None
        best, share = equals[core.ordinal], LEAST_SHARE
    if share < LEAST_SHARE or min(scores[best], 4 * likenesses[best]) < least:
        return None
    like = likenesses[best]
    clear = (wanted.shown or wanted.kind is not None) and like >= CLEAR_LIKENESS
    return Likeness(best, 0.3 + 0.5 * share * math.sqrt(min(1, like)), clear, wanted.shown)


def _least(description: Description, wanted: Depiction) -> float | None:
    """None for a description that is not about looks. A label that is missing must not become an icon."""
    if description.quotes_label:
        return LEAST_FOR_A_THING if description.core.role is Role.PICTURE else None
    thing = any(vocabulary.ARTICLE.match(reading.name) for reading in description.readings)
    if (thing or description.text[:1].islower()) and (wanted.is_control or wanted.kind):
        return LEAST_FOR_A_CONTROL
    if thing:
        return LEAST_FOR_A_THING
    return LEAST_FOR_A_PURPOSE if wanted.bare and description.text.islower() else None


def likeness(mark: Mark, wanted: Depiction, located: bool = False) -> float:
    """From 0 to 1. A target that is `located` by a place or a neighbour may look like anything."""
    if not (mark.is_bare or mark.looks.symbols):
        return 0.0
    like = sum(chance * wanted.symbols.get(name, 0) for name, chance in mark.looks.symbols)
    # A game's own art often passes for none of the symbols.
    like /= 1 - UNFAMILIAR * mark.looks.chance("other")
    if mark.kind is Kind.CLOSE:
        like = wanted.symbols.get("close", 0)
    if mark.kind is Kind.ICON and mark.text and not wanted.shown:
        like = 0.0  # its tooltip has told what it is for
    if wanted.kind and mark.is_bare:
        like = max(like, _of_kind(mark, wanted.kind) * (ANY_CONTROL if wanted.symbols else 1))
    elif not wanted.symbols and mark.is_bare and (located or (wanted.colours and wanted.is_control)):
        like = ANY_CONTROL
    return like * math.prod(in_colour(mark.looks, colour) for colour in wanted.colours)


def _of_kind(mark: Mark, kind: Kind | str) -> float:
    if kind == PICTURE:
        large = min(mark.box.width, mark.box.height) >= LARGE_PICTURE
        return (
            (0.2 + 0.8 * large) * max(mark.looks.chance(PICTURE), 0.5 * large)
            if mark.kind is Kind.ICON
            else 0.0
        )
    if mark.kind is kind:
        return 1.0
    if mark.kind is not Kind.ICON:
        return 0.0
    if kind is Kind.FIELD:
        return 0.5 * (mark.box.width > 3 * mark.box.height)
    names = ("handle",) if kind is Kind.SLIDER else ("on", "off")
    return 0.4 * sum(map(mark.looks.chance, names))


def in_colour(looks: Looks, colour: str) -> float:
    shares = dict(looks.colours)
    share = shares.get(colour, 0) + sum(shares.get(near, 0) for near in _NEAR_COLOURS.get(colour, ())) / 3
    return min(1.0, 0.03 + 2.5 * share + 0.3 * (looks.colour == colour))


def _at_place(mark: Mark, place: Place | None, seen: Observation) -> float:
    if place is None:
        return 1.0
    return 3 * math.exp(-layout.from_place(mark.box, place, seen.frame.window) / PLACE_SPREAD) + 0.01


def _neighbours(wanted: Depiction, seen: Observation) -> dict[Mark, float]:
    """The labels that have the description's other words, and how fully."""
    found = {}
    for mark in seen.labels:
        own = {stem(word) for word in words(mark.text) if word not in vocabulary.FUNCTION_WORDS}
        if shared := len(own & wanted.context):
            found[mark] = shared / len(wanted.context) * math.sqrt(shared / len(own))
    return found


def _nearness(mark: Mark, relation: Relation | None, neighbours: dict[Mark, float]) -> float:
    return max((fit * _belonging(mark, relation, label) for label, fit in neighbours.items()), default=0.0)


def _belonging(mark: Mark, relation: Relation | None, label: Mark) -> float:
    """From 0 to 1: how surely a control at that spot goes with the label."""
    box, text = mark.box, label.box
    if label.control == box:
        return 1.0
    if relation in _DIRECTIONS and layout.distance(box, relation, text) is None:
        return 0.0
    across, down = box.gap_x(text) / text.height, box.gap_y(text) / text.height
    if box.same_row(text):
        return 0.8 * math.exp(-across / 25)
    return 0.3 * math.exp(-across / 12 - down / (2 if box.centre.y > text.centre.y else 1))
