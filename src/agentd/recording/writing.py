"""Turns gestures into the steps of a task, one by one."""

import itertools
import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import structlog

from agentd.actuation.keys import parse_chord, show_chord
from agentd.config.conditions import Condition
from agentd.config.game import GameConfig
from agentd.config.intents import MAX_CHARACTERS, SECRET, Intent, Verb
from agentd.config.tasks import STEP_TIMEOUT_S
from agentd.perception.geometry import Box, Point
from agentd.perception.observation import Frame, Kind, Mark, Observation, Scene
from agentd.perception.screens import is_among, same_screen
from agentd.perception.words import same_text
from agentd.recording import sliders, typed, views
from agentd.recording.controls import control_at
from agentd.recording.describing import Describer, Target
from agentd.recording.effects import Effects, shows_nothing
from agentd.recording.film import Shots
from agentd.recording.gestures import LONG_S, Gesture
from agentd.recording.typed import Typing
from agentd.recording.views import View
from agentd.run.privacy import Privacy

log = structlog.get_logger()

_PAUSE_S = 0.6
"""Between keys that follow each other faster, the screen is not read."""
_WAIT_S = 2.0
_LONGEST_WAIT_S = 120
_FEWEST_REPEATS = 4
_LIST_LINES = 4
_ERASERS = ("backspace", "delete")


@dataclass
class Draft:
    intent: Intent
    gesture: Gesture
    before: View
    target: Target | None = None
    effect: Condition | None = None
    """What came of it."""
    standing: Condition | None = None
    """For a step that showed nothing: what stayed, so that a replay does not take it for a failure."""
    timeout_s: float | None = None

    def fields(self) -> dict[str, Any]:
        expect = None if self.intent.verb is Verb.TYPE else self.effect or self.standing  # a run looks for it
        fields = {
            "intent": str(self.intent),
            "expect": expect and expect.model_dump(exclude_none=True),
            "holding": list(self.gesture.holding) if self.gesture.point else None,
            "optional": self.intent.verb is Verb.SCROLL and bool(self.target),  # it may have scrolled away
            "timeout_s": self.timeout_s,
        }
        return {name: value for name, value in fields.items() if value}


