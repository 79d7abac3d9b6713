"""The rungs that are the same for every Policy. Each gives a new result, or None if it has nothing to try."""

import contextlib
from dataclasses import dataclass, replace
from functools import partial

from agentd.actuation.guard import RefusedError
from agentd.agent.observer import Observer
from agentd.agent.step.aiming import Aimer, LocateOptions
from agentd.agent.step.revealing.controls import control_of
from agentd.agent.step.revealing.lists import scroll_to
from agentd.agent.step.revealing.tooltips import name_icons
from agentd.agent.step.runner import Result, StepRunner
from agentd.agent.step.stepper import StepResult
from agentd.agent.validator.validator import CheckResult
from agentd.config.intents import CLICKS
from agentd.perception.screens import same_screen
from agentd.run.outcome import Verdict

SECOND_LOOK_S = 2.0


@dataclass(frozen=True)
class Rungs:
    runner: StepRunner
    aimer: Aimer
    observer: Observer
    is_strict: bool

    async def look_again(self, failed: Result, seconds: float = SECOND_LOOK_S) -> Result:
        """Never repeats an input: the game may only be slow."""
        if isinstance(failed, CheckResult):
            return replace(
                await self.runner.judge(replace(failed.check, seconds=seconds)), check=failed.check
            )
        if failed.claim is None:
            return await self.runner.take(replace(failed.request, find_s=seconds))
        return await self.runner.verify_again(failed, seconds)

    async def ground_again(self, failed: Result) -> Result | None:
        """Reads the screen afresh, and looks for another target that fits the last step's words."""
        last = self.runner.last
        assert last
        if last.was_early and await left_no_trace(last, self.observer):
            self.observer.tempo.note_lost_click()
        await self.observer.run(self.observer.perceiver.reset)
        tried = [last.grounding.box] if last.claim and last.grounding and last.grounding.box else []
        if not (await self._may_try_another(last) if tried else isinstance(failed, StepResult)):
            return None
        retried = await self._retry(last, LocateOptions(avoid=tried, again=True))
        if isinstance(failed, StepResult):
            return retried
        return await self.runner.judge(failed.check) if retried and retried.claim else None

    async def reveal(self, failed: Result) -> Result | None:
        """Scrolls and hovers for a missing target. For a label that did nothing, clicks its checkbox."""
        assert isinstance(failed, StepResult)
        if failed.claim:
            is_click = failed.intent.verb in CLICKS and not failed.request.options.high_risk
            is_label = (
                is_click
                and failed.grounding
                and failed.before
                and control_of(failed.grounding, failed.before)
            )
            may_retry = is_label and await left_no_trace(failed, self.observer)
            return await self._retry(failed, LocateOptions(control=True)) if may_retry else None
        target, observer, aimer = failed.intent.targets[0], self.observer, self.aimer
        with contextlib.suppress(RefusedError):
            if await aimer.sees(target, await observer.look()):
                return None  # it is not hidden
            if await scroll_to(target, observer, aimer) or await name_icons(target, observer, aimer):
                return await self._retry(failed, LocateOptions())
        return None

    async def _may_try_another(self, last: StepResult) -> bool:
        """A second target is for a click that did nothing or was a guess, or one Buy would become two."""
        seen = await self.observer.look()
        if last.request.options.high_risk or not (last.before and same_screen(last.before, seen)):
            return False
        guessed = last.grounding is not None and not last.grounding.literal
        return await left_no_trace(last, self.observer) or (guessed and not self.is_strict)

    async def _retry(self, last: StepResult, options: LocateOptions) -> StepResult | None:
        options = replace(options, high_risk=last.request.options.high_risk)
        result = await self.runner.take(replace(last.request, find_s=SECOND_LOOK_S / 2, options=options))
        return result if result is self.runner.last else None


async def left_no_trace(last: StepResult | None, observer: Observer) -> bool:
    """Whether a failed step is safe to repeat on the same screen: its input was lost, or never sent."""
    if last is None or last.claim is None:
        return True
    if (now := observer.observation) is None or last.finding.verdict is not Verdict.REFUTED:
        return False
    return await observer.run(partial(last.claim.baseline.effect, now)) is None
