"""Finds the marks that a description names, by their label or by where they lie."""

from collections.abc import Sequence
from dataclasses import dataclass

from agentd.grounding import layout, vocabulary
from agentd.grounding.description import Description, Reading, parse
from agentd.grounding.spelling import Match, Spelling
from agentd.grounding.vocabulary import Relation, Role
from agentd.perception.observation import Kind, Mark, Observation

CONFIDENCE = {
    Match.EXACT: 0.98,
    Match.DECORATED: 0.92,
    Match.MISREAD: 0.85,
    Match.ABRIDGED: 0.75,
    Match.PART: 0.65,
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


class Screen:
    def __init__(self, observation: Observation) -> None:
        self._frame = observation.frame
        self._marks = observation.marks
        self._labels = [(mark, Spelling(mark.text)) for mark in observation.labels]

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
        best: tuple[float, Reading, dict[Mark, Match]] | None = None
        for reading in description.readings:
            if matches := self._matches(reading):
                coverage = len(reading.name) / len(description.text)
                score = CONFIDENCE[max(matches.values())] + COVERAGE_WEIGHT * coverage
                if best is None or score >= best[0]:
                    best = score, reading, matches
        return Named() if best is None else self._choose(best[1], best[2], nesting)

    def _matches(self, reading: Reading) -> dict[Mark, Match]:
        name = Spelling(reading.name)
        least = Match.DECORATED if reading.speculative else Match.PART
        matches = {mark: match for mark, label in self._labels if (match := label.match(name)) >= least}
        return matches | dict.fromkeys(self._broken(name), Match.DECORATED)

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
            and not (first.kind is Kind.BUTTON and second.kind is Kind.BUTTON)
        ]

    def _choose(self, reading: Reading, matches: dict[Mark, Match], nesting: int) -> Named:
        best = max(matches.values())
        located = reading.relation not in (None, Relation.IN) or reading.ordinal is not None
        # One repeat may be misread, and still be the one that the description points at.
        marks = [m for m, match in matches.items() if match == best or (located and match == Match.MISREAD)]
        if located:
            marks += [m for m, match in matches.items() if match == Match.DECORATED and m not in marks]
        marks = self._narrow(marks, reading, nesting)
        if not marks:
            return Named(refusal=f"'{reading.name}' is on screen, but not where the description puts it")
        marks.sort(key=lambda mark: self._precedence(mark, reading))
        match = matches[marks[0]]
        differ = match != Match.MISREAD and len({Spelling(mark.text).key for mark in marks}) > 1
        if differ and not self._stands_out(marks, reading):
            return Named(refusal=f"'{reading.name}' could be any of several labels")
        confidence = CONFIDENCE[match] * (1 if self._stands_out(marks, reading) else REPEATED)
        if reading.role is Role.VALUE and (control := layout.control_of(marks[0], self._marks)):
            return Named((control,), min(confidence, BY_NEIGHBOUR))
        return Named(tuple(marks), confidence, match >= Match.DECORATED, reading.name)

    def _narrow(self, marks: list[Mark], reading: Reading, nesting: int) -> list[Mark]:
        if reading.relation:
            marks = self._related(marks, reading.relation, parse(reading.anchor), nesting)
        if marks and (place := reading.place):
            marks = [min(marks, key=lambda mark: layout.from_place(mark.box, place, self._frame.window))]
        if reading.ordinal is not None:
            return layout.reading_order(marks)[reading.ordinal :][:1]
        return marks

    def _related(
        self, marks: list[Mark], relation: Relation, anchor: Description, nesting: int
    ) -> list[Mark]:
        anchors = self._anchors(anchor, nesting)
        if mark := layout.nearest(marks, relation, anchors):
            return [mark]
        if relation is not Relation.IN:
            # A neighbour without a label cannot be checked, which is harmless if there is no choice.
            return marks if not anchors and not anchor.quotes_label and len(marks) == 1 else []
        if vocabulary.LIST.search(anchor.text):
            return [mark for mark in marks if layout.in_list(mark, self._marks)] or marks
        if vocabulary.OPEN_GROUND.search(anchor.text):
            return [mark for mark in marks if not layout.in_list(mark, self._marks)] or marks
        return self._narrow(marks, Reading("", place=anchor.core.place), 0)

    def _anchors(self, anchor: Description, nesting: int = MAX_NESTING) -> Sequence[Mark]:
        if not nesting or (
            anchor.core.role
            and vocabulary.ROLE_ONLY.fullmatch(anchor.core.name.strip())
            and not anchor.quotes_label
        ):
            return ()
        return self._by_label(anchor, nesting - 1).marks

    def _standing(self, mark: Mark, reading: Reading) -> tuple[bool, bool, bool, bool]:
        """Smaller is better."""
        popups = self._frame.popups
        wants_title = reading.role is Role.TITLE
        return (
            not (popups and popups[-1].contains(mark.box.centre)),
            (layout.cross_of(mark, self._marks) is not None) != wants_title,
            (mark.kind is Kind.TEXT) != wants_title,
            mark.text.casefold() != reading.name.casefold(),
        )

    def _precedence(self, mark: Mark, reading: Reading) -> tuple[tuple[bool, ...], int, int]:
        # Of two plain texts the upper one is the heading, and the lower one the entry.
        lower_first = mark.kind is Kind.TEXT and reading.role not in (Role.TITLE, Role.TAB)
        return self._standing(mark, reading), -mark.box.y0 if lower_first else mark.box.y0, mark.box.x0

    def _stands_out(self, marks: list[Mark], reading: Reading) -> bool:
        return len(marks) == 1 or self._standing(marks[0], reading) < self._standing(marks[1], reading)

    def _cross(self, window: str) -> Named | None:
        title = parse(window)
        titles = self._anchors(title)
        if titles or (window and title.quotes_label):
            crosses = [cross for mark in titles if (cross := layout.cross_of(mark, self._marks))]
            return Named((crosses[0],), CONFIDENCE[Match.DECORATED], literal=True) if crosses else None
        crosses = [mark for mark in self._marks if mark.kind is Kind.CLOSE]
        crosses = crosses or [mark for mark in self._marks if layout.is_cross(mark)]
        popups = self._frame.popups
        crosses = [mark for mark in crosses if not popups or popups[-1].contains(mark.box.centre)]
        if place := parse(f"X at {window}").core.place:
            crosses = self._narrow(crosses, Reading("", place=place), 0)
        return Named((crosses[0],), CONFIDENCE[Match.DECORATED], literal=True) if len(crosses) == 1 else None

    def _no_cross(self, description: Description) -> Named:
        if description.text.lower().startswith("close") and not parse(description.closes or "x").quotes_label:
            return Named()  # "close the dialog" may yet mean a labelled button
        whose = f"for '{description.closes}'" if description.closes else "or more than one"
        return Named(refusal=f"there is no close X {whose}")

    def _by_position(self, reading: Reading) -> Named:
        """A target without a label of its own: "the toggle right of VSync"."""
        if reading.role is None:
            return Named()
        nameless = vocabulary.ROLE_ONLY.fullmatch(reading.name) is not None
        icons = [mark for mark in self._marks if not mark.text]
        if reading.relation and reading.relation is not Relation.IN:
            anchors = self._anchors(parse(reading.anchor))
            if not nameless and reading.role is not Role.PICTURE and reading.role is not Role.TOGGLE:
                return Named()
            mark = layout.neighbour(self._fitting(reading.role, icons), reading.relation, anchors)
            if mark is None and nameless and (anchors or parse(reading.anchor).quotes_label):
                return Named(refusal=f"there is no {reading.name} by '{reading.anchor}'")
            return Named((mark,), BY_NEIGHBOUR) if mark else Named()
        place, window = reading.place, self._frame.window
        if nameless and place and None not in place:
            near = [
                m
                for m in self._fitting(reading.role, icons)
                if layout.from_place(m.box, place, window) <= PLACE_REACH
            ]
            return Named(tuple(self._narrow(near, Reading("", place=place), 0)), BY_PLACE)
        return Named()

    def _fitting(self, role: Role, icons: list[Mark]) -> list[Mark]:
        if role is Role.PICTURE:
            return icons + [mark for mark, label in self._labels if not label.tokens]
        if role is Role.TOGGLE:
            return icons + [mark for mark, label in self._labels if label.key in ("on", "off", "yes", "no")]
        if role is Role.VALUE:
            return [
                m for m in self._marks if m.box.width > m.box.height or m.text if not m.text.endswith(":")
            ]
        return [mark for mark in self._marks if not mark.text.endswith(":")]
