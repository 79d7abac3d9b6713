"""Turns gestures into the steps of a task, one by one."""

import itertools
import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import structlog

from agentd.actuation.keys import Chord, parse_chord, show_chord
from agentd.config.conditions import Condition
from agentd.config.game import GameConfig
from agentd.config.intents import SECRET, Intent, Verb
from agentd.config.tasks import STEP_TIMEOUT_S
from agentd.perception.observation import Frame, Kind, Mark, Observation
from agentd.perception.screens import same_screen
from agentd.recording import sliders, typed, views
from agentd.recording.describing import TargetNamer
from agentd.recording.effects import Effects, led_on, shows_nothing
from agentd.recording.film import Shots
from agentd.recording.gestures import LONG_S, Gesture
from agentd.recording.pointing import MouseReader, UserAction
from agentd.recording.typed import Typing
from agentd.recording.views import ScreenView
from agentd.run.privacy import Privacy

log = structlog.get_logger()

_PAUSE_S = 0.6
"""Between keys that follow each other faster, the screen is not read."""
_WAIT_S = 2.0
_LONGEST_WAIT_S = 120
_FEWEST_REPEATS = 4
_ERASERS = ("backspace", "delete")


@dataclass
class Draft:
    """A step. It keeps no frame, so that a long recording needs no more memory than a short one."""

    intent: Intent
    holding: Chord = ()
    effect: Condition | None = None
    """What came of it."""
    standing: Condition | None = None
    """For a step that showed nothing: what stayed, so that a replay does not take it for a failure."""
    timeout_s: float | None = None

    def fields(self) -> dict[str, Any]:
        verb = self.intent.verb
        expect = self.standing if verb is Verb.TYPE else self.effect or self.standing  # a run looks for text
        fields = {
            "intent": str(self.intent),
            "expect": expect and expect.model_dump(exclude_none=True),
            "holding": list(self.holding),
            "optional": verb is Verb.SCROLL and bool(self.intent.targets),  # that may have scrolled away
            "timeout_s": self.timeout_s,
        }
        return {name: value for name, value in fields.items() if value}


