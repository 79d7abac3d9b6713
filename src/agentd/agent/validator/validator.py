"""The Validator: the only part that can call a run a success. It sees the task and the screen."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import partial

from agentd.agent.conditions.evaluator import ConditionEvaluator
from agentd.agent.observer import Observer
from agentd.agent.tick.gate import Gate
from agentd.agent.validator.by_model import ByModel
from agentd.agent.validator.proof import History
from agentd.agent.validator.readback import ReadBack, Wish
from agentd.config.conditions import Condition
from agentd.config.intents import WAITS, Verb
from agentd.config.tasks import Step, Task
from agentd.game.lifecycle import GameClosedError
from agentd.perception.observation import Observation
from agentd.perception.screens import settled
from agentd.run.outcome import Cause, Ending, Finding, Outcome, Verdict

_SETTLED_S = 0.5
"""How long a condition must hold, as a rule."""
_BLINK_S = 1.3
"""Missing words may only be blinking."""
_UNSETTLED_S = 3.0
"""A screen that has no labels, or never settles, may be a transition."""
_CRASH_S = 2.0
"""How long after the last input a crash still belongs to it."""


class Glance(Enum):
    """How far the Policy has got, when it asks whether the goal is reached before it has finished."""

    MIDWAY = auto()
    """A part of the goal is still to do, so what shows now is no proof, nor will it be while it stays."""
    ON_THE_WAY = auto()
    """Words inside a sentence, as in a tip, do not count."""
    BEFORE_KEEPING = auto()
    """A setting shows, but Apply or Back is still to come."""
    AT_THE_END = auto()


@dataclass(frozen=True)
class Check:
    """A question for the Validator."""

    number: int
    seconds: float
    condition: Condition | None = None
    """None asks about the task itself: its `done_when`, or else its goal."""
    glance: Glance | None = None
    """A glance that finds nothing is no failure."""
    holding: Sequence[str] = ()


@dataclass(frozen=True)
class CheckResult:
    check: Check
    finding: Finding
    """It is `specific` if what holds has come about since the run began to act."""
    hint: str = ""
    """What the Policy may hear of a refusal. It never hears a condition, or it might aim at that."""
    can_tell: bool = True
    """False where the model has not earned the right to judge."""
    holds_anywhere: bool = False
    """The condition can show that a setting was kept from another screen than the setting's own."""


