"""Other programs' windows that lie over the game without taking its keyboard, such as a notification."""

import structlog

from agentd.agent.conditions.sensors import INNER
from agentd.agent.observer import Observer
from agentd.perception.geometry import Box
from agentd.perception.observation import Frame

log = structlog.get_logger()

LONGEST_WAIT_S = 30.0


class Covers:
    def __init__(self, observer: Observer) -> None:
        self._observer = observer
        self._staying: set[Box] = set()
        """The places on the screen of covering windows that were still there after a wait."""

    def present(self) -> set[Box]:
        return _covers(frame) if (frame := self._observer.frame) and not self._observer.closed else set()

    def may_pass(self) -> bool:
        return not self.present() <= self._staying

    async def wait(self) -> None:
        """Waits until the covering windows have gone, or have stayed so long that waiting is no use."""
        log.info("covered")
        end = self._observer.clock() + LONGEST_WAIT_S
        while self.may_pass() and self._observer.clock() < end:
            await self._observer.next_frame()
        self._staying = self.present()


def _covers(frame: Frame) -> set[Box]:
    inner = frame.window.part(INNER)
    return {box.shift(*frame.origin) for box in frame.covered if box.intersect(inner).area}
