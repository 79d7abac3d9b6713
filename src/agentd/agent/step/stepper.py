"""Carries out one intent: ground, guard, act, verify."""

import asyncio
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace

import structlog

from agentd.actuation.guard import Guard, RefusedError
from agentd.agent.models.thread import is_replaced
from agentd.agent.observer import Deadline, InterruptionError, Observer
from agentd.agent.step.aiming import Aimer, LocateOptions, NotFoundError
from agentd.agent.step.precautions import LONGEST_FADE_S, AimAgainError, Precautions
from agentd.agent.step.pursuit import Pursuit
from agentd.agent.step.revealing.controls import control_of
from agentd.agent.step.sending import Sender
from agentd.agent.step.setting.setter import ValueSetter, give
from agentd.agent.tempo import LATE_S
from agentd.agent.tick.gate import Gate
from agentd.agent.verification.evidence import Baseline
from agentd.agent.verification.verifier import Expectation, Verifier
from agentd.config.conditions import Condition
from agentd.config.intents import CLICKS, WAITS, Intent, Verb
from agentd.config.tasks import Step
from agentd.game.lifecycle import GameClosedError
from agentd.grounding.result import Grounding
from agentd.perception.geometry import Point
from agentd.perception.grids import cells_of
from agentd.perception.observation import Observation, Scene
from agentd.perception.words import has_phrase
from agentd.run.outcome import Cause, Finding, Verdict
from agentd.run.stopwatch import Part, timed

log = structlog.get_logger()

_FEWEST_AIMS = 4
_RETRY_S = 0.1
_LONGEST_DOZE_S = 1.0
# These may rightly change nothing: a list at its end, a character against a wall.
_OPTIONAL = frozenset({Verb.HOVER, Verb.HOLD, Verb.LOOK, Verb.SCROLL})


@dataclass(frozen=True)
class StepRequest:
    """One intent, as a Policy asks for it."""

    number: int
    step: Step
    find_s: float
    """How long the target may take to appear."""
    goal: Condition | None = None
    """The check that comes next. If it becomes true, the action has worked."""
    options: LocateOptions = field(default_factory=LocateOptions)
    repeated: bool = False
    """The step is part of a round."""
    then: str | None = None
    """The next step's target."""
    holding: Sequence[str] = ()
    reveals: bool = False
    """Scroll or hover until the target shows, rather than once."""
    may_close: bool = False
    """An earlier action may still close the game. That is then no error here; the Policy judges it."""
    is_given: bool = True
    """The words are the user's. A Policy's own are not worth a large download."""
    purpose: str = ""
    why: str = ""

    @property
    def intent(self) -> Intent:
        assert self.step.intent
        return self.step.intent


@dataclass
class StepResult:
    request: StepRequest
    finding: Finding = field(default_factory=lambda: Finding(Verdict.INCONCLUSIVE, "it was interrupted"))
    before: Observation | None = None
    grounding: Grounding | None = None
    claim: Expectation | None = None
    """What the input is meant to have done. None if no input has gone out."""
    final: bool = False
    """No recovery is safe: the guard forbids the action, or only half of it went out."""
    interrupted: bool = False
    """An interrupt became due, before the input or during its verification."""
    after: Observation | None = None
    """How steering left the game. The last reading may be much older."""
    was_early: bool = False
    """The click came so soon after its screen that the game may not have been listening."""
    has_got_on: bool = False
    """It failed only after so long that the ladder starts again from its first rung."""

    @property
    def intent(self) -> Intent:
        return self.request.intent


