"""One run's life: its record, the user's controls, and an orderly end whichever way it comes."""

import asyncio
import signal
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import structlog

from agentd.agent.models.roles import Roles
from agentd.agent.session.opening import game_of, open_session
from agentd.agent.session.plan import Plan
from agentd.agent.session.session import Session
from agentd.config.tasks import walk
from agentd.control.channel import serve
from agentd.control.hotkeys import hotkeys
from agentd.control.signals import stop_signals
from agentd.errors import AgentdError, GameLostError, aside, explain_shortage
from agentd.game.headless import private_display
from agentd.game.lifecycle import Game
from agentd.overlay.link import OverlayLink
from agentd.perception.observation import Frame, Observation
from agentd.perception.windows import open_desktop
from agentd.run.events import Event, Events
from agentd.run.narrator import narrate
from agentd.run.numbering import StepNumbers
from agentd.run.outcome import Ending, Outcome
from agentd.run.privacy import Privacy
from agentd.run.records import FORMAT, RunRecord
from agentd.run.state import RunState
from agentd.run.status import Status, StatusBoard

if TYPE_CHECKING:
    from agentd.run.metrics import Metrics

log = structlog.get_logger()


class _Stopped(BaseException):
    """Passes through libraries that catch every Exception."""


class Daemon:
    def __init__(self, plan: Plan, events: Events) -> None:
        self._plan, self._events = plan, events
        self._began = time.perf_counter()
        self._state = RunState()
        self._privacy = Privacy(plan.typed_texts())
        self._numbers = StepNumbers()
        self._board = StatusBoard(self._state, _first_status(plan))
        self._roles, self._metrics = Roles(plan.cast), _metrics() if plan.metrics else None
        self._game: Game | None = None
        self._session: Session | None = None
        """Both are None until the start has got that far."""
        self._failure: AgentdError | None = None
        self.aside = ""
        """What follows the reason in the terminal, and goes into no record."""
        self._hurried = False
        self._starting = False
        """While nothing is held, a stop may break into whatever is going on, such as a download."""

    def run(self) -> tuple[Ending, Path]:
        """How it ended, and the run folder."""
        with ExitStack() as stack:
            stack.enter_context(stop_signals(self._on_signal))
            if not self._plan.headless:  # first, so that a second daemon cannot touch the first one's folder
                stack.enter_context(serve(self._state, self._status))
            if self._plan.metrics and (metrics := self._metrics):
                stack.enter_context(metrics.serve(*self._plan.metrics))
                stack.enter_context(self._events.heard_by(metrics.hear))
            record = RunRecord(
                self._plan.out, self._plan.game, self._plan.record_mb, self._fail, self._privacy
            )
            self._events.censor = partial(self._censor, record)
            stack.callback(record.close)
            for listener in (record.write_event, self._board.hear, narrate):
                stack.enter_context(self._events.heard_by(listener))
            ending = self._play_or_explain(stack, record)
            summary, (frame, seen) = self._summary(ending), self._view()
            self._end_game(ending)
            log.info("run_ended", **summary)
            record.finish(summary, frame.pixels if frame else None, seen)
        return replace(ending, reason=self.conceal(ending.reason)), record.folder

    def stop(self, reason: str) -> None:
        """Safe from any thread."""
        self._state.stop(reason)

    def conceal(self, words: str) -> str:
        """Without the text that the run has typed."""
        return str(self._privacy.conceal(words))

    def _censor(self, record: RunRecord, event: Event) -> Event:
        if self._privacy.hear(event) and self._privacy.conceal(self._plan.goal) != self._plan.goal:
            record.conceal_again()  # only now is it known that the goal's value is one to type
        concealed: Event = self._privacy.conceal(self._numbers.shift(event))
        return concealed

    def _status(self) -> Status:
        status, conceal = self._board.read(), self._privacy.conceal
        status = replace(
            self._session.describe(status) if self._session else status, model_calls=self._roles.calls
        )
        return replace(status, goal=conceal(status.goal), steps=tuple(conceal(status.steps)))

    def _view(self) -> tuple[Frame | None, Observation | None]:
        session = self._session
        return (session.observer.frame, session.tick.helm.view()) if session else (None, None)

    def _note_tick(self, record: RunRecord, _frame: Frame, seconds: float) -> None:
        self._board.note_tick(seconds)
        if self._metrics:
            self._metrics.ticks.observe(seconds)
        record.trim_game_log()

    def _play_or_explain(self, stack: ExitStack, record: RunRecord) -> Ending:
        try:
            with self._interruptible():
                session = self._session = self._start(stack, record)
            ending = self._unless_a_crash_could_hide(asyncio.run(session.play()))
        except _Stopped:
            ending = Ending(Outcome.STOPPED, self._state.stop_reason or "Stopped.")
        except AgentdError as error:
            self.aside = aside(error)
            return Ending(
                Outcome.GAME_LOST if isinstance(error, GameLostError) else Outcome.ERROR, str(error)
            )
        except Exception as error:  # noqa: BLE001 - the run must still be recorded
            if shortage := explain_shortage(error):
                return Ending(Outcome.ERROR, shortage)
            log.info("fault", traceback=traceback.format_exc())
            return Ending(
                Outcome.ERROR, f"A fault in agentd: {error!r}. Report it, with the run's events.jsonl."
            )
        return Ending(Outcome.ERROR, str(self._failure)) if self._failure else ending

    def _start(self, stack: ExitStack, record: RunRecord) -> Session:
        plan, state, status = self._plan, self._state, self._status
        record.write_summary(self._summary(Ending(Outcome.ERROR, "The run is under way, or was killed.")))
        log.info("run_started", format=FORMAT, steps=status().steps, **self._subject())
        if plan.headless:
            log.info("display", name=stack.enter_context(private_display()))
            stack.enter_context(serve(state, status))
        desktop = stack.enter_context(closing(open_desktop()))
        if not plan.headless:
            stack.enter_context(hotkeys(state, plan.config.input.stop_key, plan.config.input.pause_key))
        if plan.overlay:
            controls = state.toggle_pause, lambda: state.stop("Stopped in the overlay.")
            stack.enter_context(OverlayLink(plan.overlay, status, self._view, *controls))
        game = self._game = game_of(stack, plan, desktop)
        return open_session(stack, plan, state, game, self._roles, record, partial(self._note_tick, record))

    def _unless_a_crash_could_hide(self, ending: Ending) -> Ending:
        """A window closes in a crash too, and only the exit status tells the two apart."""
        game, session = self._game, self._session
        unknown = game and session and session.observer.closed and game.exit_status is None
        asked = self._plan.caller or any(
            leaf.window for _, condition in self._plan.task.conditions() for leaf in condition.leaves()
        )
        if not (ending.outcome is Outcome.SUCCESS and unknown and asked):
            return ending
        return Ending(
            Outcome.UNVERIFIED,
            "The game closed, but this system does not show whether it crashed. "
            "Add [launch] and let agentd start the game, so that it sees the exit status.",
        )

    def _end_game(self, ending: Ending) -> None:
        """A stop, before or meanwhile, leaves the game less time to save."""
        if self._plan.headless and self._game:
            self._state.on_change(lambda _running: setattr(self, "_hurried", True))
            self._hurried = ending.outcome is Outcome.STOPPED
            self._game.end(lambda: self._hurried)

    def _fail(self, error: AgentdError) -> None:
        self._failure = error
        self._state.request_stop(str(error))

    @contextmanager
    def _interruptible(self) -> Iterator[None]:
        def interrupt(_running: bool) -> None:
            if not (self._starting and self._state.stop_reason):
                return
            if sys.platform == "win32":
                signal.raise_signal(signal.SIGINT)
            else:  # only the thread that gets the signal wakes from a system call
                signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)

        self._starting = True
        try:
            self._state.on_change(interrupt)
            yield
        finally:
            self._starting = False

    def _on_signal(self, reason: str) -> None:
        self._hurried = True
        self._state.request_stop(reason)
        if self._starting:
            self._starting = False
            raise _Stopped

    def _subject(self) -> dict[str, str | None]:
        plan = self._plan
        return {"game": plan.game, "task": plan.task_name, "goal": plan.goal, "model": plan.model}

    def _summary(self, ending: Ending) -> dict[str, Any]:
        session, game = self._session, self._game
        policy = session.loop.policy if session else None
        blameless = ending.outcome in (Outcome.DRY_RUN, Outcome.STOPPED)
        failed = policy.current if policy and not blameless else None
        return {
            "outcome": ending.outcome.value,
            "reason": ending.reason,
            "cause": ending.cause.value if ending.cause else None,
            "steps": session.steps if session else 0,
            "rounds": session.rounds if session else 0,
            "failed_step": self._numbers.before + failed[0] if failed else None,
            "failed_intent": failed[1] if failed else None,
            "game_exit": game.exit_status if game else None,
            "model_calls": self._roles.calls,
            "seconds": round(time.perf_counter() - self._began, 2),
            **self._subject(),
        }


def _metrics() -> "Metrics":
    from agentd.run.metrics import Metrics  # slow to import

    return Metrics()


def _first_status(plan: Plan) -> Status:
    keys, steps = plan.config.input, tuple(str(step) for _, step in walk(plan.task.steps))
    status = Status(
        game=plan.game,
        goal=plan.goal,
        model=plan.model,
        steps=steps,
        sensors=dict.fromkeys(plan.config.sensors),
    )
    return status if plan.headless else replace(status, stop_key=keys.stop_key, pause_key=keys.pause_key)
