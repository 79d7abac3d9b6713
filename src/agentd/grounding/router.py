"""One model's grounding paths, and which of them get asked."""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from agentd.errors import UsageError
from agentd.grounding.arbiter import Arbiter
from agentd.grounding.calibration import calibrated
from agentd.grounding.paths.closeup import Read
from agentd.grounding.paths.direct import DirectPath
from agentd.grounding.paths.grid import GridPath
from agentd.grounding.paths.looks import ByLook
from agentd.grounding.paths.marks import MarksPath
from agentd.grounding.paths.path import Path, fitting, is_avoided
from agentd.grounding.paths.refine import RefinePath
from agentd.grounding.ranking.description import parse
from agentd.grounding.ranking.ranker import Ranker
from agentd.grounding.result import Grounding
from agentd.grounding.tracks import on_a_track
from agentd.inference.model import Answer, Model, Question, Retuned
from agentd.inference.presets import PATHS
from agentd.perception.geometry import Box
from agentd.perception.observation import Observation

Locate = Callable[[str, Observation, Sequence[Box]], Grounding]
Report = Callable[[Grounding, float], None]
"""Hears each path's answer, and the seconds that it took."""


class _Abstaining(Retuned):
    """Favours no mark, and is not asked."""

    def ask(self, question: Question) -> Answer:
        return Answer("", 0.0, (0.0,) * len(question.options))


class Router:
    def __init__(
        self,
        model: Model,
        ranker: Ranker,
        read: Read,
        by_look: ByLook,
        arbiter: Arbiter | None = None,
        *,
        votes: bool = True,
    ) -> None:
        """Unless the model `votes`, the ranking alone chooses among marks."""
        self.arbiter = arbiter or Arbiter.for_preset(model.preset)
        model = Retuned(model, calibrated(model.preset))
        self._preset, self._ranker = model.preset, ranker
        self.model_decides = model.preset.shortlist is None
        self._unvoted = MarksPath(_Abstaining(model, model.preset), ranker)
        marks = MarksPath(model, ranker) if votes else self._unvoted
        self.refine = RefinePath(model, ranker, marks, read)
        seeing: list[Path] = [DirectPath(model), GridPath(model)] if model.preset.vision else []
        paths: list[Path] = [marks, *seeing, self.refine]
        self._paths: dict[str, Locate] = {path.name: path.locate for path in paths}
        self._marks, self._by_look = marks, by_look
        self._paths |= {MarksPath.name: self._among_marks, RefinePath.name: self._closer}
        self._names_cells = model.preset.grid == "cells"
        if not self._names_cells:
            self._paths[GridPath.name] = by_look.grid

    def locate(
        self,
        description: str,
        observation: Observation,
        avoid: Sequence[Box] = (),
        path: str | None = None,
        again: bool = False,
        report: Report | None = None,
    ) -> Grounding:
        if not (path or avoid) and (on_track := on_a_track(description, observation)):
            return on_track
        description = self._by_look.spelled_out(description, observation)
        misses, tentative = [], None
        for locate in [self._forced(path)] if path else self._plan(description, observation, avoid, again):
            began = time.perf_counter()
            found = locate(description, observation, avoid)
            seconds = time.perf_counter() - began
            if found.point and is_avoided(found.point, avoid):
                found = Grounding(path=found.path, reason="the target has already failed")
            self.arbiter.charge(found.path, seconds)
            if report:
                report(found, seconds)
            if found.point and not found.tentative:
                return found
            if found.point:
                tentative = found
            misses.append(found)
        # The marks path's reason is the one that names the nearest labels.
        nothing = Grounding(reason="every grounding path that could find it is switched off")
        return tentative or min(misses, key=lambda miss: miss.path != MarksPath.name, default=nothing)

    def _among_marks(self, description: str, observation: Observation, avoid: Sequence[Box]) -> Grounding:
        # A vote changes nothing where no mark fits, and the search by look needs the time.
        idle = not self.model_decides and self._by_look.suits(description, observation, avoid)
        idle = idle and not fitting(self._ranker.rank(description, observation, avoid))
        ranked = (self._unvoted if idle else self._marks).locate(description, observation, avoid)
        if self.model_decides and self._preset.marked_image and ranked.point:
            return ranked  # that model has seen the marks for itself
        return self._by_look.marks(ranked, description, observation, avoid)

    def _closer(self, description: str, observation: Observation, avoid: Sequence[Box]) -> Grounding:
        found = self._by_look.refine(description, observation, avoid)
        if found.point or (not self._names_cells and self._by_look.suits(description, observation, avoid)):
            return found
        return self.refine.locate(description, observation, avoid)

    def _forced(self, name: str) -> Locate:
        if name not in PATHS:
            raise UsageError(f"There is no grounding path '{name}'. The paths are: {', '.join(PATHS)}.")
        if name not in self._paths:
            raise UsageError(
                f"The {name} path needs a model that sees, and '{self._preset.name}' has no projector. "
                "Name one under [files] in its preset, or use the marks path."
            )
        return self._paths[name]

    def _plan(
        self, description: str, observation: Observation, avoid: Sequence[Box], again: bool
    ) -> Iterator[Locate]:
        names = [name for name in self.arbiter.order(observation.scene) if name in self._paths]
        has_looked_closely = False  # then the grid's glance at the same places must not overrule that
        for name in self._another_first(names) if again else names:
            if not self._names_cells and name in (GridPath.name, RefinePath.name):
                if not has_looked_closely and self._by_look.suits(description, observation, avoid):
                    has_looked_closely = name == RefinePath.name
                    yield self._paths[name]
            elif name == MarksPath.name or not self._label_is_missing(description, observation, avoid):
                yield self._paths[name]
            elif name == RefinePath.name:
                yield partial(self.refine.locate, may_guess=False)
        if again and names and not (self._names_cells and RefinePath.name in names):
            yield self.refine.reread

    def _another_first(self, names: list[str]) -> list[str]:
        """Refinement, the other measured paths, the usual one, and only then the unmeasured ones."""
        usual, measured = names[:1], self.arbiter.preference
        return sorted(names, key=lambda n: (n != RefinePath.name or n in usual, not measured[n], n in usual))

    def _label_is_missing(self, description: str, observation: Observation, avoid: Sequence[Box]) -> bool:
        """Asked for what is not there, a model points somewhere all the same."""
        return parse(description).quotes_label and not fitting(
            self._ranker.rank(description, observation, avoid)
        )
