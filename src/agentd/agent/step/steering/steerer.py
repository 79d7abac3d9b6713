"""Carries out a steering intent. The helm does the fast part; this says when it is over, and how."""

import asyncio
import math
import time
from dataclasses import dataclass
from functools import partial

import structlog

from agentd.agent.conditions.evaluator import ConditionEvaluator
from agentd.agent.observer import SPARING, InterruptionError, Observer
from agentd.agent.step.steering.menus import MenuWatch
from agentd.agent.step.steering.naming import Namer
from agentd.agent.step.steering.troubles import (
    SIGHTING_S,
    has_recovered,
    is_in_play,
    lacking_control,
    trouble,
)
from agentd.agent.step.stepper import StepResult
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
from agentd.steering.targets import Target

log = structlog.get_logger()

_ERRAND_S = 60.0
"""For a step that ends by itself and has no `timeout_s`."""
_LONGEST_MENU_S = 15.0
_LONGEST_BAR_S = 5.0
_POLL_S = 0.1
_AT_ONCE_S = 0.5
_PROGRESS_S = 30.0
"""Longer than any trouble takes to be noticed."""
_DOUBT_S, _FIRST_TRIAL_S = 1.0, 5.0


def _time_for(step: Step) -> float:
    assert step.intent
    is_errand = step.expect or any(order.manoeuvre is Manoeuvre.WALK_TO for order in step.intent.orders)
    has_timeout = "timeout_s" in step.model_fields_set
    return step.intent.seconds or (_ERRAND_S if is_errand and not has_timeout else step.timeout_s)


@dataclass
class _Course:
    """A step's steering, which outlasts an interrupt and a rung of the ladder."""

    step: Step
    left_s: float
    until: Condition | None
    held_before: bool = False
    targets: list[Target] | None = None
    is_interrupted: bool = False
    trouble: Finding | None = None
    """What ended it last time."""


