"""The tick, and the step's view of the game: the newest frame, read on the one perception thread."""

import asyncio
import contextlib
import math
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NoReturn, TypeVar

from agentd.errors import GameLostError
from agentd.game.lifecycle import Game, GameClosedError
from agentd.perception.capture import FrameSource
from agentd.perception.geometry import Box
from agentd.perception.motion import Activity, Envelope
from agentd.perception.observation import Frame, Observation, Scene
from agentd.perception.perceiver import Perceiver
from agentd.run.state import Pause, RunState

T = TypeVar("T")
Areas = Callable[[Frame], list[Box]]
"""Gives the areas where no text may be overlooked. Called on the perception thread."""

_BLANK_LIMIT_S = _HIDDEN_LIMIT_S = 30.0
_LOADING_LIMIT_S = 120.0
_FEWEST_LOOKS = 3
_LOOKS_APART_S = 0.05
# Focus passes through nobody's hands while a dialog opens.
_FOCUS_GRACE_S = 0.3
STILL_S = 1.5
"""A picture that has not changed for this long has shown all it will, a blinking caret included."""


class InterruptionError(Exception):
    """One of the config's interrupts is due."""


class Observer:
    def __init__(self, game: Game, perceiver: Perceiver, state: RunState, keep_in_front: bool) -> None:
        self._game, self._state, self._keep_in_front = game, state, keep_in_front
        self.perceiver, self.clock = perceiver, state.clock
        self.thread = ThreadPoolExecutor(1, "perception")
        self.activity = Activity()
        self.frame: Frame | None = None
        self.observation: Observation | None = None
        self.closed: GameClosedError | None = None
        self.input_at: float | None = None
        """When a step last sent input."""
        self._input_began = False
        self.reflex_at = -math.inf
        """The time of the last frame on which a reflex was sending input."""
        self.complete: Callable[[Observation], Observation] = lambda seen: seen
        """Adds what the config knows of a screen. Called on the perception thread."""
        self.full_read_areas: list[Areas] = []
        """For every look."""
        self.on_view: list[Callable[[Observation], object]] = []
        """Called with each observation, on the perception thread."""
        self.alarm: Callable[[Observation], object] | None = None
        """Whether an interrupt is due. Called on the perception thread."""
        self.on_frame: list[Callable[[Frame], None]] = []
        """The tick's own work, in this order and before all else. They must not block."""
        self.on_tick: list[Callable[[Frame, float], None]] = []
        """Called with each frame and the seconds that its tick took. They must not block."""
        self.gates: list[Callable[[], Awaitable[None]]] = []
        """Each holds back an action, or a success, for as long as it sees a reason to."""
        self.alert: Callable[[], bool] = lambda: False
        """Whether anything needs every tick, however still the picture. Called on the capture thread."""
        self._dozing = self._stood = False
        self._changed_at = math.inf
        self._arrived = asyncio.Event()
        self._ticked = asyncio.Event()
        self._incoming: Frame | Exception | None = None
        self._visible = False
        self._envelopes: list[Envelope] = []
        self._front_at = self._seen_at = time.perf_counter()
        self._blank_since: float | None = None
        self._blank_limit = _BLANK_LIMIT_S

    @property
    def has_acted(self) -> bool:
        """Whether any input has gone out, or is going out."""
        return self._input_began or self.reflex_at > -math.inf

    def note_input(self, going_out: bool = True) -> None:
        self._input_began |= going_out

    async def tick_forever(self) -> NoReturn:
        """Ends only by raising: the game crashed, or cannot be captured."""
        loop = asyncio.get_running_loop()

        def deliver(item: Frame | Exception | None) -> None:
            self._incoming = item
            loop.call_soon_threadsafe(self._arrived.set)

        source = FrameSource(self._game.window, deliver, deliver, may_rest=self.may_rest)
        source.start()
        try:
            while True:
                await self._arrived.wait()
                self._arrived.clear()
                if isinstance(item := self._incoming, Exception):
                    raise item
                self.tick(item)
                self._ticked.set()
                self._ticked = asyncio.Event()
        finally:
            source.stop()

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
        frame, last = await self.next_frame(), self.observation
        while last and frame.time < last.frame.time + _LOOKS_APART_S:
            if self._stood and frame.pixels is not last.frame.pixels:
                break
            frame = await self.next_frame()
        self._stood = last is not None and frame.pixels is last.frame.pixels
        self.observation = await self.run(partial(self._observe, frame, full_read_areas))
        return self.observation

    async def doze(self, seconds: float, seen: Frame | None = None) -> bool:
        """Sleeps, and lets the tick slow down. Given a frame, it ends with False unless that stands still."""
        self._dozing = True
        try:
            async with asyncio.timeout(seconds):
                while seen is None or (self._is_still and self._changed_at <= seen.time):
                    await self._ticked.wait()
        except TimeoutError:
            return True
        finally:
            self._dozing = False
        return False

    async def check_interrupts(self, seen: Observation) -> None:
        """Raises InterruptionError. Call it wherever the work in hand could safely be taken up again."""
        due = await self.run(partial(self.alarm, seen)) if self.alarm else None
        if due:
            raise InterruptionError

    async def pass_gates(self) -> None:
        for gate in self.gates:
            await gate()

    async def run(self, work: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self.thread, work)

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
    def _is_still(self) -> bool:
        return self._visible and time.perf_counter() - self._changed_at >= STILL_S

    def may_rest(self) -> bool:
        """Whether the tick may slow down. Called on the capture thread."""
        if not self._is_still:
            return False
        return not self._state.running or (self._dozing and not self._envelopes and not self.alert())

    def _observe(self, frame: Frame, also: Sequence[Areas]) -> Observation:
        full_read_areas = [area for areas in (*self.full_read_areas, *also) for area in areas(frame)]
        seen = self.complete(self.perceiver.observe(frame, full_read_areas))
        for listener in self.on_view:
            listener(seen)
        return seen

    def tick(self, frame: Frame | None) -> None:
        """None while there is no picture."""
        began = time.perf_counter()
        self._visible = frame is not None
        if frame is None:
            self._follow_game()
            return
        previous, self.frame, self._seen_at = self.frame, frame, began
        self._state.set_pause(Pause.HIDDEN, False)
        self._check_focus()
        for work in self.on_frame:
            work(frame)
        if stir := self.activity.add(previous, frame):
            self._changed_at = frame.time
            lit = frame.pixels[::32, ::32].any() or frame.pixels[::4, ::4].any()
            self._blank_since = None if lit else self._blank_since or self._state.clock()
            for envelope in self._envelopes:
                envelope.add(frame.pixels, stir)
        self._check_blank()
        for listener in self.on_tick:
            listener(frame, time.perf_counter() - began)

    def _follow_game(self) -> None:
        if self.closed:
            return
        self._front_at = time.perf_counter()
        try:
            self._game.follow(starting=self.input_at is None)
        except GameClosedError as error:
            self.closed = error
        # A window that closes is hidden for a moment first.
        unseen = self._front_at - self._seen_at
        hidden = not self.closed and unseen > _FOCUS_GRACE_S and self._game.window.layout() is not None
        if hidden and self._keep_in_front and unseen > _HIDDEN_LIMIT_S:
            raise GameLostError("The game hid its window and showed no other that matches. Check [window].")
        self._state.set_pause(Pause.HIDDEN, hidden)
        self._state.set_pause(Pause.FOCUS, False)

    def _check_blank(self) -> None:
        if self._blank_since is None:
            self._blank_limit = _LOADING_LIMIT_S  # it can be captured, so black is more likely a long load
        elif self._state.clock() - self._blank_since > self._blank_limit:
            raise GameLostError(
                f"The game's picture has been black for {self._blank_limit:g} s. Exclusive fullscreen cannot "
                "be captured: set the game to windowed or borderless mode."
            )

    def _check_focus(self) -> None:
        now = time.perf_counter()
        if self._game.window.in_front():
            self._front_at = now
        lost = now - self._front_at > _FOCUS_GRACE_S
        if lost and self._keep_in_front:
            self._game.window.focus()
            self._front_at = now
        else:
            self._state.set_pause(Pause.FOCUS, lost)


class Deadline:
    """A step's time. Pauses do not count, nor does loading, up to a limit. A slow PC gets a few looks."""

    def __init__(self, state: RunState, seconds: float) -> None:
        self._clock = state.clock
        self._began = self._seen = self._clock()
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
            self._loading = min(self._loading + now - self._seen, _LOADING_LIMIT_S)
        self._seen = now
        self._looks += 1
        return self._looks >= _FEWEST_LOOKS and now - self._began - self._loading >= self._seconds
