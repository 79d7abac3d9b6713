"""One recording's life: the game, the user's controls, and the steps as they form."""

import math
import queue
import time
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from typing import Literal

import structlog

from agentd.agent.conditions.evaluator import ConditionEvaluator
from agentd.agent.conditions.files import WrittenFiles
from agentd.agent.step.places import ConfiguredTargets
from agentd.config.game import GameConfig
from agentd.control.channel import serve
from agentd.control.hotkeys import hotkeys
from agentd.control.signals import stop_signals
from agentd.game.lifecycle import Game, GameClosedError
from agentd.grounding.ranking.ranker import Ranker
from agentd.inference.embeddings import Embedder
from agentd.inference.recognisers import recogniser_file
from agentd.overlay.link import OverlayLink
from agentd.perception.capture import FrameSource
from agentd.perception.geometry import Box
from agentd.perception.observation import Frame, Observation
from agentd.perception.perceiver import Perceiver
from agentd.perception.windows import open_desktop
from agentd.recording.describing import TargetNamer
from agentd.recording.effects import Effects
from agentd.recording.film import RATE, Film
from agentd.recording.gestures import Gestures
from agentd.recording.hearing import listen
from agentd.recording.pictures import ExamplePictures
from agentd.recording.saving import RecordedTask
from agentd.recording.writing import Writer
from agentd.run.events import Event, Events
from agentd.run.narrator import narrate, tell
from agentd.run.state import Pause, RunState
from agentd.run.status import Status, StatusBoard

log = structlog.get_logger()

_POLL_S = 0.1
_HEARING_S = 0.3
"""How long an input may take to get past the film."""
_SETTLE_S = 1.0
"""How long the game gets to answer the last input, however soon the user stops."""
_QUIT_S = 10.0
_MOST_UNREAD_BYTES = 2**31
"""Each press and each release keeps about two frames."""


@dataclass(frozen=True)
class RecordingEnd:
    recording: RecordedTask
    variables: list[str]
    """Those that its steps type."""
    reason: str
    failure: Exception | None


