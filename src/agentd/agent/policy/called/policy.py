"""The Policy that waits for another program's calls. Meanwhile the tick, reflexes and `stop_when` go on.

A step is handed to the Policy for written steps. A goal has its own Validator, so it gets a loop of its own.
"""

import asyncio
import re
from collections.abc import Awaitable, Callable, Collection, Coroutine
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol

import structlog

from agentd.agent.observer import Observer
from agentd.agent.policy.called.calls import Answer, Call, Caller, Do, Holds, Leave, LookCall, Reach
from agentd.agent.policy.called.watching import Watcher
from agentd.agent.policy.decisions import Decision, Done, Policy, Stop
from agentd.agent.policy.scripted.policy import ScriptedPolicy
from agentd.agent.recovery.ladder import Ladder, Rung
from agentd.agent.step.runner import Result, StepRunner
from agentd.agent.step.stepper import StepRequest
from agentd.agent.tick.reflexes import HeldKeys
from agentd.agent.validator.validator import Check, CheckResult, Validator
from agentd.config.intents import MAX_SECONDS, WAITS
from agentd.config.tasks import STEP_TIMEOUT_S, Step, Task
from agentd.perception.observation import Observation
from agentd.run.numbering import CALL
from agentd.run.outcome import Cause, Ending, Finding, Outcome, Verdict
from agentd.run.state import RunState

log = structlog.get_logger()

_POLL_S = 0.05
_PAUSED_AT_THE_END_S = 3.0
_SKIPPED = Finding(Verdict.INCONCLUSIVE, "no step had to be taken")


class GoalLoop(Protocol):
    policy: Policy

    async def play(self) -> Ending: ...

    async def rehearse(self) -> Ending: ...


