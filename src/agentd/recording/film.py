"""Keeps the frames before each input, so that they can be read later, and lets only the game's input by."""

import math
import queue
import threading
import time
from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

from agentd.actuation.keys import MODIFIERS
from agentd.perception.geometry import Point
from agentd.perception.observation import Frame
from agentd.recording.hearing import InputDevice, UserInput

RATE = 15
"""Frames a second."""
_RECENT, _PLACES = 8, 4
_NEW_PLACE_PX, _SAME_PLACE_PX = 24, 4
_CLEAR_PX = 56
"""From this far, a game's cursor hides nothing of the target, and does not light it up."""
_FOCUS_GRACE_S = 0.3
"""No window has the focus for a moment while a dialog opens."""


class Shot(NamedTuple):
    frame: Frame
    pointer: Point
    done: float
    """When the grab had ended."""
    still: bool
    """It is the same as the frame before."""


class Shots(NamedTuple):
    last: Frame
    earlier: Frame | None
    """Since the previous input: with the pointer still far from its target, or for a key a moment before."""
    stayed: Shot
    """The last one with the pointer where the previous input had left it."""


@dataclass(frozen=True)
class Heard:
    input: UserInput
    shots: Shots
    holding: tuple[str, ...] = ()
    """The modifier keys that are down."""


class Film:
    """`see` runs on the capture thread and `hear` on the listener's. Neither waits for a reading."""

    def __init__(self) -> None:
        self.heard: queue.SimpleQueue[Heard] = queue.SimpleQueue()
        self.input_at = self.elsewhere_at = -math.inf
        """When the game last got input, and when something else did, such as its title bar."""
        self._lock = threading.Lock()
        self._recent: deque[Shot] = deque(maxlen=_RECENT)
        self._places: deque[Shot] = deque(maxlen=_PLACES)
        """The last shot at each place on the pointer's way."""
        self._stayed: Shot | None = None
        self._left_at: Point | None = None
        self._acted_at = -math.inf
        self._in_front = False
        self._modifiers: set[str] = set()
        self._waiting: list[Heard] = []
        """Until a later look shows that no other window had come to the front."""

    @property
    def frame(self) -> Frame | None:
        return self._recent[-1].frame if self._recent else None

    def see(self, frame: Frame | None, pointer: Point, in_front: bool, asked_at: float) -> None:
        """There is no frame once the window is gone, which the input just before may have done."""
        with self._lock:
            self._in_front = in_front and frame is not None and asked_at > self.elsewhere_at
            if frame and self._in_front:
                self._keep(frame, pointer)
            else:  # a lock screen hides their release
                self._modifiers.clear()
            while self._waiting and (heard := self._waiting[0]).input.time < asked_at:
                if in_front or frame is None or not heard.input.down:
                    self.heard.put(heard)
                elif asked_at - heard.input.time < _FOCUS_GRACE_S:
                    break
                del self._waiting[0]

    def hear(self, event: UserInput, wanted: bool = True) -> None:
        """A release always passes, or its key would seem to stay down."""
        with self._lock:
            if event.device is InputDevice.KEY and event.name in MODIFIERS:
                (self._modifiers.add if event.down else self._modifiers.discard)(event.name)
            if not self._recent:
                return
            shots = self._shots(event.time, event.point)
            if event.down and not (self._in_front and _reaches(event.point, shots.last)):
                if event.device is InputDevice.BUTTON:  # the keys that follow may go there too
                    self._in_front, self.elsewhere_at = False, event.time
            elif wanted or not event.down:
                holding = tuple(name for name in MODIFIERS if name in self._modifiers)
                self._waiting.append(Heard(event, shots, holding))
                self.input_at = event.time if event.down else self.input_at
                if event.down or (event.point and self._in_front):  # a drag acts where it ends
                    self._acted_at, self._stayed = event.time, None
                    self._left_at = event.point or self._recent[-1].pointer

    def ending(self) -> Shots | None:
        """What the last input has led to."""
        with self._lock:
            return self._shots(math.inf, None) if self._recent else None

    def _keep(self, frame: Frame, pointer: Point) -> None:
        last = self._recent[-1] if self._recent else None
        shot = Shot(
            frame, pointer, time.perf_counter(), last is not None and last.frame.pixels is frame.pixels
        )
        self._recent.append(shot)
        if self._places and self._places[-1].pointer.distance(pointer) < _NEW_PLACE_PX:
            self._places[-1] = shot._replace(pointer=self._places[-1].pointer)
        else:
            self._places.append(shot)
        if self._left_at and self._left_at.distance(pointer) <= _SAME_PLACE_PX:
            self._stayed = shot
        else:
            self._left_at = None

    def _shots(self, moment: float, point: Point | None) -> Shots:
        before = [shot for shot in (*self._places, *self._recent) if shot.done < moment] or [self._recent[0]]
        before.sort(key=lambda shot: shot.done)
        last, since = before[-1], [shot for shot in before[:-1] if shot.frame.time > self._acted_at]
        if point:
            earlier = [shot for shot in since if shot.pointer.distance(point) >= _CLEAR_PX][-1:]
        else:
            earlier = [shot for shot in since if shot.done >= self._recent[0].done][:1]
        stayed = self._stayed if self._stayed and self._stayed.done < moment else last
        return Shots(last.frame, earlier[0].frame if earlier else None, stayed)


def _reaches(point: Point | None, frame: Frame) -> bool:
    """By the frame, since a menu may have closed by the time that we could ask."""
    if point is None:
        return True
    point = frame.from_screen(point)
    in_the_open = frame.window.contains(point) and not any(box.contains(point) for box in frame.covered)
    return in_the_open or any(box.contains(point) for box in frame.popups)
