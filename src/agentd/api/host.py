"""The run's end of a script's pipes: requests become calls for the Policy, and answers become replies."""

import asyncio
import contextlib
import pickle
import re
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import IO

import cv2
import numpy as np

from agentd.agent.daemon import Daemon
from agentd.agent.policy.called.calls import Answer, Call, Do, Holds, Leave, LookCall, Reach, Sight
from agentd.agent.policy.decisions import Stop
from agentd.agent.session.goals import checked_task, choose_task
from agentd.api.flags import Flags
from agentd.api.messages import Ended, Ready, Request
from agentd.api.values import Mark, Result, Screen, StepError
from agentd.config.game import GameConfig
from agentd.config.tasks import Task, walk
from agentd.errors import AgentdError, UsageError
from agentd.perception.grids import shown_marks
from agentd.run.events import Events
from agentd.run.narrator import warn
from agentd.run.outcome import Cause, Ending, Finding, Outcome


def host(requests: IO[bytes], replies: IO[bytes]) -> None:
    """One run, from the script's flags to its last reply."""
    events, line = Events(), requests.readline()
    if not line:  # the script has gone already
        return
    with contextlib.closing(ScriptCaller(requests, replies)) as script, events.heard_by(warn):
        try:
            flags = Flags.of(Request.of(line).arguments[0])
            if flags.verbose:
                sys.stdout = sys.stderr
            plan = replace(flags.plan(), caller=script)
            daemon = Daemon(plan, events)
            script.attend(daemon, plan.config)
            ending, _ = daemon.run()
            script.send(Ended(Result(ending.outcome.value, ending.reason + daemon.aside), script.has_left))
        except AgentdError as error:
            script.send(error)
            script.send(Ended(Result(Outcome.ERROR.value, str(error)), was_asked=False))


class ScriptCaller:
    """The Policy's `Caller`."""

    def __init__(self, requests: IO[bytes], replies: IO[bytes]) -> None:
        self._requests, self._replies = requests, replies
        self._sender = ThreadPoolExecutor(1, "replies")  # a full pipe must not hold up the tick
        self._calls: asyncio.Queue[Call] = asyncio.Queue()
        self._loop: asyncio.AbstractEventLoop | None = None
        self.has_withdrawn = self.has_left = False

    def attend(self, daemon: Daemon, config: GameConfig) -> None:
        self._daemon, self._config = daemon, config
        threading.Thread(target=self._listen, name="requests", daemon=True).start()

    def begin(self, folder: Path) -> None:
        self._loop = asyncio.get_running_loop()
        self.send(Ready(folder.absolute()))

    async def next_call(self) -> Call:
        call = await self._calls.get()
        self.has_left = isinstance(call, Leave)
        return call

    def answer(self, answer: Answer) -> None:
        if isinstance(answer, Finding | Ending):  # a reason may quote a secret that was typed
            answer = replace(answer, reason=self._daemon.conceal(answer.reason))
        self.send(reply_to(answer))

    def send(self, reply: object) -> None:
        self._sender.submit(self._write, reply)

    def close(self) -> None:
        self._sender.shutdown()
        with contextlib.suppress(OSError):
            self._replies.close()

    def _write(self, reply: object) -> None:
        with contextlib.suppress(OSError):  # the script has gone, which `_listen` deals with
            pickle.dump(reply, self._replies)
            self._replies.flush()

    def _listen(self) -> None:
        is_leaving = False
        while True:
            try:
                request = Request.of(self._requests.readline())
            except (OSError, ValueError):
                break
            is_leaving = is_leaving or request.name in ("leave", "fail")
            if request.name == "stop" or self._loop is None:
                self._daemon.stop(
                    str(request.arguments[0]) if request.arguments else "Stopped by the script."
                )
            elif request.name == "withdraw":
                self.has_withdrawn = True
            else:
                self._pass_on(request, self._loop)
        if not is_leaving:
            self._daemon.stop("The script has gone.")

    def _pass_on(self, request: Request, loop: asyncio.AbstractEventLoop) -> None:
        try:
            call = call_of(request, self._config)
        except Exception as fault:  # noqa: BLE001 - without this thread, the script would wait for ever
            error = UsageError(str(fault))
            self.send(error if request.name == "holds" else StepError(str(error), Cause.PLAN.value))
            return
        self.has_withdrawn = isinstance(call, Leave)
        with contextlib.suppress(RuntimeError):  # the run has just ended
            loop.call_soon_threadsafe(self._calls.put_nowait, call)


def call_of(request: Request, config: GameConfig) -> Call:
    """Raises UsageError for what the config itself could not hold."""

    def one_step(step: object, field: str = "") -> Do:
        try:
            return Do(_typeable(checked_task(config, {"steps": [step], "strict": True})))
        except UsageError as error:
            raise UsageError(re.sub(rf"(?m)^steps\[1\](\.{field})?[.:] ?", "", str(error))) from error

    match request.name, request.arguments:
        case "do", (step,):
            return one_step(step, "intent")
        case "holds", (condition,):
            if not isinstance(condition, dict):
                raise UsageError('Write the condition as a dict, such as {"text": "Options"}.')
            check = one_step({"check": condition}, "check").task.steps[0].check
            assert check
            return Holds(check)
        case "reach", (str(goal), str() | None as until_text):
            return Reach(_typeable(choose_task(config, None, goal, until_text)[1]))
        case "look", ():
            return LookCall()
        case "leave", ():
            return Leave()
        case "fail", (str(reason), cause):
            return Leave(Stop(Outcome.FAILED, reason, next((c for c in Cause if c == cause), None)))
    raise UsageError('Write the goal as a string, such as "turn off the music".')


def _typeable(task: Task) -> Task:
    """A secret that is not set is refused now, or it would end the run."""
    for _, step in walk(task.steps):
        _ = step.intent and step.intent.typed
    return task


def reply_to(answer: Answer) -> object:
    match answer:
        case Finding(verdict, reason):
            return Result(verdict.value, reason)
        case Ending(Outcome.FAILED, reason, cause):
            return StepError(reason, cause and cause.value)
        case Ending(outcome, reason):
            return Result(outcome.value, reason)
        case Sight(seen, sensors):
            marks = (
                Mark(m.id, _plain(*m.box), m.text, m.kind.value, m.state, m.looks.symbol, m.looks.colour)
                for m in shown_marks(seen)
            )
            pixels = np.asarray(cv2.cvtColor(seen.frame.pixels, cv2.COLOR_BGR2RGB), np.uint8)
            return Screen(tuple(marks), seen.scene.value, sensors, pixels)
    return None if answer is None else bool(answer)


def _plain(x0: int, y0: int, x1: int, y1: int) -> tuple[int, int, int, int]:
    return int(x0), int(y0), int(x1), int(y1)
