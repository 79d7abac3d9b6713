"""The loop for a goal without steps: the Policy proposes, and the Validator alone says when it is over."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import structlog

from agentd.agent.config.intents import Intent
from agentd.agent.config.tasks import Task
from agentd.agent.course import Course
from agentd.agent.game import GameClosedError
from agentd.agent.outcome import Cause, Ending, Finding, Outcome
from agentd.agent.planning import route
from agentd.agent.planning.hands import Hands
from agentd.agent.planning.moves import Move
from agentd.agent.planning.planner import Planner
from agentd.agent.planning.referee import ByCondition, Referee
from agentd.perception.observation import Observation

log = structlog.get_logger()

MAX_ACTIONS = 40
_REPLAN, _STOP = 4, 6
_START_POLL_S = 0.5


class Quest:
    def __init__(
        self,
        task: Task,
        course: Course,
        hands: Hands,
        referee: Referee,
        new_planner: Callable[[Observation], Planner],
        max_actions: int,
    ) -> None:
        self._task, self._course, self._hands, self._referee = task, course, hands, referee
        self._new_planner, self._max_actions = new_planner, max_actions
        self._planner: Planner | None = None
        self._shown_at_start = False
        self._unsent: str | None = None

    @property
    def steps_taken(self) -> int:
        return self._hands.actions

    @property
    def current(self) -> tuple[int, str] | None:
        """No one step is to blame for a search that fails."""
        return None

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
                return await self._succeed(await self._referee.judge(self.steps_taken + 1))
            return self._unverified(
                "Success is not verifiable: the game closed, and left no screen to judge."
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
        hands, referee = self._hands, self._referee
        planner, seen = await self._begin()
        self._shown_at_start = await referee.is_only_words_on(seen)
        while True:
            move, seen = await hands.decide(planner.propose, seen)
            if not self._proves_nothing(planner) and (
                finding := await referee.glance(self.steps_taken + 1, _without_offer(seen, planner, move))
            ):
                return await self._succeed(finding, move, seen)
            if move is None:
                if ending := await self._take_stock(planner):
                    return ending
                seen = await hands.view()
                continue
            if self.steps_taken >= self._max_actions:
                return self._give_up(f"the budget of {self._max_actions} actions ran out")
            seen = await self._make(planner, move)

    def _proves_nothing(self, planner: Planner) -> bool:
        """Words that were there from the start, as Credits is on its button, count only at the end."""
        return self._shown_at_start and not (planner.resting or planner.is_keeping)

    async def _make(self, planner: Planner, move: Move) -> Observation:
        finding, acted = await self._hands.make(move)
        self._unsent = None if acted else f"{move.intent} failed: {finding.reason}"
        await self._course.handle_interrupts(self.steps_taken)
        seen = await self._hands.view()
        await self._hands.think(partial(planner.hear, move, finding, acted, seen))
        return seen

    async def _take_stock(self, planner: Planner) -> Ending | None:
        """None where the search goes on."""
        if not planner.resting:
            return self._give_up("nothing is left to try on the screens that were found")
        finding = await self._referee.judge(self.steps_taken + 1)
        if not finding.cause:
            return await self._succeed(finding)
        if not self._referee.can_tell:
            return self._unverified(finding.reason)
        if self._task.strict:
            return self._give_up(finding.reason)
        log.info("ladder", step=self.steps_taken, rung=_REPLAN, action="replan", reason=finding.reason)
        await self._hands.think(partial(planner.replan, self._referee.hint(finding)))
        return None

    async def _succeed(
        self, finding: Finding, move: Move | None = None, seen: Observation | None = None
    ) -> Ending:
        """A setting that shows is not yet a setting that lasts, so Apply or Close still follows."""
        planner, after = self._planner, []
        assert planner
        steps = route.shortest(planner.legs)
        if move and seen and not planner.is_keeping:
            planner.wrap_up()
            move = await self._hands.think(partial(planner.propose, seen)) if planner.is_keeping else None
        while move and planner.is_keeping:
            after.append(move.intent)
            seen = await self._make(planner, move)
            if self._unsent:
                return self._unverified(
                    f"The setting was changed, but the game may not keep it: {self._unsent}."
                )
            move = await self._hands.think(partial(planner.propose, seen))
        await self._course.validator.see_it_through()
        self._print_route("The shortest path found", steps, after)
        return Ending(Outcome.SUCCESS, finding.reason)

    def _unverified(self, reason: str) -> Ending:
        self._print_route(
            "The path taken, unverified", route.shortest(self._planner.legs if self._planner else ())
        )
        return Ending(Outcome.UNVERIFIED, f"{reason} The run folder's last.png shows how it ended.")

    def _give_up(self, why: str) -> Ending:
        log.info("ladder", step=self.steps_taken, rung=_STOP, action="stop", reason=why)
        return Ending(Outcome.FAILED, f"The goal was not reached: {why}.", Cause.PLAN)

    def _print_route(self, heading: str, steps: Sequence[Intent], after: Sequence[Intent] = ()) -> None:
        if steps:
            task = route.as_task(self._task, steps, after)
            text = f"{heading}, as a task for the config:\n\n{task}\n"
            log.info("shortest_path", text=text, task=task, steps=[*map(str, (*steps, *after))])


def _without_offer(seen: Observation, planner: Planner, move: Move | None) -> Observation:
    """The goal's words on the control that is still to be clicked, as in an open list, prove nothing."""
    if move is None or move.mark is None or not planner.is_decisive(move) or move.mark.state is not None:
        return seen
    return replace(seen, marks=tuple(mark for mark in seen.marks if mark != move.mark))
