"""Pictures of the game, and of nothing else on the screen."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import cv2
import mss
import numpy as np
import structlog
from mss.exception import ScreenShotError
from mss.screenshot import ScreenShot

from agentd.errors import GameLostError
from agentd.perception.geometry import Box, Image, Point
from agentd.perception.observation import Frame
from agentd.perception.windows import GameWindow, Layout

RATE = 30
"""Frames a second."""
RESTING_SLOTS = 3
"""At rest, one frame in so many is grabbed."""
_TRIES = 3
_GIVE_UP_SECONDS = 3.0  # grabs fail for a moment while a game changes the resolution
_STAGGER = 0, 0, 0, 0.5, 0.5, 0.5
"""In periods. Smaller steps would give one of the two alternating frames too few of the grabs."""
_STOP_SECONDS = 2.0
_LONGEST_SLEEP = 0.05


class _Taken(NamedTuple):
    layout: Layout
    shown: Box
    raw: bytearray
    frame: Frame


class Camera:
    """Grab and close on one thread: Windows ties the device context to the thread that first grabs.

    While nothing changes, frames share one array of pixels, so `is` compares them at no cost.
    """

    def __init__(self, window: GameWindow) -> None:
        self._window = window
        self._grabber: mss.MSS | None = None
        self._screen: Box | None = None
        self._failing_since: float | None = None
        self._last: _Taken | None = None

    def grab(self) -> Frame | None:
        """None while the window is hidden or gone."""
        frame, layout = None, self._window.layout()
        for _ in range(_TRIES):
            if layout is None or layout.hidden:
                return None
            known, frame = self._last, self._take(layout)
            if known and frame and frame.pixels is known.frame.pixels:
                break
            # If a window moved during the grab, the pixels may not be whose we think they are.
            before, layout = layout, self._window.layout()
            if layout == before:
                break
            self._last = None
        return frame

    def close(self) -> None:
        grabber, self._grabber = self._grabber, None
        if grabber is not None:
            with suppress(ScreenShotError):  # the display may be gone
                grabber.close()

    def _take(self, layout: Layout) -> Frame | None:
        screen, extent, now = self._window.desktop.screen(), layout.extent, time.perf_counter()
        shown = extent.intersect(screen)
        if not shown.area:
            return None
        try:
            shot = self._shoot(shown, screen)
        except (ScreenShotError, AssertionError) as error:  # mss asserts when X dies during a grab
            self._note_failure(error, now)
            return None
        self._failing_since = None
        if (last := self._last) and (last.layout, last.shown, last.raw) == (layout, shown, shot.raw):
            return replace(last.frame, time=now)
        pixels = np.asarray(cv2.cvtColor(np.asarray(shot), cv2.COLOR_BGRA2BGR), np.uint8)
        dx, dy = -extent.x0, -extent.y0
        popups = tuple(box.shift(dx, dy) for box in layout.popups)
        origin = Point(extent.x0, extent.y0)
        covered = tuple(layer.box.shift(dx, dy) for layer in layout.above if not layer.ours)
        off_screen = tuple(box.shift(dx, dy) for box in _around(shown, extent))
        pixels = _only_game(pixels, shown, layout)
        frame = Frame(pixels, layout.client.shift(dx, dy), origin, now, popups, covered, off_screen)
        self._last = _Taken(layout, shown, shot.raw, frame)
        return frame

    def _shoot(self, box: Box, screen: Box) -> ScreenShot:
        if self._grabber is None or screen != self._screen:  # mss sizes its buffer once
            self.close()
            self._grabber, self._screen = mss.MSS(), screen
        return self._grabber.grab((box.x0, box.y0, box.x1, box.y1))

    def _note_failure(self, error: Exception, now: float) -> None:
        self.close()
        if self._failing_since is None:
            self._failing_since = now
            structlog.get_logger().warning("a screen grab failed", error=str(error))
        elif now - self._failing_since > _GIVE_UP_SECONDS:
            raise GameLostError(
                f"The screen cannot be captured ({error}). Run the game in a window, on a 24-bit display."
            ) from error


def _around(inner: Box, outer: Box) -> list[Box]:
    beside = inner._replace(x0=outer.x0, x1=inner.x0), inner._replace(x0=inner.x1, x1=outer.x1)
    return [box for box in (outer._replace(y1=inner.y0), outer._replace(y0=inner.y1), *beside) if box.area]


def _only_game(pixels: Image, shown: Box, layout: Layout) -> Image:
    """Spreads the grab of `shown` over the layout's extent, with all that is not the game's black."""
    extent = layout.extent
    covered = any(not layer.ours and layer.box.intersect(extent).area for layer in layout.above)
    if shown == extent == layout.client and not covered:
        return pixels
    result = np.zeros((extent.height, extent.width, 3), np.uint8)
    for box, ours in ((layout.client, True), *layout.above):
        part = box.intersect(shown)
        if part.area:
            source = part.shift(-shown.x0, -shown.y0).crop(pixels)
            part.shift(-extent.x0, -extent.y0).crop(result)[:] = source if ours else 0
    return result


class FrameSource:
    """The capture thread, which also runs the callbacks. It ends after an error."""

    def __init__(
        self,
        window: GameWindow,
        on_frame: Callable[[Frame | None], None],
        on_error: Callable[[Exception], None],
        rate: float = RATE,
        may_rest: Callable[[], bool] = lambda: False,
    ) -> None:
        """`may_rest` is asked before each frame, so the full rate is back within one period."""
        self._may_rest = may_rest
        self._window = window
        self._on_frame = on_frame
        self._on_error = on_error
        self._period = 1 / rate
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="capture", daemon=True)
        self.staggers = False
        """Some grabs come half a period late, to catch things that are drawn on every other frame."""
        self.dropped = 0
        """Ticks that were skipped because a grab or a callback ran late."""

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        if self._thread.is_alive() and self._thread is not threading.current_thread():
            self._thread.join(_STOP_SECONDS)

    def _run(self) -> None:
        camera, slot = Camera(self._window), self._slot()
        try:
            while not self._stopping.is_set():
                if slot % RESTING_SLOTS == 0 or not self._may_rest():
                    self._on_frame(camera.grab())
                missed = max(0, self._slot() - slot - self.staggers)
                self.dropped += missed
                slot += missed + 1
                self._sleep_until((slot + self.staggers * _STAGGER[slot % len(_STAGGER)]) * self._period)
        except Exception as error:  # noqa: BLE001 - handed to the owner, who would otherwise wait for ever
            if not self._stopping.is_set():
                self._on_error(error)
        finally:
            camera.close()

    def _slot(self) -> int:
        """Frames are due at whole periods of the clock."""
        return int(time.perf_counter() / self._period)

    def _sleep_until(self, deadline: float) -> None:
        # On Windows time.sleep has a fine timer, and Event.wait does not.
        while not self._stopping.is_set() and (left := deadline - time.perf_counter()) > 0:
            time.sleep(min(left, _LONGEST_SLEEP))
