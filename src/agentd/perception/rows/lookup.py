"""Finds the rows on a screen that some words name."""

from collections.abc import Callable

from agentd.perception.observation import Mark, Observation
from agentd.perception.rows import layout, wording
from agentd.perception.rows.row import Row
from agentd.perception.rows.wording import number_of, share_of, split, state_of
from agentd.perception.screens import same_place
from agentd.perception.words import has_phrase, words

_ABOUT_A_COMMAND = wording.SWITCH_WORDS | {
    "ask",
    "confirm",
    "confirmation",
    "confirmations",
    "warn",
    "automatically",
}


def rows_named(subject: str, seen: Observation) -> list[Row]:
    """The settings on the screen that have just that name."""

    def fits(mark: Mark) -> bool:
        name = split(mark.text)[0]
        if wording.names(subject, name) or wording.names(subject, mark.text):
            return True
        is_nameless = wording.is_nameless(name)
        if not (is_nameless or (wording.is_specific(subject) and wording.is_part_of(subject, name))):
            return False
        return any(
            wording.names(subject, name, heading) or (is_nameless and wording.names(subject, heading))
            for heading in headings_of(mark, seen, subject)
        )

    return _rows(seen, fits)


def headings_of(caption: Mark, seen: Observation, subject: str = "") -> list[str]:
    """The labels that may lend the caption their words. Menu Music and Mute Music lend none to "music"."""
    above = layout.heading_of(caption, seen.labels), layout.group_of(caption, layout.in_front(seen))
    lending = [
        x for x in above if not wording.is_negated(x) and (not subject or wording.is_part_of(subject, x))
    ]
    return [*filter(None, (*lending, layout.section_of(caption, seen.labels)))]


def checkboxes_named(command: str, seen: Observation) -> list[Row]:
    """Those whose label is that command, as Animate water is. One that allows it, or asks first, is not."""

    def is_about_it(row: Row) -> bool:
        said = f"{layout.section_of(row.caption, seen.labels)} {row.name}"
        return not _ABOUT_A_COMMAND.isdisjoint({*words(said)} - {*words(command)})

    return [row for row in rows_named(command, seen) if row.switch and row.state and not is_about_it(row)]


def rows_meant(subject: str, value: str, seen: Observation, whole: str = "") -> list[Row]:
    """Those of that name, or of the `whole` that it is a part of.

    Without one: a common other name, the subject's volume or size, or the only setting that narrows it down.
    """
    if rows := (whole and rows_named(whole, seen)) or rows_named(subject, seen):
        return rows
    is_an_amount = value in wording.DIRECTIONS or share_of(value) is not None or number_of(value) is not None
    names = [subject, *wording.other_names(subject)]
    scaled = [f"{subject} {scale}"] if (scale := wording.scale_of(value)) else []
    for name in (*names[1:], *(f"{name} volume" for name in names if is_an_amount), *scaled):
        if rows := [
            row
            for row in rows_named(name, seen)
            if row.is_plainly_a_setting or row.choices or ":" in row.caption.text
        ]:
            return rows
    # Menu music is not "the music", nor Scroll speed "the speed". A telling value or name rules that out.
    is_common = is_an_amount or wording.is_a_grade(value)
    if state_of(value) or (is_common and not wording.is_specific(subject)):
        return []
    rows = _rows(seen, lambda mark: wording.ends_with(subject, split(mark.text)[0]))
    return rows if len(rows) == 1 else []


def row_in_place_of(caption: Mark, value: str, seen: Observation) -> Row | None:
    """A value may rename its own caption, as a language does. Only its place and that value tell it then."""
    there = (mark for mark in seen.labels if value and same_place(mark, caption))
    rows = (Row.of(mark, seen.marks, seen.frame.pixels) for mark in there)
    is_telling = not (state_of(value) or wording.is_a_grade(value) or number_of(value) is not None)
    return next((row for row in rows if is_telling and row.shows(value)), None)


def is_checked(label: str, seen: Observation) -> bool | None:
    """None unless exactly one switch has that label, and its state is sure.

    The label must be whole: "Fullscreen" is not "Fullscreen on start", whose state would be a false answer.
    """

    def fits(mark: Mark) -> bool:
        return any(has_phrase(x, label) and has_phrase(label, x) for x in (mark.text, split(mark.text)[0]))

    states = [row.state for row in _rows(seen, fits) if row.switch or row.state]
    return states[0] == "on" if len(states) == 1 and states[0] else None


def _rows(seen: Observation, fits: Callable[[Mark], bool]) -> list[Row]:
    marks = layout.in_front(seen)
    rows = [Row.of(mark, marks, seen.frame.pixels) for mark in marks if mark.text and fits(mark)]
    # A line of help that was read in pieces looks like a caption with a value.
    sure = [row for row in rows if row.is_plainly_a_setting]
    return sure or [row for row in rows if row.has_control]
