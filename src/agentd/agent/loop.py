"""The one loop that plays: observe, decide, act, verify, recover.

Written steps, the search for a goal, free play and an interrupt's steps all run in it. They differ only in
their Policy. Beside it, on the same event loop, runs the tick (tick/tick.py).
"""

from agentd.agent.observer import Observer
from agentd.agent.policy.decisions import Done, Policy, Stop
from agentd.agent.recovery.recovery import Recovery
from agentd.agent.step.runner import Result, StepRunner
from agentd.agent.step.stepper import StepRequest
from agentd.agent.step.view import SettledView
from agentd.agent.validator.validator import Check, Validator
from agentd.config.intents import WAITS
from agentd.perception.observation import Observation
from agentd.run.outcome import Ending, Outcome


class Loop:
    def __init__(
        self,
        observer: Observer,
        view: SettledView,
        policy: Policy,
        runner: StepRunner,
        validator: Validator,
        recovery: Recovery,
    ) -> None:
        self.policy = policy
        self._observer = observer
        self._view = view
        self._runner = runner
        self._validator = validator
        self._recovery = recovery

    async def play(self) -> Ending:
        """Goes on until the Policy has no more to say. Only the Validator can make that a success."""
        while True:
            seen = await self._observe()
            decision = await self.policy.decide(seen)
            if isinstance(decision, Done):
                return await self._validator.conclude(decision.is_seen)
            if isinstance(decision, Stop):
                return decision.ending
            result = await self._act_and_verify(decision)
            if outcome := await self._recover(result):
                await self.policy.record(outcome)

    async def rehearse(self) -> Ending:
        """A dry run: it waits where the task says so, finds the first action's target, and sends nothing."""
        while isinstance(request := await self.policy.decide(await self._observe()), StepRequest):
            waits = request.intent.verb in WAITS and self.policy.current is not None  # a written wait
            result = await self._runner.take(request, dry=not waits)
            if (finding := result.finding).cause:
                reason = f"Step {request.number} ({request.intent}) failed: {finding.reason}"
                return Ending(Outcome.FAILED, reason, finding.cause)
            is_skipped = request.step.optional and request.intent.targets and not result.grounding
            if not (waits or is_skipped):
                return Ending(
                    Outcome.DRY_RUN, f"The first action would be: {request.intent}. Nothing was sent."
                )
            await self.policy.record(result)
        return (
            request.ending
            if isinstance(request, Stop)
            else Ending(Outcome.DRY_RUN, "The task has no action.")
        )

    async def _observe(self) -> Observation | None:
        """A Policy that chooses by the screen gets one that has stopped changing. Written steps need none."""
        if self.policy.needs_a_settled_screen:
            return await self._view.look()
        return self._observer.observation

    async def _act_and_verify(self, decision: StepRequest | Check) -> Result:
        """An intent is located, guarded, sent and verified. A check goes to the Validator."""
        if isinstance(decision, Check):
            return await self._runner.judge(decision)
        return await self._runner.take(decision)

    async def _recover(self, result: Result) -> Result | None:
        """The result once the ladder has done what it can. None if the Policy has taken another way."""
        self._recovery.note(result)
        if result.finding.cause is None:
            return result
        return await self._recovery.climb(result)
