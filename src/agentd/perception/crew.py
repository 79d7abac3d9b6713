"""Perception's threads. Small jobs side by side use the cores better than one small job on all of them."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import TypeVar

import cv2

from agentd.networks import worker_threads

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


@cache
def _pool() -> ThreadPoolExecutor:
    cv2.setNumThreads(0)  # its own threads spin between calls, on the cores that the networks need
    return ThreadPoolExecutor(worker_threads(), "crew")


def each(work: Callable[[_Item], _Result], items: Sequence[_Item]) -> list[_Result]:
    """The results, in order. The work must not call on the crew itself."""
    return list(_pool().map(work, items) if len(items) > 1 else map(work, items))


def meanwhile(work: Callable[[], _Result]) -> Future[_Result]:
    return _pool().submit(work)