class Validator:
    def __init__(
        self,
        task: Task,
        observer: Observer,
        evaluator: ConditionEvaluator,
        history: History,
        gate: Gate,
        by_model: ByModel | None,
        wishes: Sequence[Wish] = (),
    ) -> None:
        """The last two judge a goal that has no `done_when`."""
        self._task, self._observer, self._evaluator = task, observer, evaluator
        self._history, self._gate, self._by_model = history, gate, by_model
        self._read_back = ReadBack(wishes)
        self._confirmed: Finding | None = None
        self._lapsed: Finding | None = None
        """The last judgement, unless it was a yes."""
        self._old: Condition | None = None
        """The last condition that held, but had held all along."""
        self._proven = self._expected = False

    def words_of(self, check: Check) -> str:
        return (
            f"check {check.condition}"
            if check.condition
            else f"done when {self._task.done_when or self._task.goal}"
        )

    def needs_the_screen(self, check: Check) -> bool:
        condition = check.condition or self._task.done_when
        return condition is None or any(not (leaf.file or leaf.window) for leaf in condition.leaves())

    async def is_worth_judging(self, check: Check) -> bool:
        """A glance is judged in earnest only where the latest observation gives a reason to."""
        condition, seen, history = self._task.done_when, self._observer.observation, self._history
        if check.glance is None or seen is None:
            return True
        if condition is None:
            await self._observer.run(partial(self._read_back.note, seen))
            return (
                check.glance not in (Glance.MIDWAY, Glance.BEFORE_KEEPING)
                and self._by_model is not None
                and self._by_model.can_tell
            )

        def seems_reached() -> bool:
            if check.glance is not Glance.MIDWAY and any(
                history.messages.is_passing(leaf, seen, self._observer.input_began)
                for leaf in condition.leaves()
            ):
                return True
            if not self._evaluator.seems(condition, seen):
                return False
            on_the_way = check.glance is Glance.ON_THE_WAY
            if check.glance is Glance.MIDWAY or (on_the_way and history.only_mentions(condition, seen)):
                history.discount(condition, seen, self._observer.has_acted)
                return False
            return not on_the_way or self._is_news(condition, seen)

        return await self._observer.run(seems_reached)

    async def judge(self, check: Check, seconds: float) -> CheckResult:
        """Waits up to that long for the condition to hold on two settled observations."""
        if condition := check.condition or self._task.done_when:
            finding = await self._judge_condition(condition, seconds)
            holds_anywhere = await self._observer.run(partial(self._history.holds_anywhere, condition))
            result = CheckResult(check, finding, "the Validator does not see it done", True, holds_anywhere)
        else:
            result = await self._judge_goal(check)
            finding = result.finding
        self._lapsed = None if finding.verdict is Verdict.CONFIRMED else finding
        if finding.verdict is Verdict.CONFIRMED:
            self._confirmed = finding
            self._proven |= finding.specific and (self._observer.has_acted or condition is None)
            is_assertion = finding.specific and bool(self._task.steps)  # a check before any input
            self._old = self._old if self._proven or is_assertion else condition
        return result

    def note_step(self, step: Step, finding: Finding) -> None:
        """An `expect` that has come to hold is proof too, until another action follows that could fail."""
        is_idle = step.intent is not None and step.intent.verb in (*WAITS, Verb.HOVER, Verb.LOOK, Verb.SCROLL)
        self._expected = bool(step.expect and finding.specific) or (self._expected and is_idle)

    def note_goal(self, ending: Ending) -> None:
        """A goal on the way has a Validator of its own, whose yes counts as a check does."""
        if ending.outcome is Outcome.SUCCESS:
            self._confirmed = Finding(Verdict.CONFIRMED, ending.reason, specific=True)
            self._lapsed, self._proven = None, True

    async def conclude(self, is_seen: bool) -> Ending:
        """The end of a run whose Policy has done its part."""
        await self.wait_out_a_crash()
        if self._confirmed is None:
            return Ending(
                Outcome.UNVERIFIED,
                "The steps were carried out, but nothing says what success looks like. "
                "Give the task a done_when or a check, or pass --until-text.",
            )
        if self._lapsed and not is_seen:
            return Ending(Outcome.FAILED, f"The goal was not reached: {self._lapsed.reason}", Cause.PLAN)
        if self._old and not (self._proven or self._expected or is_seen):
            return Ending(
                Outcome.UNVERIFIED,
                f"{self._old} holds, but it held from the start and never changed, so it proves nothing. "
                "Give a condition that only the task's result makes true.",
            )
        is_by_checks = self._task.steps and not self._task.done_when
        return Ending(Outcome.SUCCESS, "every check passed" if is_by_checks else self._confirmed.reason)

    async def wait_out_a_crash(self) -> None:
        """A crash on the last input has to end the run before a success can."""
        with contextlib.suppress(GameClosedError):
            await self._observer.next_frame()
            await self._observer.frame_since((self._observer.input_at or 0) + _CRASH_S)
            await self._gate.wait()

    async def _judge_goal(self, check: Check) -> CheckResult:
        """What can be read off the screen needs no model. A setting is read only once it has been kept."""
        assert self._by_model
        read = None if check.glance else await self._read_back.judge(self._observer)
        if read and read.verdict is not Verdict.INCONCLUSIVE:
            return CheckResult(check, read, read.reason, holds_anywhere=read.verdict is Verdict.CONFIRMED)
        finding, can_tell = await self._by_model.judge(), self._by_model.can_tell
        if read and not can_tell:
            finding = replace(finding, reason=f"It could not be read back: {read.reason}. {finding.reason}")
        return CheckResult(check, finding, finding.reason, can_tell)

    async def _judge_condition(self, condition: Condition, seconds: float) -> Finding:
        try:
            return await self._watch(condition, seconds)
        except GameClosedError:
            if not self._evaluator.holds(condition, None):
                unmet = self._evaluator.unmet(condition, None)
                raise GameClosedError(f"The game closed before the task was done: {unmet}.") from None
            return Finding(Verdict.CONFIRMED, f"{condition} holds", specific=True)

    async def _watch(self, condition: Condition, seconds: float) -> Finding:
        observer, evaluator = self._observer, self._evaluator
        first: Observation | None = None
        async for now, late in observer.looks(observer.deadline(seconds), evaluator.worded_areas(condition)):
            truth = await observer.run(partial(evaluator.holds, condition, now))
            passed = partial(self._history.messages.passed, condition, now, observer.input_began)
            if not truth and (shown := await observer.run(passed)):
                first = now = shown
                break
            first = (first or now) if truth else None
            if now.frame.time - first.frame.time >= _time_to_hold(condition, first, now) if first else late:
                break
        if first is None:
            unmet = await observer.run(partial(evaluator.unmet, condition, now))
            return Finding(Verdict.of(truth), unmet, Cause.PLAN)
        if await observer.run(partial(self._history.is_denied, condition, now)):
            return Finding(
                Verdict.INCONCLUSIVE, f"{condition} holds only in a sentence that denies it", Cause.PLAN
            )
        if not self._task.steps and await observer.run(partial(self._history.is_advice, condition, now)):
            return Finding(Verdict.INCONCLUSIVE, f"{condition} holds only in a tip", Cause.PLAN)
        if await observer.run(partial(self._history.is_behind_a_notice, condition, now)):
            return Finding(
                Verdict.INCONCLUSIVE, f"a message hides the screen that {condition} is about", Cause.PLAN
            )
        await observer.next_frame()  # the game must still be there
        is_news = not observer.has_acted or await observer.run(partial(self._is_news, condition, now))
        return Finding(Verdict.CONFIRMED, f"{condition} holds", specific=is_news)

    def _is_news(self, condition: Condition, seen: Observation) -> bool:
        return self._observer.has_acted and self._history.is_news(condition, seen)


def _time_to_hold(condition: Condition, first: Observation, now: Observation) -> float:
    leaves = list(condition.leaves())
    if all(leaf.file or leaf.window for leaf in leaves):
        return _SETTLED_S
    absence = any(leaf.no_text for leaf in leaves)
    if not settled(first, now) or (absence and not now.labels):
        return _UNSETTLED_S
    return _BLINK_S if absence else _SETTLED_S
