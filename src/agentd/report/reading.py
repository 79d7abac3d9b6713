"""Reads a run folder into attempts at steps. A run may have been killed at any point."""

import json
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, FiniteFloat, PositiveInt, ValidationError

from agentd.errors import UsageError
from agentd.report.old_actions import in_words
from agentd.run.records import EVENTS, FORMAT, SUMMARY
from agentd.run.wording import Sentence, describe

Fields = dict[str, Any]
_Shape = TypeVar("_Shape", bound=BaseModel)

_UNDER_WAY = "The run is under way, or was killed."
"""The reason in the summary that a run writes at its start."""
_NAME_A_RUN = "Name the folder that `agentd run` printed as its last line."
_ENVELOPE = ("event", "level", "time", "step")
_SUMMED_UP_BY_THE_AIM = ("cache", "grounding_call")


@dataclass(frozen=True, slots=True)
class RecordedMark:
    id: int
    box: tuple[int, int, int, int]
    text: str = ""
    kind: str = ""
    state: str | None = None
    part: int | None = None
    track: tuple[tuple[int, int], ...] = ()

    @property
    def area(self) -> int:
        return (self.box[2] - self.box[0]) * (self.box[3] - self.box[1])


class RecordedScreen(BaseModel):
    image: str | None = None
    size: tuple[PositiveInt, PositiveInt]
    scene: str = ""
    marks: list[RecordedMark] = []

    @property
    def parts(self) -> list[tuple[int, str]]:
        """The player and the orders that have things on the picture."""
        return sorted({(mark.part, mark.state or "") for mark in self.marks if mark.part is not None})


class Aim(BaseModel):
    point: tuple[int, int]
    box: tuple[int, int, int, int] | None = None
    mark: int | None = None
    label: str | None = None
    path: str
    confidence: FiniteFloat
    cached: bool = False


class ReadingRecord(BaseModel):
    seconds: FiniteFloat


class VerdictRecord(BaseModel):
    verdict: str
    reason: str
    cause: str | None = None
    answer: str | None = None
    seconds: FiniteFloat = 0
    timings: dict[str, FiniteFloat] = {}
    before: RecordedScreen | None = None
    after: RecordedScreen | None = None


@dataclass(frozen=True)
class Entry:
    """One event. If it is no aim or result, and has no sentence, the page lists its fields as they are."""

    name: str
    level: str
    time: float | None
    fields: Fields
    views: dict[str, RecordedScreen]
    aim: Aim | None = None
    result: VerdictRecord | None = None
    sentence: Sentence | None = None


@dataclass
class Attempt:
    number: int
    """Attempts are numbered through the whole run, and not within their step."""
    step: int | None
    intent: str
    time: float | None
    second_look: bool = False
    """Nothing was sent: the result of the attempt before was judged again."""
    aims: list[Aim] = field(default_factory=list)
    result: VerdictRecord | None = None
    entries: list[Entry] = field(default_factory=list)


@dataclass
class Run:
    folder: Path
    summary: Fields
    start: Fields = field(default_factory=dict)
    end: Fields = field(default_factory=dict)
    opening: list[Entry] = field(default_factory=list)
    """What happened before the first step."""
    attempts: list[Attempt] = field(default_factory=list)
    steps: dict[int | None, list[Attempt]] = field(default_factory=dict)
    warnings: Counter[str] = field(default_factory=Counter)
    readings: list[float] = field(default_factory=list)
    """The seconds that each reading of the screen took, within a step or not."""
    unreadable_lines: int = 0
    last_time: float = 0.0

    @property
    def facts(self) -> Fields:
        """The fields for the page's header. The summary that a run writes at its start is no real ending."""
        about = {key: (self.summary | self.start).get(key) for key in ("game", "task", "goal", "model")}
        ending = self.end or (self.summary if self.summary.get("reason") != _UNDER_WAY else {})
        unfinished = {
            "outcome": "unfinished",
            "reason": "The run has no recorded end: it is still under way, or was killed.",
            "seconds": round(self.last_time, 2),
        }
        return about | (ending if "outcome" in ending else unfinished)

    @property
    def plan(self) -> list[tuple[int, str, list[Attempt]]]:
        """Each step's number, words and attempts, with the steps that were never reached."""
        listed = self.start.get("steps")
        words = dict(enumerate(map(str, listed), 1)) if isinstance(listed, list) else {}
        words = {step: tries[0].intent for step, tries in self.steps.items() if step is not None} | words
        return [(step, words[step], self.steps.get(step, [])) for step in sorted(words)]