@dataclass
class Steerer:
    _observer: Observer
    _helm: Helm
    _namer: Namer
    _evaluator: ConditionEvaluator
    _live: LiveConditions
    _gate: Gate
    menus: MenuWatch
    _unfinished: _Course | None = None
    _ended_at: float = -math.inf
    _last_view: Observation | None = None

    async def carry_out(
        self, endless: Intent | None, done_when: Condition | None, result: StepResult, dry: bool
    ) -> None:
        """`endless` is the steering that a goal ends with. It has no time limit, and stops at `done_when`."""
        step = result.request.step
        is_endless = step.intent == endless and not step.model_fields_set & {"timeout_s", "expect"}
        course = self._resumed(step, result.request.find_s) or (
            _Course(step, math.inf, done_when) if is_endless else _Course(step, _time_for(step), step.expect)
        )
        if lack := lacking_control(self._helm, result.intent):
            result.finding, result.final = lack, True
            return
        try:
            await self._take(course, result, dry)
        except InterruptionError:
            result.interrupted = True
        except GameClosedError:
            if not (self._evaluator.holds(step.expect, None) if step.expect else is_endless):
                raise
            result.finding = Finding(Verdict.CONFIRMED, "the game closed")
        course.is_interrupted = result.interrupted
        if result.interrupted or (result.finding.cause and course.targets):
            self._unfinished = course

    def _resumed(self, step: Step, seconds: float) -> _Course | None:
        """After a failure it has at least the rung's time. Once other input has gone out, it starts anew."""
        course = self._unfinished
        if course is None or course.step is not step:
            return None
        self._unfinished = None
        if course.is_interrupted:
            return course
        course.left_s = max(course.left_s, seconds)
        return course if self._observer.input_at == self._ended_at else None

    async def _take(self, course: _Course, result: StepResult, dry: bool) -> None:
        observer, seen = self._observer, self._observer.observation
        await self._gate.wait()
        follows_on = observer.input_at == self._ended_at > time.perf_counter() - _AT_ONCE_S
        if seen and follows_on and not (course.until or course.targets or self.menus.menu_on(seen)):
            result.before = self._last_view  # a game does not wait while the screen is read
        else:
            seen = result.before = await self._await_play(result.request.find_s)
            self._note_reading(seen)
        if menu := self.menus.menu_on(seen):
            result.finding = menu
        elif dry:
            result.finding = Finding(Verdict.INCONCLUSIVE, "dry run: nothing was sent")
        else:
            if course.targets is None:
                await self._prepare(course, seen)
            await self._steer(course, result)

    async def _await_play(self, seconds: float) -> Observation:
        async for seen, late in self._observer.looks(self._observer.deadline(min(seconds, _LONGEST_MENU_S))):
            is_loading = seen.scene is Scene.LOADING and (seen.labels or not seen.frame.pixels.any())
            if late or not (is_loading or self.menus.menu_on(seen)):
                break
        return seen

    async def _prepare(self, course: _Course, seen: Observation) -> None:
        assert course.step.intent
        run = self._observer.run
        if until := course.until:
            course.until = await run(partial(until.pinned, partial(self._evaluator.reading, seen=seen)))
            course.held_before = await run(partial(self._evaluator.seems, course.until, seen))
        course.targets = await self._namer.targets(course.step.intent.orders, seen)

    async def _steer(self, course: _Course, result: StepResult) -> None:
        observer, helm = self._observer, self._helm
        frame, began = await observer.next_frame(), observer.clock()
        areas = [self._evaluator.worded_areas(course.until)] if course.until else []
        with helm.steering(course.targets or (), frame) as pilot, observer.sparing(areas):
            log.info("acted", action="steered")
            watches = self._keep_reading(course, pilot), self._until_over(course, pilot, began)
            tasks = [asyncio.create_task(watch) for watch in (*watches, self._namer.keep_naming(pilot))]
            try:
                done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
                result.finding = next(task for task in tasks if task in done).result()
                result.final = bool(result.finding.cause and (refusal := helm.refusal()) and refusal.lasting)
            finally:
                for task in tasks:
                    task.cancel()
                course.left_s -= (steered_s := observer.clock() - began)
                result.has_got_on = steered_s > _PROGRESS_S and course.left_s == math.inf
                seen = observer.observation
                result.after = self._last_view = seen if seen and self.menus.menu_on(seen) else helm.view()
                self._ended_at = observer.input_at = time.perf_counter()

    async def _until_over(self, course: _Course, pilot: Pilot, began: float) -> Finding:
        observer, helm, since, step = self._observer, self._helm, pilot.world.time, course.step
        known, free_at, played_at, seconds = pilot.player.response, began, began, course.left_s
        assert step.intent
        while True:
            frame = await observer.frame_since(time.perf_counter() + _POLL_S / 2)
            seen, now = observer.observation, observer.clock()
            assert seen
            if not known and not step.intent.seconds:  # a time limit waits for the search for the player
                seconds = max(seconds, now - began + SIGHTING_S + _POLL_S)
            if not known and (known := pilot.player.response):
                _log_player(pilot)
                self.menus.learn(seen, frame)
            if pilot.has_arrived and not step.expect:
                return Finding(Verdict.CONFIRMED, "the player has arrived")
            is_over = now - began >= seconds
            if refusal := helm.refusal():
                if is_over or now - free_at > _LONGEST_BAR_S:
                    return Finding(Verdict.REFUTED, str(refusal), Cause.INPUT)
                continue
            free_at, played_at = now, now if is_in_play(pilot) else played_at
            if is_over and (held := await self._last_look(course)):
                return held
            if is_over and course.trouble and not has_recovered(pilot, since):
                return course.trouble
            if finding := trouble(helm, pilot, is_over, self.menus.news_on(seen)):
                course.trouble = finding
                course.left_s += now - played_at  # a second try gets no credit for time spent in trouble
                return finding
            if is_over:
                return await self._timed_out(course, pilot)

    async def _last_look(self, course: _Course) -> Finding | None:
        return await self._reached(course, await self._observer.look()) if course.until else None

    async def _reached(self, course: _Course, seen: Observation) -> Finding | None:
        """A goal's end that held from the start must lapse first, or there would be no play at all."""
        assert course.until
        holds = await self._observer.run(partial(self._evaluator.holds, course.until, seen))
        course.held_before &= holds is not False
        if holds and (course.step.expect or not course.held_before):
            return Finding(Verdict.CONFIRMED, f"{course.until} holds", specific=not course.held_before)
        return None

    async def _timed_out(self, course: _Course, pilot: Pilot) -> Finding:
        if course.until:
            observer = self._observer
            unmet = await observer.run(partial(self._evaluator.unmet, course.until, observer.observation))
            return Finding(Verdict.REFUTED, f"the time ran out, and {unmet}", Cause.PLAN)
        if errand := next((t.order for t in pilot.targets if t.order.manoeuvre is Manoeuvre.WALK_TO), None):
            why = "is stuck at a wall" if pilot.obstacles.stuck else "has not got there"
            return Finding(Verdict.REFUTED, f"the time to {errand} ran out, and the player {why}", Cause.PLAN)
        if pilot.player.trying_since is not None:
            return Finding(Verdict.INCONCLUSIVE, "the time is up, and at the end the player did not answer")
        if unseen := next((t.order.target for t in pilot.targets if t.is_sought and not t.was_seen), None):
            return Finding(Verdict.INCONCLUSIVE, f"the time was up before '{unseen}' had been seen")
        return Finding(Verdict.CONFIRMED, f"it steered for {_time_for(course.step):g} s")

    async def _keep_reading(self, course: _Course, pilot: Pilot) -> Finding:
        """Watches for the step's end, for interrupts and for menus. Anybody's reading serves."""
        observer, helm, last, rest_s = self._observer, self._helm, self._observer.observation, _POLL_S
        is_worded = bool(course.until and self._live.needs_marks(course.until))
        while True:
            frame = await observer.frame_since(time.perf_counter() + rest_s)
            is_wanted = is_worded or observer.is_interruptible or self._is_in_doubt(pilot)
            if (is_wanted and observer.may_read) or (helm.needs_a_look and not helm.is_lively):
                await observer.look()
            seen, last = None if observer.observation is last else observer.observation, observer.observation
            if course.until and (seen or not is_worded):
                began = time.perf_counter()
                if reached := await self._reached(course, seen or self._live.unread(frame)):
                    return reached
                rest_s = max(_POLL_S, SPARING * (time.perf_counter() - began))
            if seen:
                await observer.check_interrupts(seen)
                if not helm.refusal() and (menu := self.menus.menu_on(seen)):
                    return menu
                self._note_reading(seen)

    def _note_reading(self, seen: Observation) -> None:
        is_doubtful = self.menus.menu_on(seen) or self.menus.may_offer_a_choice(seen)
        self._helm.note_reading(seen.frame.time, is_clear=not is_doubtful)

    def _is_in_doubt(self, pilot: Pilot) -> bool:
        now, player, seen = time.perf_counter(), pilot.player, self._observer.observation
        is_deaf = now - (player.trying_since or now) > (0 if player.response else _FIRST_TRIAL_S)
        return self._helm.needs_a_look or bool(is_deaf and seen and now - seen.frame.time > _DOUBT_S)


def _log_player(pilot: Pilot) -> None:
    thing = pilot.player.thing
    name = describe(thing.kind, pilot.world.kinds) if thing and thing.kind else "the middle of the view"
    log.info("plan", text=f"the player is {name}, moved by {pilot.player.device}", purpose="steer")
