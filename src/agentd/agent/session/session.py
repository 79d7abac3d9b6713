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
from agentd.agent.conditions.deciding import Decider
from agentd.agent.conditions.evaluator import ConditionEvaluator
from agentd.agent.conditions.files import WrittenFiles
from agentd.agent.loop import Loop
from agentd.agent.models.roles import Roles
from agentd.agent.models.thread import ModelThread
from agentd.agent.observer import Observer
from agentd.agent.policy.protocol import Player
from agentd.agent.policy.scripted.policy import Follower
from agentd.agent.session.plan import Plan
from agentd.agent.session.wiring import planning_player, prepare
from agentd.agent.step.aiming import Aimer
from agentd.agent.step.interrupts import InterruptFailedError, Interrupts
from agentd.agent.step.places import Places
from agentd.agent.step.runner import StepRunner
from agentd.agent.step.scoring import ArbiterFeedback
from agentd.agent.step.sending import Sender
from agentd.agent.step.stepper import Stepper
from agentd.agent.tick.lookout import ScreenLookout
from agentd.agent.tick.tick import Watch
from agentd.agent.validator.proof import History
from agentd.agent.validator.validator import Validator
from agentd.agent.verification.verifier import Verifier
from agentd.config.realtime import Interrupt
from agentd.config.tasks import Task
from agentd.control.awake import display_awake
from agentd.control.takeover import MouseWatch
from agentd.game import processes
from agentd.game.lifecycle import Game
from agentd.grounding.arbiter import Arbiter
from agentd.grounding.localizer import Localizer
from agentd.inference.embeddings import Embedder
from agentd.perception.observation import Frame, Observation
from agentd.perception.perceiver import Perceiver
from agentd.perception.windows import Desktop
from agentd.run.outcome import Cause, Ending, Finding, Outcome
from agentd.run.records import GAME_LOG, RunRecord
from agentd.run.state import RunState
from agentd.run.status import Status, StatusBoard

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
        self.observer: Observer | None = None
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
        return (self.observer.frame, self.observer.observation) if self.observer else (None, None)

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
        self._evaluator = ConditionEvaluator(
            plan.config.sensors, files, perceiver.read_line, plan.config.grids
        )
        game.open(record.folder / GAME_LOG)
        observer = self.observer = Observer(game, perceiver, self._state, keep_in_front=plan.headless)
        stack.callback(observer.thread.shutdown, wait=False, cancel_futures=True)
        observer.on_tick += [self._note_tick, lambda _frame, _seconds: record.trim_game_log()]
        course = self._course(stack, game, observer, localizer, record)
        ready_by = game.launched_at + _START_UP_S if game.launched_at else 0
        if game.launched_at:
            observer.gates.append(partial(_disregard_start_up, observer, files, ready_by))
        if plan.task.steps:
            follower = Follower(plan.task, course, plan.config.grounding, ready_by)
            self.loop = Loop(follower, "back" in plan.config.controls)
        else:
            self.loop = planning_player(plan, course, self.roles, self._embedder, ready_by)

    async def play(self) -> Ending:
        """The first to end decides: the stop, the tick, `stop_when`, or the steps."""
        assert self.observer and self.loop and self._watch
        steps = self.loop.rehearse() if self._plan.dry_run else self.loop.play()
        jobs = self._until_stopped(), self.observer.tick_forever(), *self._watch.jobs(), steps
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
        self, stack: ExitStack, game: Game, observer: Observer, localizer: Localizer, record: RunRecord
    ) -> StepRunner:
        plan, config, state, desktop = self._plan, self._plan.config, self._state, game.window.desktop
        entries = config.safety.never_confirm
        lookout = ScreenLookout(entries, observer, self._evaluator, desktop) if entries else None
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
            observer.on_tick.append(lambda frame, _seconds: None if plan.dry_run else mouse.tick(frame))
        places = Places(config.grids, self._evaluator, observer.perceiver)
        observer.complete = places.with_cells
        observer.full_read_areas.append(self._evaluator.areas_to_read_in_full)
        observer.on_tick.append(lambda _frame, _seconds: observer.note_input(executor.holding))
        reacts = bool(config.reflexes or plan.task.stop_when)
        observer.alert = lambda: reacts or executor.holding
        aimer = Aimer(
            observer, localizer, executor, desktop, places, ModelThread(observer, self.roles.cancel)
        )
        observer.full_read_areas += [aimer.under_the_pointer] if config.safety.never_click else []
        stack.callback(aimer.thread.shutdown, wait=False, cancel_futures=True)
        sender, verifier = (
            Sender(config, executor, observer, state),
            Verifier(observer, self._evaluator, state),
        )
        stepper = Stepper(observer, aimer, guard, sender, verifier, state)
        history = History(plan.task.judged_conditions(), self._evaluator)
        observer.on_view.append(lambda seen: history.note(seen, observer.has_acted))
        validator = Validator(observer, self._evaluator, state, history)
        watch = self._watch = Watch(plan, observer, self._evaluator, executor, state, lookout)
        interrupts = Interrupts(() if plan.dry_run else config.interrupts, observer, self._evaluator, state)
        scorer, decider = ArbiterFeedback(localizer.arbiter, aimer), Decider(observer, self._evaluator, state)
        course = StepRunner(
            observer,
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

    async def _take_interrupt(self, course: StepRunner, interrupt: Interrupt, number: int) -> Finding | None:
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


async def _disregard_start_up(observer: Observer, files: WrittenFiles, ready_by: float) -> None:
    """What a game writes while it starts, before any input, is none of the task's doing."""
    if not observer.has_acted and time.perf_counter() < ready_by:
        files.take_stock()
