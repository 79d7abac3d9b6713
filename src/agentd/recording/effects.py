"""Says what an input has done, as a condition that will hold again when the step is replayed."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from agentd.agent.conditions.evaluator import ConditionEvaluator
from agentd.config.conditions import Condition
from agentd.perception.change import changed_tiles, touches
from agentd.perception.observation import Kind, Mark
from agentd.perception.rows.lookup import is_checked
from agentd.perception.screens import is_among, same_place
from agentd.perception.words import has_phrase, same_text
from agentd.recording.describing import NamedTarget
from agentd.recording.film import Shot, Shots
from agentd.recording.views import ScreenView

_FEWEST_KEPT = 3
"""With fewer labels left from before, it is another screen."""
_DISTINCT = 9
"""Letters."""
_FAREWELL_LABELS = 1
_REMEMBERED_SCREENS = 8
_HEADLINE = re.compile(r"([^\W\d]{4,}(?: [^\W\d]+){0,2})(?:!|: ?\d)")
"""The start of a line with figures, as in "Solved! Moves: 3"."""
_ROW_LINES = 20
_TOOLTIP_LINES = 3
_HINT_SHARE = 0.05
"""Of the picture. More than this is a screen that was slow to come."""
_VALUE = re.compile(r"[^:\"]*\w[^:\"]*|[^\d\"]+: [^:\"]+|\d:\d")
"""Not a time of day, which changes by itself."""


class Effects:
    def __init__(self, evaluator: ConditionEvaluator) -> None:
        self._evaluator = evaluator
        self._earlier: list[tuple[Mark, ...]] = []

    def of(
        self, target: NamedTarget | None, before: ScreenView, after: ScreenView, then: Mark | None, rest: Shot
    ) -> Condition | None:
        """`then` is the label that the next step needs, which therefore has to come in any case.

        `rest` is the last shot before the pointer moved on.
        """
        hints = [
            Condition(text=mark.text) for mark in _hints(after, rest) if not then or mark.text != then.text
        ]
        earlier, self._earlier = self._earlier, [*self._earlier, before.last.labels][-_REMEMBERED_SCREENS:]
        for condition in _candidates(target, before, after, then, [m for labels in earlier for m in labels]):
            # Words that come and go with the pointer have been left out already, but missing ones have not.
            holds = self.holds if condition.no_text else self.held
            if condition not in hints and not self.held(condition, before) and holds(condition, after):
                return condition
        return None

    def result(self, effects: Sequence[Condition], start: ScreenView, end: ScreenView) -> Condition | None:
        """The last effect that still shows. If that only leads back to the start, one that has lasted too."""
        shown = [effect for effect in effects if self.holds(effect, end)]
        lasting = [effect for effect in shown if not (effect.no_text or self.held(effect, start))]
        if lasting and lasting[-1] != shown[-1]:
            return Condition(all=(*lasting[-1].leaves(), *shown[-1].leaves()))
        return shown[-1] if shown else None

    def held(self, condition: Condition, view: ScreenView) -> bool:
        """In any reading."""
        return any(self._evaluator.holds(condition, seen) for seen in view.readings)

    def holds(self, condition: Condition, view: ScreenView) -> bool:
        return all(self._evaluator.holds(condition, seen) for seen in view.readings)


def led_on(effect: Condition | None, before: ScreenView, after: ScreenView) -> bool:
    """The step did more than bring up a tooltip or a farewell, so it was not what closed the game."""
    new = [mark for mark in after.steady if not is_among(mark, before.last.labels)]
    return effect is not None and (len(new) > _FAREWELL_LABELS or not (effect.text or effect.no_text))


def shows_nothing(target: NamedTarget | None, before: Shots, after: Shot) -> bool:
    """No pixel has changed at the target, nor elsewhere unless the picture moves by itself."""
    changed = changed_tiles(before.last.pixels, after.frame.pixels)
    if target is None:
        return not changed.any()
    control = target.mark.control if target.mark else None
    if touches(changed, target.box.union(control or target.box)):
        return False
    if before.earlier and before.last.pixels.shape == after.frame.pixels.shape:
        changed &= ~changed_tiles(before.earlier.pixels, before.last.pixels)  # such as a highlight that fades
    return not (after.still and changed.any())


def _hints(view: ScreenView, rest: Shot) -> list[Mark]:
    """A line that came only as the pointer moved on is about the next target. A replay would not get it."""
    changed = changed_tiles(rest.frame.pixels, view.last.frame.pixels)
    if not rest.still or changed.mean() > _HINT_SHARE:
        return []
    return [mark for mark in view.last.labels if not mark.is_outlined and touches(changed, mark.box)]


def _candidates(
    target: NamedTarget | None, before: ScreenView, after: ScreenView, then: Mark | None, earlier: list[Mark]
) -> Iterator[Condition]:
    """The most telling first."""
    new = [mark for mark in after.steady if not any(is_among(mark, seen.labels) for seen in before.readings)]
    gone = [mark for mark in before.names if not is_among(mark, after.last.labels)]
    if target and len(after.steady) - len(new) >= min(_FEWEST_KEPT, len(after.steady) / 3):
        yield from _settings(target, before, after, new, gone)
    if then:
        yield Condition(text=then.text)
    if target and len(after.readings) == 1:  # the pointer may still be there, with a tooltip
        new = [mark for mark in new if mark.box.gap_y(target.box) > _TOOLTIP_LINES * mark.box.height]
    order = partial(_plainness, target.label.text if target and target.label else "")
    named = sorted(set(new).intersection(after.names), key=order)
    # What a closing dialog uncovers depends on the window's size.
    uncovered = [mark for mark in named if is_among(mark, earlier)]
    if len(uncovered) > len(named) / 2:  # the rest were there too, and were not read
        uncovered = named
    yield from (Condition(text=mark.text) for mark in named if mark not in uncovered)
    yield from (Condition(text=found[1]) for mark in new if (found := _HEADLINE.match(mark.text)))
    # A short word has look-alikes in any sentence, which leave its absence unknown.
    gone.sort(key=lambda mark: (-min(len(mark.text), _DISTINCT), order(mark)))
    yield from (Condition(no_text=mark.text) for mark in gone)
    yield from (Condition(text=mark.text) for mark in uncovered)


def _settings(
    target: NamedTarget, before: ScreenView, after: ScreenView, new: list[Mark], gone: list[Mark]
) -> Iterator[Condition]:
    """A tick, the entry that a list now shows, or the new value in the target's row."""
    if target.label and target.label.box.same_row(target.box):
        on, off = Condition(checked=target.label.text), Condition(unchecked=target.label.text)
        states = {is_checked(target.label.text, seen) for seen in before.readings}
        yield from (condition for condition, was in ((on, False), (off, True)) if was in states)
    chosen = target.mark.text if target.mark else ""
    places = [mark.box for mark in after.last.labels if same_text(chosen, mark.text)]
    if chosen and places and not any(box.shared(target.box) for box in places):
        others = [mark for mark in gone if mark.box.same_column(target.box) and mark.text != chosen]
        for other in sorted(others, key=lambda mark: mark.box.gap_y(target.box)):
            yield Condition(all=(Condition(text=chosen), Condition(no_text=other.text)))
    for mark in new:
        in_row = mark.box.same_row(target.box) and mark.box.gap_x(target.box) <= _ROW_LINES * mark.box.height
        if in_row and _VALUE.fullmatch(mark.text) and any(same_place(mark, m) for m in before.last.labels):
            yield Condition(text=mark.text.strip("<>◀▶ "))


def _plainness(clicked: str, mark: Mark) -> tuple[bool, bool, int, int]:
    """Smaller is better: words that echo the click, then controls, which are the same in every game."""
    echoes = bool(clicked) and has_phrase(mark.text, clicked)
    return not echoes, mark.kind is Kind.TEXT, -mark.box.height, mark.id
