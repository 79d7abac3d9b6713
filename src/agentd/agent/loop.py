"""The loop: the Policy's next step, its verdict, and the ladder when it has failed."""

import asyncio

import structlog

from agentd.agent.policy.scripted.policy import Follower
from agentd.agent.policy.scripted.rounds import Rounds
from agentd.agent.recovery.covers import Covers
from agentd.agent.recovery.ladder import Ladder, Rung
from agentd.agent.recovery.rungs import SECOND_LOOK_S, Recovery
from agentd.agent.validator.validator import proves_nothing
from agentd.config.conditions import Condition
from agentd.config.intents import WAITS
from agentd.run.outcome import Cause, Ending, Finding, Outcome, Verdict

log = structlog.get_logger()

_MOST_EXTENSIONS = 100


class Loop:
    def __init__(self, follower: Follower, has_back: bool) -> None:
        self._follower, self._course, self._ladder = follower, follower.course, Ladder()
        self._recovery, self.rounds = Recovery(follower, self._ladder, has_back), Rounds(follower)
        self._covers = Covers(self._course.observer)
        self._furthest = 0
        self._checked = self._proven = self._expected = False
        self._old: Condition | None = None
        """The last condition that held, but had held all along."""
        self.policy = follower.policy
        self.steps_taken = 0

    @property
    def current(self) -> tuple[int, str] | None:
        return (self.policy.number, str(self.policy.step)) if self.policy.step else None

    @property
    def aftermath(self) -> str:
        return ""

    async def play(self) -> Ending:
        finding = await self.take_steps()
        return self._give_up(finding) if finding.cause else self._finish(finding)

    async def take_steps(self) -> Finding:
        """The Validator's last word, or what went wrong."""
        while True:
            if stall := await self._reach_a_step():
                return stall
            self._course.holding.keep(self.policy.held_keys)
            rises = self._course.readings.progress.rises
            finding: Finding | None = await self._take_step()
            if finding and finding.cause:
                finding = await self._wait_while_covered(finding)
                finding = await self._recover(await self._wait_while_rising(finding, rises))
            if finding is None:
                continue
            if not finding.cause:
                self._weigh(finding)
            if finding.cause or self.policy.step is None:
                return finding
            self._advance(finding)

    async def rehearse(self) -> Ending:
        """Finds the first action's target, and sends nothing."""
        while not await self._reach_a_step() and (step := self.policy.step):
            if step.intent and step.intent.verb not in WAITS:
                break
            if step.intent and (await self._follower.attempt(self._follower.request())).finding.cause:
                break
            while self.policy.advance():
                pass  # one round has shown all that a group would do
        if self.policy.step is None:
            return Ending(Outcome.DRY_RUN, "The task has no action.")
        attempt = await self._course.attempt(self.policy.number, self._follower.request(), dry=True)
        if attempt.finding.cause:
            return self._give_up(attempt.finding)
        return Ending(Outcome.DRY_RUN, f"The first action would be: {self.policy.step}. Nothing was sent.")

    async def _reach_a_step(self) -> Finding | None:
        """Moves on to the next intent or check that is to be taken. Gives a stall, if that comes first."""
        policy = self.policy
        while step := policy.step:
            if group := policy.between_rounds:
                if not await self.rounds.goes_on(group):
                    self._leave_step()
                elif step.repeats and (stall := await self._begin_round()):
                    return stall
                else:
                    policy.begin_round()
            elif not await self.rounds.admits(step):
                self._leave_step()
            elif step.steps:
                policy.open_group()
            else:
                break
        return None

    async def _begin_round(self) -> Finding | None:
        await asyncio.sleep(0)  # a round may have nothing else to wait for
        for rung in (Rung.WAIT, Rung.STOP):
            if (stall := await self.rounds.begin()) is None:
                return None
            self._log_rung(self._ladder.climb([rung]), stall)
            if rung is Rung.WAIT:
                await asyncio.sleep(SECOND_LOOK_S)
        return Finding(Verdict.REFUTED, stall or "", Cause.GAME)

    async def _take_step(self) -> Finding:
        self.steps_taken += self.policy.step is not None
        if self.policy.is_validating:
            return await self._follower.validate()
        if await self._follower.is_done_already():
            return await self._follower.skip()
        rises = self._course.readings.progress.rises
        attempt = await self._follower.attempt(self._follower.request())
        # Keys in a moving world are inconclusive as a rule, and no sign of a stall. Nor is a reflex.
        claim, finding = attempt.claim, attempt.finding
        if claim and attempt.grounding and not claim.optional and not finding.cause:
            explained = self._course.observer.reflex_at >= claim.baseline.unhovered.frame.time
            explained = explained or self._course.readings.progress.rises != rises
            if self._ladder.is_stalled(finding.verdict is Verdict.INCONCLUSIVE and not explained):
                return Finding(finding.verdict, "several actions in a row had no visible effect", Cause.GAME)
        return finding

    async def _wait_while_covered(self, trouble: Finding) -> Finding:
        """What a step looks for may lie under another window, and no rung of the ladder helps with that."""
        last = self._follower.last
        if not self._covers.may_pass() or (last and last.final):
            return trouble
        with self._course.holding.lifted():
            await self._covers.wait()
        return await self._recovery.look_again() or trouble

    async def _wait_while_rising(self, trouble: Finding, rises: int) -> Finding:
        """A step that ran out of time while the progress sensor rose gets its time again."""
        progress, step, last = self._course.readings.progress, self.policy.step, self._follower.last
        for _ in range(_MOST_EXTENSIONS if step and not (last and last.final) else 0):
            if not trouble.cause or progress.rises == rises or step is None:
                break
            rises = progress.rises
            self._note_progress()
            trouble = await self._recovery.look_again(step.timeout_s) or trouble
        return trouble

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
            self._log_rung(rung, trouble.reason)
            if rung is Rung.STOP:
                break
            if rung is not Rung.WAIT:
                self._course.holding.keep(())
            if rung is not Rung.BACK_OUT:
                trouble = await remedies[rung]() or trouble
            elif await recovery.back_out():
                return None
        return trouble

    def _log_rung(self, rung: Rung, reason: str) -> None:
        log.info("ladder", step=self.policy.number, rung=rung.value, action=rung.label, reason=reason)

    def _advance(self, finding: Finding) -> None:
        """Ground that was covered before a back-out is no progress, or the run could circle for ever."""
        screens, now = self._follower.screens, self._course.latest
        known = len(screens)
        new_screen = now is not None and screens.identify(now) >= known
        further = self.policy.index >= self._furthest
        self._furthest = max(self._furthest, self.policy.index + 1)
        self._leave_step()
        if further and (new_screen or finding.verdict is Verdict.CONFIRMED):
            self._note_progress()

    def _leave_step(self) -> None:
        group = self.policy.advance()
        self._course.holding.keep([key for group in self.policy.groups for key in group.step.holding])
        if group and group.step.repeats:
            self.rounds.note_finished(group)
            self._note_progress()
            self._ladder.begin_anew()
            self._furthest = group.index

    def _note_progress(self) -> None:
        if self._ladder.rung:
            self._ladder.progress()
            log.info("progress", step=self.policy.number)

    def _weigh(self, finding: Finding) -> None:
        """Proof is a condition that has come to hold since the run began to act."""
        step = self.policy.step
        if step and step.intent:
            is_input = step.intent.verb not in WAITS
            shown = bool(step.expect and finding.specific)
            self._expected = shown or (self._expected and not is_input)
        elif condition := step.check if step else self._follower.task.done_when:
            self._checked = True
            self._old = self._old if finding.specific else condition
            self._proven |= finding.specific and self._course.observer.has_acted

    def _finish(self, finding: Finding) -> Ending:
        if not self._checked:
            return Ending(
                Outcome.UNVERIFIED,
                "The steps were carried out, but nothing says what success looks like. "
                "Give the task a done_when or a check, or pass --until-text.",
            )
        if self._old and not (self._proven or self._expected):
            return Ending(Outcome.UNVERIFIED, f"The steps were carried out. {proves_nothing(self._old)}")
        return Ending(Outcome.SUCCESS, finding.reason)

    def _give_up(self, trouble: Finding) -> Ending:
        step, groups = self.policy.step, [group for group in self.policy.groups if group.step.repeats]
        where = f"Step {self.policy.number} ({step}) failed" if step else "The goal was not reached"
        where += f" in round {groups[-1].rounds + 1}" if groups else ""
        unknown = self.policy.is_validating and trouble.verdict is Verdict.INCONCLUSIVE
        covered = " (another window covers part of the game)" if self._covers.present() else ""
        outcome = Outcome.UNVERIFIED if unknown else Outcome.FAILED
        return Ending(outcome, f"{where}: {trouble.reason}{covered}", trouble.cause)
