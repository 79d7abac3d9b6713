"""The ladder's fifth rung: press `back`, and take the steps again from the screen that this reaches.

It remembers what each step has done, since a replay must not undo a toggle or buy something twice.
"""

import time
from dataclasses import dataclass, field
from functools import partial

import structlog

from agentd.agent.observer import Observer
from agentd.agent.policy.menus import ways
from agentd.agent.policy.scripted.cursor import StepCursor
from agentd.agent.policy.scripted.rounds import Rounds
from agentd.agent.recovery.ladder import Ladder
from agentd.agent.recovery.rungs import SECOND_LOOK_S, left_no_trace
from agentd.agent.step.aiming import Aimer
from agentd.agent.step.runner import Result, StepRunner
from agentd.agent.step.stepper import Stepper, StepRequest, StepResult
from agentd.agent.verification.evidence import Effect
from agentd.agent.verification.verifier import Verifier
from agentd.config.intents import WAITS, Intent, Verb
from agentd.config.tasks import Step
from agentd.perception.observation import Observation
from agentd.perception.screens import Screens, same_screen
from agentd.run.outcome import Finding, Verdict, log_verdict

log = structlog.get_logger()

_PRESSES = 2
_BACK = Step(intent=Intent(Verb.PRESS, text="back"), timeout_s=SECOND_LOOK_S)


@dataclass
class BackOut:
    cursor: StepCursor
    rounds: Rounds
    ladder: Ladder
    runner: StepRunner
    stepper: Stepper
    verifier: Verifier
    aimer: Aimer
    observer: Observer
    has_back: bool
    _screens: Screens = field(default_factory=Screens)
    _effects: dict[int, Effect | None] = field(default_factory=dict)
    """For each action that left the screen the same screen. None where its effect cannot be checked."""
    _risked: set[int] = field(default_factory=set)
    _sent: set[int] = field(default_factory=set)

    def begin_round(self) -> None:
        """What the last round did says nothing about this one."""
        self._screens = Screens()
        for record in (self._effects, self._risked, self._sent):
            record.clear()

    def note_screen(self, seen: Observation) -> None:
        self.cursor.note_screen(self._screens.identify(seen))

    def is_new_screen(self, seen: Observation | None) -> bool:
        known = len(self._screens)
        return seen is not None and self._screens.identify(seen) >= known

    async def note(self, result: StepResult) -> None:
        index, claim, now = self.cursor.index, result.claim, self.observer.observation
        if result.before:
            self.note_screen(result.before)
        if claim is None:
            return
        self._sent.add(index)
        if result.request.options.high_risk:
            self._risked.add(index)
        if now is None or claim.optional:
            return
        self._effects.pop(index, None)
        if same_screen(claim.baseline.unhovered, now):
            effect = await self.observer.run(partial(claim.baseline.effect, now))
            if effect or result.finding.verdict is not Verdict.REFUTED:
                self._effects[index] = effect

    async def skip_if_done(self) -> Finding | None:
        """For a step whose effect is still on the screen, nothing is sent. Its `expect` still has to hold."""
        step, effect = self.cursor.step, self._effects.get(self.cursor.index)
        if not step or self.cursor.index not in self._effects:
            return None
        if effect and not effect.remains(await self.observer.look()):
            return None
        log.info("step", step=self.cursor.number, intent=str(step))
        began = time.perf_counter()
        finding = Finding(
            Verdict.CONFIRMED if effect else Verdict.INCONCLUSIVE, "it was done before the back-out"
        )
        if step.expect:
            finding = await self.verifier.await_condition(step.expect, step.timeout_s)
        log_verdict(self.cursor.number, str(step), finding, began)
        return finding

    def is_possible(self) -> bool:
        """In a round, a wait or a check that has run out may be in the middle of a battle."""
        step = self.cursor.step
        is_action = bool(step and step.intent and step.intent.verb not in WAITS)
        may_leave = is_action or not self.cursor.is_repeating
        return self.has_back and may_leave

    async def take(self, failed: Result) -> bool:
        """Whether a screen was reached that a step began on. The cursor is then at that step."""
        cursor, start = self.cursor, await self.observer.look()
        if isinstance(failed, StepResult):
            await self.note(failed)
        else:
            self.note_screen(start)
        repeatable, here = await left_no_trace(self.runner.last, self.observer), cursor.index
        if _is_title_screen(start) or (cursor.is_repeating and not repeatable):
            return False
        for _ in range(_PRESSES):
            seen = await self._press_back()
            screen = self._screens.identify(seen)
            index = here if await self._is_uncovered(start, seen) else cursor.last_begun_on(screen)
            if same_screen(start, seen) and not (index == here and repeatable):
                return False
            if index is not None:
                if not await self._may_replay_from(index) or self.ladder.is_circling(screen, index):
                    return False
                cursor.return_to(index)
                return True
            if _is_title_screen(seen):
                break
        return False

    async def _press_back(self) -> Observation:
        last = self.runner.last
        await self.runner.take(StepRequest(self.cursor.number, _BACK, SECOND_LOOK_S))
        self.runner.last = last  # it is no step of the task
        await self.stepper.clear_view()
        return await self.observer.look()

    async def _is_uncovered(self, start: Observation, now: Observation) -> bool:
        """Whether `back` has closed something that hid the target of a round's step."""
        step = self.cursor.step
        if not (self.cursor.is_repeating and step and step.intent and step.intent.targets):
            return False
        return not same_screen(start, now) and await self.aimer.sees(step.intent.targets[0], now)

    async def _may_replay_from(self, index: int) -> bool:
        """What a round trip did, such as a purchase with its receipt, cannot be seen from where it began.

        Nor can what a round has done so far, unless the progress sensor shows that it has not counted.
        """
        cursor = self.cursor
        if cursor.has_round_trip(index) or any(risked >= index for risked in self._risked):
            return False
        has_sent = any(index <= sent < cursor.index for sent in self._sent)
        return not (cursor.is_repeating and has_sent) or await self.rounds.has_not_counted()


def _is_title_screen(seen: Observation | None) -> bool:
    """There is nothing to back out of, and `back` may quit the game."""
    if seen is None or seen.frame.popups or not ways.offers_to_quit(seen.labels):
        return False
    return not any(ways.is_way_out(mark) or ways.agrees(mark.text) for mark in seen.marks)