@dataclass
class CalledPolicy:
    task: Task
    """The run's own, which has no steps."""
    caller: Caller
    admit: Callable[[Task], Awaitable[None]]
    """Prepares the run for conditions and texts that it did not know at its start."""
    follow: Callable[[Task], Policy]
    pursue: Callable[[Task, int | None], Awaitable[GoalLoop]]
    """Given a goal, and the actions that are left."""
    watcher: Watcher
    validator: Validator
    runner: StepRunner
    ladder: Ladder
    observer: Observer
    held_keys: HeldKeys
    state: RunState
    folder: Path
    max_actions: int | None
    is_dry: bool
    needs_a_settled_screen = False
    _call: Call | None = None
    _policy: Policy | None = None
    """That of the call under way."""
    _finding: Finding = _SKIPPED
    _setback: Stop | None = None
    """Where the latest step or goal has failed, or stayed without proof."""
    _failed_step: tuple[int, str] | None = None
    _is_in_doubt: bool = False
    """There was a setback since the Validator last confirmed anything."""
    _end: Done | Stop | None = None
    _steps: int = 0
    _rounds: int = 0
    _actions: int = 0

    @property
    def steps_taken(self) -> int:
        return self._steps + (self._policy.steps_taken if self._policy else 0)

    @property
    def rounds_finished(self) -> int:
        policy = self._policy
        return self._rounds + (policy.cursor.rounds_finished if isinstance(policy, ScriptedPolicy) else 0)

    @property
    def current(self) -> tuple[int, str] | None:
        return self._policy.current if self._policy else self._failed_step

    @property
    def aim(self) -> str:
        return _unnumbered(self._policy.aim) if self._policy else ""

    @property
    def aftermath(self) -> str:
        return self._policy.aftermath if self._policy else ""

    async def attend(self, play: Callable[[], Coroutine[Any, Any, Ending]]) -> Ending:
        """Runs the loop, and breaks off a call that is withdrawn."""
        self.caller.begin(self.folder)
        while True:
            playing, paused_s = asyncio.create_task(play()), 0.0
            try:
                while (is_leaving := isinstance(self._call, Leave)) or not self._is_withdrawn:
                    if (await asyncio.wait([playing], timeout=_POLL_S))[0]:
                        return playing.result()
                    paused_s = paused_s + _POLL_S if is_leaving and self.state.pauses else 0
                    if paused_s > _PAUSED_AT_THE_END_S:  # nobody is left to bring the game back
                        why = ", ".join(self.state.pauses)
                        return Ending(Outcome.UNVERIFIED, f"The end could not be judged: {why}.")
            finally:
                playing.cancel()
                await asyncio.gather(playing, return_exceptions=True)
            withdrawn = Ending(Outcome.FAILED, f"The call was withdrawn. {self.aftermath}".rstrip())
            (self._settle if self._policy else self._answer)(withdrawn)

    async def decide(self, seen: Observation | None) -> Decision:
        while self._end is None:
            if self._policy is None:
                if last := await self._take(await self._next_call()):
                    return last
            elif isinstance(decision := await self._policy.decide(seen), Done):
                self._settle(self._finding)
            elif isinstance(decision, Stop):
                self._settle(Ending(Outcome.FAILED, _unnumbered(decision.reason), decision.cause))
            elif isinstance(decision, StepRequest) and decision.intent.verb not in WAITS:
                self._actions += 1
                return self._out_of_actions(self._actions - 1) or decision
            else:
                return decision
        return self._end

    async def record(self, result: Result) -> None:
        finding = self._finding = result.finding
        if isinstance(result, CheckResult) and finding.verdict is Verdict.CONFIRMED:
            self._is_in_doubt = False
        if self._policy:
            await self._policy.record(result)
        elif finding.cause:  # the run's own `done_when`
            reason = f"The goal was not reached: {finding.reason}"
            is_unknown = finding.verdict is Verdict.INCONCLUSIVE
            self._end = Stop(Outcome.UNVERIFIED if is_unknown else Outcome.FAILED, reason, finding.cause)
        else:
            self._end = Done()

    def allowed_rungs(self, result: Result) -> Collection[Rung] | None:
        return self._policy.allowed_rungs(result) if self._policy else []

    async def take_rung(self, rung: Rung, result: Result) -> bool:
        """Another way is for the caller to choose."""
        return False

    @property
    def _is_withdrawn(self) -> bool:
        return self._call is not None and self.caller.has_withdrawn

    async def _next_call(self) -> Call:
        dozing = asyncio.create_task(self.observer.doze(MAX_SECONDS))  # lets the tick slow down
        try:
            self._call = await self.caller.next_call()
        finally:
            dozing.cancel()
        return self._call

    async def _take(self, call: Call) -> Decision | None:
        """A decision only where the run is to end."""
        if isinstance(call, Leave):
            return call.failure or self._last_word()
        log.debug(CALL)
        self._failed_step = None
        match call:
            case LookCall():
                self._answer(await self.watcher.look())
            case Holds(condition):
                await self.admit(Task(steps=(Step(check=condition),)))
                self._answer(await self.watcher.holds(condition))
            case Do(task):
                await self.admit(task)
                self.runner.last = None  # or the ladder could take an earlier call's click again
                self._policy, self._finding = self.follow(task), _SKIPPED
            case Reach(task):
                if stop := self._out_of_actions(self._actions):
                    return stop
                await self.admit(task)
                await self._reach(task)
        return None

    async def _reach(self, task: Task) -> None:
        loop = await self.pursue(task, self.max_actions and self.max_actions - self._actions)
        self._policy = loop.policy
        log.info("plan", text=f"Goal: {task.goal}")
        ending = await (loop.rehearse() if self.is_dry else loop.play())
        aftermath = "" if ending.outcome is Outcome.SUCCESS else loop.policy.aftermath
        self.validator.note_goal(ending)
        self._is_in_doubt = False
        self._settle(replace(ending, reason=f"{_unnumbered(ending.reason)} {aftermath}".rstrip()))

    def _settle(self, answer: Finding | Ending) -> None:
        """The end of a step or a goal."""
        self._setback = self._failed_step = None
        if isinstance(answer, Ending) and answer.outcome is not Outcome.SUCCESS:
            has_failed = answer.outcome is Outcome.FAILED
            self._setback = Stop(
                Outcome.FAILED if has_failed else Outcome.UNVERIFIED, answer.reason, answer.cause
            )
            self._failed_step, self._is_in_doubt = self.current if has_failed else None, True
            self.ladder.begin_anew()
        self._answer(answer)

    def _answer(self, answer: Answer) -> None:
        if isinstance(self._call, Reach) and self._policy:
            self._actions += self._policy.steps_taken
        self._steps, self._rounds = self.steps_taken, self.rounds_finished
        self._policy = self._call = None
        self.held_keys.keep(())
        self.ladder.rung = None
        self.caller.answer(answer)

    def _last_word(self) -> Decision:
        if self.task.done_when:
            log.debug(CALL)
            self._failed_step = None
            return Check(1, STEP_TIMEOUT_S)
        if self._is_in_doubt:
            doubt = Stop(Outcome.UNVERIFIED, "No check or goal was confirmed after the last setback.")
            return self._setback or doubt
        return Done()

    def _out_of_actions(self, taken: int) -> Stop | None:
        if self.max_actions is None or taken < self.max_actions:
            return None
        return Stop(Outcome.FAILED, f"The budget of {self.max_actions} actions ran out.", Cause.PLAN)


def _unnumbered(words: str) -> str:
    """Each call counts its steps from 1, so the number would mislead."""
    return re.sub(r"^step \d+ ", "the step ", re.sub(r"^Step \d+ ", "The step ", words))
