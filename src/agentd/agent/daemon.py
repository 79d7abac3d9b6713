"""Wires one run together, and takes it apart again whichever way it ends."""

import asyncio
import signal
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any

import structlog

from agentd.actuation.backends import open_backend
from agentd.actuation.executor import Executor
from agentd.actuation.guard import Guard
from agentd.agent import processes
from agentd.agent.aiming import Aimer
from agentd.agent.course import Course
from agentd.agent.events import Events
from agentd.agent.game import Game
from agentd.agent.headless import private_display
from agentd.agent.judge import Judge, WrittenFiles
from agentd.agent.loop import Loop
from agentd.agent.narrator import narrate
from agentd.agent.outcome import Ending, Outcome
from agentd.agent.plan import Plan
from agentd.agent.records import FORMAT, GAME_LOG, RunRecord
from agentd.agent.scoring import Scorer
from agentd.agent.senses import Senses
from agentd.agent.state import RunState
from agentd.agent.status import Status, StatusBoard
from agentd.agent.stepper import Stepper
from agentd.agent.validator import Validator
from agentd.errors import AgentdError, GameLostError
from agentd.grounding.arbiter import Arbiter
from agentd.grounding.localizer import Localizer
from agentd.inference.embeddings import Embedder
from agentd.inference.local import open_model
from agentd.inference.model import Model
from agentd.perception.perceiver import Perceiver
from agentd.perception.windows import Desktop, open_desktop

log = structlog.get_logger()

_START_UP_S = 15.0
"""How long a game that was just started may show splash screens."""
_POLL_S = 0.02
_WAIT_POLL_S = 0.25
_SIGNALS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)
]


class _Stopped(BaseException):
    """Passes through libraries that catch every Exception."""


