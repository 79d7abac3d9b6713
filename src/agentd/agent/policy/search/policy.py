"""The Policy for a goal without steps. The planner chooses moves; this says when to ask the Validator."""

import asyncio
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import partial

import structlog

from agentd.agent.models.thread import ModelThread, StaleError
from agentd.agent.observer import Observer
from agentd.agent.policy.decisions import Decision, Done, Stop
from agentd.agent.policy.menus.subgoals import feat, negation
from agentd.agent.policy.moves import Move, Purpose, request_for
from agentd.agent.policy.search import route
from agentd.agent.policy.search.planner import Planner
from agentd.agent.recovery.ladder import Ladder, Rung
from agentd.agent.step.runner import Result
from agentd.agent.step.stepper import StepResult
from agentd.agent.step.view import SettledView
from agentd.agent.validator.validator import Check, CheckResult, Glance
from agentd.config.game import Grounding
from agentd.config.intents import Verb
from agentd.config.tasks import Task
from agentd.perception.observation import Observation
from agentd.run.outcome import Cause, Outcome, Verdict

log = structlog.get_logger()

MAX_ACTIONS = 40
_START_POLL_S = 0.5
_GLANCE_S = 1.0
_JUDGE_S = 2.5
_NEGATED = (
    "Nothing was sent: the goal says what not to do ('{}'), and the search can only work towards something. "
    "Say what to do, and put what must not be clicked under never_click. "
    "If those words are a label, put them in double quotes."
)
_A_FEAT = (
    "Nothing was sent: the search works a game's menus, and '{}' takes playing. "
    'Say how to play, as in --goal "catch the ball" --until-text "100", or write a task or a script '
    "(see docs/playing.md). If those words are a label, put them in double quotes."
)
_NOTHING_LEFT = "nothing is left to try on the screens that were found"


