"""Finds the marks that a description names, by their label or by where they lie."""

from collections.abc import Sequence
from dataclasses import dataclass

from agentd.grounding.ranking import layout, vocabulary
from agentd.grounding.ranking.description import Description, Place, Reading, parse
from agentd.grounding.ranking.spelling import LabelFit, Spelling
from agentd.grounding.ranking.vocabulary import Relation, Role
from agentd.perception.observation import Kind, Mark, Observation
from agentd.perception.words import LONG_WORD, has_phrase, key

CONFIDENCE = {
    LabelFit.EXACT: 0.98,
    LabelFit.DECORATED: 0.92,
    LabelFit.MISREAD: 0.85,
    LabelFit.ABRIDGED: 0.75,
    LabelFit.PART: 0.65,
    LabelFit.VALUE: 0.6,
}
BY_NEIGHBOUR = 0.7
BY_PLACE = 0.5
REPEATED = 0.75
"""What remains of the confidence when the description does not say which repeat it means."""
COVERAGE_WEIGHT = 0.4
"""A reading in which the label accounts for more of the description is the likelier one."""
PLACE_REACH = 0.15
MAX_NESTING = 2


@dataclass(frozen=True)
class Named:
    marks: tuple[Mark, ...] = ()
    """Best first; those after the first repeat its label."""
    confidence: float = 0.0
    literal: bool = False
    words: str = ""
    """The part of the description that the label matched."""
    refusal: str = ""
    """Why there is no mark, where meaning should not be tried either."""


