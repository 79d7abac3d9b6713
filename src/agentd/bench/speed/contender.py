"""A contender in a process of its own, so that its processor time and its memory are its alone."""

import multiprocessing
import signal
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any

import psutil

from agentd.bench.speed.figures import Timing
from agentd.bench.speed.usage import peak_mb
from agentd.errors import AgentdError

_subject: Any = None


class Contender:
    """`build` makes an object in the other process. It and all arguments must pickle."""

    def __init__(self, name: str, build: Callable[..., object], *arguments: object) -> None:
        self.name = name
        self._pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        try:
            self._process = psutil.Process(self._await(_begin, build, arguments))
        except BaseException:
            self._pool.shutdown(wait=False, cancel_futures=True)
            raise

    def call(self, method: str, *arguments: object, timing: Timing | None = None) -> Any:
        """The trip between the processes is not timed."""
        result, *cost = self._await(_call, method, arguments)
        if timing is not None:
            timing.add(*cost)
        return result

    def close(self) -> None:
        if self._process.is_running():
            self._process.kill()  # it may be a minute into a call
        self._pool.shutdown()

    def _await(self, work: Callable[..., Any], *arguments: object) -> Any:
        try:
            return self._pool.submit(work, *arguments).result()
        except BrokenProcessPool as error:
            raise AgentdError(f"The process of {self.name} died. Free some memory, and try again.") from error


def _begin(build: Callable[..., object], arguments: tuple[object, ...]) -> int:
    global _subject
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends us
    _subject = build(*arguments)
    return psutil.Process().pid


def _call(method: str, arguments: tuple[object, ...]) -> tuple[object, float, float, float]:
    began, used = time.perf_counter(), time.process_time()
    result = getattr(_subject, method)(*arguments)
    return result, time.perf_counter() - began, time.process_time() - used, peak_mb(psutil.Process())
