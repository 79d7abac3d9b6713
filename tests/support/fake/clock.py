"""An event loop whose time jumps to the next timer, and on which no work leaves for a thread."""

import asyncio
import selectors
from contextlib import contextmanager
from unittest import mock

from agentd.inference.model import CallCancelledError

TURN_S = 1e-6
"""What each turn of the loop takes, so that polling ends too."""


class HangError(Exception):
    """Raised by a test model in place of thinking until it is cancelled."""


class Thread:
    """Stands for an executor."""

    def __init__(self):
        self.hanging = []

    def cancel(self):
        while self.hanging:
            if not (answer := self.hanging.pop()).done():
                answer.set_exception(CallCancelledError())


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
                except HangError:
                    executor.hanging.append(answer)
                except Exception as error:  # noqa: BLE001 - handed on, as a thread would
                    answer.set_exception(error)

        self.call_soon(run)
        return answer


@contextmanager
def virtual_time():
    """Gives the loop. Meanwhile `time.perf_counter` tells its time."""
    with asyncio.Runner(loop_factory=VirtualLoop) as runner:
        loop = runner.get_loop()
        with mock.patch("time.perf_counter", loop.time):
            yield loop