@dataclass
class SearchPolicy:
    task: Task
    new_planner: Callable[[Observation], Planner]
    observer: Observer
    view: SettledView
    model_thread: ModelThread
    ladder: Ladder
    risks: Grounding
    max_actions: int
    is_dry: bool
    steps_taken: int = 0
    current = None
    """No one step is to blame for a search that fails."""
    _planner: Planner = field(init=False)
    _has_begun: bool = False
    _move: Move | None = None
    _result: Result | None = None
    """What came of the last decision. The planner hears it together with the screen that follows."""
    _held: CheckResult | None = None
    """The condition held while a setting was being kept. That counts if a second look bears it out."""
    _stop: Stop | None = None
    """The end, once the settings are put back."""

    @property
    def needs_a_settled_screen(self) -> bool:
        result = self._result
        return not (isinstance(result, CheckResult) and result.check.glance and not _is_confirmed(result))

    @property
    def aim(self) -> str:
        return self._planner.aim if self._has_begun else f"'{self.task.goal}'"

    @property
    def aftermath(self) -> str:
        changes = self._planner.changes.standing if self._has_begun else []
        return f"Left changed: {', '.join(map(str, changes))}." if changes else ""

    async def decide(self, seen: Observation | None) -> Decision:
        result, self._result = self._result, None
        if isinstance(result, CheckResult) and (decision := await self._weigh(result, seen)):
            return decision
        if seen is None:
            return self._stop or self._after_closing()
        if not self._has_begun and (said := negation(self.task.goal or "")):
            return Stop(Outcome.FAILED, _NEGATED.format(said), Cause.PLAN)
        if not self._has_begun and (said := feat(self.task.goal or "")):
            return Stop(Outcome.FAILED, _A_FEAT.format(said), Cause.PLAN)
        if not self._has_begun:
            seen = await self._begin(seen)
        if isinstance(result, StepResult) and self._move:
            was_set = result.intent.verb is Verb.SET and not result.finding.cause
            acted = result.claim is not None or result.request.reveals or was_set
            await self.model_thread.run(partial(self._planner.hear, self._move, result.finding, acted, seen))
        return await self._propose(seen)

    async def record(self, result: Result) -> None:
        self._result = result
        if not result.finding.cause:
            self.ladder.progress()

    def allowed_rungs(self, result: Result) -> Collection[Rung] | None:
        """It never takes another target for one that it has weighed, and it has its own ways to back out."""
        if isinstance(result, CheckResult):
            if not result.can_tell or self._has_lost_it(result) or self._is_borne_out(result):
                return None  # it was no wrong choice: the Validator cannot tell, or cannot see the setting
            return [] if self.task.strict or self.observer.closed else [Rung.REPLAN]
        assert self._move
        if result.intent.verb is Verb.SET:
            return [Rung.REPLAN]
        is_sent, purpose = result.claim is not None, self._move.purpose
        usable = {
            Rung.WAIT: not (is_sent and purpose in (Purpose.OPEN, Purpose.UNDO)),  # a stepper at its end
            Rung.GROUND_AGAIN: not is_sent,
            Rung.REVEAL: purpose is Purpose.SET if is_sent else self._move.mark is None,
            Rung.REPLAN: True,
        }
        return [rung for rung, may in usable.items() if may]

    async def take_rung(self, rung: Rung, result: Result) -> bool:
        """The planner hears that its choice was wrong, and searches on."""
        if isinstance(result, CheckResult):
            await self.model_thread.run(partial(self._planner.replan, result.hint))
            self._held = None
        else:
            self._result = result
        self.ladder.progress()
        return True

    async def _begin(self, seen: Observation) -> Observation:
        """A game that was just started may show a splash screen, which is no place to start a map from."""
        while True:
            self._planner = await self.model_thread.run(partial(self.new_planner, seen))
            self._has_begun = True
            if time.perf_counter() >= self.view.ready_by or await self.model_thread.run(
                self._planner.has_a_lead
            ):
                return seen
            await asyncio.sleep(_START_POLL_S)
            seen = await self.view.look() or seen

    async def _propose(self, seen: Observation) -> Decision:
        planner = self._planner
        try:
            self._move = await self.model_thread.about(seen, partial(planner.propose, seen))
        except StaleError:
            return await self.decide(await self.view.look())
        if self._stop or self.is_dry:
            return (
                self._request()
                if self._move
                else self._stop or Stop(Outcome.FAILED, "The screen offers nothing to try.")
            )
        if planner.resting:
            return Check(self.steps_taken + 1, _JUDGE_S)
        if await self.model_thread.run(partial(planner.is_midway, self._move)):
            glance = Glance.MIDWAY
        elif planner.is_keeping and not planner.attempt.has_lost_sight:
            glance = Glance.BEFORE_KEEPING
        else:
            glance = Glance.AT_THE_END if planner.is_keeping or planner.is_finishing else Glance.ON_THE_WAY
        return Check(self.steps_taken + 1, _GLANCE_S, glance=glance)

    async def _go_on(self, seen: Observation | None) -> Decision:
        if self._move is None:
            return await self._give_up(self._planner.setback or _NOTHING_LEFT, seen)
        if self.steps_taken >= self.max_actions and not self._planner.is_settling:
            return await self._give_up(
                f"the budget of {self.max_actions} actions ran out while it looked for {self.aim}", seen
            )
        return self._request()

    def _request(self) -> Decision:
        assert self._move
        self.steps_taken += 1
        return request_for(self._move, self.steps_taken, self.risks, may_close=True)

    def _after_closing(self) -> Decision:
        """The game may close only where that could be the goal."""
        assert self.observer.closed
        if not (self.observer.has_acted and self._move and (self._planner.may_quit or self.task.done_when)):
            raise self.observer.closed
        self._planner.note_closing(self._move)
        return Check(self.steps_taken + 1, _JUDGE_S)

    async def _weigh(self, result: CheckResult, seen: Observation | None) -> Decision | None:
        """What the Validator's answer means for the search. None if the game has closed meanwhile."""
        planner, finding = self._planner, result.finding
        is_news = _is_confirmed(result) and self._is_proof(result)
        if result.check.glance:
            is_early = result.check.glance is Glance.BEFORE_KEEPING  # a setting that shows may not last
            if is_news and not is_early and (result.holds_anywhere or not planner.is_keeping):
                return await self._finish(result, seen)
            if _is_confirmed(result) and planner.is_keeping:
                self._held = result
            return await self._go_on(seen) if seen else None
        if self._has_lost_it(result):
            return await self._unverified("The setting was changed, but could not be found again.", seen)
        if _is_confirmed(result) or self._is_borne_out(result):
            return await self._finish(result if _is_confirmed(result) else self._held or result, seen)
        if not result.can_tell or seen is None:
            return await self._unverified(finding.reason, seen)
        return await self._give_up(finding.reason, seen)

    def _has_lost_it(self, result: CheckResult) -> bool:
        return self._planner.attempt.has_lost_sight and result.can_tell and not result.holds_anywhere

    def _is_borne_out(self, last: CheckResult) -> bool:
        """The condition may belong to another screen, or be misread on this one. It may not have lapsed."""
        if self._held is None or self.task.done_when is None:
            return False
        was_here = self._held.check.glance is Glance.BEFORE_KEEPING
        return (
            not (was_here and last.finding.verdict is Verdict.REFUTED) and self._planner.attempt.shows_done()
        )

    def _is_proof(self, result: CheckResult) -> bool:
        """A model judges the goal itself. A condition has to have come about through the run's input."""
        return result.finding.specific and (self.observer.has_acted or self.task.done_when is None)

    async def _finish(self, result: CheckResult, seen: Observation | None) -> Decision:
        """The condition holds. The search is done, unless it left a part out or a setting did not last."""
        planner, think = self._planner, self.model_thread.run
        # A model has judged the whole goal, whereas a condition may say less than the goal does.
        if self.task.done_when and (undone := await think(planner.left_undone)):
            return await self._unverified(f"{result.finding.reason}, but {undone}.", seen)
        is_seen = await think(planner.attempt.shows_done)
        if seen and (lost := await think(partial(planner.changes.lost, seen))):
            return await self._give_up(f"the game has put back {lost}", seen)
        is_proof = is_seen or self._is_proof(result)
        if planner.changes.has_a_guess and not result.finding.specific:
            return await self._unverified(result.finding.reason, seen)
        self._print_route("The shortest path found" if is_proof else "The path taken, unverified")
        return Done(is_seen)

    async def _unverified(self, reason: str, seen: Observation | None) -> Decision:
        """A setting that the goal names stays. A guess is kept only where the Validator confirms it."""
        planner = self._planner
        if planner.changes.has_a_guess:
            names = ", ".join(repr(change.name) for change in planner.changes.standing)
            return await self._give_up(f"no label says just that, and the nearest was {names}", seen)
        self._print_route("The path taken, unverified")
        last_look = "The run folder's last.png shows how it ended."
        return Stop(Outcome.UNVERIFIED, f"{reason} {planner.refusal()}{last_look}")

    async def _give_up(self, why: str, seen: Observation | None) -> Decision:
        if self.ladder.rung is not Rung.STOP:
            self.ladder.climb((), self.steps_taken, why)
        obstacles = await self.model_thread.run(self._planner.obstacles)
        self._stop = Stop(
            Outcome.FAILED, f"The goal was not reached: {why}. {obstacles}".rstrip(), Cause.PLAN
        )
        if seen is None or not self._planner.changes.standing:
            return self._stop
        self._planner.abandon()
        return await self._propose(seen)

    def _print_route(self, heading: str) -> None:
        if steps := route.shortest(self._planner.trail.legs):
            task = route.as_task(self.task, steps)
            text = f"{heading}, as a task for the config:\n\n{task}\n"
            log.info("shortest_path", text=text, task=task, steps=[*map(str, steps)])


def _is_confirmed(result: CheckResult) -> bool:
    return result.finding.verdict is Verdict.CONFIRMED
