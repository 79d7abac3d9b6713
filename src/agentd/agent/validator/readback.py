"""Reads a goal's settings and screens back by the goal's own words. It needs no model, and never guesses."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from statistics import median

from agentd.actuation.confirming import is_way_out
from agentd.agent.observer import Observer
from agentd.game.lifecycle import GameClosedError
from agentd.perception.observation import Mark, Observation
from agentd.perception.rows.choices import awaits_a_new_game, ticked_entry
from agentd.perception.rows.figures import lit_one
from agentd.perception.rows.lookup import checkboxes_named, rows_meant
from agentd.perception.rows.row import Row
from agentd.perception.rows.wording import DIRECTIONS, as_labelled, names, number_of, state_of
from agentd.perception.screens import is_among, same_screen, settled
from agentd.perception.words import same_text, words
from agentd.run.outcome import Cause, Finding, Verdict

_SETTLED_S, _PATIENCE_S = 0.5, 2.5
_LARGER = 1.25
_FEWEST_NEW, _FEWEST_TABS = 2, 3
_SORT_OF_SCREEN = re.compile(
    r"\b(settings?|options?|preferences|configuration|menu|screen|page|tab|dialog|list)\b"
)
_SYNONYMS = (r"\bsounds?\b", "audio"), (r"\bvideo\b", "graphics")


@dataclass(frozen=True)
class Wish:
    """A setting with its value, a screen, or whichever of the two has that name."""

    subject: str
    value: str = ""
    is_screen: bool = False
    whole: str = ""
    """A longer name that it may be a part of."""
    is_a_command: bool = False
    """Only a checkbox with just those words makes it a setting."""


@dataclass
class _Sightings:
    first: str = ""
    """The value that the setting had when it first showed."""
    visits: int = 0
    """How many times running it has been seen right, with another screen in between."""
    shows: bool = False
    """It stays so until another screen comes up, since a tooltip may hide it or a reading miss it."""
    has_moved: bool = False
    """The screen has changed since it last showed."""


class ReadBack:
    def __init__(self, wishes: Sequence[Wish]) -> None:
        self._sightings = {wish: _Sightings() for wish in wishes}
        self._latest: Observation | None = None
        self._before: Observation | None = None
        """The screen before the latest."""

    def note(self, seen: Observation) -> Finding:
        """What a settled screen tells of the goal. Use it on the perception thread."""
        if self._latest and not same_screen(self._latest, seen):
            self._before = self._latest
            for sightings in self._sightings.values():
                sightings.has_moved = True
        self._latest = seen
        if _asks_a_question(seen):
            return _unknown("a question is still open")
        return _joined([self._read(wish, sightings, seen) for wish, sightings in self._sightings.items()])

    async def judge(self, observer: Observer) -> Finding | None:
        """A verdict has to hold on two settled observations. None for a goal that is not of this kind."""
        if not self._sightings or any(w.is_a_command and not s.first for w, s in self._sightings.items()):
            return None
        since, verdict = None, None
        try:
            async for seen, late in observer.looks(observer.deadline(_PATIENCE_S)):
                finding = await observer.run(partial(self.note, seen))
                if not (since and settled(since, seen) and finding.verdict is verdict):
                    since, verdict = seen, finding.verdict
                if seen.frame.time - since.frame.time >= _SETTLED_S and (late or not finding.cause):
                    return finding
                if late and seen is since:
                    break
        except GameClosedError:
            return None
        return _unknown("the screen did not settle")

    def _read(self, wish: Wish, sightings: _Sightings, seen: Observation) -> Finding:
        if wish.is_screen and (heading := self._heading(wish.subject, seen)):
            return _confirmed(f"the screen '{heading.text}' is open")
        rows = rows_meant(wish.subject, wish.value, seen, wish.whole) if wish.value else []
        rows = checkboxes_named(wish.subject, seen) if wish.is_a_command else rows
        entry = ticked_entry(wish.subject, wish.value, seen) if all(row.switch for row in rows) else None
        if (boxed := entry or next((r.caption for r in rows if r.switch), None)) and awaits_a_new_game(
            boxed, seen
        ):
            return _unknown(f"'{boxed.text}' may count only once New Game has been clicked")
        if entry:
            return _confirmed(f"'{entry.text}' is ticked")
        showed = sightings.shows
        sightings.shows = bool(rows) or (showed and not sightings.has_moved)
        sightings.has_moved &= not rows
        if not rows:  # leaving its screen may have discarded it, unless it has lasted through that before
            if sightings.visits > 1:
                return _confirmed(f"'{wish.subject}' was seen to last")
            return _unknown(
                f"no {'heading' if wish.is_screen else 'setting'} shows the words '{wish.subject}'"
            )
        sightings.first = sightings.first or rows[0].value
        truths = {_is_right(row, wish, sightings.first) for row in rows}
        sightings.visits = max(1, sightings.visits + (not showed)) if truths == {True} else 0
        shown = f"'{rows[0].name}' shows '{rows[0].value}'"
        if truths == {True}:
            return _confirmed(shown)
        if truths == {False}:
            return Finding(Verdict.REFUTED, shown, Cause.PLAN)
        if len(rows) > 1:
            return _unknown(f"several settings are called '{rows[0].name}'")
        return _unknown(shown if rows[0].value else f"the value of '{rows[0].name}' cannot be read")

    def _heading(self, subject: str, seen: Observation) -> Mark | None:
        """The words at the top of what has come up, or the tab that is lit beside it. Never a mere entry."""
        earlier = self._before.labels if self._before else ()
        fresh = [mark for mark in seen.labels if not is_among(mark, earlier)]
        for mark in (m for m in seen.labels if names(_screen_name(subject), _screen_name(m.text))):
            rest = [other for other in fresh if other != mark]
            if _heads(mark, rest, earlier) if mark in fresh else _is_lit_tab(mark, rest, seen):
                return mark
        return None


def _asks_a_question(seen: Observation) -> bool:
    """A setting may show its new value while the game is still asking whether to keep it."""
    can_refuse = any(words(mark.text) in (["no"], ["cancel"], ["revert"]) for mark in seen.labels)
    return can_refuse and any("?" in mark.text and len(mark.text) > 2 for mark in seen.labels)


def _is_right(row: Row, wish: Wish, first: str) -> bool | None:
    if wish.value in DIRECTIONS:
        before, now = number_of(first), number_of(row.value)
        return None if before is None or now is None else (now - before) * DIRECTIONS[wish.value] > 0
    wanted = as_labelled(wish.value, wish.subject, row.name)
    is_comparable = (state_of(wanted) and row.state) or None not in map(number_of, (wanted, row.value))
    truth = row.shows(wanted)
    return truth if truth or is_comparable else None  # Deutsch may be German


def _heads(mark: Mark, rest: list[Mark], earlier: Sequence[Mark]) -> bool:
    below = [other for other in rest if other.box.y0 >= mark.box.centre.y]
    if not below or any(
        other not in below and not is_way_out(other.text) and len(other.text) > 1 for other in rest
    ):
        return False
    is_larger = mark.box.height >= _LARGER * median(other.box.height for other in below)
    if mark.is_plain and (is_larger or 2 * sum(other.is_outlined for other in below) > len(below)):
        return True
    was_there = [any(same_text(m.text, old.text) for old in earlier) for m in (mark, *below)]
    return was_there[0] and 2 * sum(was_there[1:]) < len(below)  # the entry has become the title


def _is_lit_tab(mark: Mark, fresh: list[Mark], seen: Observation) -> bool:
    """A button stays lit behind a message too, so settings must have come up."""
    pixels, kept = seen.frame.pixels, [other for other in seen.labels if other not in fresh]
    if sum(Row.of(other, seen.marks, pixels).is_operable for other in fresh) < _FEWEST_NEW:
        return False
    lines = ([m for m in kept if beside(m.box)] for beside in (mark.box.same_row, mark.box.same_column))
    return any(len(tabs) >= _FEWEST_TABS and lit_one(tabs, mark.box, pixels) == mark for tabs in lines)


def _screen_name(text: str) -> str:
    """Audio Settings is Sound, and Options is Settings."""
    said = text.casefold()
    for pattern, word in _SYNONYMS:
        said = re.sub(pattern, word, said)
    bare = _SORT_OF_SCREEN.sub("", said)
    return (
        bare
        if {*bare.split()} - {"the", "my", "game"}
        else re.sub(r"option\w*|preferences|configuration", "settings", said)
    )


def _joined(findings: list[Finding]) -> Finding:
    for verdict in (Verdict.REFUTED, Verdict.INCONCLUSIVE):
        if found := next((finding for finding in findings if finding.verdict is verdict), None):
            return found
    return _confirmed(", and ".join(finding.reason for finding in findings))


def _confirmed(reason: str) -> Finding:
    return Finding(Verdict.CONFIRMED, reason, specific=True)


def _unknown(reason: str) -> Finding:
    return Finding(Verdict.INCONCLUSIVE, reason, Cause.PLAN)