class Stepper:
    def __init__(
        self, observer: Observer, aimer: Aimer, guard: Guard, gate: Gate, sender: Sender, verifier: Verifier
    ) -> None:
        self._observer, self._aimer, self._guard, self._gate = observer, aimer, guard, gate
        self._sender, self._verifier = sender, verifier
        self._precautions = Precautions(observer, aimer)
        self._setter = ValueSetter(observer, aimer, guard, sender)
        self._pointer_is_free = False
        """The pointer may be moved away. After a hover it may not, since a menu would close."""
        self._was_plain = False
        """The last key went to an empty picture that did not go away, so the next key need not wait."""

    async def carry_out(self, request: StepRequest, dry: bool = False) -> StepResult:
        """With `dry`, it finds the target and sends nothing."""
        result = StepResult(request)
        waits = result.intent.verb in WAITS
        try:
            result.finding = await (self._rehearse if dry else self._wait if waits else self._persist)(
                request, result
            )
        except InterruptionError:
            result.interrupted = True
        except NotFoundError as error:
            result.before, result.finding = error.seen, _not_found(error)
        except RefusedError as error:
            result.final = error.lasting or error.partial
            result.finding = Finding(
                Verdict.REFUTED, f"refused: {error}", Cause.PLAN if error.lasting else Cause.INPUT
            )
        finally:
            self._aimer.drag_end = None
        return result

    async def clear_view(self) -> bool:
        """Takes the pointer off the labels, unless it is where a step wanted it. Whether it has moved."""
        seen = self._observer.observation
        may_move = self._pointer_is_free and not self._observer.closed
        return may_move and seen is not None and await self._aimer.park(seen)

    async def _rehearse(self, request: StepRequest, result: StepResult) -> Finding:
        await self._find(request, result, self._observer.deadline(request.find_s))
        return Finding(Verdict.INCONCLUSIVE, "dry run: nothing was sent")

    async def _persist(self, request: StepRequest, result: StepResult) -> Finding:
        deadline, aims = self._observer.deadline(request.find_s), 0
        while True:
            aims += 1
            try:
                return await self._act(request, result, deadline)
            except (RefusedError, AimAgainError) as error:
                if isinstance(error, RefusedError) and (error.lasting or error.partial):
                    if not error.partial and (seen := self._observer.observation):
                        await self._observer.check_interrupts(seen)  # an interrupt may clear the way
                    raise
                self._observer.tempo.note_surprise()
                log.debug("aim_again", reason=str(error))
                if deadline.passed(None) and aims >= _FEWEST_AIMS and deadline.elapsed > LONGEST_FADE_S + 1:
                    cause = Cause.INPUT if isinstance(error, RefusedError) else Cause.GAME
                    return Finding(Verdict.INCONCLUSIVE, f"nothing was sent: {error}", cause)
                await asyncio.sleep(_RETRY_S)

    async def _act(self, request: StepRequest, result: StepResult, deadline: Deadline) -> Finding:
        intent, earlier = result.intent, result.grounding
        await self._gate.wait()
        if intent.verb is Verb.SET:
            return await self._set(request, result, deadline)
        before, points = await self._find(request, result, deadline)
        grounding, target = result.grounding, result.grounding.box if result.grounding else None
        self._aimer.drag_end = before.frame.to_screen(points[1]) if points[1:] else None
        pressed = grounding if intent.verb is not Verb.HOVER else None
        still_since = self._observer.still_since(before.frame)
        # These must not lose a click, or could lose one unnoticed.
        may_hurry = request.is_given and not (request.options.high_risk or request.step.optional)
        with self._observer.watch(before.frame) as envelope:
            pursuit = await self._approach(intent, grounding, before) if grounding else None
            still = None if pursuit else pressed
            hovered = await self._precautions.look_again(still, before, earlier) if still else before
            frame = await self._precautions.watch_a_moment(
                before, target, still_since, may_hurry, deadline, bool(pursuit)
            )
            baseline = Baseline(
                before, hovered, envelope, None if pursuit else target, self._observer.activity
            )
            optional = intent.verb in _OPTIONAL
            claim = await self._verifier.claim(
                baseline, grounding, request.step.expect, _telling(request), optional, request.repeated
            )
            await self._sender.pause(points[0] if still else None)
            hovered = await self._precautions.last_look(still, hovered)
            if pursuit:  # the guard must not judge by labels from before the chase
                hovered = await self._observer.look()
        self._precautions.note_passed(before, target, is_still := still_since is not None)
        result.was_early = bool(still and still_since and frame.time < still_since + LATE_S)
        is_quick, expect = is_still and self._observer.tempo.is_prompt, request.step.expect
        # Only a key without an `expect` is judged by effects that do not last.
        with nullcontext() if grounding or expect else self._observer.watch(frame) as since:
            moving = pursuit.where if pursuit else None
            action = await self._sender.send(intent, points, hovered, moving, not is_quick)
            log.info("acted", action=str(action))
            result.claim = claim
            if intent.targets or intent.verb is Verb.LOOK:
                self._pointer_is_free = intent.verb not in (Verb.HOVER, Verb.LOOK)
            with timed(Part.VERIFICATION):
                if expect and expect.reads_labels:
                    await self._uncover(expect, hovered, is_quick)
                return await self._verifier.verify(claim, request.step.timeout_s, since)

    async def _uncover(self, expect: Condition, hovered: Observation, is_quick: bool) -> None:
        """The pointer may hide the expected words, or bring them up as a tooltip of the old screen."""
        observer = self._observer
        if is_quick and expect.text:
            with suppress(GameClosedError):  # the verifier judges that
                await observer.come_to_rest(_RETRY_S)
                is_new = is_replaced(hovered, observer.frame or hovered.frame)
                if is_new and await self._verifier.shows(expect, await observer.glance()):
                    return
        await self._sender.pause()
        await self.clear_view()

    async def _set(self, request: StepRequest, result: StepResult, deadline: Deadline) -> Finding:
        """It reads the value back by itself, and has tried every way by the time that it fails."""
        name, step = result.intent.targets[0], request.step
        hands = await self._setter.take_up(name, deadline, request.options)
        result.before, self._pointer_is_free = hands.seen, True
        finding = await give(hands, name, result.intent.text)
        result.final = hands.has_acted and finding.cause is not None
        if step.expect and not finding.cause:
            return await self._verifier.await_condition(step.expect, step.timeout_s)
        return finding

    async def _find(
        self, request: StepRequest, result: StepResult, deadline: Deadline
    ) -> tuple[Observation, list[Point]]:
        targets, earlier = result.intent.targets, result.grounding
        may_park = self._pointer_is_free or not self._sender.has_moved_pointer  # a hover's menu would close
        if self._guard.lookout and may_park:
            await self._uncover_prompt(bool(targets))
        if not targets:
            seen = result.before = await self._await_a_picture(deadline, request.find_s)
            return seen, []
        self._was_plain = False
        seen, first = await self._aimer.find(targets[0], deadline, request.options, may_park)
        found = [first] + [
            await self._aimer.locate(target, seen, replace(request.options, avoid=()))
            for target in targets[1:]
        ]
        result.before = seen
        points: list[Point] = []
        for target, grounding in zip(targets, found, strict=True):
            if grounding.point and request.options.high_risk:
                grounding = await self._aimer.second_opinion(target, grounding)
            if grounding.point and request.options.control:
                grounding = control_of(grounding, seen) or Grounding(reason="it has no checkbox or arrow")
            if grounding.point is None:
                raise NotFoundError(target, grounding.reason, seen)
            result.grounding = result.grounding if points else grounding
            points.append(grounding.point)
            if earlier is None or earlier.point != points[0]:
                _log_aim(grounding, seen)
            if result.intent.verb not in (Verb.HOVER, Verb.SCROLL, Verb.WAIT_FOR):
                self._guard.check_aim(self._aimer.names.apply(seen), grounding.point)
        return seen, points

    async def _await_a_picture(self, deadline: Deadline, seconds: float) -> Observation:
        """Waits out a loading screen, which would lose a key. An empty screen gets the key after a while."""
        async for seen, late in self._observer.looks(deadline, first=await self._observer.glance()):
            plain = seen.scene is Scene.LOADING or self._aimer.shows_only_a_cursor(seen)
            loads = plain and (bool(seen.labels) or not seen.frame.pixels.any())
            if not plain or late or (not loads and (self._was_plain or deadline.elapsed > seconds)):
                break
        self._was_plain = plain
        return seen

    async def _uncover_prompt(self, aims: bool) -> None:
        """A game's cursor, left on a button by the last click, may hide what `never_confirm` looks for."""
        seen = await self._observer.glance()
        if (
            aims or self._pointer_is_free or seen.scene in (Scene.MENU, Scene.DIALOG)
        ):  # or it may turn a camera
            self._pointer_is_free |= await self._aimer.park(seen)

    async def _approach(self, intent: Intent, grounding: Grounding, before: Observation) -> Pursuit | None:
        """Points at the target, and gives a way to follow it if it will not keep still."""
        assert grounding.point
        if intent.verb is not Verb.HOVER:
            await self._aimer.move(grounding.point, before)
            self._pointer_is_free = True
        is_cell = grounding.mark in cells_of(before)
        if is_cell or not (intent.verb in CLICKS or intent.verb is Verb.HOVER):
            return None
        pursuit = Pursuit(self._observer, grounding, before.frame)
        return pursuit if await pursuit.keeps_moving() else None

    async def _wait(self, request: StepRequest, result: StepResult) -> Finding:
        intent, deadline = result.intent, self._observer.deadline(request.find_s)
        result.before = self._observer.observation
        if intent.verb is Verb.WAIT_FOR:
            await self.clear_view()
            if not await self._appears(intent.targets[0], deadline):
                return Finding(Verdict.REFUTED, f"'{intent.targets[0]}' did not appear", Cause.GAME)
        while (rest := intent.seconds - deadline.elapsed) > 0:
            await self._observer.doze(min(rest, _LONGEST_DOZE_S))
        if request.step.expect:
            return await self._verifier.await_condition(request.step.expect, request.step.timeout_s)
        return Finding(Verdict.CONFIRMED, "it is there" if intent.targets else "the time has passed")

    async def _appears(self, target: str, deadline: Deadline) -> bool:
        last: Observation | None = None
        async for seen, late in self._observer.looks(deadline):
            is_news = not (last and last.frame.pixels is seen.frame.pixels and last.marks == seen.marks)
            # Nothing is clicked, so the words may be part of a longer label.
            if is_there := any(has_phrase(label.text, target) for label in seen.labels):
                break
            may_be_there = is_news or self._aimer.places.names(target)
            if (is_there := may_be_there and await self._aimer.sees(target, seen, by_look=True)) or late:
                break
            await self._verifier.rest(last := seen, deadline)
        return is_there


def _telling(request: StepRequest) -> Condition | None:
    """A condition that shows, by becoming true, that the action worked: the next check, or the typed text."""
    intent = request.step.intent
    typed = intent and intent.verb is Verb.TYPE and intent.text.strip()
    return request.goal or (Condition(text=typed) if typed else None)


def _not_found(error: NotFoundError) -> Finding:
    if error.seen.scene is Scene.LOADING:
        return Finding(Verdict.INCONCLUSIVE, str(error), Cause.GAME)
    return Finding(Verdict.REFUTED, str(error), Cause.GROUNDING if error.seen.labels else Cause.PERCEPTION)


def _log_aim(grounding: Grounding, seen: Observation) -> None:
    log.info(
        "aimed",
        point=grounding.point,
        box=grounding.box,
        mark=grounding.mark.id if grounding.mark else None,
        label=(grounding.mark.text or grounding.mark.kind.value) if grounding.mark else None,
        path=grounding.path,
        cached=grounding.cached,
        confidence=round(grounding.confidence, 3),
        scene=seen.scene.value,
    )