class Daemon:
    def __init__(self, plan: Plan, events: Events) -> None:
        self._plan, self._events = plan, events
        self._began = time.perf_counter()
        self._state, self._arbiter = RunState(), Arbiter()
        self._board = StatusBoard(self._state, self._first_status())
        self._failure: AgentdError | None = None
        self._game: Game | None = None
        self._model: Model | None = None
        self._senses: Senses | None = None
        self._loop: Loop | None = None
        self._interruptible = True
        self.record = RunRecord(plan.out, plan.game, plan.record_mb)
        self.record.on_failure = self._fail

    def run(self) -> Ending:
        with ExitStack() as stack:
            stack.enter_context(self._signals())
            for listener in (self.record.write_event, self._board.hear, narrate):
                stack.enter_context(self._events.heard_by(listener))
            ending = self._guarded(lambda: self._set_up_and_play(stack))
            self._interruptible = False
            summary = self._summary(ending)
            log.info("run_ended", **summary)
            self.record.finish(
                summary, self._senses.frame.pixels if self._senses and self._senses.frame else None
            )
        return ending

    def _guarded(self, work: Callable[[], Ending]) -> Ending:
        try:
            return work()
        except _Stopped:
            return Ending(Outcome.STOPPED, self._state.stop_reason or "Stopped.")
        except GameLostError as error:
            return Ending(Outcome.GAME_LOST, str(error))
        except AgentdError as error:
            return Ending(Outcome.ERROR, str(error))
        except Exception as error:  # noqa: BLE001 - the run must still be recorded
            log.info("fault", traceback=traceback.format_exc())
            return Ending(
                Outcome.ERROR, f"A fault in agentd: {error!r}. Please report it, with the run's events.jsonl."
            )

    def _set_up_and_play(self, stack: ExitStack) -> Ending:
        plan, status = self._plan, self._board.read()
        self.record.write_summary(
            self._summary(Ending(Outcome.ERROR, "The run is under way, or was killed."))
        )
        log.info(
            "run_started",
            format=FORMAT,
            game=plan.game,
            task=plan.task_name,
            goal=plan.goal,
            steps=status.steps,
            model=plan.model,
        )
        if plan.headless:
            log.info("display", name=stack.enter_context(private_display()))
        desktop = open_desktop()
        stack.callback(desktop.close)
        game = self._game = Game(desktop, plan.config.window, plan.launch)
        stack.callback(game.close, end_game=plan.headless)
        if not plan.wait:
            game.check_available()
        self._model = open_model(plan.model)
        stack.callback(self._model.close)
        localizer, perceiver = Localizer(self._model, Embedder(), self._arbiter), Perceiver()
        if plan.wait:
            self._wait_for(game)
        judge = self._judge(perceiver)
        game.open(self.record.folder / GAME_LOG)
        self._interruptible = False
        senses = self._senses = Senses(game, perceiver, self._state, keep_in_front=plan.headless)
        stack.callback(senses.thread.shutdown, wait=False, cancel_futures=True)
        course = self._course(stack, desktop, game, senses, localizer, judge)
        ready_by = game.launched_at + _START_UP_S if game.launched_at else 0
        self._loop = Loop(plan.task, course, "back" in plan.config.controls, ready_by)
        return asyncio.run(self._play(senses, self._loop))

    def _judge(self, perceiver: Perceiver) -> Judge:
        sensors = self._plan.config.sensors
        conditions = [condition for _, condition in self._plan.task.conditions()]
        conditions += [sensor.when for sensor in sensors.values() if sensor.when]
        return Judge(
            sensors, WrittenFiles(conditions, processes.environment(self._plan.launch)), perceiver.read_line
        )

    def _course(
        self,
        stack: ExitStack,
        desktop: Desktop,
        game: Game,
        senses: Senses,
        localizer: Localizer,
        judge: Judge,
    ) -> Course:
        config, state = self._plan.config, self._state
        guard = Guard(game.window, config.safety.never_click, config.input.reserved)
        executor = Executor(open_backend(), guard, config.input.hold_ms)
        stack.callback(executor.close)
        state.on_change(
            lambda running: executor.resume() if running and not self._plan.dry_run else executor.suspend()
        )
        aimer = Aimer(senses, localizer, executor, desktop)
        stack.callback(aimer.thread.shutdown, wait=False, cancel_futures=True)
        senses.on_tick.append(lambda _frame, seconds: self._board.note_tick(seconds))
        self._board.live = lambda status: replace(
            status, tallies=self._arbiter.tallies(), model_calls=self._calls()
        )
        stepper = Stepper(config, senses, aimer, executor, guard, judge, state)
        return Course(
            senses, aimer, stepper, Validator(senses, judge, state), Scorer(self._arbiter, aimer), self.record
        )

    async def _play(self, senses: Senses, loop: Loop) -> Ending:
        """The first to end decides: the stop, the tick, or the steps."""
        jobs = (
            self._until_stopped(),
            senses.tick_forever(),
            loop.rehearse() if self._plan.dry_run else loop.play(),
        )
        tasks = [asyncio.create_task(job) for job in jobs]
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            return next(task for task in tasks if task.done()).result()
        finally:
            self._state.stop("The run has ended.")
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def _until_stopped(self) -> Ending:
        limit, began = self._plan.max_seconds, time.perf_counter()
        while self._state.stop_reason is None:
            if limit is not None and time.perf_counter() - began >= limit:
                paused = "".join(f" It was paused: {why}." for why in self._state.pauses)
                return Ending(Outcome.FAILED, f"The budget of {limit:g} s ran out.{paused}")
            await asyncio.sleep(_POLL_S)
        if self._failure:
            raise self._failure
        return Ending(Outcome.STOPPED, self._state.stop_reason)

    def _wait_for(self, game: Game) -> None:
        log.info("waiting", reason=f"a window with {self._plan.config.window}")
        while not game.is_open():
            time.sleep(_WAIT_POLL_S)

    def _fail(self, error: AgentdError) -> None:
        self._failure = error
        self._state.stop_reason = str(error)

    @contextmanager
    def _signals(self) -> Iterator[None]:
        def handle(number: int, _frame: object) -> None:
            # This may interrupt a holder of the executor's lock, so the loop does the releasing.
            self._state.stop_reason = self._state.stop_reason or f"Stopped by {signal.Signals(number).name}."
            if self._interruptible:
                self._interruptible = False
                raise _Stopped

        earlier = {
            number: signal.signal(number, handle)
            for number in _SIGNALS
            if signal.getsignal(number) != signal.SIG_IGN or number == signal.SIGINT
        }
        try:
            yield
        finally:
            for number, handler in earlier.items():
                signal.signal(number, handler)

    def _calls(self) -> int:
        return self._model.calls if self._model else 0

    def _first_status(self) -> Status:
        plan = self._plan
        keys, steps = plan.config.input, tuple(map(str, plan.task.steps))
        return Status(
            game=plan.game,
            goal=plan.goal,
            model=plan.model,
            steps=steps,
            stop_key=keys.stop_key,
            pause_key=keys.pause_key,
        )

    def _summary(self, ending: Ending) -> dict[str, Any]:
        policy = self._loop.policy if self._loop else None
        failed = (
            policy
            if policy and policy.step and ending.outcome not in (Outcome.DRY_RUN, Outcome.STOPPED)
            else None
        )
        return {
            "outcome": ending.outcome.value,
            "reason": ending.reason,
            "cause": ending.cause.value if ending.cause else None,
            "steps": self._loop.steps_taken if self._loop else 0,
            "failed_step": failed.number if failed else None,
            "failed_intent": str(failed.step) if failed else None,
            "game_exit": self._game.exit_status if self._game else None,
            "model_calls": self._calls(),
            "seconds": round(time.perf_counter() - self._began, 2),
            "game": self._plan.game,
            "task": self._plan.task_name,
            "goal": self._plan.goal,
            "model": self._plan.model,
        }