class Recorder:
    def __init__(
        self,
        game: str,
        config: GameConfig,
        task: str,
        overlay: Literal["beside", "over"] | None,
        events: Events,
    ) -> None:
        self._config, self._task, self._overlay, self._events = config, task, overlay, events
        self._state, self._film, self._gestures = RunState(), Film(), Gestures(config.input.reserved)
        keys = config.input
        first = Status(game=game, goal=f"Recording {task}", model="none")
        self._board = StatusBoard(
            self._state, replace(first, stop_key=keys.stop_key, pause_key=keys.pause_key)
        )
        self._writer: Writer | None = None
        self._front_at = time.perf_counter()
        self._failure: Exception | None = None
        self._gone_at: float | None = None
        self._closed = False
        self._stopped_at = math.inf

    def record(self, stack: ExitStack) -> RecordingEnd:
        """Until the stack closes, a second Ctrl+C cannot break into the saving."""
        state, keys = self._state, self._config.input
        stack.enter_context(serve(state, self._status))
        for listener in (self._board.hear, _narrate):
            stack.enter_context(self._events.heard_by(listener))
        game = Game(stack.enter_context(closing(open_desktop())), self._config.window, self._config.launch)
        stack.callback(game.close, end_game=False)
        game.check_available()
        perceiver = Perceiver(recogniser_file(self._config.language))
        writer, pictures = new_writer(self._config, self._task, perceiver, Embedder())
        game.open(None)  # it may print what is typed into it, and goes on doing so after we have ended
        stack.enter_context(stop_signals(state.request_stop))
        stack.enter_context(hotkeys(state, keys.stop_key, keys.pause_key))
        if self._overlay:
            controls = state.toggle_pause, lambda: state.stop("Stopped in the overlay.")
            stack.enter_context(OverlayLink(self._overlay, self._status, self._view, *controls))
        frames = FrameSource(game.window, lambda frame: self._see(game, frame), self._fail, RATE)
        stack.callback(frames.stop)
        frames.start()
        with listen(lambda event: self._film.hear(event, wanted=self._is_listening())):
            while self._film.frame is None and not (state.stop_reason or state.pauses):
                time.sleep(_POLL_S / 5)
            title = game.window.info.title
            tell(f"Recording. Play the task in '{title}', and then press {keys.stop_key.title()}.")
            self._writer = writer
            try:
                self._write(writer)
            except Exception as error:  # noqa: BLE001 - the steps so far must still be saved
                self._fail(error)
        recording = RecordedTask(self._task, writer.task(), pictures.cuttings)
        return RecordingEnd(recording, writer.variables, state.stop_reason or "", self._failure)

    def _write(self, writer: Writer) -> None:
        film, gestures = self._film, self._gestures
        while not self._is_over():
            self._read_on(writer)
        if not film.heard.empty():
            tell("Reading the last of your input.")
        while not film.heard.empty():
            self._read_on(writer)
        for gesture in gestures.finished(math.inf):
            writer.add(gesture)
        by_other_means = max(film.elsewhere_at, gestures.barred_at) >= film.input_at
        soon = self._gone_at is not None and self._gone_at - film.input_at < _QUIT_S
        writer.finish(film.ending(), self._closed and soon and not by_other_means)

    def _read_on(self, writer: Writer) -> None:
        try:
            self._gestures.hear(heard := self._film.heard.get(timeout=_POLL_S))
            now = heard.input.time
        except queue.Empty:
            now = time.perf_counter() - _HEARING_S
        for gesture in self._gestures.finished(now):
            writer.add(gesture)

    def _is_listening(self) -> bool:
        return self._state.stop_reason is None and Pause.USER not in self._state.pauses

    def _is_over(self) -> bool:
        if self._state.stop_reason is None:
            return False
        self._stopped_at = min(self._stopped_at, time.perf_counter())
        return time.perf_counter() > max(self._stopped_at + _HEARING_S, self._film.input_at + _SETTLE_S)

    def _see(self, game: Game, frame: Frame | None) -> None:
        """On the capture thread. After the end, the film keeps the last screen for the reading to get to."""
        if self._is_over():
            return
        asked_at, state = time.perf_counter(), self._state
        in_front = game.window.in_front()
        self._film.see(frame, game.window.desktop.pointer(), in_front, asked_at)
        self._gone_at = None if frame else self._gone_at or asked_at
        self._front_at = asked_at if in_front or frame is None else self._front_at
        state.set_pause(Pause.FOCUS, asked_at - self._front_at > _HEARING_S)
        if frame is None:
            self._follow(game)
        elif self._film.heard.qsize() * 2 * frame.pixels.nbytes > _MOST_UNREAD_BYTES:
            state.stop("The reading fell too far behind the play, so the recording has ended here.")

    def _follow(self, game: Game) -> None:
        try:
            game.follow(starting=self._film.input_at < 0)
        except GameClosedError:
            self._closed = True
            self._state.stop("The game has closed.")

    def _fail(self, error: Exception) -> None:
        self._failure = self._failure or error
        self._state.stop("The recording has ended early.")

    def _status(self) -> Status:
        status = self._board.read()
        if self._writer is None:  # nothing is heard yet
            return replace(status, state="starting")
        return replace(status, detail="Recording your input") if status.state == "running" else status

    def _view(self) -> tuple[Frame | None, Observation | None]:
        """Marks from an older screen would mislead."""
        frame, view = self._film.frame, self._writer.view if self._writer else None
        return frame, view.last if frame and view and view.last.frame.pixels is frame.pixels else None


def _narrate(event: Event) -> None:
    if event["event"] != "attached":  # it would say that agentd is playing
        narrate(event)


def new_writer(
    config: GameConfig, task: str, perceiver: Perceiver, embedder: Embedder
) -> tuple[Writer, ExamplePictures]:
    evaluator = ConditionEvaluator(config.sensors, WrittenFiles([], {}), perceiver.read_line, config.grids)
    pictures = ExamplePictures(
        config, task, ConfiguredTargets(config.grids, evaluator, perceiver, config.things)
    )

    def observe(frame: Frame) -> Observation:
        return perceiver.observe(frame, [Box.of(frame.pixels)])

    return Writer(
        config, task, observe, TargetNamer(Ranker(embedder), pictures), Effects(evaluator)
    ), pictures