def read_run(folder: Path) -> Run:
    try:
        if not (folder / EVENTS).is_file():
            why = f"it has no {EVENTS}" if folder.is_dir() else "there is no such folder"
            raise UsageError(f"{folder} is not a run folder: {why}. {_NAME_A_RUN}")
        run = Run(folder, _summary(folder / SUMMARY))
        _check_format(folder, run.summary)
        with (folder / EVENTS).open("rb") as lines:
            for line in filter(bytes.strip, lines):
                _take(run, _parse(line))
    except OSError as error:
        raise UsageError(f"Cannot read the run: {error}. Check the path and its permissions.") from error
    if "format" not in run.summary | run.start:
        raise UsageError(f"{folder} is not a run folder: its {EVENTS} is not from agentd. {_NAME_A_RUN}")
    return run


def _summary(path: Path) -> Fields:
    return _parse(path.read_bytes()) if path.is_file() else {}


def _parse(data: bytes) -> Fields:
    try:
        value = json.loads(data)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def _check_format(folder: Path, fields: Fields) -> None:
    found = fields.get("format", FORMAT)
    if not isinstance(found, int):
        raise UsageError(f"{folder} is not a run folder: its format is {found!r}. {_NAME_A_RUN}")
    if found > FORMAT:
        raise UsageError(
            f"{folder} has format {found}, and this agentd reads up to format {FORMAT}. Upgrade agentd."
        )


def _take(run: Run, event: Fields) -> None:
    if "event" not in event:
        run.unreadable_lines += 1
        return
    entry = _entry(event)
    run.last_time = entry.time or run.last_time
    if entry.level in ("warning", "error"):
        run.warnings[entry.name] += 1
    if entry.name == "run_started":
        _check_format(run.folder, event)
        run.start = entry.fields
    elif entry.name == "run_ended":
        run.end = entry.fields
    elif entry.name == "read" and (reading := _shaped(ReadingRecord, event)):
        run.readings.append(reading.seconds)
    elif entry.level != "debug" and entry.name not in _SUMMED_UP_BY_THE_AIM:
        step = event.get("step")
        _place(run, entry, step if isinstance(step, int) else None, str(event.get("intent", "")))


def _place(run: Run, entry: Entry, step: int | None, intent: str) -> None:
    if entry.name == "step":
        _begin(run, step, intent, entry.time)
        return
    tries = (step is not None and run.steps.get(step)) or run.attempts
    attempt = tries[-1] if tries else None
    if entry.result:
        if attempt is None or attempt.result or attempt.step != step:
            earlier, attempt = attempt, _begin(run, step, intent, entry.time)
            if earlier and earlier.step == step:
                attempt.second_look, attempt.aims = True, list(earlier.aims)
        attempt.result = entry.result
    if attempt and entry.aim:
        attempt.aims.append(entry.aim)
    (attempt.entries if attempt else run.opening).append(entry)


def _begin(run: Run, step: int | None, intent: str, time: float | None) -> Attempt:
    attempt = Attempt(len(run.attempts) + 1, step, intent, time)
    run.attempts.append(attempt)
    run.steps.setdefault(step, []).append(attempt)
    return attempt


def _entry(event: Fields) -> Entry:
    name, level, time = str(event["event"]), str(event.get("level", "info")), event.get("time")
    time = time if isinstance(time, int | float) else None
    if name in ("verdict", "judgement") and (result := _shaped(VerdictRecord, event)):
        return Entry(name, level, time, {}, {}, result=result)
    if name == "aimed" and (aim := _shaped(Aim, event)):
        return Entry(name, level, time, {}, {}, aim=aim)
    if name == "acted" and isinstance(action := event.get("action"), str):
        return Entry(name, level, time, {}, {}, sentence=Sentence("Input", in_words(action)))
    if sentence := describe(event):
        return Entry(name, level, time, {}, {}, sentence=sentence)
    views = {
        key: view
        for key, value in event.items()
        if isinstance(value, dict) and "marks" in value and (view := _shaped(RecordedScreen, value))
    }
    fields = {key: value for key, value in event.items() if key not in _ENVELOPE and key not in views}
    return Entry(name, level, time, fields, views)


def _shaped(shape: type[_Shape], fields: Fields) -> _Shape | None:
    try:
        return shape.model_validate(fields)
    except ValidationError:
        return None
