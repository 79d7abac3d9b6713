"""The daemon's end of `agentd status|pause|resume|stop`: one JSON request and one JSON reply a connection."""

import dataclasses
import json
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

from agentd.control.background import in_background
from agentd.control.client import FORMAT
from agentd.control.link import Door, Link, open_door
from agentd.run.state import Pause, RunState
from agentd.run.status import Status

_PATIENCE_SECONDS = 2.0
_POLL_SECONDS = 0.1


@contextmanager
def serve(state: RunState, status: Callable[[], Status]) -> Iterator[None]:
    """For the current display. Raises UsageError if it has a daemon already."""
    with (
        closing(open_door()) as door,
        in_background("channel", lambda leaving: _admit(door, leaving, state, status)),
    ):
        yield


def _admit(door: Door, leaving: threading.Event, state: RunState, status: Callable[[], Status]) -> None:
    while not leaving.is_set():
        try:
            link = door.accept(_POLL_SECONDS)
        except OSError:  # out of handles, for now
            leaving.wait(_POLL_SECONDS)
            continue
        if link:  # a thread each, so that a silent client delays nobody
            threading.Thread(target=_attend, args=(link, state, status), name="command", daemon=True).start()


def _attend(link: Link, state: RunState, status: Callable[[], Status]) -> None:
    with closing(link), suppress(OSError):
        reply = _obey(_command(link.receive(_PATIENCE_SECONDS)), state, status)
        link.send(json.dumps({"format": FORMAT, "pid": os.getpid(), **reply}, default=str).encode())


def _command(request: bytes) -> object:
    try:
        return json.loads(request)["command"]
    except (ValueError, LookupError, TypeError, RecursionError):
        return None


def _obey(command: object, state: RunState, status: Callable[[], Status]) -> dict[str, Any]:
    match command:
        case "stop":
            state.stop("Stopped by `agentd stop`.")
        case "pause":
            state.set_pause(Pause.USER)
        case "resume":
            state.resume()
        case "status":
            pass
        case _:
            return {"error": "the commands are status, pause, resume and stop"}
    return dataclasses.asdict(status())
