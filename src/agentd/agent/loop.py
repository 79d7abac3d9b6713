"""The loop: the Policy's next step, its verdict, and the ladder when it has failed."""

import structlog

from agentd.agent.config.intents import Verb
from agentd.agent.follower import Follower
from agentd.agent.ladder import Ladder, Rung
from agentd.agent.outcome import Cause, Ending, Finding, Outcome, Verdict
from agentd.agent.recovery import Recovery

log = structlog.get_logger()


class Loop:
    def __init__(self, follower: Follower, has_back: bool) -> None:
        self._follower, self._course, self._ladder = follower, follower.course, Ladder()
        self._recovery = Recovery(follower, self._ladder, has_back)
        self._furthest = 0
        self.policy = follower.policy
        self.steps_taken = 0

    @property
    def current(self) -> tuple[int, str] | None:
        return (self.policy.number, str(self.policy.step)) if self.policy.step else None

    async def play(self) -> Ending:
        while True:
            finding: Finding | None = await self._take_step()
            if finding and finding.cause:
                finding = await self._recover(finding)
            if finding is None:
                continue
            if finding.cause:
                return self._give_up(finding)
            if self.policy.step is None:
                return self._finish(finding)
            self._advance(finding)

    async def rehearse(self) -> Ending:
        """Finds the first action's target, and sends nothing."""
        while (step := self.policy.step) and (
            step.intent is None or step.intent.verb in (Verb.WAIT, Verb.WAIT_FOR)
        ):
            if step.intent and (await self._follower.attempt(self._follower.order())).finding.cause:
                break
            self.policy.advance()
        if step is None:
            return Ending(Outcome.DRY_RUN, "The task has no action.")
        attempt = await self._course.attempt(self.policy.number, self._follower.order(), dry=True)
        if attempt.finding.cause:
            return self._give_up(attempt.finding)
        return Ending(Outcome.DRY_RUN, f"The first action would be: {step}. Nothing was sent.")

    async def _take_step(self) -> Finding:
        self.steps_taken += self.policy.step is not None
        if self.policy.is_validating:
            return await self._follower.validate()
        if await self._follower.is_done_already():
            return await self._follower.skip()
        attempt = await self._follower.attempt(self._follower.order())
        # Keys in a moving world are inconclusive as a rule, and no sign of a stall.
        counts = (
            attempt.claim and attempt.grounding and not attempt.claim.optional and not attempt.finding.cause
        )
        if counts and self._ladder.is_stalled(attempt.finding.verdict is Verdict.INCONCLUSIVE):
            return Finding(Verdict.INCONCLUSIVE, "several actions in a row had no visible effect", Cause.GAME)
        return attempt.finding

    async def _recover(self, trouble: Finding) -> Finding | None:
        """The step's last word, which has a cause if the ladder is used up. None after a back-out."""
        recovery = self._recovery
        remedies = {
            Rung.WAIT: recovery.look_again,
            Rung.GROUND_AGAIN: recovery.ground_again,
            Rung.REVEAL: recovery.reveal,
        }
        while trouble.cause:
            rung = self._ladder.climb(recovery.usable_rungs())
            log.info(
                "ladder", step=self.policy.number, rung=rung.value, action=rung.label, reason=trouble.reason
            )
            if rung is Rung.STOP:
                break
            if rung is not Rung.BACK_OUT:
                trouble = await remedies[rung]() or trouble
            elif await recovery.back_out():
                return None
        return trouble

    def _advance(self, finding: Finding) -> None:
        """Ground that was covered before a back-out is no progress, or the run could circle for ever."""
        self.policy.advance()
        screens, now = self._follower.screens, self._course.latest
        known = len(screens)
        new_screen = now is not None and screens.identify(now) >= known
        if self.policy.index > self._furthest:
            self._furthest = self.policy.index
            if self._ladder.rung and (new_screen or finding.verdict is Verdict.CONFIRMED):
                self._ladder.progress()
                log.info("progress", step=self.policy.number)

    def _finish(self, finding: Finding) -> Ending:
        task = self._follower.task
        if task.done_when is None and not any(step.check for step in task.steps):
            return Ending(
                Outcome.UNVERIFIED,
                "The steps were carried out, but nothing says what success looks like. "
                "Give the task a done_when or a check, or pass --until-text.",
            )
        return Ending(Outcome.SUCCESS, finding.reason)

    def _give_up(self, trouble: Finding) -> Ending:
        step = self.policy.step
        where = f"Step {self.policy.number} ({step}) failed" if step else "The goal was not reached"
        unknown = self.policy.is_validating and trouble.verdict is Verdict.INCONCLUSIVE
        return Ending(
            Outcome.UNVERIFIED if unknown else Outcome.FAILED, f"{where}: {trouble.reason}", trouble.cause
        )
