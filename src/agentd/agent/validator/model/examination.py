"""Puts labelled cases to a model. Each answer is written down, so that an interruption loses none."""

import hashlib
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, FiniteFloat, ValidationError

from agentd.agent.validator.model import question
from agentd.agent.validator.model.cases.claims import Claim, Screen
from agentd.agent.validator.model.store import version
from agentd.agent.validator.model.threshold import Calibration, fit, out_of_reach
from agentd.fingerprints import fingerprint
from agentd.inference.model import Model
from agentd.inference.presets import Preset
from agentd.perception.geometry import Image
from agentd.perception.observation import Frame, Observation
from agentd.perception.perceiver import Perceiver
from agentd.run.progress import progress_bar

Reader = Callable[[Image], Observation]


@dataclass(frozen=True)
class Scored:
    screen: str
    claim: Claim
    score: float


class _Line(BaseModel):
    format: Literal[1] = 1
    key: str
    score: FiniteFloat


def fresh_reader() -> Reader:
    """Reads each screen as a run would, misreadings included. The networks load on the first call."""
    perceiver = cache(Perceiver)

    def read(pixels: Image) -> Observation:
        perceiver().reset()
        return perceiver().observe(Frame.of(pixels))

    return read


class Examination:
    def __init__(self, preset: Preset, model: Callable[[], Model], answers: Path, read: Reader) -> None:
        """`model` is called for each answer that is missing."""
        self._name, self._version = preset.name, version(preset)
        self._model, self._answers, self._read = model, answers, read
        self._known = dict(_recall(answers))

    def calibrate(self, screens: Sequence[Screen], hasty: bool = True) -> tuple[Calibration, list[Scored]]:
        """`hasty` stops once a threshold is out of reach."""
        planned = sum(not claim.complete for screen in screens for claim in screen.claims)
        results: list[Scored] = []
        with closing(self._sit(f"Calibrating {self._name} as Validator", screens)) as sitting:
            for scored in sitting:
                results += scored
                if hasty and (lost := out_of_reach(*_sides(results), planned)):
                    return lost, results
        return fit(*_sides(results)), results

    def examine(self, title: str, screens: Sequence[Screen]) -> list[Scored]:
        return [case for scored in self._sit(f"{self._name}, {title}", screens) for case in scored]

    def _sit(self, title: str, screens: Sequence[Screen]) -> Generator[list[Scored], None, None]:
        keys = [self._keys(screen) for screen in screens]
        done = [key in self._known for own in keys for key in own]
        with progress_bar(title, sum(done), len(done)) as advance:
            for screen, own in zip(screens, keys, strict=True):
                seen = None
                for claim, key in zip(screen.claims, own, strict=True):
                    if key not in self._known:
                        seen = seen or self._read(screen.pixels())
                        self._note(key, question.score(self._model(), claim.goal, seen))
                        advance()
                yield [
                    Scored(screen.name, c, self._known[k]) for c, k in zip(screen.claims, own, strict=True)
                ]

    def _keys(self, screen: Screen) -> list[str]:
        pixels = screen.pixels()
        digest = hashlib.sha256(pixels.tobytes()).hexdigest()
        return [fingerprint(self._version, pixels.shape, digest, claim.goal) for claim in screen.claims]

    def _note(self, key: str, score: float) -> None:
        self._answers.parent.mkdir(parents=True, exist_ok=True)
        with self._answers.open("ab") as file:
            # The break comes first, so that a line cut short by a crash spoils no other.
            file.write(b"\n" + _Line(key=key, score=score).model_dump_json().encode())
        self._known[key] = score


def _recall(answers: Path) -> Iterator[tuple[str, float]]:
    for text in answers.read_bytes().splitlines() if answers.exists() else ():
        try:
            line = _Line.model_validate_json(text)
        except ValidationError:
            continue  # that case is asked again
        yield line.key, line.score


def _sides(results: Sequence[Scored]) -> tuple[list[float], list[float]]:
    complete = [case.score for case in results if case.claim.complete]
    return complete, [case.score for case in results if not case.claim.complete]
