"""Tells the arbiter what each grounding led to. Any live button changes the screen: that earns nothing."""

from agentd.agent.aiming import Aimer
from agentd.agent.outcome import Cause, Verdict
from agentd.agent.stepper import Attempt
from agentd.grounding.arbiter import Arbiter


class Scorer:
    def __init__(self, arbiter: Arbiter, aimer: Aimer) -> None:
        self._arbiter, self._aimer = arbiter, aimer
        self._open: Attempt | None = None
        """Confirmed by a bare change: what comes next will tell."""
        self._scored: Attempt | None = None

    async def note(self, attempt: Attempt) -> None:
        earlier = self._open
        if (
            earlier
            and earlier.before
            and earlier is not attempt
            and attempt.grounding
            and attempt.grounding.literal
        ):
            self._open = None
            if not await self._aimer.sees(attempt.intent.targets[0], earlier.before):
                self._score(earlier, won=True)
        if attempt.claim is None or attempt is self._scored:
            return
        finding, self._open = attempt.finding, None
        if finding.verdict is Verdict.REFUTED and finding.cause is Cause.GROUNDING:
            self._score(attempt, won=False)
        elif finding.verdict is Verdict.CONFIRMED and finding.specific:
            self._score(attempt, won=True)
        elif finding.verdict is Verdict.CONFIRMED:
            self._open = attempt

    def validated(self, complete: bool) -> None:
        earlier, self._open = self._open, None
        if earlier and (complete or (earlier.grounding and not earlier.grounding.literal)):
            self._score(earlier, won=complete)

    def _score(self, attempt: Attempt, won: bool) -> None:
        if attempt.grounding and attempt.before and not attempt.grounding.cached:
            self._scored = attempt
            (self._arbiter.credit if won else self._arbiter.debit)(
                attempt.before.scene, attempt.grounding.path
            )
