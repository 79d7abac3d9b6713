"""Carries out one intent: ground, guard, act, verify."""

import asyncio
import contextlib
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

import structlog

from agentd.actuation import actions
from agentd.actuation.executor import Executor
from agentd.actuation.guard import Guard, RefusedError
from agentd.agent.aiming import Aimer, NotFoundError, has_moved, is_redrawn, looks_the_same
from agentd.agent.config.conditions import Condition
from agentd.agent.config.game import GameConfig
from agentd.agent.config.intents import Intent, Verb
from agentd.agent.config.tasks import Step
from agentd.agent.evidence import Baseline
from agentd.agent.judge import Judge
from agentd.agent.outcome import Cause, Finding, Verdict
from agentd.agent.senses import Deadline, Senses
from agentd.agent.state import RunState
from agentd.agent.verification import Claim, Verifier
from agentd.grounding.result import Grounding
from agentd.inference.model import ModelCallError
from agentd.perception.geometry import Box, Point
from agentd.perception.observation import Observation, Scene

log = structlog.get_logger()

_SCROLL_NOTCHES = 3
_WATCH_S = 0.2
"""How long the picture's own motion is watched before a key goes out."""
_MIN_AIMS = 4
_RETRY_S = 0.1
# These may rightly change nothing: a list at its end, a character against a wall.
_OPTIONAL = frozenset({Verb.HOVER, Verb.HOLD, Verb.LOOK, Verb.SCROLL})


@dataclass(frozen=True)
class Order:
    step: Step
    find_s: float
    """How long the target may take to appear."""
    goal: Condition | None = None
    avoid: Sequence[Box] = ()


@dataclass
class Attempt:
    intent: Intent
    finding: Finding = field(default_factory=lambda: Finding(Verdict.INCONCLUSIVE, "it was interrupted"))
    before: Observation | None = None
    grounding: Grounding | None = None
    claim: Claim | None = None
    """Set once input has gone out."""
    final: bool = False
    """No recovery is safe: the guard forbids the action, or only half of it went out."""


class _AimAgainError(Exception):
    """Nothing was pressed, because the screen or the desktop changed on the way."""


