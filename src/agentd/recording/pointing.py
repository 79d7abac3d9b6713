"""Puts what the user did with the mouse into words."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from agentd.config.intents import Intent, Verb
from agentd.perception.geometry import Box, Point
from agentd.perception.observation import Kind, Mark, Observation
from agentd.perception.screens import is_among, same_screen
from agentd.perception.words import same_text
from agentd.recording.controls import control_at, lit_label
from agentd.recording.describing import NamedTarget, TargetNamer
from agentd.recording.film import Shots
from agentd.recording.gestures import Gesture
from agentd.recording.sliders import slider_at
from agentd.recording.views import ScreenView

_LIST_LINES = 4


class UserAction(NamedTuple):
    """An intent, with what it was made from."""

    intent: Intent
    gesture: Gesture
    before: ScreenView
    target: NamedTarget | None = None


class MouseReader:
    def __init__(self, describer: TargetNamer, read: Callable[[Shots], ScreenView]) -> None:
        self._describer, self._read = describer, read

    def deeds(self, gesture: Gesture, view: ScreenView, last: UserAction | None) -> Iterator[UserAction]:
        assert gesture.point
        seen = view.for_aiming(gesture.point)
        point = seen.frame.from_screen(gesture.point)
        if gesture.verb is Verb.SCROLL:
            entry = self._entry_near(point, seen)
            yield UserAction(
                Intent(Verb.SCROLL, (entry.words,) if entry else (), gesture.key), gesture, view, entry
            )
        elif gesture.verb is not Verb.RIGHT_CLICK and (slider := slider_at(point, seen)):
            end = gesture.release.input.point if gesture.release else None
            value = slider.value(point, seen.frame.from_screen(end or gesture.point))
            target = NamedTarget(slider.name, slider.track.handle)
            yield UserAction(Intent(Verb.SET, (slider.name,), value), gesture, view, target)
        else:
            if not control_at(point, seen) and (caption := lit_label(point, view.readings)):
                point, seen = caption.box.centre, view.readings[0]
            rested = last and last.gesture.point == gesture.point and same_screen(last.before.last, seen)
            target = self._describer.describe(point, seen, last.target if last and rested else None)
            if gesture.verb is Verb.DRAG:
                yield from self._dragged(gesture, view, seen, target)
            else:
                yield UserAction(_pressed(gesture, target.words), gesture, view, target)

    def _dragged(
        self, gesture: Gesture, view: ScreenView, seen: Observation, start: NamedTarget
    ) -> Iterator[UserAction]:
        """It may be a click that slipped, or a choice from a menu that the press has opened."""
        release = gesture.release
        assert release and release.input.point
        end = release.input.point
        click = UserAction(Intent(Verb.CLICK, (start.words,)), gesture, view, start)
        slides = start.mark is None or start.mark.kind in (Kind.SLIDER, Kind.TRACK)
        if not slides and start.box.contains(seen.frame.from_screen(end)):
            yield click
            return
        then = self._read(release.shots)
        there = then.for_aiming(end)
        entry = control_at(there.frame.from_screen(end), there)
        carried = entry and start.mark and same_text(entry.text, start.mark.text)
        if entry and entry.text and not (slides or carried or is_among(entry, seen.labels)):
            yield click
            yield from self.deeds(Gesture(Verb.CLICK, gesture.end, release.shots, point=end), then, None)
        else:
            goal = self._describer.describe(seen.frame.from_screen(end), seen).words
            goal = f'"{goal}"' if " to " in goal and '"' not in goal else goal
            yield click._replace(intent=Intent(Verb.DRAG, (start.words, goal)))

    def _entry_near(self, point: Point, seen: Observation) -> NamedTarget | None:
        """The wheel turns the same list anywhere over it."""
        spot = Box(*point, *point)

        def lines_away(mark: Mark) -> float:
            return (mark.box.gap_y(spot) + mark.box.gap_x(spot) / _LIST_LINES) / mark.box.height

        near = sorted((mark for mark in seen.labels if lines_away(mark) <= _LIST_LINES), key=lines_away)
        return self._describer.first_in_words(near, seen)


def _pressed(gesture: Gesture, words: str) -> Intent:
    if gesture.verb is not Verb.HOLD:
        return Intent(gesture.verb, (words,))
    is_label = words[0].isupper() or words.isalnum()
    could_be_a_key = is_label and words.count(" ") < 2 and '"' not in words  # Up, or Page Down
    return Intent(
        Verb.HOLD, text=f'"{words}"' if could_be_a_key else words, seconds=round(gesture.seconds, 1)
    )
