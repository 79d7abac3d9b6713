"""The loop for a goal without steps: the Policy proposes, and the Validator alone says when it is over."""

import asyncio
from collections.abc import Callable, Sequence
from functools import partial

import structlog

from agentd.agent.policy.hands import Hands
from agentd.agent.policy.moves import Move
from agentd.agent.policy.search import route
from agentd.agent.policy.search.planner import Planner
from agentd.agent.step.runner import StepRunner
from agentd.agent.validator.referee import ByCondition, Referee
from agentd.agent.validator.validator import proves_nothing
from agentd.config.intents import Intent
from agentd.config.tasks import Task
from agentd.game.lifecycle import GameClosedError
from agentd.perception.observation import Observation
from agentd.run.outcome import Cause, Ending, Finding, Outcome

log = structlog.get_logger()

MAX_ACTIONS = 40
_REPLAN, _STOP = 4, 6
_START_POLL_S = 0.5
_NOTHING_LEFT = "nothing is left to try on the screens that were found"


class Quest:
    def __init__(
        self,
        task: Task,
        course: StepRunner,
        hands: Hands,
        referee: Referee,
        new_planner: Callable[[Observation], Planner],
        max_actions: int,
    ) -> None:
        self._task, self._course, self._hands, self._referee = task, course, hands, referee
        self._new_planner, self._max_actions = new_planner, max_actions
        self._planner: Planner | None = None
        self._elsewhere: tuple[Finding, int] | None = None
        """The condition held after so many legs, off a setting's screen. A second look must follow."""

    @property
    def steps_taken(self) -> int:
        return self._hands.actions

    @property
    def current(self) -> tuple[int, str] | None:
        """No one step is to blame for a search that fails."""
        return None

    @property
    def aftermath(self) -> str:
        changes = self._planner.changes.standing if self._planner else []
        return f"Left changed: {', '.join(map(str, changes))}." if changes else ""

    async def play(self) -> Ending:
        try:
            return await self._search()
        except GameClosedError:
            last, planner = self._hands.last, self._planner
            if (
                planner is None
                or last is None
                or not (planner.may_quit or isinstance(self._referee, ByCondition))
            ):
                raise
            planner.note_closing(last)
            if isinstance(self._referee, ByCondition):
                return await self._succeed(planner, await self._referee.judge(self.steps_taken + 1))
            return await self._unverified(
                planner, "Success is not verifiable: the game closed, and left no screen to judge."
            )

    async def rehearse(self) -> Ending:
        planner, seen = await self._begin()
        return await self._hands.rehearse(await self._hands.think(partial(planner.propose, seen)))

    async def _begin(self) -> tuple[Planner, Observation]:
        """A game that was just started may show a splash screen, which is no place to start a map from."""
        while True:
            seen = await self._hands.view()
            planner = self._planner = await self._hands.think(partial(self._new_planner, seen))
            if not self._hands.is_starting or await self._hands.think(planner.has_a_lead):
                return planner, seen
            await asyncio.sleep(_START_POLL_S)

    async def _search(self) -> Ending:
        planner, seen = await self._begin()
        while True:
            move, seen = await self._hands.decide(planner.propose, seen)
            if planner.resting:
                if ending := await self._take_stock(planner):
                    return ending
                seen = await self._hands.view()
            elif finding := await self._glance(planner, move, seen):
                return await self._succeed(planner, finding)
            elif move is None:
                return await self._give_up(planner, planner.setback or _NOTHING_LEFT)
            elif self.steps_taken >= self._max_actions and not planner.is_settling:
                return await self._give_up(planner, f"the budget of {self._max_actions} actions ran out")
            else:
                seen = await self._make(planner, move)

    async def _glance(self, planner: Planner, move: Move | None, seen: Observation) -> Finding | None:
        """A finding if the goal is reached, although the Policy would go on."""
        referee, number = self._referee, self.steps_taken + 1
        if await self._hands.think(partial(planner.is_midway, move)):
            await referee.pass_over(seen)
            return None
        if not planner.is_keeping:
            finding = await referee.glance(number, seen, on_the_way=not planner.is_finishing)
            return finding if finding and finding.specific else None
        if not planner.has_lost_sight:
            return None  # a setting that shows is not yet a setting that lasts
        finding = await referee.glance(number, seen, on_the_way=False)
        if finding and finding.specific and await referee.needs_no_second_look():
            return finding
        self._elsewhere = (finding, len(planner.legs)) if finding else self._elsewhere
        return None

    async def _make(self, planner: Planner, move: Move) -> Observation:
        finding, acted = await self._hands.make(move)
        await self._course.handle_interrupts(self.steps_taken)
        seen = await self._hands.view()
        await self._hands.think(partial(planner.hear, move, finding, acted, seen))
        return seen

    async def _take_stock(self, planner: Planner) -> Ending | None:
        """The Policy rests. None where the search goes on."""
        referee = self._referee
        finding = await referee.judge(self.steps_taken + 1)
        is_seen = await self._hands.think(planner.sees_it_done)
        if finding.cause and is_seen and self._elsewhere:
            finding, legs = self._elsewhere
            del planner.legs[legs:]
        self._elsewhere = None
        if planner.has_lost_sight and not await referee.needs_no_second_look():
            return await self._unverified(planner, "The setting was changed, but could not be found again.")
        if not finding.cause:
            if is_seen or (finding.specific and self._course.observer.has_acted):
                return await self._succeed(planner, finding)
            assert self._task.done_when
            return await self._unverified(planner, proves_nothing(self._task.done_when))
        if not referee.can_tell:
            return await self._unverified(planner, finding.reason)
        if self._task.strict:
            return await self._give_up(planner, finding.reason)
        log.info("ladder", step=self.steps_taken, rung=_REPLAN, action="replan", reason=finding.reason)
        await self._hands.think(partial(planner.replan, referee.hint(finding)))
        return None

    async def _succeed(self, planner: Planner, finding: Finding) -> Ending:
        """The condition holds. That is a success unless a part of the goal was left out, or did not last."""
        if undone := await self._hands.think(planner.left_undone):
            return await self._unverified(planner, f"{finding.reason}, but {undone}.")
        await self._course.validator.see_it_through()
        if planner.changes.standing and not self._course.observer.closed:
            seen = await self._course.observer.look()
            if lost := await self._hands.think(partial(planner.lost_settings, seen)):
                return await self._give_up(planner, f"the game has put back {lost}")
        self._print_route("The shortest path found", route.shortest(planner.legs))
        return Ending(Outcome.SUCCESS, finding.reason)

    async def _unverified(self, planner: Planner, reason: str) -> Ending:
        """A setting that the goal names stays. A guess is kept only where the Validator confirms it."""
        if planner.has_guessed:
            names = ", ".join(repr(change.name) for change in planner.changes.standing)
            return await self._give_up(planner, f"no label says just that, and the nearest was {names}")
        self._print_route("The path taken, unverified", route.shortest(planner.legs))
        obstacles = await self._hands.think(planner.refusal)
        return Ending(
            Outcome.UNVERIFIED, f"{reason} {obstacles}The run folder's last.png shows how it ended."
        )

    async def _give_up(self, planner: Planner, why: str) -> Ending:
        log.info("ladder", step=self.steps_taken, rung=_STOP, action="stop", reason=why)
        obstacles = await self._hands.think(planner.obstacles)
        if planner.changes.standing and not self._course.observer.closed:
            await self._hands.think(planner.abandon)
            seen = await self._hands.view()
            while move := await self._hands.think(partial(planner.propose, seen)):
                seen = await self._make(planner, move)
        return Ending(Outcome.FAILED, f"The goal was not reached: {why}. {obstacles}".rstrip(), Cause.PLAN)

    def _print_route(self, heading: str, steps: Sequence[Intent]) -> None:
        if steps:
            task = route.as_task(self._task, steps)
            text = f"{heading}, as a task for the config:\n\n{task}\n"
            log.info("shortest_path", text=text, task=task, steps=[*map(str, steps)])
