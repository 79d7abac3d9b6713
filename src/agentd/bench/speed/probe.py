"""A real session in a `Contender`'s process, where its ticks can be timed one by one."""

import asyncio
import contextlib
import itertools
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path

import mss
import numpy as np
import psutil

from agentd.agent.models.casting import Cast
from agentd.agent.models.roles import Roles
from agentd.agent.session.goals import choose_task
from agentd.agent.session.opening import game_of, open_session
from agentd.agent.session.plan import Plan
from agentd.agent.session.session import Session
from agentd.bench.speed.arena import UnmeasurableError
from agentd.bench.speed.figures import Timing
from agentd.bench.speed.usage import cpu_seconds, peak_mb
from agentd.config.catalog import choose_config
from agentd.control.hotkeys import hotkeys
from agentd.inference.local import LocalModel
from agentd.inference.model import CallCancelledError, Model, Question
from agentd.perception.capture import RATE, Camera
from agentd.perception.observation import Frame
from agentd.perception.windows import GameWindow, open_desktop
from agentd.run.events import Events
from agentd.run.records import RunRecord
from agentd.run.state import RunState

_WARM_UP_TICKS = 15
_POLL_S = 0.05
_LONG_ANSWER = "root ::= [a-z ]{200}"


@dataclass
class Stretch:
    """Times are `time.perf_counter`, which all processes share."""

    began: float
    ended: float = 0.0
    ticks: list[tuple[float, float]] = field(default_factory=list)
    """When each one's frame was grabbed, and when its work was done."""
    model_cores: float = 0.0


class Probe:
    def __init__(self, config_file: Path, model: str, out: Path) -> None:
        name, config = choose_config(str(config_file), None)
        task_name, task = choose_task(config, None, None, None)
        self._plan = Plan(
            *(name, config, task_name, task, Cast(config.models, task, model), None, None),
            headless=False,
            overlay=None,
            dry_run=False,
            wait=False,
            out=out,
            record_mb=0,
            metrics=None,
        )
        self._state = RunState()
        self._roles = Roles(self._plan.cast)
        self._stretch_under_way: Stretch | None = None

    def race_a_grab(self, ticks: int) -> tuple[Timing, Timing]:
        """Whole ticks and bare grabs of the same area, in turn, each at the rate of the tick."""
        with self._opened() as (session, window), mss.MSS() as grabber, closing(Camera(window)) as camera:
            if (layout := window.layout()) is None:
                raise UnmeasurableError("The benchmark's window was closed. Leave it open.")
            area, job = layout.client, f"unchanged {layout.client.height}p tick"
            ours, bare = Timing(job, "agentd"), Timing(job, "bare mss grab")
            for turn in range(-_WARM_UP_TICKS, ticks):
                _time(lambda: session.tick.tick(camera.grab()), ours if turn >= 0 else None)
                _time(
                    lambda: grabber.grab((area.x0, area.y0, area.x1, area.y1)),
                    bare if turn >= 0 else None,
                )
        ours.peak_mb = peak_mb(psutil.Process())
        return ours, bare

    def play(self, seconds: float) -> tuple[Stretch, Stretch]:
        """So long with the model idle, and as long with it reading pictures and writing without a break."""
        with self._opened() as (session, _):
            return asyncio.run(self._play(session, seconds))

    @contextlib.contextmanager
    def _opened(self) -> Iterator[tuple[Session, GameWindow]]:
        pauses: list[str] = []
        events, record = Events(), RunRecord(self._plan.out, self._plan.game, 0)
        with ExitStack() as stack:
            stack.callback(record.close)
            stack.enter_context(events.heard_by(record.write_event))
            keys = self._plan.config.input
            stack.enter_context(hotkeys(self._state, keys.stop_key, keys.pause_key))
            self._state.on_change(lambda _running: pauses.extend(self._state.pauses))
            game = game_of(stack, self._plan, stack.enter_context(closing(open_desktop())))
            session = open_session(stack, self._plan, self._state, game, self._roles, record, self._note_tick)
            yield session, game.window
        if pauses:
            raise UnmeasurableError(f"The run was paused ({pauses[0]}). Leave the computer alone.")

    async def _play(self, session: Session, seconds: float) -> tuple[Stretch, Stretch]:
        run = asyncio.create_task(session.play())
        while session.observer.observation is None and not run.done():
            await asyncio.sleep(_POLL_S)
        idle = await self._stretch(seconds)
        pestering = asyncio.create_task(asyncio.to_thread(self._pester, self._roles.localizer))
        busy = await self._stretch(seconds)
        ended_early = run.done() or pestering.done()
        self._state.stop("The measurement is over.")
        ending = await run
        await pestering
        if ended_early:
            raise UnmeasurableError(f"The run ended early: {ending.reason}")
        return idle, busy

    async def _stretch(self, seconds: float) -> Stretch:
        model = self._roles.localizer
        worker = psutil.Process(model.pid) if isinstance(model, LocalModel) else None
        stretch, used = Stretch(time.perf_counter()), cpu_seconds(worker) if worker else 0
        self._stretch_under_way = stretch
        await asyncio.sleep(seconds)
        stretch.ended = time.perf_counter()
        stretch.model_cores = (cpu_seconds(worker) - used) / seconds if worker else 0
        await asyncio.sleep(2 / RATE)  # for the last tick that was due
        self._stretch_under_way = None
        return stretch

    def _note_tick(self, frame: Frame, _seconds: float) -> None:
        if stretch := self._stretch_under_way:
            stretch.ticks.append((frame.time, time.perf_counter()))

    def _pester(self, model: Model) -> None:
        with contextlib.suppress(CallCancelledError):
            for turn in itertools.takewhile(lambda _: not self._state.stop_reason, itertools.count()):
                picture = np.full((720, 1280, 3), turn % 256, np.uint8) if model.preset.vision else None
                model.ask(Question(f"Describe level {turn}.", _LONG_ANSWER, picture))


def _time(work: Callable[[], object], timing: Timing | None) -> None:
    time.sleep(1 / RATE / 2)
    began, used = time.perf_counter(), time.process_time()
    work()
    if timing:
        timing.add(time.perf_counter() - began, time.process_time() - used)
