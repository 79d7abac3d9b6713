"""Wires the parts that play, from the models to the executor. Each one's clean-up goes on the stack."""

import asyncio
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from typing import NoReturn

import structlog

from agentd.actuation.backends import open_backend
from agentd.actuation.executor import Executor
from agentd.actuation.guard import Guard
from agentd.agent import processes
from agentd.agent.aiming import Aimer
from agentd.agent.control.awake import display_awake
from agentd.agent.control.takeover import MouseWatch
from agentd.agent.course import Course
from agentd.agent.follower import Follower
from agentd.agent.game import Game
from agentd.agent.judge import Judge, WrittenFiles
from agentd.agent.loop import Loop
from agentd.agent.outcome import Ending, Outcome
from agentd.agent.plan import Plan
from agentd.agent.planning.wiring import planning_player, prepare
from agentd.agent.player import Player
from agentd.agent.records import GAME_LOG, RunRecord
from agentd.agent.roles import Roles
from agentd.agent.scoring import Scorer
from agentd.agent.sending import Sender
from agentd.agent.senses import Senses
from agentd.agent.state import RunState
from agentd.agent.status import Status, StatusBoard
from agentd.agent.stepper import Stepper
from agentd.agent.validator import Validator
from agentd.agent.verification import Verifier
from agentd.grounding.arbiter import Arbiter
from agentd.grounding.localizer import Localizer
from agentd.inference.embeddings import Embedder
from agentd.perception.observation import Frame, Observation
from agentd.perception.perceiver import Perceiver
from agentd.perception.windows import Desktop

log = structlog.get_logger()

_START_UP_S = 15.0
"""How long a game that was just started may show splash screens."""
_STOP_POLL_S, _WAIT_POLL_S, _SENSOR_S = 0.02, 0.25, 0.5


class Session:
    """Its public parts are None until `open` has got that far."""

    def __init__(self, plan: Plan, state: RunState, board: StatusBoard) -> None:
        self._plan, self._state = plan, state
        self.on_tick: list[Callable[[float], None]] = [board.note_tick]
        self._arbiter: Arbiter | None = None
        self._roles = Roles(plan)
        self._readings: dict[str, float | None] = dict.fromkeys(plan.config.sensors)
        self._senses: Senses | None = None
        self.game: Game | None = None
        self.loop: Player | None = None
        board.live = self._live

    @property
    def model_calls(self) -> int:
        return self._roles.calls

    def view(self) -> tuple[Frame | None, Observation | None]:
        return (self._senses.frame, self._senses.observation) if self._senses else (None, None)

    def open(self, stack: ExitStack, desktop: Desktop, record: RunRecord) -> None:
        """The models come before the game, so that a failed download leaves no game behind."""
        plan = self._plan
        wanted = plan.config.window.model_copy(update={"size": None}) if plan.dry_run else plan.config.window
        game = self.game = Game(desktop, wanted, plan.launch)
        stack.callback(game.close, end_game=plan.headless)
        if not plan.wait:
            game.check_available()
        localizer, perceiver = self._localizer(stack), Perceiver()
        if plan.wait:
            log.info("waiting", reason=f"a window with {plan.config.window}")
            while not game.is_open():
                time.sleep(_WAIT_POLL_S)
        self._judge = self._new_judge(perceiver)
        game.open(record.folder / GAME_LOG)
        senses = self._senses = Senses(game, perceiver, self._state, keep_in_front=plan.headless)
        stack.callback(senses.thread.shutdown, wait=False, cancel_futures=True)
        senses.on_tick.append(self._note_tick)
        course = self._course(stack, game, senses, localizer, record)
        ready_by = game.launched_at + _START_UP_S if game.launched_at else 0
        if plan.task.steps:
            follower = Follower(plan.task, course, plan.config.grounding, ready_by)
            self.loop = Loop(follower, "back" in plan.config.controls)
        else:
            self.loop = planning_player(plan, course, self._roles, self._embedder, ready_by)

    async def play(self) -> Ending:
        """The first to end decides: the stop, the tick, or the steps."""
        assert self._senses and self.loop
        steps = self.loop.rehearse() if self._plan.dry_run else self.loop.play()
        jobs = self._until_stopped(), self._senses.tick_forever(), steps, self._read_sensors(self._senses)
        tasks = [asyncio.create_task(job) for job in jobs]
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            return next(task for task in tasks if task.done()).result()
        finally:
            self._state.stop("The run has ended.")
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    def _localizer(self, stack: ExitStack) -> Localizer:
        roles = self._roles
        roles.open(stack)
        prepare(self._plan, roles)
        self._arbiter, self._embedder = Arbiter.for_preset(roles.localizer.preset), Embedder()
        return Localizer(
            roles.localizer, self._embedder, self._arbiter, independent_model=roles.independent, cache=True
        )

    def _new_judge(self, perceiver: Perceiver) -> Judge:
        sensors = self._plan.config.sensors
        conditions = [condition for _, condition in self._plan.task.conditions()]
        conditions += [sensor.when for sensor in sensors.values() if sensor.when]
        files = WrittenFiles(conditions, processes.environment(self._plan.launch))
        return Judge(sensors, files, perceiver.read_line)

    def _course(
        self, stack: ExitStack, game: Game, senses: Senses, localizer: Localizer, record: RunRecord
    ) -> Course:
        plan, config, state, desktop = self._plan, self._plan.config, self._state, game.window.desktop
        guard = Guard(game.window, config.safety.never_click, config.input.reserved)
        executor = stack.enter_context(closing(Executor(open_backend(), guard, config.input.hold_ms)))
        state.on_change(
            lambda running: executor.resume() if running and not plan.dry_run else executor.suspend()
        )
        if not plan.headless:
            stack.enter_context(display_awake())
            mouse = MouseWatch(desktop, executor, state)
            senses.on_tick.append(lambda frame, _seconds: None if plan.dry_run else mouse.tick(frame))
        aimer = Aimer(senses, localizer, executor, desktop)
        stack.callback(aimer.thread.shutdown, wait=False, cancel_futures=True)
        sender, verifier = Sender(config, executor, senses, state), Verifier(senses, self._judge, state)
        stepper = Stepper(senses, aimer, guard, sender, verifier, state)
        validator = Validator(senses, self._judge, state)
        return Course(senses, aimer, stepper, validator, Scorer(localizer.arbiter, aimer), record)

    async def _until_stopped(self) -> Ending:
        limit, began = self._plan.max_seconds, time.perf_counter()
        while self._state.stop_reason is None:
            if limit is not None and time.perf_counter() - began >= limit:
                paused = "".join(f" It was paused: {why}." for why in self._state.pauses)
                return Ending(Outcome.FAILED, f"The budget of {limit:g} s ran out.{paused}")
            await asyncio.sleep(_STOP_POLL_S)
        return Ending(Outcome.STOPPED, self._state.stop_reason)

    async def _read_sensors(self, senses: Senses) -> NoReturn:
        """For display only: a condition takes its own reading."""
        while True:
            await asyncio.sleep(_SENSOR_S)
            if senses.frame and senses.observation:
                now = replace(senses.observation, frame=senses.frame)
                for name in self._readings:
                    self._readings[name] = await senses.run(partial(self._judge.reading, name, now))

    def _note_tick(self, _frame: Frame, seconds: float) -> None:
        for listener in self.on_tick:
            listener(seconds)

    def _live(self, status: Status) -> Status:
        tallies, sensors = self._arbiter.tallies() if self._arbiter else {}, dict(self._readings)
        return replace(status, tallies=tallies, model_calls=self.model_calls, sensors=sensors)
