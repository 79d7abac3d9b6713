"""Takes the Policy through `if`, `repeat` and `until`, and notices rounds that get nowhere."""

import structlog

from agentd.agent.conditions.deciding import Question
from agentd.agent.policy.scripted.cursor import Group
from agentd.agent.policy.scripted.policy import Follower
from agentd.config.tasks import Step
from agentd.run.outcome import Finding, Verdict

log = structlog.get_logger()

_LAG_S = 2.0
"""How long a game may go on showing the old picture, unless the step's `timeout_s` says otherwise."""
_UNKNOWN_IF_S = 1.5
_FEWEST_IDLE_ROUNDS = 3


class Rounds:
    def __init__(self, follower: Follower) -> None:
        self._follower, self._policy, self._course = follower, follower.policy, follower.course
        self.finished = 0
        self._rises, self._idle_rounds, self._idle_since = 0, 0, 0.0

    async def admits(self, step: Step) -> bool:
        """Whether the step's `if` lets it be taken."""
        if step.only_if is None:
            return True
        last = self._follower.last
        old = last.before if last and last.claim else None
        question = Question(step.only_if, _own_time(step) or _UNKNOWN_IF_S, old, _own_time(step) or _LAG_S)
        truth = await self._course.decide(self._policy.number, question)
        if not truth:
            why = f"skipped, as {step.only_if} is {'false' if truth is False else 'unknown'}"
            self._course.skip(self._policy.number, str(step), Finding(Verdict.INCONCLUSIVE, why))
        return bool(truth)

    async def goes_on(self, group: Group) -> bool:
        """Whether another round is to be played."""
        step, number = group.step, self._policy.number
        if not step.repeats:
            return not group.rounds
        if not group.rounds:
            log.info("step", step=number, intent=str(step))
            self._idle_rounds, self._idle_since = 0, self._follower.active_seconds
        played = f"{group.rounds} round{'' if group.rounds == 1 else 's'}"
        reason = f"{played} played" if group.rounds == step.repeat else None
        if step.until and not reason:
            question = Question(step.until, step.timeout_s, group.began_on, _own_time(step) or _LAG_S)
            reason = (
                f"{step.until} holds after {played}" if await self._course.decide(number, question) else None
            )
            group.began_on = self._course.latest
        if reason:
            log.info(
                "verdict",
                step=number,
                intent=str(step),
                verdict="confirmed",
                reason=reason,
                cause=None,
                seconds=0,
            )
        return reason is None

    def note_finished(self, group: Group) -> None:
        self.finished += 1
        self._idle_rounds += 1
        log.info("round", step=self._policy.number, round=group.rounds, of=group.step.repeat)

    async def begin(self) -> str | None:
        """Starts a round's record. Says what is wrong where the progress sensor has stalled."""
        if closed := self._course.observer.closed:  # or rounds whose steps are all skipped would go on
            raise closed
        follower, progress = self._follower, self._course.readings.progress
        await follower.begin_round()
        if progress.rises != self._rises or progress.sensor is None or follower.is_interrupt:
            self._rises, self._idle_rounds, self._idle_since = progress.rises, 0, follower.active_seconds
        idle_s = follower.active_seconds - self._idle_since
        if self._idle_rounds < _FEWEST_IDLE_ROUNDS or idle_s < follower.task.stall_s:
            return None
        return f"'{progress.sensor}' has not risen for {self._idle_rounds} rounds and {idle_s:.0f} s"


def _own_time(step: Step) -> float | None:
    """A step's own `timeout_s` is for its action."""
    return step.timeout_s if step.steps and "timeout_s" in step.model_fields_set else None
