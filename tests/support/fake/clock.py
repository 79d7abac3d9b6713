"""An event loop whose time jumps to the next timer, and on which no work leaves for a thread."""

import asyncio
import selectors
from contextlib import contextmanager
from dataclasses import dataclass
from unittest import mock

TURN_S = 1e-6
"""What each turn of the loop takes, so that polling ends too."""


@dataclass(frozen=True)
class Thread:
    """Stands for an executor whose every job takes this long."""

    seconds: float = 0.0


class _Jumping(selectors.DefaultSelector):
    now = 1000.0

    def select(self, timeout=None):
        assert timeout is not None, "every task is waiting, and nothing is due"
        self.now += timeout + TURN_S
        return super().select(0)


class VirtualLoop(asyncio.SelectorEventLoop):
    def __init__(self):
        self._jumping = _Jumping()
        super().__init__(self._jumping)

    def time(self):
        return self._jumping.now

    def run_in_executor(self, executor, work, *arguments):
        answer = self.create_future()

        def run():
            if not answer.cancelled():
                try:
                    answer.set_result(work(*arguments))
                except Exception as error:  # noqa: BLE001 - handed on, as a thread would
                    answer.set_exception(error)

        self.call_later(executor.seconds if executor else 0, run)
        return answer


@contextmanager
def virtual_time():
    """Gives the loop. Meanwhile `time.perf_counter` tells its time."""
    with asyncio.Runner(loop_factory=VirtualLoop) as runner:
        loop = runner.get_loop()
        with mock.patch("time.perf_counter", loop.time):
            yield loop
