"""The newest frame and its reading, for everything that has to look at the game or wait for it."""

import asyncio
import contextlib
import math
import time
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from typing import TypeVar

import structlog

from agentd.agent.tempo import Tempo
from agentd.config.realtime import Interrupt
from agentd.game.lifecycle import GameClosedError
from agentd.perception.geometry import Box, Image, Point
from agentd.perception.motion import Activity, Envelope
from agentd.perception.observation import Frame, Observation, Scene
from agentd.perception.perceiver import Perceiver
from agentd.run.state import RunState
from agentd.run.stopwatch import Part, timed

log = structlog.get_logger()
T = TypeVar("T")
Areas = Callable[[Frame], list[Box]]
"""Gives the areas in which no text may be overlooked."""

LOADING_LIMIT_S = 120.0
STILL_S = 1.5
"""A picture that has not changed for this long has shown all it will, a blinking caret included."""
SPARING = 4
"""While steering, reading rests so many times as long as it has worked, since the tick goes first."""
_LONGEST_REST_S = 1.2
_FEWEST_LOOKS = 3
_LOOKS_APART_S = 0.05
_JUST_READ_S = 0.3


class InterruptionError(Exception):
    """One of the config's interrupts is due."""


class Deadline:
    """A step's time. Pauses do not count, nor does loading, up to a limit. A slow PC gets a few looks."""

    def __init__(self, clock: Callable[[], float], seconds: float) -> None:
        self._clock = clock
        self._began = self._seen = clock()
        self._seconds, self._loading, self._looks = seconds, 0.0, 0

    @property
    def elapsed(self) -> float:
        return self._clock() - self._began

    @property
    def left(self) -> float:
        return self._seconds + self._loading - self.elapsed

    def passed(self, observation: Observation | None) -> bool:
        now = self._clock()
        if observation and observation.scene is Scene.LOADING:
            self._loading = min(self._loading + now - self._seen, LOADING_LIMIT_S)
        self._seen = now
        self._looks += 1
        return self._looks >= _FEWEST_LOOKS and now - self._began - self._loading >= self._seconds


