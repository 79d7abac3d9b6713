"""Joins presses and releases into what a person would call one action."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

import structlog

from agentd.actuation.keys import MODIFIERS, Chord, barred
from agentd.config.intents import Verb
from agentd.perception.geometry import Point
from agentd.recording.film import Heard, Shots
from agentd.recording.hearing import InputDevice

log = structlog.get_logger()

LONG_S = 0.7
"""From here on a key or a button counts as held."""
_DOUBLE_S, _DOUBLE_PX = 0.35, 4
_DRAG_PX = 12
_NOTCHES = 3
"""What one `scroll` sends."""
_TURN_S = 0.6
_LOCKS = ("capslock", "numlock")


@dataclass(repr=False, eq=False)  # it may be part of a password
class Gesture:
    verb: Verb
    """TYPE for any key that gives a character, though it may turn out to be one of the game's."""
    time: float
    shots: Shots
    holding: Chord = ()
    key: str = ""
    """Or the direction of a scroll."""
    text: str = ""
    point: Point | None = None
    """On the screen."""
    count: int = 1
    """The notches of a scroll, or how often a held key has struck."""
    release: Heard | None = None
    goes_on: bool = False
    """This scroll continues the one before."""

    @property
    def end(self) -> float:
        return self.release.input.time if self.release else self.time

    @property
    def seconds(self) -> float:
        return self.end - self.time

    def seen_as(self, other: "Gesture") -> "Gesture":
        """With the other's frames, so that its own can be freed."""
        release = self.release and replace(self.release, shots=other.shots)
        return replace(self, shots=other.shots, release=release)


class Gestures:
    def __init__(self, reserved: Collection[Chord]) -> None:
        self._reserved = reserved
        self._open: list[Gesture] = []
        self._down: dict[tuple[InputDevice, str], Gesture] = {}
        self._lone: Gesture | None = None
        """A modifier that has modified nothing so far."""
        self._scroll: Gesture | None = None
        self.barred_at = 0.0
        """When the user last pressed a system shortcut, such as Alt+F4."""

    def hear(self, heard: Heard) -> None:
        event = heard.input
        if not event.down:
            self._release(heard)
        elif held := self._down.get((event.device, event.name)):
            held.count += 1
        elif barred((*heard.holding, event.name), self._reserved):
            self._lone, self.barred_at = None, event.time
        elif event.device is InputDevice.KEY:
            self._key(heard)
        else:
            self._lone = None
            (self._notch if event.device is InputDevice.WHEEL else self._button)(heard)

    def finished(self, now: float) -> Iterator[Gesture]:
        """In the order in which they began. With an infinite `now`, all that there are."""
        while self._open and (now == float("inf") or self._is_over(self._open[0], now)):
            gesture = self._open.pop(0)
            if not (gesture.goes_on and gesture.count < _NOTCHES / 2):
                yield gesture

    def _is_over(self, gesture: Gesture, now: float) -> bool:
        if any(gesture is held for held in self._down.values()):
            return False
        wait = {Verb.CLICK: _DOUBLE_S, Verb.SCROLL: _TURN_S}.get(gesture.verb, 0)
        return len(self._open) > 1 or now - gesture.end > wait

    def _key(self, heard: Heard) -> None:
        event = heard.input
        gesture = Gesture(Verb.TYPE if event.text else Verb.PRESS, event.time, heard.shots, heard.holding)
        is_shortcut = not event.text and not {"shift", "rshift"}.issuperset(heard.holding)
        gesture.key, gesture.text = (is_shortcut and event.letter) or event.name, event.text
        if event.name in MODIFIERS:
            gesture.holding = ()
            self._lone = gesture if heard.holding == (event.name,) else None
            self._down[event.device, event.name] = gesture
        elif event.text or event.name not in ("", *_LOCKS):
            self._lone = None
            self._open.append(gesture)
            if event.name:
                self._down[event.device, event.name] = gesture

    def _button(self, heard: Heard) -> None:
        event, last = heard.input, self._open[-1] if self._open else None
        assert event.point
        if event.name == "middle":
            log.warning("No step can click the middle button, so that click is left out.")
            return
        verb = Verb.CLICK if event.name == "left" else Verb.RIGHT_CLICK
        again = last and last.point and last.point.distance(event.point) <= _DOUBLE_PX
        if last and again and last.verb is verb is Verb.CLICK and event.time - last.time < _DOUBLE_S:
            last.verb = Verb.DOUBLE_CLICK
        else:
            self._open.append(Gesture(verb, event.time, heard.shots, heard.holding, point=event.point))
        self._down[event.device, event.name] = self._open[-1]

    def _notch(self, heard: Heard) -> None:
        event, last = heard.input, self._scroll
        goes_on = last is not None and last.key == event.name and event.time - last.end < _TURN_S
        if last and goes_on and last.count < _NOTCHES and self._open[-1:] == [last]:
            last.count, last.release = last.count + 1, heard
        else:
            self._scroll = Gesture(Verb.SCROLL, event.time, heard.shots, heard.holding, event.name)
            self._scroll.point, self._scroll.goes_on = event.point, goes_on
            self._open.append(self._scroll)

    def _release(self, heard: Heard) -> None:
        event = heard.input
        if (gesture := self._down.pop((event.device, event.name), None)) is None:
            return
        gesture.release = heard
        if gesture is self._lone:
            self._open.append(gesture)
        elif gesture.point and event.point and gesture.point.distance(event.point) > _DRAG_PX:
            if gesture.verb is Verb.RIGHT_CLICK:
                log.warning("No step can drag with the right button, so that drag is left out.")
                self._open.remove(gesture)
            elif gesture.verb is Verb.CLICK:
                gesture.verb = Verb.DRAG
        elif gesture.verb is Verb.CLICK and gesture.seconds >= LONG_S:
            gesture.verb = Verb.HOLD