class Stepper:
    def __init__(
        self,
        config: GameConfig,
        senses: Senses,
        aimer: Aimer,
        executor: Executor,
        guard: Guard,
        judge: Judge,
        state: RunState,
    ) -> None:
        self._config, self._senses, self._aimer, self._executor = config, senses, aimer, executor
        self._guard, self._judge, self._state = guard, judge, state
        self.verifier = Verifier(senses, judge, state)
        self._pointer_is_free = False

    async def carry_out(self, order: Order, dry: bool = False) -> Attempt:
        """A dry run stops short of all input."""
        assert order.step.intent
        attempt = Attempt(order.step.intent)
        try:
            if attempt.intent.verb in (Verb.WAIT, Verb.WAIT_FOR):
                attempt.finding = await self._wait(order, attempt, dry)
            else:
                attempt.finding = await (self._rehearse if dry else self._persist)(order, attempt)
        except NotFoundError as error:
            attempt.before, attempt.finding = error.seen, _not_found(error)
        except ModelCallError as error:
            attempt.finding = Finding(Verdict.INCONCLUSIVE, str(error), Cause.GROUNDING)
        except RefusedError as error:
            attempt.final = error.lasting or error.partial
            attempt.finding = Finding(
                Verdict.REFUTED, f"refused: {error}", Cause.PLAN if error.lasting else Cause.INPUT
            )
        return attempt

    async def clear_view(self) -> None:
        """Takes the pointer off the labels, unless it is where a step wanted it."""
        if self._pointer_is_free and self._senses.observation and not self._senses.closed:
            await self._aimer.park(self._senses.observation)

    async def _rehearse(self, order: Order, attempt: Attempt) -> Finding:
        attempt.before, groundings = await self._find(
            order, attempt, Deadline(self._state, order.find_s), False
        )
        for grounding in groundings:
            _log_grounding(grounding, attempt.before)
        return Finding(Verdict.INCONCLUSIVE, "dry run: nothing was sent")

    async def _persist(self, order: Order, attempt: Attempt) -> Finding:
        deadline, aims = Deadline(self._state, order.find_s), 0
        while True:
            aims += 1
            try:
                return await self._act(order, attempt, deadline)
            except (RefusedError, _AimAgainError) as error:
                if isinstance(error, RefusedError) and (error.lasting or error.partial):
                    raise
                log.debug("aim_again", reason=str(error))
                if aims >= _MIN_AIMS and deadline.passed(None):
                    cause = Cause.INPUT if isinstance(error, RefusedError) else Cause.GAME
                    return Finding(Verdict.INCONCLUSIVE, f"nothing was sent: {error}", cause)
                await asyncio.sleep(_RETRY_S)

    async def _act(self, order: Order, attempt: Attempt, deadline: Deadline) -> Finding:
        last_point = attempt.grounding.point if attempt.grounding else None
        before, groundings = await self._find(order, attempt, deadline, True)
        attempt.before, grounding = before, attempt.grounding
        if grounding and grounding.point != last_point:
            for each in groundings:
                _log_grounding(each, before)
        with self._senses.watch(before.frame) as envelope:
            if grounding:
                hovered = await self._approach(grounding, before, attempt.intent, last_point)
            else:
                hovered = before
                await asyncio.sleep(before.frame.time + _WATCH_S - time.perf_counter())
            target = grounding.box if grounding else None
            baseline = Baseline(before, hovered, envelope, target, self._senses.activity)
            claim = await self._claim(order, baseline, grounding)
            frame = await self._senses.next_frame()
            if (
                grounding
                and grounding.box
                and is_redrawn(grounding.box, hovered.frame, frame)
                and last_point is None
            ):
                raise _AimAgainError("the target changed at the last moment")
        action = self._action(attempt.intent, [g.point for g in groundings if g.point], hovered)
        with self._senses.watch(frame) as since:
            await self._send(action, hovered, attempt, claim)
            log.info("acted", action=repr(action))
            if attempt.intent.targets or attempt.intent.verb is Verb.LOOK:
                self._pointer_is_free = attempt.intent.verb not in (Verb.HOVER, Verb.LOOK)
            if order.step.expect and any(leaf.text or leaf.no_text for leaf in order.step.expect.leaves()):
                await self.clear_view()
            return await self.verifier.verify(claim, order.step.timeout_s, None if grounding else since)

    async def _find(
        self, order: Order, attempt: Attempt, deadline: Deadline, may_park: bool
    ) -> tuple[Observation, list[Grounding]]:
        targets = attempt.intent.targets
        if not targets:
            while (seen := await self._senses.look()).scene is Scene.LOADING and not deadline.passed(None):
                pass  # a key sent into a loading screen is lost; a dark title card gets it in the end
            return seen, []
        # A menu that opened under a hover would close.
        may_park = may_park and (self._pointer_is_free or self._executor.pointer_target is None)
        seen, first = await self._aimer.find(targets[0], deadline, order.avoid, may_park)
        attempt.grounding, groundings = first, [first]
        for target in targets[1:]:
            groundings.append(await self._aimer.locate(target, seen))
            if groundings[-1].point is None:
                raise NotFoundError(target, groundings[-1], seen)
        if attempt.intent.verb not in (Verb.HOVER, Verb.SCROLL):
            for point in (grounding.point for grounding in groundings if grounding.point):
                if entry := self._guard.forbids(seen, point):
                    attempt.before = seen
                    raise RefusedError(f"'{entry}' is under never_click", lasting=True)
        return seen, groundings

    async def _approach(
        self, grounding: Grounding, before: Observation, intent: Intent, last_point: Point | None
    ) -> Observation:
        assert grounding.point and grounding.box
        if intent.verb is Verb.HOVER:
            return before
        hovered = await self._aimer.hover(grounding.point, before)
        self._pointer_is_free = True
        if has_moved(grounding, before, hovered):
            raise _AimAgainError("the target keeps moving")
        # Found at the same place twice, it is the hover that changes its look.
        found_twice = last_point is not None and grounding.box.contains(last_point)
        if not found_twice and not looks_the_same(grounding, before, hovered):
            await self._aimer.park(hovered)
            raise _AimAgainError("the target changed under the pointer")
        return hovered

    async def _claim(self, order: Order, baseline: Baseline, grounding: Grounding | None) -> Claim:
        def held(condition: Condition | None) -> bool:
            views = baseline.unhovered, baseline.hovered
            return condition is not None and any(self._judge.holds(condition, view) for view in views)

        expect, intent = order.step.expect, order.step.intent
        expect_held, goal_held = await self._senses.run(lambda: (held(expect), held(order.goal)))
        optional = intent is not None and intent.verb in _OPTIONAL
        return Claim(baseline, grounding, expect, expect_held, None if goal_held else order.goal, optional)

    async def _send(self, action: actions.Action, seen: Observation, attempt: Attempt, claim: Claim) -> None:
        began = self._state.clock()
        try:
            await self._executor.perform(action, seen)
            attempt.claim = claim
        except RefusedError as error:
            attempt.claim = claim if error.partial else None
            if not error.partial or error.lasting or isinstance(action, actions.Type | actions.Drag):
                raise
            # A press that was cut short is still a press. A hold goes on for the rest of its time.
            if (
                isinstance(action, actions.Hold)
                and (rest := action.seconds - (self._state.clock() - began)) > 0
            ):
                await self._resume_hold(action, rest)

    async def _resume_hold(self, action: actions.Hold, seconds: float) -> None:
        end = self._state.clock() + seconds
        while (rest := end - self._state.clock()) > 0:
            seen = await self._senses.look()
            with contextlib.suppress(RefusedError):
                return await self._executor.perform(actions.Hold(action.chord, rest), seen)
            await asyncio.sleep(_RETRY_S)
        return None

    def _action(self, intent: Intent, points: list[Point], seen: Observation) -> actions.Action:
        match intent.verb:
            case Verb.CLICK:
                return actions.Click(points[0])
            case Verb.RIGHT_CLICK:
                return actions.Click(points[0], "right")
            case Verb.DOUBLE_CLICK:
                return actions.Click(points[0], count=2)
            case Verb.HOVER:
                return actions.Move(points[0])
            case Verb.DRAG:
                return actions.Drag(points[0], points[1])
            case Verb.SCROLL:
                notches = _SCROLL_NOTCHES if intent.text == "down" else -_SCROLL_NOTCHES
                view = seen.frame.popups[-1] if seen.frame.popups else seen.frame.window
                return actions.Scroll(notches, points[0] if points else view.centre)
            case Verb.PRESS:
                return actions.Press(self._config.chord(intent.text))
            case Verb.HOLD:
                return actions.Hold(self._config.chord(intent.text), intent.seconds)
            case Verb.TYPE:
                return actions.Type(intent.text)
            case _:
                return actions.Look(*intent.motion)

    async def _wait(self, order: Order, attempt: Attempt, dry: bool) -> Finding:
        intent, deadline = attempt.intent, Deadline(self._state, order.find_s)
        attempt.before = self._senses.observation
        if intent.verb is Verb.WAIT_FOR:
            if not dry:
                await self.clear_view()
            while not await self._aimer.sees(intent.targets[0], seen := await self._senses.look()):
                if deadline.passed(seen):
                    return Finding(Verdict.REFUTED, f"'{intent.targets[0]}' did not appear", Cause.GAME)
        while not dry and (rest := intent.seconds - deadline.elapsed) > 0:
            await asyncio.sleep(min(rest, _RETRY_S))
        if order.step.expect and not dry:
            return await self.verifier.await_condition(order.step.expect, order.step.timeout_s)
        return Finding(Verdict.CONFIRMED, "it is there" if intent.targets else "the time has passed")


def _not_found(error: NotFoundError) -> Finding:
    if error.seen.scene is Scene.LOADING:
        return Finding(Verdict.INCONCLUSIVE, str(error), Cause.GAME)
    return Finding(Verdict.REFUTED, str(error), Cause.GROUNDING if error.seen.labels else Cause.PERCEPTION)


def _log_grounding(grounding: Grounding, seen: Observation) -> None:
    log.info(
        "aimed",
        point=grounding.point,
        box=grounding.box,
        mark=grounding.mark.id if grounding.mark else None,
        label=(grounding.mark.text or grounding.mark.kind.value) if grounding.mark else None,
        path=grounding.path,
        confidence=round(grounding.confidence, 3),
        scene=seen.scene.value,
    )
