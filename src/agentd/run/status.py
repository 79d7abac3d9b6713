"""What a run is doing now, for the overlay and `agentd status`."""

import time
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from statistics import median
from typing import Literal

from agentd.perception.geometry import Box, Point
from agentd.run.events import Event
from agentd.run.state import RunState
from agentd.run.wording import rounds_of

Tallies = Mapping[str, Mapping[str, tuple[int, int]]]
"""For each scene class and each grounding path: how often it aimed right, and how often wrong."""

_TICKS = 60
_LISTED_STEPS = 200


@dataclass(frozen=True)
class Target:
    """What the current step aims at, in frame pixels."""

    point: Point
    box: Box
    mark: int | None
    label: str | None
    path: str
    confidence: float


@dataclass(frozen=True)
class Status:
    state: Literal["starting", "waiting", "running", "paused", "ended"] = "starting"
    detail: str = ""
    """What is waited for, why the run is paused, or why it ended."""
    outcome: str | None = None
    game: str = ""
    goal: str = ""
    model: str = ""
    steps: tuple[str, ...] = ()
    first_step: int = 1
    """The number of the first of `steps`. A long run without written steps lists only its latest."""
    step: int = 0
    """Counts from 1. One past the last step is the Validator's turn."""
    verdicts: Mapping[int, str] = field(default_factory=dict)
    """The latest verdict of each step, by its number."""
    verdict: str | None = None
    """The verdict of the current step. It is None until that step has one."""
    reason: str = ""
    """The reason for `verdict`."""
    target: Target | None = None
    rung: int = 0
    """0 while the run makes progress."""
    tallies: Tallies = field(default_factory=dict)
    timings: Mapping[str, float] = field(default_factory=dict)
    """In seconds: tick, and the latest perception, grounding and step."""
    tick_hz: float = 0.0
    sensors: Mapping[str, float | None] = field(default_factory=dict)
    sensor_reasons: Mapping[str, str] = field(default_factory=dict)
    """Why a sensor is unknown."""
    sensor_areas: Mapping[str, Box] = field(default_factory=dict)
    """In frame pixels."""
    rounds: str = ""
    """How far the latest group has got, such as "3 of 20"."""
    model_calls: int = 0
    seconds: float = 0.0
    stop_key: str = ""
    pause_key: str = ""


class StatusBoard:
    """Follows the run's events. `read` is safe from any thread."""

    def __init__(self, state: RunState, first: Status) -> None:
        self._state, self._status = state, first
        self._planned = not first.steps
        self._began = time.perf_counter()
        self._ticks: deque[tuple[float, float]] = deque(maxlen=_TICKS)

    def note_tick(self, seconds: float) -> None:
        self._ticks.append((time.perf_counter(), seconds))

    def hear(self, event: Event) -> None:
        now = self._status
        match event["event"]:
            case "waiting":
                now = replace(now, state="waiting", detail=event["reason"])
            case "attached":
                now = replace(now, state="running", detail="")
            case "step":
                now = _with_step(now, event["step"], event["intent"]) if self._planned else now
                if event["step"] != now.step:  # a second try keeps showing why the first one failed
                    now = replace(now, verdict=None, reason="")
                now = replace(now, step=event["step"], target=None)
            case "aimed":
                target = Target(**{name: event[name] for name in Target.__annotations__})
                now = replace(now, target=target, verdict=None, reason="")
            case "verdict" | "judgement":
                timings = {"step": event["seconds"]} | {
                    k: v for k, v in event.get("timings", {}).items() if v
                }
                now = replace(now, verdict=event["verdict"], reason=event["reason"], target=None)
                now = replace(now, timings={**now.timings, **timings})
                now = replace(now, verdicts={**now.verdicts, event["step"]: event["verdict"]})
            case "round":
                now = replace(now, rounds=rounds_of(event))
            case "ladder":
                now = replace(now, rung=event["rung"])
            case "progress" | "call":
                now = replace(now, rung=0)
            case "run_ended":
                now = replace(now, state="ended", outcome=event["outcome"], detail=event["reason"])
        self._status = now

    def read(self) -> Status:
        status = replace(self._status, seconds=time.perf_counter() - self._began)
        if status.state != "ended" and (pauses := self._state.pauses):
            status = replace(status, state="paused", detail=", ".join(pauses))
        if len(ticks := list(self._ticks.copy())) > 1:
            timings = {**status.timings, "tick": median(seconds for _, seconds in ticks)}
            status = replace(
                status, timings=timings, tick_hz=(len(ticks) - 1) / (time.perf_counter() - ticks[0][0])
            )
        return status


def _with_step(status: Status, number: int, intent: str) -> Status:
    missing = number - status.first_step + 1 - len(status.steps)
    if missing <= 0:  # an interrupt's steps share the number of the step that they came between
        return replace(status, steps=(*status.steps[:-1], intent)) if status.steps and not missing else status
    steps = (*status.steps, *[""] * (missing - 1), intent)[-_LISTED_STEPS:]
    first = number - len(steps) + 1
    verdicts = {step: verdict for step, verdict in status.verdicts.items() if step >= first}
    return replace(status, steps=steps, first_step=first, verdicts=verdicts)
