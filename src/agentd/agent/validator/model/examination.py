"""Puts labelled cases to a model. Each answer is written down, so that an interruption loses none."""

import hashlib
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from pydantic import FiniteFloat

from agentd.agent.validator.model import question
from agentd.agent.validator.model.cases.claims import Claim, Screen
from agentd.agent.validator.model.store import version
from agentd.agent.validator.model.threshold import Calibration, fit, out_of_reach
from agentd.fingerprints import fingerprint
from agentd.inference.model import Model
from agentd.inference.presets import Preset
from agentd.journal import Journal, JournalLine
from agentd.perception.geometry import Image
from agentd.perception.observation import Frame, Observation
from agentd.perception.perceiver import FreshReader
from agentd.run.progress import progress_bar

Reader = Callable[[Image], Observation]


@dataclass(frozen=True)
class Scored:
    screen: str
    claim: Claim
    score: float


class _Score(JournalLine):
    score: FiniteFloat


def fresh_reader() -> Reader:
    """Reads each screen as a run would, misreadings included. The networks load on the first call."""
    read = FreshReader()
    return lambda pixels: read(Frame.of(pixels))


class Examination:
    def __init__(self, preset: Preset, model: Callable[[], Model], answers: Path, read: Reader) -> None:
        """`model` is called for each answer that is missing."""
        self._name, self._version = preset.name, version(preset)
        self._model, self._journal, self._read = model, Journal(answers, _Score), read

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
        done = [bool(self._journal.answers(key)) for own in keys for key in own]
        with progress_bar(title, sum(done), len(done)) as advance:
            for screen, own in zip(screens, keys, strict=True):
                seen, scored = None, []
                for claim, key in zip(screen.claims, own, strict=True):
                    if not self._journal.answers(key):
                        seen = seen or self._read(screen.pixels())
                        score = question.score(self._model(), claim.goal, seen)
                        self._journal.add(_Score(key=key, score=score))
                        advance()
                    scored.append(Scored(screen.name, claim, self._journal.answers(key)[0].score))
                yield scored

    def _keys(self, screen: Screen) -> list[str]:
        pixels = screen.pixels()
        digest = hashlib.sha256(pixels.tobytes()).hexdigest()
        return [fingerprint(self._version, pixels.shape, digest, claim.goal) for claim in screen.claims]


def _sides(results: Sequence[Scored]) -> tuple[list[float], list[float]]:
    complete = [case.score for case in results if case.claim.complete]
    return complete, [case.score for case in results if not case.claim.complete]