class Writer:
    def __init__(
        self,
        config: GameConfig,
        task: str,
        observe: Callable[[Frame], Observation],
        describer: TargetNamer,
        effects: Effects,
    ) -> None:
        self._observe, self._describer, self._effects = observe, describer, effects
        self._controls = {parse_chord(keys): name for name, keys in config.controls.items()}
        self._variable = "_".join((SECRET, *re.findall("[A-Z0-9]+", task.upper())))
        self._secrets = Privacy()
        self._pointing = MouseReader(
            describer, lambda shots: views.read(shots, observe).without(self._secrets)
        )
        self._strokes: list[Gesture] = []
        """Characters that are not yet known to be text, keys or a secret. Nothing shows them meanwhile."""
        self._before_strokes: ScreenView | None = None
        self._field: Observation | None = None
        """The screen on which a field has the keyboard."""
        self._drafts: list[Draft] = []
        self._first: UserAction | None = None
        self._last: UserAction | None = None
        self._done_when: Condition | None = None
        self.view: ScreenView | None = None

    @property
    def variables(self) -> list[str]:
        return [draft.intent.variable for draft in self._drafts if draft.intent.variable]

    def add(self, gesture: Gesture) -> None:
        previous = self._strokes[-1] if self._strokes else self._last.gesture if self._last else None
        corrects = gesture.key == "backspace" and gesture.count <= len(typed.text_of(self._strokes))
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
            self._strokes.append(gesture.seen_as(self._strokes[0]) if self._strokes else gesture)
            self._before_strokes = self._before_strokes or self.view
        elif gesture.point:
            for deed in self._pointing.deeds(gesture, self.view.without(self._secrets), self._last):
                self._write(deed)
        else:
            self._pressed(gesture, self.view)

    def finish(self, shots: Shots | None, closed: bool) -> None:
        """`closed` says that the game has ended, and that nothing but the last step can have done it."""
        if not (shots and self.view):
            return
        self._end_typing(view := views.read(shots, self._observe))
        if not (self._first and self._last):
            return
        last, view = self._drafts[-1], view.without(self._secrets)
        self._conclude(self._last, view, shots, None)
        if closed and not led_on(last.effect, self._last.before, view):
            last.effect = last.standing = None
            self._done_when = Condition(window="closed")
        else:
            effects = [draft.effect for draft in self._drafts if draft.effect]
            self._done_when = self._effects.result(effects, self._first.before, view)

    def task(self) -> dict[str, Any]:
        steps: list[Any] = []
        for fields, same in itertools.groupby(draft.fields() for draft in self._drafts):
            step, count = fields if len(fields) > 1 else fields["intent"], len(list(same))
            steps += [{"steps": [step], "repeat": count}] if count >= _FEWEST_REPEATS else [step] * count
        done_when = {"done_when": self._done_when.model_dump(exclude_none=True)} if self._done_when else {}
        return {"steps": steps, **done_when}

    def _pressed(self, gesture: Gesture, view: ScreenView) -> None:
        chord = (*gesture.holding, gesture.key)
        name = self._controls.get(chord) or show_chord(chord)
        if gesture.seconds >= LONG_S and gesture.key not in _ERASERS:
            self._write(
                UserAction(Intent(Verb.HOLD, text=name, seconds=round(gesture.seconds, 1)), gesture, view)
            )
        else:
            for _ in range(gesture.count if gesture.key in _ERASERS else 1):  # a replay's keys do not repeat
                self._write(UserAction(Intent(Verb.PRESS, text=name), gesture, view))

    def _end_typing(self, after: ScreenView) -> None:
        strokes, before = self._strokes, self._before_strokes
        self._strokes, self._before_strokes = [], None
        if before is None or not (text := typed.text_of(strokes)):
            return
        in_field = self._field is not None and not typed.is_another_screen(self._field, before.last)
        kind = typed.classify(strokes, before.last, after.last, in_field, [c[-1] for c in self._controls])
        if kind is Typing.KEYS and all(stroke.key for stroke in strokes):
            for stroke in strokes:
                self._pressed(stroke, before)
            return
        if kind is Typing.TEXT:
            intent = Intent(Verb.TYPE, text=text)
        else:
            self._secrets.note_typed(text)
            count = len(self.variables)
            intent = Intent(Verb.TYPE, variable=f"{self._variable}_{count + 1}" if count else self._variable)
        self._write(UserAction(intent, replace(strokes[0], release=strokes[-1].release), before))
        self._field = after.last

    def _write(self, deed: UserAction) -> None:
        deed = deed._replace(before=deed.before.without(self._secrets))
        intent, gesture, view, target = deed
        draft, last = Draft(intent, gesture.holding if gesture.point else ()), self._last
        if last is None:
            self._await_the_game(deed)
        elif gesture.shots is not last.gesture.shots:
            needed = target.label if target and intent.verb is not Verb.SCROLL else None
            self._conclude(last, view, gesture.shots, needed)
            if not same_screen(last.before.last, view.last):
                self._allow_for(gesture.time - last.gesture.end, draft)
        if target:
            self._field = view.last if target.mark and target.mark.kind is Kind.FIELD else None
        self._first, self._last = self._first or deed, deed
        self._append(draft)

    def _await_the_game(self, first: UserAction) -> None:
        """A key has no target to wait for, and would go to a splash screen."""
        labels = sorted(first.before.names, key=lambda mark: (mark.kind is not Kind.BUTTON, -mark.box.area))
        if not first.target and (found := self._describer.first_in_words(labels, first.before.last)):
            self._append(Draft(Intent(Verb.WAIT_FOR, (found.words,))))

    def _allow_for(self, pause: float, draft: Draft) -> None:
        """The user may have waited for a new screen, which may be slower next time."""
        last = self._drafts[-1]
        if pause > STEP_TIMEOUT_S / 2:
            (last if last.effect else draft).timeout_s = min(_LONGEST_WAIT_S, math.ceil(3 * pause))
        if pause >= _WAIT_S and not (last.effect or draft.intent.targets):
            self._append(Draft(Intent(Verb.WAIT, seconds=min(_LONGEST_WAIT_S, math.ceil(pause)))))

    def _append(self, draft: Draft) -> None:
        self._drafts.append(draft)
        self._show_last()

    def _show_last(self) -> None:
        log.info("step", step=len(self._drafts), intent=str(self._drafts[-1].intent))

    def _conclude(self, deed: UserAction, after: ScreenView, shots: Shots, then: Mark | None) -> None:
        """Completes the last step by what has come of it. How far a scroll goes depends on the window."""
        draft, intent, target = self._drafts[-1], deed.intent, deed.target
        if intent.verb is Verb.SET:  # it reads its own value back
            shown = (sliders.shown_value(intent.targets[0], seen) for seen in reversed(after.readings))
            if (value := next(filter(None, shown), intent.text)) != intent.text:
                draft.intent = replace(intent, text=value)
                self._show_last()
        elif intent.verb is Verb.TYPE and intent.text.strip():
            draft.effect = Condition(text=intent.text)
        elif intent.verb is not Verb.SCROLL:
            if not intent.variable:  # its dots prove nothing
                draft.effect = self._effects.of(target, deed.before, after, then, shots.stayed)
            if not draft.effect and shows_nothing(target, deed.gesture.shots, shots.stayed):
                own = [target.label] if target and target.label else []
                staying = (Condition(text=mark.text) for mark in (*own, *after.names))
                draft.standing = next((words for words in staying if self._effects.holds(words, after)), None)
