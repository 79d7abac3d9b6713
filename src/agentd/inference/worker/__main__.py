"""Reads the engine's settings, then numbered questions, from stdin. Writes one reply to each.

All are pickles. A bare number cancels the calls up to that one.
"""

import contextlib
import importlib
import os
import pickle
import queue
import signal
import sys
import threading
from typing import Any, BinaryIO

from agentd.errors import ModelError
from agentd.inference.crashes import REINSTALL
from agentd.inference.worker.calls import Calls


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    requests, replies = _take_pipes()
    inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
    calls = Calls()
    threading.Thread(target=_listen, args=(requests, inbox, calls), daemon=True).start()
    with contextlib.suppress(Exception):  # `_load` meets it again, once there is someone to tell
        importlib.import_module("agentd.inference.worker.engine")
    try:
        engine = _load(*inbox.get(), calls)
    except ModelError as error:
        _reply(replies, error)
        os._exit(1)
    _reply(replies, None)
    while True:
        calls.current, question = inbox.get()
        try:
            _reply(replies, engine.answer(question))
        except ModelError as error:
            _reply(replies, error)


def _take_pipes() -> tuple[BinaryIO, BinaryIO]:
    """Moves the pipes to where no library prints into them, or on Windows waits behind our read of stdin."""
    pipes = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(sys.stderr.fileno(), 1)
    return pipes


def _listen(requests: BinaryIO, inbox: queue.SimpleQueue[Any], calls: Calls) -> None:
    """The pipe closes however the parent ends, and this thread sees that even in the middle of a call."""
    try:
        while True:
            if isinstance(request := pickle.load(requests), int):
                calls.cancel_up_to(request)
            else:
                inbox.put(request)
    finally:
        os._exit(0)


def _load(*settings: Any) -> Any:
    try:
        from agentd.inference.worker.engine import Engine
    except (
        ImportError,
        OSError,
        RuntimeError,
        AttributeError,
    ) as error:  # the last three: its native library
        raise ModelError(f"Cannot load llama.cpp: {error}. To mend it, {REINSTALL}.") from error
    return Engine(*settings)


def _reply(replies: BinaryIO, reply: object) -> None:
    pickle.dump(reply, replies)
    replies.flush()


if __name__ == "__main__":
    main()