class Observer:
    """The tick hands it each frame. A frame is read only when somebody looks."""

    def __init__(
        self,
        perceiver: Perceiver,
        state: RunState,
        thread: Executor,
        full_read_areas: Sequence[Areas] = (),
        after_reading: Callable[[Observation], Observation] = lambda seen: seen,
        due_interrupt: Callable[[Observation], Interrupt | None] | None = None,
    ) -> None:
        """The last three are called on the perception thread. `after_reading` may add marks."""
        self.perceiver, self.clock = perceiver, state.clock
        self._state, self._thread = state, thread
        self._full_read_areas, self._after_reading = full_read_areas, after_reading
        self._due_interrupt = due_interrupt
        self.activity, self.tempo = Activity(), Tempo()
        self.frame: Frame | None = None
        self.observation: Observation | None = None
        self.closed: GameClosedError | None = None
        self.input_at: float | None = None
        """When a step last sent input."""
        self.input_began: tuple[float, Point | None] = math.inf, None
        """When that input began to go out, and where on the frame."""
        self.reflex_at = -math.inf
        """The time of the last frame on which a reflex was sending input."""
        self.has_acted = False
        """Whether any input has gone out, or is going out."""
        self.is_interruptible = False
        self._dozing = self._stood = self._visible = False
        self._rested: Image | None = None
        """The picture on which the answer to an input has come to rest."""
        self._ticked = asyncio.Event()
        self._envelopes: list[Envelope] = []
        self._steering_areas: Sequence[Areas] | None = None
        self._rests_until = 0.0

    def deadline(self, seconds: float) -> Deadline:
        return Deadline(self.clock, seconds)

    async def next_frame(self) -> Frame:
        """A frame grabbed after this call. It waits out a pause, and raises once the game has closed."""
        return await self.frame_since(time.perf_counter())

    async def frame_since(self, moment: float) -> Frame:
        """Like `next_frame`, but the newest frame will do if it was grabbed at that time or later."""
        while not (self.frame and self.frame.time >= moment and self._visible and self._state.running):
            if self.closed:
                raise self.closed
            await self._ticked.wait()
        return self.frame

    async def look(self, *full_read_areas: Areas) -> Observation:
        """Looks are spaced out, but the first change to a picture that had stood is read at once."""
        self._rests_until = time.perf_counter() + _LONGEST_REST_S
        frame, last = await self.next_frame(), self.observation
        while last and frame.time < last.frame.time + _LOOKS_APART_S:
            if self._stood and frame.pixels is not last.frame.pixels:
                break
            frame = await self.next_frame()
        return await self._take(frame, full_read_areas)

    async def glance(self, *full_read_areas: Areas) -> Observation:
        """Like `look`, but it waits for no frame if the newest one was grabbed since the last input."""
        return await self._take(await self._newest_frame(), full_read_areas)

    async def glance_again(self, seen: Observation) -> Observation:
        """Like `glance`, but while the words are the same, the marks of that reading will do."""
        frame = await self._newest_frame()
        with timed(Part.READING):
            is_same = frame.pixels is not seen.frame.pixels and await self.run(
                partial(self.perceiver.has_same_words, seen, frame)
            )
        return replace(seen, frame=frame) if is_same else await self._take(frame, ())

    @property
    def just_read(self) -> Observation | None:
        """The last reading, if it has only just ended and no input has followed its frame."""
        seen = self.observation
        is_fresh = seen and time.perf_counter() - seen.frame.time - seen.seconds < _JUST_READ_S
        return seen if seen and is_fresh and seen.frame.time > self.tempo.sent_at else None

    def still_since(self, frame: Frame) -> float | None:
        """When that picture came up, if it is still there."""
        return self.tempo.changed_at if self.tempo.changed_at <= frame.time else None

    async def _newest_frame(self) -> Frame:
        return await self.frame_since(max(self.tempo.sent_at, time.perf_counter() - _LOOKS_APART_S))

    async def _take(self, frame: Frame, full_read_areas: Sequence[Areas]) -> Observation:
        last = self.observation
        self._stood = last is not None and frame.pixels is last.frame.pixels
        areas = *full_read_areas, *(self._steering_areas or ())
        with timed(Part.READING):
            self.observation = await self.run(partial(self._read, frame, areas))
        if not self._stood:
            log.debug("read", seconds=round(self.observation.seconds, 4))
        self._rests_until = time.perf_counter() + min(SPARING * self.observation.seconds, _LONGEST_REST_S)
        return self.observation

    @contextlib.contextmanager
    def sparing(self, full_read_areas: Sequence[Areas]) -> Iterator[None]:
        """For steering. Readings are few then, so each one covers these areas too, whoever asks for it."""
        self._steering_areas = full_read_areas
        try:
            yield
        finally:
            self._steering_areas = None

    @property
    def may_read(self) -> bool:
        """Whether it is time for a reading that could also wait."""
        return self._steering_areas is None or time.perf_counter() >= self._rests_until

    async def looks(
        self, deadline: Deadline, *areas: Areas, first: Observation | None = None
    ) -> AsyncIterator[tuple[Observation, bool]]:
        """The one way to wait for something on the screen: each reading, and whether the time is up.

        It never ends by itself. It raises where an interrupt is due or the game has closed.
        """
        while True:
            seen, first = first or await self.look(*areas), None
            await self.check_interrupts(seen)
            yield seen, deadline.passed(seen)

    async def come_to_rest(self, seconds: float) -> None:
        """Waits until the game's answer to the last input is over, for at most that long after the input."""
        while self.frame and self.frame.time < self.tempo.sent_at + seconds:
            if self.tempo.has_settled(self.frame.time):
                self._rested = self.frame.pixels
                return
            await self.next_frame()

    async def doze(self, seconds: float, seen: Frame | None = None) -> bool:
        """Sleeps, and lets the tick slow down. Given a frame, it ends with False unless that stands still."""
        self._dozing = True
        try:
            async with asyncio.timeout(seconds):
                while seen is None or (self.is_still and self.tempo.changed_at <= seen.time):
                    await self._ticked.wait()
        except TimeoutError:
            return True
        finally:
            self._dozing = False
        return False

    @contextlib.contextmanager
    def interruptible(self, may: bool = True) -> Iterator[None]:
        earlier, self.is_interruptible = self.is_interruptible, may and self._due_interrupt is not None
        try:
            yield
        finally:
            self.is_interruptible = earlier

    async def check_interrupts(self, seen: Observation) -> None:
        """Raises InterruptionError. Call it wherever the work in hand could safely be taken up again."""
        due = self._due_interrupt if self.is_interruptible else None
        if due and (await self.run(partial(due, seen))) is not None:
            raise InterruptionError

    async def run(self, work: Callable[[], T]) -> T:
        """On the perception thread."""
        return await asyncio.get_running_loop().run_in_executor(self._thread, work)

    @contextlib.contextmanager
    def watch(self, start: Frame) -> Iterator[Envelope]:
        """Gathers every frame from now on, and the one given."""
        envelope = Envelope(start.pixels)
        if self.frame and self.frame.pixels is not start.pixels:
            envelope.add(self.frame.pixels)
        self._envelopes.append(envelope)
        try:
            yield envelope
        finally:
            self._envelopes.remove(envelope)

    @property
    def is_still(self) -> bool:
        return self._visible and time.perf_counter() - self.tempo.changed_at >= STILL_S

    @property
    def is_idle(self) -> bool:
        """Nobody is waiting for frames."""
        return self._dozing and not self._envelopes

    def show(self, frame: Frame | None) -> Frame | None:
        """For the tick: the newest frame, or None while there is no picture. Gives the one before."""
        previous, self.frame, self._visible = self.frame, frame or self.frame, frame is not None
        self._ticked.set()
        self._ticked = asyncio.Event()
        return previous

    def note_motion(self, previous: Frame | None, frame: Frame) -> bool:
        """For the tick: whether the picture has changed."""
        if stir := self.activity.add(previous, frame):
            self.tempo.note_change((previous or frame).time, frame.time, stir.is_slight)
            for envelope in self._envelopes:
                envelope.add(frame.pixels, stir)
        return stir is not None

    def _read(self, frame: Frame, also: Sequence[Areas]) -> Observation:
        in_full = [area for areas in (*self._full_read_areas, *also) for area in areas(frame)]
        return self._after_reading(self.perceiver.observe(frame, in_full, frame.pixels is self._rested))
