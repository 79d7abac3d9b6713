"""Carries out a steering intent. The helm does the fast part; this says when it is over, and how."""

import asyncio
import math
import time
from dataclasses import dataclass, field
from functools import partial

import structlog

from agentd.agent.conditions.evaluator import ConditionEvaluator
from agentd.agent.observer import InterruptionError, Observer
from agentd.agent.step.steering.naming import Namer
from agentd.agent.step.steering.troubles import menu_on, news_on, trouble, wording
from agentd.agent.step.stepper import StepRequest, StepResult
from agentd.agent.tick.gate import Gate
from agentd.agent.tick.helm import Helm
from agentd.agent.tick.live import LiveConditions
from agentd.config.conditions import Condition
from agentd.config.intents import Intent, Manoeuvre
from agentd.config.tasks import Step
from agentd.game.lifecycle import GameClosedError
from agentd.grounding.things import describe
from agentd.perception.observation import Observation, Scene
from agentd.run.outcome import Cause, Finding, Verdict
from agentd.steering.pilot import Pilot

log = structlog.get_logger()

_ERRAND_S = 60.0
"""For a step that ends by itself and has no `timeout_s`."""
_LONGEST_MENU_S = 15.0
_POLL_S = 0.1
_READING_SHARE = 0.2
"""Of the time. Reading text must leave the processor to the tick."""
_PICTURES_EVERY_S = 0.4
_DOUBT_S, _PATIENCE_S, _FIRST_TRIAL_S = 1.0, 1.5, 5.0


def _time_for(step: Step) -> float:
    assert step.intent
    is_errand = step.expect or any(order.manoeuvre is Manoeuvre.WALK_TO for order in step.intent.orders)
    has_timeout = "timeout_s" in step.model_fields_set
    return step.intent.seconds or (_ERRAND_S if is_errand and not has_timeout else step.timeout_s)


@dataclass
class _Leg:
    """One stretch of a step, up to an interrupt or a failure."""

    seen: Observation
    seconds: float
    until: Condition | None
    held_before: bool = False
    read_at: float = field(default_factory=time.perf_counter)