class LabelIndex:
    def __init__(self, observation: Observation) -> None:
        self._frame = observation.frame
        self._marks = observation.marks
        self._spellings = [(mark, Spelling(mark.text, mark.confidence)) for mark in observation.marks]
        self._labels = [(mark, label) for mark, label in self._spellings if mark.text]

    def find(self, description: Description) -> Named:
        labelled = self._by_label(description, MAX_NESTING)
        if description.closes is not None:
            # "Close" may be a label too, but the X in "the X that closes Options" is not.
            spelled_out = labelled.literal and labelled.words.lower().startswith("close")
            return labelled if spelled_out else self._cross(description.closes) or self._no_cross(description)
        if labelled.marks or labelled.refusal:
            return labelled
        return Named() if description.quotes_label else self._by_position(description.core)

    def _by_label(self, description: Description, nesting: int) -> Named:
        best: tuple[float, Reading, dict[Mark, LabelFit]] | None = None
        for reading in description.readings:
            if matches := self._matches(reading):
                match = max(matches.values())
                score = CONFIDENCE[match] + COVERAGE_WEIGHT * _covered(reading, match) / len(description.text)
                if best is None or score >= best[0]:
                    best = score, reading, matches
        return Named() if best is None else self._choose(best[1], best[2], nesting)

    def _matches(self, reading: Reading) -> dict[Mark, LabelFit]:
        name = Spelling(reading.name)
        least = LabelFit.VALUE
        if reading.speculative:
            least = LabelFit.MISREAD if len(name.key) >= LONG_WORD else LabelFit.DECORATED
        matches = {mark: match for mark, label in self._labels if (match := label.match(name)) >= least}
        matches = {mark: match for mark, match in matches.items() if _may_mean(mark, match, reading.role)}
        if reading.speculative and reading.role is None and reading.name.isdigit():
            # "level 2" may be a button that says 2, but is not a counter that does.
            matches = {mark: match for mark, match in matches.items() if mark.is_outlined}
        if reading.role is Role.LINK and not (matches or reading.speculative):
            matches = {mark: LabelFit.PART for mark, _ in self._labels if has_phrase(mark.text, reading.name)}
        return matches | dict.fromkeys(self._broken(name), LabelFit.DECORATED)

    def _broken(self, name: Spelling) -> list[Mark]:
        """The first pieces of a label that was read as two."""
        return [
            first
            for first, start in self._labels
            if start.key and name.key.startswith(start.key)
            for second, end in self._labels
            if end.key
            and start.key + end.key == name.key
            and layout.follows(first.box, second.box)
            and not (first.is_outlined and second.is_outlined)
        ]

    def _choose(self, reading: Reading, matches: dict[Mark, LabelFit], nesting: int) -> Named:
        least = max(matches.values())
        if reading.relation not in (None, Relation.IN) or reading.ordinal is not None:
            least = min(least, LabelFit.MISREAD)  # the repeat that it points at may be the misread one
        marks = self._narrow([mark for mark, match in matches.items() if match >= least], reading, nesting)
        if not marks:
            return Named(refusal=f"'{reading.name}' is on screen, but not where the description puts it")
        marks.sort(key=lambda mark: self._precedence(mark, reading))
        match, clear = matches[marks[0]], self._stands_out(marks, reading)
        if not clear and len({key(mark.text) for mark in marks}) > 1:
            return Named(refusal=f"'{reading.name}' could be any of several labels")
        confidence = CONFIDENCE[match] * (1 if clear else REPEATED)
        if control := self._control(marks[0], reading.role):
            return Named((control,), min(confidence, BY_NEIGHBOUR))
        return Named(tuple(marks), confidence, match >= LabelFit.DECORATED, reading.name)

    def _control(self, caption: Mark, role: Role | None) -> Mark | None:
        """In "the Language dropdown" the label is only the caption of the target."""
        if role is Role.SLIDER:
            return layout.handle_of(caption, self._marks)
        return layout.control_of(caption, self._marks, expected=True) if role is Role.VALUE else None

    def _narrow(self, marks: list[Mark], reading: Reading, nesting: int) -> list[Mark]:
        if reading.relation:
            marks = self._related(marks, reading.relation, parse(reading.anchor), nesting)
        marks = self._at(marks, reading.place)
        if reading.ordinal is not None:
            return layout.reading_order(marks)[reading.ordinal :][:1]
        return marks

    def _at(self, marks: list[Mark], place: Place | None) -> list[Mark]:
        if place is None:
            return marks
        return sorted(marks, key=lambda mark: layout.from_place(mark.box, place, self._frame.window))[:1]

    def _related(
        self, marks: list[Mark], relation: Relation, anchor: Description, nesting: int
    ) -> list[Mark]:
        anchors = self._anchors(anchor, nesting)
        if relation is Relation.IN and vocabulary.LIST.search(anchor.text):
            # A menu's entries hang below its title. What stands beside the title is another menu.
            marks = [mark for mark in marks if layout.nearest([mark], Relation.BELOW, anchors)] or marks
        if mark := layout.nearest(marks, relation, anchors):
            return [mark]
        if relation is Relation.FOR and (mark := layout.headed_by(marks, anchors, self._marks)):
            return [mark]
        if relation is not Relation.IN:
            # A neighbour without a label cannot be checked, which is harmless if there is no choice.
            return marks if not anchor.quotes_label and len(marks) == 1 else []
        if vocabulary.LIST.search(anchor.text):
            return [mark for mark in marks if layout.in_list(mark, self._marks)] or marks
        if vocabulary.OPEN_GROUND.search(anchor.text):
            return [mark for mark in marks if not layout.in_list(mark, self._marks)] or marks
        return self._at(marks, anchor.core.place)

    def _anchors(self, anchor: Description, nesting: int = MAX_NESTING) -> Sequence[Mark]:
        if not nesting or (anchor.core.nameless and not anchor.core.relation):
            return ()
        named = self._by_label(anchor, nesting - 1).marks
        named = named or tuple(m for m, _ in self._labels if has_phrase(m.text, anchor.core.name))
        if not named and (numbered := vocabulary.NUMBERED.fullmatch(anchor.text)):
            # The row for "side 2" may show only its number.
            return [mark for mark, _ in self._labels if mark.text == numbered["number"]]
        return named

    def _standing(self, mark: Mark, reading: Reading) -> tuple[bool, bool, bool, bool]:
        """Smaller is better."""
        popups = self._frame.popups
        wants_title = reading.role is Role.TITLE
        return (
            not (popups and popups[-1].contains(mark.box.centre)),
            (layout.cross_of(mark, self._marks) is not None) != wants_title,
            reading.role is not Role.TAB and (mark.is_plain) != wants_title,
            mark.text.casefold() != reading.name.casefold(),
        )

    def _precedence(self, mark: Mark, reading: Reading) -> tuple[tuple[bool, ...], int, int]:
        # Of two plain texts the upper one is the heading, and the lower one the entry.
        lower_first = mark.is_plain and reading.role is not Role.TITLE
        x, y = mark.box.x0, mark.box.y0
        if reading.role is Role.TAB:
            return self._standing(mark, reading), x + y, x  # tabs and menus run along the top or the left
        return self._standing(mark, reading), -y if lower_first else y, x

    def _stands_out(self, marks: list[Mark], reading: Reading) -> bool:
        return len(marks) == 1 or self._standing(marks[0], reading) < self._standing(marks[1], reading)

    def _cross(self, window: str) -> Named | None:
        title = parse(window)
        titles = self._anchors(title)
        if titles or (window and title.quotes_label):
            crosses = [cross for mark in titles if (cross := layout.cross_of(mark, self._marks))]
            return Named((crosses[0],), CONFIDENCE[LabelFit.DECORATED], literal=True) if crosses else None
        crosses = [mark for mark in self._marks if mark.kind is Kind.CLOSE]
        crosses = crosses or [mark for mark in self._marks if layout.is_cross(mark)]
        popups = self._frame.popups
        crosses = [mark for mark in crosses if not popups or popups[-1].contains(mark.box.centre)]
        crosses = self._at(crosses, parse(f"X at {window}").core.place)
        return (
            Named((crosses[0],), CONFIDENCE[LabelFit.DECORATED], literal=True) if len(crosses) == 1 else None
        )

    def _no_cross(self, description: Description) -> Named:
        if description.text.lower().startswith("close") and not parse(description.closes or "x").quotes_label:
            return Named()  # "close the dialog" may yet mean a labelled button
        whose = f"for '{description.closes}'" if description.closes else "or more than one"
        return Named(refusal=f"there is no close X {whose}")

    def _by_position(self, reading: Reading) -> Named:
        """A target without a label of its own: "the toggle right of VSync"."""
        if not reading.nameless and reading.role not in (Role.PICTURE, Role.TOGGLE):
            return Named()
        marks = [mark for mark, label in self._spellings if _could_be(mark, label, reading.role)]
        if reading.relation and reading.relation is not Relation.IN:
            anchor = parse(reading.anchor)
            anchors = self._anchors(anchor)
            if reading.relation is Relation.FOR and reading.role in (Role.BUTTON, Role.TAB, Role.ITEM):
                return Named()  # "the button for sound" says what it does, not where it is
            if mark := layout.neighbour(marks, reading.relation, anchors):
                return Named((mark,), BY_NEIGHBOUR)
            missing = reading.nameless and (anchors or anchor.quotes_label)
            return Named(refusal=f"there is no {reading.name} by '{reading.anchor}'" if missing else "")
        if reading.nameless and (place := reading.place) and None not in place:
            near = [m for m in marks if layout.from_place(m.box, place, self._frame.window) <= PLACE_REACH]
            return Named(tuple(self._at(near, place)), BY_PLACE)
        return Named()


