"""Wires the parts that play, from the models to the executor. Each one's clean-up goes on the stack."""

import asyncio
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial

import structlog

from agentd.actuation.backends import open_backend
from agentd.actuation.executor import Executor
from agentd.actuation.guard import Guard
from agentd.agent import processes
from agentd.agent.aiming import Aimer
from agentd.agent.config.realtime import Interrupt
from agentd.agent.config.tasks import Task
from agentd.agent.control.awake import display_awake
from agentd.agent.control.takeover import MouseWatch
from agentd.agent.course import Course
from agentd.agent.deciding import Decider
from agentd.agent.files import WrittenFiles
from agentd.agent.follower import Follower
from agentd.agent.game import Game
from agentd.agent.interrupts import InterruptFailedError, Interrupts
from agentd.agent.judge import Judge
from agentd.agent.lookout import ScreenLookout
from agentd.agent.loop import Loop
from agentd.agent.outcome import Cause, Ending, Finding, Outcome
from agentd.agent.places import Places
from agentd.agent.plan import Plan
from agentd.agent.planning.wiring import planning_player, prepare
from agentd.agent.player import Player
from agentd.agent.proof import History
from agentd.agent.records import GAME_LOG, RunRecord
from agentd.agent.roles import Roles
from agentd.agent.scoring import Scorer
from agentd.agent.sending import Sender
from agentd.agent.senses import Senses
from agentd.agent.state import RunState
from agentd.agent.status import Status, StatusBoard
from agentd.agent.stepper import Stepper
from agentd.agent.thinking import Thinker
from agentd.agent.validator import Validator
from agentd.agent.verification import Verifier
from agentd.agent.watch import Watch
from agentd.grounding.arbiter import Arbiter
from agentd.grounding.localizer import Localizer
from agentd.inference.embeddings import Embedder
from agentd.perception.observation import Frame, Observation
from agentd.perception.perceiver import Perceiver
from agentd.perception.windows import Desktop

log = structlog.get_logger()

_START_UP_S = 15.0
"""How long a game that was just started may show splash screens."""
_STOP_POLL_S, _WAIT_POLL_S = 0.02, 0.25


