"""`agentd.play`. The run has a process of its own, so that no script can stall the tick."""

import os
import threading
import weakref
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self, cast

from agentd.api.messages import Ended, Ready, Request
from agentd.api.process import RunProcess
from agentd.api.values import Result, RunEndedError, Screen, StepError
from agentd.errors import AgentdError

__tracebackhide__ = True  # pytest then shows the line of the test, and not ours

_BROKEN_OFF = ("error", "game_lost", "stopped")


def play(
    game: str | os.PathLike[str] | None = None,
    *,
    window: str | None = None,
    task: str | None = None,
    goal: str | None = None,
    until_text: str | None = None,
    model: str | os.PathLike[str] | None = None,
    model_url: str | None = None,
    max_seconds: float | None = None,
    max_actions: int | None = None,
    headless: bool = False,
    overlay: bool | Literal["beside", "over"] = True,
    dry_run: bool = False,
    wait: bool = False,
    out: str | os.PathLike[str] | None = None,
    record_mb: float = 200,
    metrics_port: int | None = None,
    metrics_host: str = "127.0.0.1",
    home: str | os.PathLike[str] | None = None,
    verbose: bool = False,
) -> "Game":
    """Starts a run that does what the script says, and returns once the game's window is there.

    `game` is a known game or a config file, and the keywords are the flags of `agentd run`. A `task` lends
    its `launch`, `stop_when` and `done_when`, but not its steps. `home` is a folder that the game gets as its
    home. `verbose` prints each step on stderr.
    """
    keywords = dict(locals())
    return Game(RunProcess(is_detached=False), keywords)


class Game:
    """A run, made by `play`. Leaving its `with` block ends it.

    Any thread may call it, and calls take turns. Each raises RunEndedError once the run is over.
    """

    folder: Path
    """The run folder."""

    def __init__(self, process: RunProcess, flags: Mapping[str, object]) -> None:
        self._process, self._turn = process, threading.Lock()
        self._knows_the_end = False
        weakref.finalize(self, _abandon, process, os.getpid())
        self.folder = cast(Ready, self._ask(Request("start", (flags,)))).folder

    @property
    def result(self) -> Result | None:
        """The run's outcome, as in its summary.json. None until it has ended."""
        return self._process.ended.result if self._process.ended else None

    def do(self, step: str | Mapping[str, Any]) -> Result:
        """Takes a step, written as in a config. Raises StepError if it fails."""
        return cast(Result, self._ask(Request("do", (step,))))

    def look(self) -> Screen:
        """Reads the screen, once it has caught up with the last step."""
        return cast(Screen, self._ask(Request("look")))

    def holds(self, condition: Mapping[str, Any]) -> bool | None:
        """Whether a condition, written as in a config, holds now. None is for unknown."""
        return cast(bool | None, self._ask(Request("holds", (condition,))))

    def reach(self, goal: str, *, until_text: str | None = None) -> Result:
        """Works towards a goal. Raises StepError if it fails; without proof, the result is "unverified"."""
        return cast(Result, self._ask(Request("reach", (goal, until_text))))

    def close(self, error: BaseException | None = None) -> None:
        """Ends the run, and waits for its record. With an `error`, the run has failed because of that.

        Otherwise it raises RunEndedError if the run has broken off and no call has said so.
        """
        farewell = _farewell(error)
        try:
            self._process.send(farewell)
            ended = self._process.wait()
        except KeyboardInterrupt as interrupt:
            self._process.send(_farewell(interrupt))
            raise
        broke_off = not ended.was_asked or ended.result.outcome in _BROKEN_OFF
        is_news, self._knows_the_end = not self._knows_the_end, True
        if broke_off and is_news and farewell.name == "leave":
            raise RunEndedError(ended.result.reason, ended.result.outcome)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        self.close(error)

    def _ask(self, request: Request) -> object:
        request.line()  # a value that cannot be sent is no reason to end the run
        with self._turn:
            try:
                self._process.send(request)
                reply = self._process.receive()
            except BaseException as error:  # such as Ctrl+C, after which nobody would watch the step
                self.close(error)
                raise
        if isinstance(reply, Ended):
            self._knows_the_end = True
            raise RunEndedError(reply.result.reason, reply.result.outcome)
        if isinstance(reply, AgentdError):
            raise reply
        return reply


def _farewell(error: BaseException | None) -> Request:
    if error is None or (isinstance(error, SystemExit) and not error.code):
        return Request("leave")
    if isinstance(error, KeyboardInterrupt):
        return Request("stop", ("Stopped by Ctrl+C.",))
    if isinstance(error, StepError):
        return Request("fail", (str(error), error.cause))
    words = str(error).partition("\n")[0]
    return Request("fail", (f"The script raised {type(error).__name__}: {words:.300}".rstrip(": "), None))


def _abandon(process: RunProcess, owner: int) -> None:
    if os.getpid() != owner:  # a fork of the script is ending
        return
    process.send(Request("stop", ("The script ended without closing the game.",)))
    if threading.current_thread() is threading.main_thread():  # the collector may run on the one that listens
        process.wait()