def _may_mean(mark: Mark, match: LabelFit, role: Role | None) -> bool:
    """A button does what its whole label says, wherever it is clicked."""
    if match is LabelFit.VALUE:
        return role is Role.VALUE or mark.kind in (Kind.DROPDOWN, Kind.FIELD)
    return match is not LabelFit.PART or mark.kind is not Kind.BUTTON


def _covered(reading: Reading, match: LabelFit) -> int:
    """How many characters of the description a label accounts for.

    A loose match earns nothing for "the" and "menu", or it would beat the exact one in "the File menu".
    """
    name = reading.name
    if match >= LabelFit.MISREAD:
        return len(name)
    article, role = vocabulary.ARTICLE.match(name), vocabulary.ROLE_LAST.search(name)
    end = role.start() if role and role[0].islower() else len(name)
    return len(name[article.end() if article else 0 : end])


def _could_be(mark: Mark, label: Spelling, role: Role | None) -> bool:
    bare = mark.is_bare or not label.tokens
    if role in (Role.PICTURE, Role.SLIDER):
        return bare
    if role is Role.TOGGLE:
        return bare or label.key in vocabulary.TOGGLE_STATES
    if role is Role.VALUE and not mark.text:
        return mark.box.width > mark.box.height
    return not mark.text.endswith(":")
