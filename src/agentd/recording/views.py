"""Reads the frames from before an input."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from rapidfuzz import fuzz

from agentd.grounding.ranking.layout import follows
from agentd.perception.geometry import Box, Point
from agentd.perception.observation import Frame, Kind, Mark, Observation
from agentd.perception.screens import is_among, likeness
from agentd.perception.words import key
from agentd.recording.film import Shots
from agentd.run.privacy import Privacy

_SAME_SCREEN = 0.6
_SAME_LABEL = 60
_CURSOR_LETTERS = 2
"""A game's cursor over an icon can be read as so many."""
_SURE = 0.85
_MOST_WORDS, _PROSE_WORDS = 4, 5


@dataclass(frozen=True)
class ScreenView:
    """One screen. Cursors and tooltips come and go, so it is read twice where there are two frames of it."""

    readings: tuple[Observation, ...]

    @property
    def last(self) -> Observation:
        return self.readings[-1]

    @property
    def steady(self) -> list[Mark]:
        """The labels that stand in every reading."""
        return [m for m in self.last.labels if all(is_among(m, seen.labels) for seen in self.readings[:-1])]

    @property
    def names(self) -> list[Mark]:
        steady = self.steady
        return [mark for mark in names(self.last) if mark in steady]

    def for_aiming(self, point: Point) -> Observation:
        """A replay looks for its target while the pointer is elsewhere, so this does too if it can."""
        first, last = self.readings[0], self.last
        for mark in last.marks_at(last.frame.from_screen(point)):
            shown = key(mark.text)
            there = [key(old.text) for old in first.labels if old.box.shared(mark.box)]
            if len(shown) > _CURSOR_LETTERS and all(
                fuzz.partial_ratio(shown, old) < _SAME_LABEL for old in there
            ):
                return last  # the target has come meanwhile
        return first

    def without(self, secrets: Privacy) -> "ScreenView":
        """A game may show a secret after all, and no step may quote it."""
        return ScreenView(
            tuple(
                replace(seen, marks=tuple(m for m in seen.marks if not (m.text and secrets.echoes(m.text))))
                for seen in self.readings
            )
        )


def read(shots: Shots, observe: Callable[[Frame], Observation]) -> ScreenView:
    earlier, last = shots.earlier and observe(shots.earlier), observe(shots.last)
    same = earlier and earlier.frame.popups == last.frame.popups
    if earlier and same and likeness(earlier.labels, last.labels) >= _SAME_SCREEN:
        return ScreenView((earlier, last))
    return ScreenView((last,))


def names(seen: Observation) -> list[Mark]:
    """Short labels that were read with certainty. Numbers and sentences tend to differ from run to run."""
    prose = [mark.box for mark in seen.labels if len(mark.text.split()) > _PROSE_WORDS]
    return [
        mark
        for mark in seen.labels
        if _is_name(mark) and not (mark.kind is Kind.TEXT and any(_goes_on(box, mark) for box in prose))
    ]


def _is_name(mark: Mark) -> bool:
    letters, text = sum(map(str.isalpha, mark.text)), mark.text
    short = len(text.split()) <= _MOST_WORDS and not re.search(r'[\d"]|,$', text)
    return (
        short and mark.confidence >= _SURE and letters >= max(2 if mark.is_outlined else 3, 0.6 * len(text))
    )


def _goes_on(sentence: Box, mark: Mark) -> bool:
    return follows(sentence, mark.box) and (mark.text[0].islower() or mark.text.endswith((".", "!", "?")))
