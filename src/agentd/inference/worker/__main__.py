"""Reads a preset and its weights, then questions, from stdin. Writes one reply to each, all as pickles."""

import os
import pickle
import queue
import signal
import sys
import threading
from typing import Any, BinaryIO

from agentd.errors import ModelError


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    requests, replies = _take_pipes()
    inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, inbox), daemon=True).start()
    try:
        engine = _load(*inbox.get())
    except ModelError as error:
        _reply(replies, error)
        os._exit(1)
    _reply(replies, None)
    while True:
        try:
            _reply(replies, engine.answer(inbox.get()))
        except ModelError as error:
            _reply(replies, error)


def _take_pipes() -> tuple[BinaryIO, BinaryIO]:
    """Moves the pipes to where no library prints into them, or on Windows waits behind our read of stdin."""
    pipes = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(sys.stderr.fileno(), 1)
    return pipes


def _listen(requests: BinaryIO, inbox: queue.SimpleQueue[Any]) -> None:
    """The pipe closes however the parent ends, and this thread sees that even in the middle of a call."""
    try:
        while True:
            inbox.put(pickle.load(requests))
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
        raise ModelError(
            f"Cannot load llama.cpp: {error}. Run `pip install --force-reinstall llama-cpp-python`."
        ) from error
    return Engine(*settings)


def _reply(replies: BinaryIO, reply: object) -> None:
    pickle.dump(reply, replies)
    replies.flush()


if __name__ == "__main__":
    main()
