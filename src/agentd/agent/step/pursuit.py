"""Tells a target that keeps moving from one that has only shifted, and says where it is now."""

import time

from agentd.agent.observer import Observer
from agentd.grounding.result import Grounding
from agentd.perception.geometry import Point
from agentd.perception.observation import Frame
from agentd.perception.tracking import Tracker

_STILL_PX = 3
_FEWEST_MOVES = 4
# A menu that slides in comes to rest within this time, and ignores a click until it has.
_WATCH_S = 0.6
_REST_S = 0.25
_APART_S = 0.001
_LOST_S = 0.25
_LAG_S = 0.02
"""From the game's drawing of a frame to our grab of it, on average."""


class Pursuit:
    def __init__(self, observer: Observer, grounding: Grounding, seen_on: Frame) -> None:
        assert grounding.point and grounding.box
        self._observer, self._frame = observer, seen_on
        self._tracker = Tracker(seen_on, grounding.box)
        centre = self._tracker.box.centre
        self._offset = grounding.point.x - centre.x, grounding.point.y - centre.y

    async def keeps_moving(self) -> bool:
        """Whether the target has to be followed. For one that has stayed in place, this waits for nothing."""
        tracker = self._tracker
        place, moves = tracker.box.centre, list[float]()
        since = self._observer.tempo.sent_at
        while True:
            frame = self._frame = await self._observer.frame_since(max(since, self._frame.time + _APART_S))
            found = await self._observer.run(lambda: tracker.find(self._frame))
            if found and tracker.box.centre.distance(place) >= _STILL_PX:
                place, moves = tracker.box.centre, [*moves, frame.time]
                if len(moves) >= _FEWEST_MOVES and moves[-1] - moves[0] >= _WATCH_S:
                    return True
            elif not moves or frame.time - moves[-1] >= _REST_S:
                return False

    def where(self) -> Point | None:
        """Where the target is now, or None if it is not on the newest frame. It never waits."""
        frame, tracker, now = self._observer.frame, self._tracker, time.perf_counter()
        if frame and frame is not self._frame:
            self._frame = frame
            tracker.find(frame)
        if tracker.seen_at != self._frame.time or now - tracker.seen_at > _LOST_S:
            return None
        return tracker.box.shift(*tracker.drift(now + _LAG_S)).shift(*self._offset).centre
