"""Puts a corpus's targets to one model after another, and judges the answers."""

import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from pathlib import Path

import structlog

from agentd.bench.corpus import LabelledPicture, LabelledTarget, sample
from agentd.bench.grounding.methods import SLOW, WITHOUT_MARKS, Locate, open_methods
from agentd.bench.grounding.versions import PERCEPTION, code_version, settings_version
from agentd.errors import ModelError
from agentd.fingerprints import fingerprint
from agentd.inference.embeddings import Embedder
from agentd.inference.model import Model, ModelCallError
from agentd.inference.presets import Preset
from agentd.journal import Journal, JournalLine
from agentd.perception.geometry import Box, Point
from agentd.perception.images import read_image
from agentd.perception.observation import Frame, Mark, Observation, Scene
from agentd.perception.perceiver import Perceiver

ATTEMPTS = 3
MAX_UNANSWERED_IN_A_ROW = 3
FAILURES = ("no_mark", "wrong", "not_found", "invented")
# Methods that send the same image are neighbours, since a model keeps only its last image encoded.
# The ranking is first, so that its time includes embedding the labels.
ORDER = ("ranking", "marks", "default", "both", "model", "direct", "grid", "refine")


class Recorded(JournalLine):
    """A method's answer, or what perception saw on a picture."""

    code: str
    seconds: float
    point: tuple[int, int] | None = None
    path: str = ""
    reason: str = ""
    marks: list[tuple[Box, str]] = []


@dataclass(frozen=True)
class Sampling:
    """Limits on the slow methods."""

    targets: int | None = None
    frames: int | None = None
    model_alone_frames: int | None = None
    """It reads every mark, which on a crowded screen takes longer than a picture does."""
    keep_answers: bool = False
    """Their answers serve even if agentd's source has changed since."""


@dataclass(frozen=True)
class Trial:
    method: str
    picture: LabelledPicture
    label: LabelledTarget
    key: str


@dataclass(frozen=True)
class TrialResult:
    trial: Trial
    answer: Recorded
    marked: bool
    older_code: bool = False

    @property
    def outcome(self) -> str:
        """`right`, or one of FAILURES."""
        box, point = self.trial.label.box, self.answer.point
        if box is None:
            return "invented" if point else "right"
        if point and box.contains(Point(*point)):
            return "right"
        if not self.marked and self.trial.method not in WITHOUT_MARKS:
            return "no_mark"
        return "wrong" if point else "not_found"

    @property
    def right(self) -> bool:
        return self.outcome == "right"


def has_mark(sight: Recorded, target: Box | None) -> bool:
    """A mark's centre lies on the target, or the target is some words of a longer label."""
    return target is not None and any(
        target.contains(box.centre) or (bool(text) and box.contains(target.centre))
        for box, text in sight.marks
    )


class Examiner:
    def __init__(self, pictures: Sequence[LabelledPicture], answers: Path, sampling: Sampling) -> None:
        self._pictures, self._journal, self._sampling = pictures, Journal(answers, Recorded), sampling
        self._code = {name: code_version(name) for name in (PERCEPTION, *ORDER)}
        self._perceived: dict[str, tuple[tuple[Mark, ...], Scene]] = {}
        self._unanswered_in_a_row = 0

    def plan(self, preset: Preset, methods: Sequence[str]) -> list[Trial]:
        """Picture by picture, and on each method by method."""
        settings = {method: settings_version(method, preset) for method in sorted(methods, key=ORDER.index)}
        return [
            Trial(method, picture, label, fingerprint(version, picture.digest, label.target, label.box))
            for place, picture in enumerate(self._pictures)
            for method, version in settings.items()
            for label in self._targets(method, picture, place)
        ]

    def pending(self, trials: Iterable[Trial]) -> list[Trial]:
        return [trial for trial in trials if not (self._answer(trial) and self._sight(trial.picture))]

    def examine(self, trials: list[Trial], load: Callable[[], Model], done: Callable[[], None]) -> None:
        if not trials:
            return
        with closing(load()) as model:
            methods = open_methods(sorted({trial.method for trial in trials}), model, self._embedder)
            for picture, group in groupby(trials, lambda trial: trial.picture):
                observation = self._observe(picture)
                for trial in group:
                    if not self._answer(trial):  # another method with the same settings may have asked
                        self._ask(trial, methods[trial.method], observation)
                    done()

    def results(self, trials: Iterable[Trial]) -> list[TrialResult]:
        """Of the trials that have an answer."""
        results = []
        for trial in trials:
            if (answer := self._answer(trial)) and (sight := self._sight(trial.picture)):
                marked = has_mark(sight, trial.label.box)
                results.append(TrialResult(trial, answer, marked, answer.code != self._code[trial.method]))
        return results

    def sights(self) -> list[tuple[LabelledPicture, Recorded]]:
        return [(picture, sight) for picture in self._pictures if (sight := self._sight(picture))]

    @cached_property
    def _embedder(self) -> Embedder:
        return Embedder()

    @cached_property
    def _perceiver(self) -> Perceiver:
        return Perceiver()

    def _targets(self, method: str, picture: LabelledPicture, place: int) -> Sequence[LabelledTarget]:
        if method not in SLOW:
            return picture.labels
        limits = self._sampling.frames, self._sampling.model_alone_frames if method == "model" else None
        beyond = any(limit is not None and place >= limit for limit in limits)
        return () if beyond else sample(picture.labels, self._sampling.targets)

    def _answer(self, trial: Trial) -> Recorded | None:
        keep = self._sampling.keep_answers and trial.method in SLOW
        return self._recall(trial.key, self._code[trial.method], keep)

    def _sight(self, picture: LabelledPicture) -> Recorded | None:
        return self._recall(picture.digest, self._code[PERCEPTION])

    def _recall(self, key: str, code: str, any_code: bool = False) -> Recorded | None:
        answers = self._journal.answers(key)
        current = [answer for answer in answers if answer.code == code]
        return next(iter(current or (answers if any_code else [])), None)

    def _observe(self, picture: LabelledPicture) -> Observation:
        frame = Frame.of(read_image(picture.path))
        if picture.digest not in self._perceived:
            self._perceiver.reset()  # an answer must not depend on the picture before
            seen = self._perceiver.observe(frame)
            self._perceived[picture.digest] = seen.marks, seen.scene
            marks = [(Box(*map(int, mark.box)), mark.text) for mark in seen.marks]
            code = self._code[PERCEPTION]
            self._journal.add(Recorded(key=picture.digest, code=code, seconds=seen.seconds, marks=marks))
        return Observation(frame, *self._perceived[picture.digest])

    def _ask(self, trial: Trial, locate: Locate, observation: Observation) -> None:
        for _ in range(ATTEMPTS):
            began = time.perf_counter()
            try:
                found = locate(trial.label.target, observation)
            except ModelCallError as error:
                structlog.get_logger().warning("a model call was lost", cause=(cause := str(error)))
                continue
            seconds, code = time.perf_counter() - began, self._code[trial.method]
            point = (int(found.point.x), int(found.point.y)) if found.point else None
            self._journal.add(
                Recorded(
                    key=trial.key,
                    code=code,
                    seconds=seconds,
                    point=point,
                    path=found.path,
                    reason=found.reason,
                )
            )
            self._unanswered_in_a_row = 0
            return
        self._unanswered_in_a_row += 1
        if self._unanswered_in_a_row >= MAX_UNANSWERED_IN_A_ROW:
            raise ModelError(f"The model keeps failing. {cause} Then run the same command to go on.")
