"""Pauses the agent when a person moves the mouse.

No system says reliably who moved the pointer, so this goes by where it went. What the executor did not
send is a person's doing, unless it looks like a game's warp: to the centre, or one jump as the picture cuts.
"""

import math
from collections import deque
from statistics import median

import numpy as np
from numpy.typing import NDArray

from agentd.actuation.executor import Executor
from agentd.perception.geometry import Point
from agentd.perception.observation import Frame
from agentd.perception.windows import Desktop
from agentd.run.state import Pause, RunState

# A hand moves the pointer this far within this time, and a bump of the desk does not.
_DELIBERATE_PIXELS, _DELIBERATE_S = 30, 1.5
_CENTRE_PIXELS = 2
_LOOK_LAG_S = 0.1
_ECHO_S = 1.0
"""Wine and remote desktops can put the pointer back on a place where we had it this long ago."""
_WARP_S = 0.2
"""How far apart a game's warp and the cut in its picture may be."""
# After a pause the mouse is ignored for a moment, and then until it rests, up to a limit.
_SETTLE_S, _REST_S, _SETTLE_LIMIT_S = 0.75, 0.2, 2.0

_SAMPLES = 32
_CHANGED_LEVELS = 20
_CUT_SHARE, _CUT_FACTOR = 0.06, 2
"""A cut changes this much of the picture, beyond this multiple of what usually changes in a tick."""
_USUAL_TICKS = 15


class MouseWatch:
    def __init__(self, desktop: Desktop, executor: Executor, state: RunState) -> None:
        self._desktop, self._executor, self._state = desktop, executor, state
        self._cuts = _Cuts()
        self._last: Point | None = None
        self._target = executor.pointer_target
        self._ours: dict[Point, float] = {}
        self._steps: deque[tuple[float, complex]] = deque()
        self._jumped_at: float | None = None
        self._ignore_until = self._settle_limit = 0.0
        self._was_paused = False
        state.on_change(self._note_pause)

    def tick(self, frame: Frame) -> None:
        """Call on the executor's event loop, so that no move of ours falls between the two readings."""
        now, pointer = frame.time, self._desktop.pointer()
        self._cuts.see(frame)
        if self._last is None or self._was_paused:
            self._settle(now, _SETTLE_S if self._was_paused else _REST_S)
            self._was_paused = not self._state.running
        step = self._foreign_step(pointer, frame)
        if now < self._ignore_until:
            if step and now + _REST_S < self._settle_limit:
                self._ignore_until = max(self._ignore_until, now + _REST_S)
        elif self._is_a_person(step, frame.window.contains(frame.from_screen(pointer)), now):
            self._state.set_pause(Pause.MOUSE)

    def _note_pause(self, running: bool) -> None:
        self._was_paused = self._was_paused or not running

    def _settle(self, now: float, seconds: float) -> None:
        self._ignore_until, self._settle_limit = now + seconds, now + _SETTLE_LIMIT_S
        self._steps.clear()
        self._jumped_at = None

    def _foreign_step(self, pointer: Point, frame: Frame) -> complex:
        """The motion since the last tick that neither we nor a game's mouse-look explain."""
        last, self._last, target = self._last, pointer, self._executor.pointer_target
        if target is None:
            # Noting where a look has left the pointer is what lets us tell the next look from this one.
            target = self._executor.pointer_target = pointer
            self._ignore_until = max(self._ignore_until, frame.time + _LOOK_LAG_S)
        self._ours = {place: at for place, at in self._ours.items() if frame.time - at < _ECHO_S}
        if target is not self._target:  # by identity, since a second move to the same place is a move too
            self._ours[target] = frame.time
            self._target, last = target, last if pointer == last else target
        if last is None or pointer in self._ours:
            return 0
        if math.dist(pointer, frame.to_screen(frame.window.centre)) <= _CENTRE_PIXELS:
            return 0
        return complex(*pointer) - complex(*last)

    def _is_a_person(self, step: complex, in_window: bool, now: float) -> bool:
        while self._steps and now - self._steps[0][0] > _DELIBERATE_S:
            self._steps.popleft()
        if abs(step) >= _DELIBERATE_PIXELS and in_window and self._jumped_at is None:
            self._jumped_at = now
        elif step:
            self._steps.append((now, step))
            if self._reach() >= _DELIBERATE_PIXELS:
                return True
        if self._jumped_at is None or now - self._jumped_at < _WARP_S:
            return False
        jumped_at, self._jumped_at = self._jumped_at, None
        return self._cuts.latest < jumped_at - _WARP_S

    def _reach(self) -> float:
        """How far the recent steps have taken the pointer from any place on their way."""
        return float(np.abs(np.cumsum([step for _, step in reversed(self._steps)])).max())


class _Cuts:
    """Notes when much more of the picture changes at once than usual, as when a menu opens."""

    def __init__(self) -> None:
        self.latest = -math.inf
        self._samples: NDArray[np.int16] | None = None
        self._shares = deque([0.0], maxlen=_USUAL_TICKS)

    def see(self, frame: Frame) -> None:
        height, width = frame.pixels.shape[:2]
        samples = frame.pixels[:: height // _SAMPLES + 1, :: width // _SAMPLES + 1].astype(np.int16)
        before, self._samples = self._samples, samples
        if before is None:
            return
        share = 1.0
        if before.shape == samples.shape:
            share = float((np.abs(samples - before).max(axis=2) > _CHANGED_LEVELS).mean())
        if share > _CUT_SHARE + _CUT_FACTOR * median(self._shares):
            self.latest = frame.time
        self._shares.append(share)
