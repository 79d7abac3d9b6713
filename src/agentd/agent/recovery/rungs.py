"""What each rung of the ladder does."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from agentd.actuation.guard import RefusedError
from agentd.agent.policy.menus import ways
from agentd.agent.policy.scripted.policy import Follower
from agentd.agent.recovery.ladder import Ladder, Rung
from agentd.agent.step.revealing.controls import control_of
from agentd.agent.step.revealing.lists import scroll_to
from agentd.agent.step.revealing.tooltips import name_icons
from agentd.agent.step.stepper import StepRequest, StepResult
from agentd.config.intents import CLICKS, WAITS, Intent, Verb
from agentd.config.tasks import Step
from agentd.perception.geometry import Box
from agentd.perception.observation import Observation
from agentd.perception.screens import same_screen
from agentd.run.outcome import Finding, Verdict

SECOND_LOOK_S = 2.0
_BACK_PRESSES = 2
_BACK = StepRequest(Step(intent=Intent(Verb.PRESS, text="back"), timeout_s=SECOND_LOOK_S), SECOND_LOOK_S)


class Recovery:
    """Each rung's method gives the step's new finding, or None where it found nothing to try."""

    def __init__(self, follower: Follower, ladder: Ladder, has_back: bool) -> None:
        self._follower, self._ladder, self._has_back = follower, ladder, has_back
        self._policy, self._course = follower.policy, follower.course

    def usable_rungs(self) -> list[Rung]:
        last, strict, validating = self._follower.last, self._follower.task.strict, self._policy.is_validating
        if last and last.final:
            return []
        aimed = last is not None and bool(last.intent.targets) and last.intent.verb is not Verb.WAIT_FOR
        usable = {
            Rung.WAIT: True,
            Rung.GROUND_AGAIN: aimed,
            Rung.REVEAL: aimed and not validating,
            Rung.BACK_OUT: self._has_back and not strict and self._may_leave_the_screen(),
        }
        return [rung for rung, may in usable.items() if may]

    async def look_again(self, seconds: float = SECOND_LOOK_S) -> Finding | None:
        """Never repeats an input: the game may only be slow."""
        last = self._follower.last
        if self._policy.is_validating or last is None:
            return await self._follower.validate(seconds)
        if last.claim is None:
            return (await self._follower.attempt(self._follower.request(seconds))).finding
        return await self._follower.verify_again(seconds)

    async def ground_again(self) -> Finding | None:
        """Reads the screen afresh, and looks for another target that fits the words."""
        last, observer = self._follower.last, self._course.observer
        assert last
        await observer.run(observer.perceiver.reset)
        failed = [last.grounding.box] if last.claim and last.grounding and last.grounding.box else []
        if failed and not await self._may_try_another(last):
            return None
        if not self._policy.is_validating:
            return await self._retry(avoid=failed, again=True)
        if not failed or self._follower.last_request is None:
            return None
        request = self._follower.last_request
        attempt = await self._follower.attempt(
            replace(
                request, find_s=SECOND_LOOK_S / 2, options=replace(request.options, avoid=failed, again=True)
            )
        )
        return await self._follower.validate() if attempt.claim else None

    async def reveal(self) -> Finding | None:
        last, observer, aimer = self._follower.last, self._course.observer, self._course.aimer
        assert last
        if last.claim:
            is_label = (
                last.intent.verb in CLICKS
                and not self._follower.request().options.high_risk
                and last.grounding
                and last.before
                and control_of(last.grounding, last.before)
            )
            return await self._retry(control=True) if is_label and await self._left_no_trace() else None
        with contextlib.suppress(RefusedError):
            target = last.intent.targets[0]
            if await aimer.sees(target, await observer.look()):
                return None  # it is not hidden
            if await scroll_to(target, observer, aimer) or await name_icons(target, observer, aimer):
                return await self._retry()
        return None

    async def back_out(self) -> bool:
        """Whether a screen was reached that a step began on. The Policy is then at that step."""
        start = await self._course.observer.look()
        repeatable, here = await self._left_no_trace(), self._policy.index
        if self._policy.is_repeating and not repeatable:
            return False
        for _ in range(_BACK_PRESSES):
            await self._course.attempt(self._policy.number, _BACK)
            await self._course.stepper.clear_view()
            seen = await self._course.observer.look()
            screen = self._follower.screens.identify(seen)
            index = here if await self._is_uncovered(start, seen) else self._policy.last_begun_on(screen)
            if same_screen(start, seen) and not (index == self._policy.index and repeatable):
                return False
            if index is None and _is_title_screen(seen):
                return False
            if index is not None:
                if not await self._follower.may_replay_from(index) or self._ladder.is_circling(screen, index):
                    return False
                self._policy.return_to(index)
                return True
        return False

    def _may_leave_the_screen(self) -> bool:
        """In a round, a wait or a check that has run out may be in the middle of a battle."""
        step = self._policy.step
        if _is_title_screen(self._course.latest):
            return False
        return not self._policy.is_repeating or bool(step and step.intent and step.intent.verb not in WAITS)

    async def _is_uncovered(self, start: Observation, now: Observation) -> bool:
        """Whether `back` has closed something that hid the target of a round's step."""
        step = self._policy.step
        if not (self._policy.is_repeating and step and step.intent and step.intent.targets):
            return False
        return not same_screen(start, now) and await self._course.aimer.sees(step.intent.targets[0], now)

    async def _may_try_another(self, last: StepResult) -> bool:
        """A second target is for a click that did nothing or was a guess, or one Buy would become two."""
        request, seen = self._follower.last_request, await self._course.observer.look()
        if (
            request is None
            or request.options.high_risk
            or not (last.before and same_screen(last.before, seen))
        ):
            return False
        guessed = last.grounding is not None and not last.grounding.literal
        return await self._left_no_trace() or (guessed and not self._follower.task.strict)

    async def _retry(
        self, avoid: Sequence[Box] = (), again: bool = False, control: bool = False
    ) -> Finding | None:
        self._course.holding.keep(self._policy.held_keys)
        request = self._follower.request(SECOND_LOOK_S / 2)
        options = replace(request.options, avoid=avoid, again=again, control=control)
        attempt = await self._follower.attempt(replace(request, options=options))
        return attempt.finding if attempt is self._follower.last else None

    async def _left_no_trace(self) -> bool:
        """Whether the failed step is safe to repeat on the same screen: its input was lost, or never sent."""
        last, now = self._follower.last, self._course.latest
        if last is None or last.claim is None:
            return True
        if now is None or last.finding.verdict is not Verdict.REFUTED:
            return False
        return await self._course.observer.run(partial(last.claim.baseline.effect, now)) is None


def _is_title_screen(seen: Observation | None) -> bool:
    """There is nothing to back out of, and `back` may quit the game."""
    if seen is None or seen.frame.popups or not ways.offers_to_quit(seen.labels):
        return False
    return not any(ways.is_way_out(mark) or ways.agrees(mark.text) for mark in seen.marks)
