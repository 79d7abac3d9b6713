"""Tells the arbiter whether each aim was right. A mere change proves nothing: any button makes one."""

from agentd.agent.step.aiming import Aimer
from agentd.agent.step.stepper import StepResult
from agentd.grounding.arbiter import Arbiter
from agentd.run.outcome import Cause, Verdict


class ArbiterFeedback:
    def __init__(self, arbiter: Arbiter, aimer: Aimer) -> None:
        self._arbiter, self._aimer = arbiter, aimer
        self._open: StepResult | None = None
        """A click that only changed the screen somehow. The next step will show whether it was right."""
        self._scored: StepResult | None = None

    async def note(self, attempt: StepResult) -> None:
        if self._open and self._open is not attempt and attempt.intent.targets:
            await self._settle(self._open, attempt)
        if attempt.claim is None or attempt is self._scored:
            return
        finding, self._open = attempt.finding, None
        if finding.verdict is Verdict.REFUTED and finding.cause is Cause.GROUNDING:
            self._score(attempt, won=False)
        elif finding.verdict is Verdict.CONFIRMED and finding.specific:
            self._score(attempt, won=True)
        elif finding.verdict is Verdict.CONFIRMED:
            self._open = attempt

    async def _settle(self, earlier: StepResult, then: StepResult) -> None:
        """The click was right if it brought up the next target, and a wrong guess if that never came."""
        target = then.intent.targets[0]
        if (
            then.grounding is None
            and then.finding.cause is Cause.GROUNDING
            and then.finding.verdict is Verdict.REFUTED
        ):
            self.validated(False)
        elif earlier.before and then.before and await self._aimer.sees(target, then.before):
            self._open = None
            if not await self._aimer.sees(target, earlier.before):
                self._score(earlier, won=True)

    def validated(self, complete: bool) -> None:
        earlier, self._open = self._open, None
        if earlier and (complete or (earlier.grounding and not earlier.grounding.literal)):
            self._score(earlier, won=complete)

    def _score(self, attempt: StepResult, won: bool) -> None:
        if attempt.grounding and attempt.before and not attempt.grounding.cached:
            self._scored = attempt
            (self._arbiter.credit if won else self._arbiter.debit)(
                attempt.before.scene, attempt.grounding.path
            )