class Session:
    """Its public parts are None until `open` has got that far."""

    def __init__(self, plan: Plan, state: RunState, board: StatusBoard) -> None:
        self._plan, self._state = plan, state
        self.on_tick: list[Callable[[float], None]] = [board.note_tick]
        self._arbiter: Arbiter | None = None
        self.roles = Roles(plan)
        self._watch: Watch | None = None
        self.senses: Senses | None = None
        self.game: Game | None = None
        self.loop: Player | None = None
        board.live = self._live

    @property
    def model_calls(self) -> int:
        return self.roles.calls

    @property
    def rounds(self) -> int:
        """Finished so far, in all groups."""
        return self.loop.rounds.finished if isinstance(self.loop, Loop) else 0

    def view(self) -> tuple[Frame | None, Observation | None]:
        return (self.senses.frame, self.senses.observation) if self.senses else (None, None)

    def open(self, stack: ExitStack, desktop: Desktop, record: RunRecord) -> None:
        """The models come before the game, so that a failed download leaves no game behind."""
        plan = self._plan
        wanted = plan.config.window.model_copy(update={"size": None}) if plan.dry_run else plan.config.window
        game = self.game = Game(desktop, wanted, plan.task.launch or plan.config.launch, not plan.wait)
        stack.callback(game.close, end_game=plan.headless)
        if not plan.wait:
            game.check_available()
        localizer, perceiver = self._localizer(stack), Perceiver()
        if plan.wait:
            log.info("waiting", reason=f"a window with {plan.config.window}")
            while not game.is_open():
                time.sleep(_WAIT_POLL_S)
        conditions = [condition for _, condition in (*plan.task.conditions(), *plan.config.conditions())]
        files = WrittenFiles(conditions, processes.environment(plan.launch))
        self._judge = Judge(plan.config.sensors, files, perceiver.read_line, plan.config.grids)
        game.open(record.folder / GAME_LOG)
        senses = self.senses = Senses(game, perceiver, self._state, keep_in_front=plan.headless)
        stack.callback(senses.thread.shutdown, wait=False, cancel_futures=True)
        senses.on_tick += [self._note_tick, lambda _frame, _seconds: record.trim_game_log()]
        course = self._course(stack, game, senses, localizer, record)
        ready_by = game.launched_at + _START_UP_S if game.launched_at else 0
        if game.launched_at:
            senses.gates.append(partial(_disregard_start_up, senses, files, ready_by))
        if plan.task.steps:
            follower = Follower(plan.task, course, plan.config.grounding, ready_by)
            self.loop = Loop(follower, "back" in plan.config.controls)
        else:
            self.loop = planning_player(plan, course, self.roles, self._embedder, ready_by)

    async def play(self) -> Ending:
        """The first to end decides: the stop, the tick, `stop_when`, or the steps."""
        assert self.senses and self.loop and self._watch
        steps = self.loop.rehearse() if self._plan.dry_run else self.loop.play()
        jobs = self._until_stopped(), self.senses.tick_forever(), *self._watch.jobs(), steps
        tasks = [asyncio.create_task(job) for job in jobs]
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            ending = next(task for task in tasks if task.done()).result()
        except InterruptFailedError as error:
            ending = Ending(Outcome.FAILED, str(error), Cause.GAME)
        finally:
            self._state.stop("The run has ended.")
            self.roles.cancel()
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            await self._watch.sustained.close()
        aftermath = "" if ending.outcome is Outcome.SUCCESS else self.loop.aftermath
        return replace(ending, reason=f"{ending.reason} {aftermath}".rstrip())

    def _localizer(self, stack: ExitStack) -> Localizer:
        roles = self.roles
        roles.open(stack)
        prepare(self._plan, roles)
        self._arbiter, self._embedder = Arbiter.for_preset(roles.localizer.preset), Embedder()
        return Localizer(
            roles.localizer, self._embedder, self._arbiter, independent_model=roles.independent, cache=True
        )

    def _course(
        self, stack: ExitStack, game: Game, senses: Senses, localizer: Localizer, record: RunRecord
    ) -> Course:
        plan, config, state, desktop = self._plan, self._plan.config, self._state, game.window.desktop
        entries = config.safety.never_confirm
        lookout = ScreenLookout(entries, senses, self._judge, desktop) if entries else None
        guard = Guard(
            game.window, config.safety.never_click, config.input.reserved, lookout, config.back_keys
        )
        executor = stack.enter_context(closing(Executor(open_backend(), guard, config.input.hold_ms)))
        state.on_change(
            lambda running: executor.resume() if running and not plan.dry_run else executor.suspend()
        )
        if not plan.headless:
            stack.enter_context(display_awake())
            mouse = MouseWatch(desktop, executor, state)
            senses.on_tick.append(lambda frame, _seconds: None if plan.dry_run else mouse.tick(frame))
        places = Places(config.grids, self._judge, senses.perceiver)
        senses.complete = places.with_cells
        senses.careful.append(self._judge.careful_areas)
        senses.on_tick.append(lambda _frame, _seconds: senses.note_input(executor.holding))
        reacts = bool(config.reflexes or plan.task.stop_when)
        senses.alert = lambda: reacts or executor.holding
        aimer = Aimer(senses, localizer, executor, desktop, places, Thinker(senses, self.roles.cancel))
        senses.careful += [aimer.under_the_pointer] if config.safety.never_click else []
        stack.callback(aimer.thread.shutdown, wait=False, cancel_futures=True)
        sender, verifier = Sender(config, executor, senses, state), Verifier(senses, self._judge, state)
        stepper = Stepper(senses, aimer, guard, sender, verifier, state)
        history = History(plan.task.judged_conditions(), self._judge)
        senses.on_view.append(lambda seen: history.note(seen, senses.has_acted))
        validator = Validator(senses, self._judge, state, history)
        watch = self._watch = Watch(plan, senses, self._judge, executor, state, lookout)
        interrupts = Interrupts(() if plan.dry_run else config.interrupts, senses, self._judge, state)
        scorer, decider = Scorer(localizer.arbiter, aimer), Decider(senses, self._judge, state)
        course = Course(
            senses,
            aimer,
            stepper,
            validator,
            scorer,
            record,
            decider,
            interrupts,
            watch.holding,
            watch.readings,
        )
        interrupts.take_steps = partial(self._take_interrupt, course)
        return course

    async def _take_interrupt(self, course: Course, interrupt: Interrupt, number: int) -> Finding | None:
        task = Task(steps=interrupt.steps, strict=True)
        with course.holding.lifted():
            finding = await Loop(
                Follower(task, course, self._plan.config.grounding, 0, number), False
            ).take_steps()
        return finding if finding.cause else None

    async def _until_stopped(self) -> Ending:
        limit, began = self._plan.max_seconds, time.perf_counter()
        while self._state.stop_reason is None:
            if limit is not None and time.perf_counter() - began >= limit:
                paused = "".join(f" It was paused: {why}." for why in self._state.pauses)
                return Ending(Outcome.FAILED, f"The budget of {limit:g} s ran out.{paused}")
            await asyncio.sleep(_STOP_POLL_S)
        return Ending(Outcome.STOPPED, self._state.stop_reason)

    def _note_tick(self, _frame: Frame, seconds: float) -> None:
        for listener in self.on_tick:
            listener(seconds)

    def _live(self, status: Status) -> Status:
        tallies = self._arbiter.tallies() if self._arbiter else {}
        readings = self._watch.readings if self._watch else None
        sensors = readings.values if readings else dict.fromkeys(self._plan.config.sensors)
        areas = readings.areas if readings else {}
        return replace(
            status, tallies=tallies, model_calls=self.model_calls, sensors=sensors, sensor_areas=areas
        )


async def _disregard_start_up(senses: Senses, files: WrittenFiles, ready_by: float) -> None:
    """What a game writes while it starts, before any input, is none of the task's doing."""
    if not senses.has_acted and time.perf_counter() < ready_by:
        files.take_stock()