class Writer:
    def __init__(
        self,
        config: GameConfig,
        task: str,
        observe: Callable[[Frame], Observation],
        describer: Describer,
        effects: Effects,
    ) -> None:
        self._task, self._observe, self._describer, self._effects = task, observe, describer, effects
        self._controls = {parse_chord(keys): name for name, keys in config.controls.items()}
        self._secrets = Privacy()
        self._strokes: list[Gesture] = []
        """Characters that are not yet known to be text, keys or a secret. Nothing shows them meanwhile."""
        self._before_strokes: View | None = None
        self.drafts: list[Draft] = []
        self.view: View | None = None
        self.done_when: Condition | None = None

    def add(self, gesture: Gesture) -> None:
        previous = self._strokes[-1] if self._strokes else self.drafts[-1].gesture if self.drafts else None
        corrects = gesture.key == "backspace" and 0 < gesture.count <= len(typed.text_of(self._strokes))
        is_stroke = gesture.verb is Verb.TYPE or corrects
        follows = (
            previous and not (previous.point or gesture.point) and gesture.time - previous.end < _PAUSE_S
        )
        if not (self.view and follows and is_stroke == bool(self._strokes)):
            self.view = views.read(gesture.shots, self._observe)
        before = self._before_strokes
        if before and (not is_stroke or typed.is_another_screen(before.last, self.view.last)):
            self._end_typing(self.view)
        if is_stroke:
            self._strokes.append(gesture)
            self._before_strokes = self._before_strokes or self.view
        elif gesture.point:
            self._pointed(gesture, self.view.without(self._secrets))
        else:
            self._pressed(gesture, self.view)

    def finish(self, shots: Shots | None, closed: bool) -> None:
        """`closed` says that the game has ended, and that nothing but the last step can have done it."""
        view = views.read(shots, self._observe) if shots else self.view
        if not (view and shots):
            return
        self._end_typing(view)
        if not self.drafts:
            return
        last, view = self.drafts[-1], view.without(self._secrets)
        self._conclude(last, view, shots, None)
        led_on = last.effect and last.effect.no_text is None and view.last.scene is not Scene.LOADING
        if closed and not led_on:
            last.effect = last.standing = None
            self.done_when = Condition(window="closed")
        else:
            self.done_when = self._result(view)

    def _result(self, end: View) -> Condition | None:
        """The last effect that still shows. If that only leads back to the start, one that has lasted too."""
        shown = [d.effect for d in reversed(self.drafts) if d.effect and self._effects.holds(d.effect, end)]
        lasting = [e for e in shown if not (e.no_text or self._effects.held(e, self.drafts[0].before))]
        if lasting and lasting[0] != shown[0]:
            return Condition(all=(*lasting[0].leaves(), *shown[0].leaves()))
        return shown[0] if shown else None

    def task(self) -> dict[str, Any]:
        steps: list[Any] = []
        for fields, same in itertools.groupby(draft.fields() for draft in self.drafts):
            step, count = fields if len(fields) > 1 else fields["intent"], len(list(same))
            steps += [{"steps": [step], "repeat": count}] if count >= _FEWEST_REPEATS else [step] * count
        done_when = {"done_when": self.done_when.model_dump(exclude_none=True)} if self.done_when else {}
        return {"steps": steps, **done_when}

    def _pointed(self, gesture: Gesture, view: View) -> None:
        assert gesture.point
        seen = view.for_aiming(gesture.point)
        point = seen.frame.from_screen(gesture.point)
        if gesture.verb is Verb.SCROLL:
            entry = self._entry_near(point, seen)
            self._write(
                Intent(Verb.SCROLL, (entry.words,) if entry else (), gesture.key), gesture, view, entry
            )
            return
        if gesture.verb is not Verb.RIGHT_CLICK and (slider := sliders.slider_at(point, seen)):
            end = gesture.release.input.point if gesture.release else None
            value = slider.value(point, seen.frame.from_screen(end or gesture.point))
            target = Target(slider.name, slider.track.handle)
            self._write(Intent(Verb.SET, (slider.name,), value), gesture, view, target)
            return
        last = self.drafts[-1] if self.drafts else None
        rested = last and last.gesture.point == gesture.point and same_screen(last.before.last, seen)
        target = self._describer.describe(point, seen, last.target if last and rested else None)
        if gesture.verb is Verb.DRAG:
            self._dragged(gesture, view, seen, target)
        elif gesture.verb is Verb.HOLD:
            words = f'"{target.words}"' if target.words.isalnum() else target.words  # or Up would be the key
            self._write(
                Intent(Verb.HOLD, text=words, seconds=round(gesture.seconds, 1)), gesture, view, target
            )
        else:
            self._write(Intent(gesture.verb, (target.words,)), gesture, view, target)

    def _dragged(self, gesture: Gesture, view: View, seen: Observation, start: Target) -> None:
        """It may be a click that slipped, or a choice from a menu that the press has opened."""
        assert gesture.release
        release, end = gesture.release, gesture.release.input.point
        assert end
        slides = start.mark is None or start.mark.kind is Kind.SLIDER
        if not slides and start.box.contains(seen.frame.from_screen(end)):
            self._write(Intent(Verb.CLICK, (start.words,)), gesture, view, start)
            return
        then = views.read(release.shots, self._observe).without(self._secrets)
        there = then.for_aiming(end)
        entry = control_at(there.frame.from_screen(end), there)
        carried = entry and start.mark and same_text(entry.text, start.mark.text)
        if entry and entry.text and not (slides or carried or is_among(entry, seen.labels)):
            self._write(Intent(Verb.CLICK, (start.words,)), gesture, view, start)
            self._pointed(Gesture(Verb.CLICK, gesture.end, release.shots, point=end), then)
        else:
            goal = self._describer.describe(seen.frame.from_screen(end), seen)
            words = f'"{goal.words}"' if " to " in goal.words and '"' not in goal.words else goal.words
            self._write(Intent(Verb.DRAG, (start.words, words)), gesture, view, start)

    def _entry_near(self, point: Point, seen: Observation) -> Target | None:
        """The wheel turns the same list anywhere over it."""
        spot = Box(*point, *point)

        def lines_away(mark: Mark) -> float:
            return (mark.box.gap_y(spot) + mark.box.gap_x(spot) / _LIST_LINES) / mark.box.height

        near = sorted((mark for mark in seen.labels if lines_away(mark) <= _LIST_LINES), key=lines_away)
        return next(filter(None, (self._describer.in_words(mark, seen) for mark in near)), None)

    def _pressed(self, gesture: Gesture, view: View) -> None:
        chord = (*gesture.holding, gesture.key)
        name = self._controls.get(chord) or show_chord(chord)
        if gesture.seconds >= LONG_S and gesture.key not in _ERASERS:
            self._write(Intent(Verb.HOLD, text=name, seconds=round(gesture.seconds, 1)), gesture, view)
        else:
            for _ in range(gesture.count if gesture.key in _ERASERS else 1):  # a replay's keys do not repeat
                self._write(Intent(Verb.PRESS, text=name), gesture, view)

    def _end_typing(self, after: View) -> None:
        strokes, before = self._strokes, self._before_strokes
        self._strokes, self._before_strokes = [], None
        if before is None or not (text := typed.text_of(strokes)):
            return
        keys = [chord[-1] for chord in self._controls]
        kind = typed.classify(strokes, before.last, after.last, self._is_in_a_field(before), keys)
        if kind is Typing.KEYS and all(stroke.key for stroke in strokes):
            for stroke in strokes:
                self._pressed(stroke, before)
        elif kind is Typing.TEXT:
            self._write(Intent(Verb.TYPE, text=text[: MAX_CHARACTERS - 10]), strokes[0], before)
        else:
            self._secrets.note_typed(text)
            count = len(self.variables)
            name = "_".join((SECRET, *re.findall("[A-Z0-9]+", self._task.upper()), *[f"{count + 1}"][:count]))
            self._write(Intent(Verb.TYPE, variable=name), strokes[0], before)
        self.drafts[-1].gesture.release = strokes[-1].release

    @property
    def variables(self) -> list[str]:
        return [draft.intent.variable for draft in self.drafts if draft.intent.variable]

    def _is_in_a_field(self, view: View) -> bool:
        """A field was clicked or typed into, and its screen is still there."""
        for draft in reversed(self.drafts):
            if typed.is_another_screen(draft.before.last, view.last):
                return False
            if draft.target or draft.intent.verb is Verb.TYPE:
                mark = draft.target.mark if draft.target else None
                return not draft.target or (mark is not None and mark.kind is Kind.FIELD)
        return False

    def _write(self, intent: Intent, gesture: Gesture, view: View, target: Target | None = None) -> None:
        view, last = view.without(self._secrets), self.drafts[-1] if self.drafts else None
        if last:
            self._conclude(last, view, gesture.shots, target.label if target else None)
        draft = Draft(intent, gesture, view, target)
        pause = gesture.time - last.gesture.end if last else 0
        if last and pause > STEP_TIMEOUT_S / 2 and not same_screen(last.before.last, view.last):
            # The user may have waited for the game, which may be slower next time.
            (last if last.effect else draft).timeout_s = min(_LONGEST_WAIT_S, math.ceil(3 * pause))
        if not (target or (last and last.effect)) and (wait := self._wait(last, view, pause)):
            self._append(Draft(wait, Gesture(wait.verb, gesture.time, gesture.shots), view))
        self._append(draft)

    def _wait(self, last: Draft | None, view: View, pause: float) -> Intent | None:
        """A key has no target to wait for, and would go to whatever screen is still up."""
        if last is None:
            labels = sorted(view.names, key=lambda mark: (mark.kind is not Kind.BUTTON, -mark.box.area))
            found = next(filter(None, (self._describer.in_words(mark, view.last) for mark in labels)), None)
            return Intent(Verb.WAIT_FOR, (found.words,)) if found else None
        if pause >= _WAIT_S and not same_screen(last.before.last, view.last):
            return Intent(Verb.WAIT, seconds=min(_LONGEST_WAIT_S, math.ceil(pause)))
        return None

    def _append(self, draft: Draft) -> None:
        self.drafts.append(draft)
        log.info("step", step=len(self.drafts), intent=str(draft.intent))

    def _conclude(self, draft: Draft, after: View, shots: Shots, then: Mark | None) -> None:
        """How far a scroll goes depends on the window, and a secret's dots prove nothing."""
        if draft.intent.verb is Verb.SCROLL or draft.intent.variable:
            return
        if draft.intent.verb is Verb.SET:  # it reads its own value back
            shown = (sliders.shown_value(draft.intent.targets[0], seen) for seen in reversed(after.readings))
            if (value := next(filter(None, shown), draft.intent.text)) != draft.intent.text:
                draft.intent = replace(draft.intent, text=value)
                log.info("step", step=len(self.drafts), intent=str(draft.intent))
            return
        if draft.intent.verb is Verb.TYPE:
            draft.effect = Condition(text=draft.intent.text) if draft.intent.text.strip() else None
            return
        draft.effect = self._effects.of(draft.target, draft.before, after, then)
        box, mark = (draft.target.box, draft.target.mark) if draft.target else (None, None)
        box = box.union(mark.control) if box and mark and mark.control else box
        if not draft.effect and shows_nothing(box, draft.gesture.shots.last, shots.stayed):
            own = [draft.target.label] if draft.target and draft.target.label else []
            staying = (Condition(text=mark.text) for mark in (*own, *after.names))
            draft.standing = next((words for words in staying if self._effects.holds(words, after)), None)