class Steerer:
    def __init__(
        self,
        observer: Observer,
        helm: Helm,
        namer: Namer,
        evaluator: ConditionEvaluator,
        live: LiveConditions,
        gate: Gate,
    ) -> None:
        self._observer, self._helm, self._namer = observer, helm, namer
        self._evaluator, self._live, self._gate = evaluator, live, gate
        self._in_play: set[str] | None = None
        self._unfinished: tuple[Step, float] | None = None
        """A step that was broken off, and the time that it has had."""

    async def carry_out(
        self, endless: Intent | None, done_when: Condition | None, request: StepRequest, dry: bool
    ) -> StepResult:
        """`endless` is the steering that a goal ends with. It has no time limit, and stops at `done_when`."""
        result, step = StepResult(request), request.step
        is_endless = step.intent == endless and not step.model_fields_set & {"timeout_s", "expect"}
        try:
            seen = result.before = await self._await_play(request.find_s)
            if menu := menu_on(seen, self._in_play):
                result.finding = menu
            elif dry:
                result.finding = Finding(Verdict.INCONCLUSIVE, "dry run: nothing was sent")
            else:
                leg = (
                    _Leg(seen, math.inf, done_when)
                    if is_endless
                    else _Leg(seen, _time_for(step), step.expect)
                )
                result.finding = await self._steer(step, leg)
        except InterruptionError:
            result.interrupted = True
        except GameClosedError:
            if not (self._evaluator.holds(step.expect, None) if step.expect else is_endless):
                raise
            result.finding = Finding(Verdict.CONFIRMED, "the game closed")
        return result

    async def _await_play(self, seconds: float) -> Observation:
        await self._gate.wait()
        async for seen, late in self._observer.looks(self._observer.deadline(min(seconds, _LONGEST_MENU_S))):
            is_loading = seen.scene is Scene.LOADING and (seen.labels or not seen.frame.pixels.any())
            if late or not (is_loading or menu_on(seen, self._in_play)):
                break
        return seen

    async def _steer(self, step: Step, leg: _Leg) -> Finding:
        assert step.intent
        observer, helm, seen = self._observer, self._helm, leg.seen
        if leg.until and leg.until.is_relative:
            leg.until = await observer.run(
                partial(leg.until.pinned, partial(self._evaluator.reading, seen=seen))
            )
        if leg.until:
            leg.held_before = await observer.run(partial(self._evaluator.seems, leg.until, seen))
        had = self._unfinished[1] if self._unfinished and self._unfinished[0] is step else 0.0
        helm.cleared_at, began, finding = seen.frame.time, observer.clock() - had, None
        frame = await observer.next_frame()
        with helm.steering(self._namer.targets(step.intent.orders, frame), frame) as pilot:
            log.info("acted", action="steered")
            watches = [self._until_over(step, pilot, leg, began), self._keep_reading(step, pilot, leg)]
            tasks = [asyncio.create_task(watch) for watch in (*watches, self._keep_naming(pilot))]
            try:
                done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
                finding = next(task for task in reversed(tasks) if task in done).result()
            finally:
                for task in tasks:
                    task.cancel()
                is_over = finding and not finding.cause
                self._unfinished = None if is_over else (step, observer.clock() - began)
                observer.input_at = time.perf_counter()
        return finding

    async def _until_over(self, step: Step, pilot: Pilot, leg: _Leg, began: float) -> Finding:
        helm, known = self._helm, pilot.player.response
        while True:
            await self._observer.frame_since(time.perf_counter() + _POLL_S / 2)
            if not known and (known := pilot.player.response):
                _log_player(pilot)
                self._in_play = wording(leg.seen).union(self._in_play or ())
            if pilot.has_arrived and not step.expect:
                return Finding(Verdict.CONFIRMED, "the player has arrived")
            is_over = self._observer.clock() - began >= leg.seconds
            if finding := trouble(helm, pilot, is_over, news_on(leg.seen, self._in_play)):
                return finding
            if is_over:
                return await self._timed_out(step, pilot, leg)

    async def _timed_out(self, step: Step, pilot: Pilot, leg: _Leg) -> Finding:
        if step.expect and leg.until:
            seen = await self._observer.look(self._evaluator.worded_areas(leg.until))
            if await self._observer.run(partial(self._evaluator.holds, leg.until, seen)):
                return Finding(Verdict.CONFIRMED, f"{leg.until} holds", specific=not leg.held_before)
            unmet = await self._observer.run(partial(self._evaluator.unmet, leg.until, seen))
            return Finding(Verdict.REFUTED, f"the time ran out, and {unmet}", Cause.PLAN)
        if errand := next((t.order for t in pilot.targets if t.order.manoeuvre is Manoeuvre.WALK_TO), None):
            why = "is stuck at a wall" if pilot.obstacles.stuck else "has not got there"
            return Finding(Verdict.REFUTED, f"the time to {errand} ran out, and the player {why}", Cause.PLAN)
        if pilot.player.trying_since is not None:
            return Finding(Verdict.INCONCLUSIVE, "the time is up, and at the end the player did not answer")
        return Finding(Verdict.CONFIRMED, f"it steered for {leg.seconds:g} s")

    async def _keep_reading(self, step: Step, pilot: Pilot, leg: _Leg) -> Finding:
        """Watches for the step's end, for interrupts and for menus."""
        observer, evaluator, until = self._observer, self._evaluator, leg.until
        is_worded = bool(until and self._live.needs_marks(until))
        while True:
            seen = Observation(await observer.frame_since(time.perf_counter() + _POLL_S), (), Scene.WORLD)
            if is_read := self._is_reading_due(pilot, leg, is_worded or observer.is_interruptible):
                seen = leg.seen = await observer.look(*([evaluator.worded_areas(until)] if until else ()))
                leg.read_at = time.perf_counter()
            if until and (is_read or not is_worded):
                holds = await observer.run(partial(evaluator.holds, until, seen))
                leg.held_before &= holds is not False
                if holds and (step.expect or not leg.held_before):
                    return Finding(Verdict.CONFIRMED, f"{until} holds", specific=not leg.held_before)
            if is_read:
                await observer.check_interrupts(seen)
                if menu := menu_on(seen, self._in_play):
                    return menu
                self._helm.cleared_at, self._helm.needs_a_look = seen.frame.time, False

    def _is_reading_due(self, pilot: Pilot, leg: _Leg, needs_words: bool) -> bool:
        now, player = time.perf_counter(), pilot.player
        rested = now - leg.read_at
        is_deaf = now - (player.trying_since or now) > (0 if player.response else _FIRST_TRIAL_S)
        is_wanted = needs_words or self._helm.needs_a_look or (is_deaf and rested > _DOUBT_S)
        return is_wanted and rested >= leg.seen.seconds * (1 / _READING_SHARE - 1)

    async def _keep_naming(self, pilot: Pilot) -> Finding:
        """It never ends. Models are asked here, so that neither the tick nor the watch waits for them."""
        helm, asked = self._helm, dict.fromkeys(pilot.targets, -math.inf)
        while True:
            now = (await self._observer.frame_since(time.perf_counter() + _PICTURES_EVERY_S)).time
            await self._namer.match_pictures([*(t.words for t in pilot.targets), *filter(None, [helm.me])])
            for target in pilot.targets:
                is_missing = (
                    target.order.manoeuvre is Manoeuvre.WALK_TO and now - pilot.steering_since > _DOUBT_S
                )
                if (
                    target.was_seen
                    or pilot.player.trying_since is not None
                    or not (target.rivals or is_missing)
                ):
                    continue
                if asked[target] == -math.inf or any(k not in target.words.recognised for k in target.rivals):
                    await self._namer.settle(target)
                    asked[target] = asked[target] if asked[target] > -math.inf else time.perf_counter()
                target.is_ambiguous = (
                    bool(target.rivals) and time.perf_counter() - asked[target] > _PATIENCE_S
                )


def _log_player(pilot: Pilot) -> None:
    thing = pilot.player.thing
    name = describe(thing.kind, pilot.world.kinds) if thing and thing.kind else "the middle of the view"
    log.info("plan", text=f"the player is {name}, moved by {pilot.player.device}", purpose="steer")
