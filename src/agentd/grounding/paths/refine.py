"""The refine path: a cheap look finds the region, and a second look at its enlargement finds the target."""

from collections.abc import Sequence
from dataclasses import replace

from rapidfuzz import fuzz

from agentd.grounding.paths.closeup import Closeup, Read
from agentd.grounding.paths.direct import DirectPath
from agentd.grounding.paths.grid import GridPath
from agentd.grounding.paths.path import Path, at_point, fitting, is_avoided, track_record
from agentd.grounding.ranking.description import parse
from agentd.grounding.ranking.ranker import Ranker
from agentd.grounding.result import Grounding
from agentd.inference.model import Model
from agentd.perception.geometry import Box
from agentd.perception.observation import Observation
from agentd.perception.words import key

BEYOND_CELL = 0.3
"""A target may straddle the line between two cells."""
MAX_REREADS = 2
LOOKS_MISREAD = 60
"""The least likeness of spelling, out of 100, for which a label is worth reading again."""


class RefinePath:
    name = "refine"

    def __init__(self, model: Model, ranker: Ranker, marks: Path, read: Read) -> None:
        self._ranker, self._marks, self._read = ranker, marks, read
        self._preset = preset = model.preset
        direct = DirectPath(model)
        paths: list[Path] = [direct, GridPath(model)] if preset.grid == "cells" else [direct]
        enabled = [path for path in paths if preset.vision and preset.preference.get(path.name) != 0]
        self._scout = max(enabled, key=lambda path: track_record(preset, path.name), default=None)
        self._direct = direct if direct in enabled else None

    def locate(
        self, description: str, observation: Observation, avoid: Sequence[Box], may_guess: bool = True
    ) -> Grounding:
        """Unless it `may_guess`, no model picks the region, and the target must be among the crop's marks."""
        leads = self._leads(description, observation, avoid)
        if not leads and may_guess:
            leads = self._scouted(description, observation, avoid)
        return self._follow(leads, description, observation, avoid, may_guess)

    def reread(self, description: str, observation: Observation, avoid: Sequence[Box]) -> Grounding:
        """Looks only where a label may have been misread, and asks for no coordinates."""
        return self._follow(_misread(description, observation, avoid), description, observation, avoid, False)

    def by_marks(self, description: str, closeup: Closeup, avoid: Sequence[Box]) -> Grounding:
        """On the frame. The target may lie outside the crop, on a mark that was not read anew."""
        context = closeup.in_context
        if not self._preset.marked_image or fitting(self._ranker.rank(description, context, avoid)):
            return self._marks.locate(description, context, avoid)
        found = self._marks.locate(description, closeup.alone, [closeup.to_crop(box) for box in avoid])
        if found.point is None:
            return found
        return at_point(closeup.to_frame(found.point), context, avoid, found.path, found.confidence)

    def by_coordinates(self, description: str, closeup: Closeup, avoid: Sequence[Box]) -> Grounding:
        """On the frame."""
        if self._direct and (point := self._direct.point(description, closeup.pixels)):
            point = closeup.to_frame(point)
            return at_point(point, closeup.in_context, avoid, self.name, self._direct.confidence)
        return Grounding(path=self.name, reason="the enlarged crop does not show it")

    def _leads(self, description: str, observation: Observation, avoid: Sequence[Box]) -> list[Box]:
        if marks := fitting(self._ranker.rank(description, observation, avoid)):
            return [marks[0].box]
        return _misread(description, observation, avoid)

    def _scouted(self, description: str, observation: Observation, avoid: Sequence[Box]) -> list[Box]:
        point = self._scout.locate(description, observation, avoid).point if self._scout else None
        if point and isinstance(self._scout, GridPath):
            cell = self._scout.cell_at(point, Box.of(observation.frame.pixels))
            return [cell.grow(round(BEYOND_CELL * cell.height))]
        return [Box(*point, *point)] if point else []

    def _follow(
        self,
        leads: Sequence[Box],
        description: str,
        observation: Observation,
        avoid: Sequence[Box],
        may_guess: bool,
    ) -> Grounding:
        seen: list[Box] = []
        for lead in leads:
            if any(lead.share_inside(region) == 1 for region in seen):
                continue
            closeup = Closeup(observation, lead, self._read)
            seen.append(closeup.region)
            found = self.by_marks(description, closeup, avoid)
            if found.point is None and may_guess:
                found = self.by_coordinates(description, closeup, avoid)
            if found.point and closeup.region.contains(found.point):
                return rehomed(found, observation, self.name)
        why = "the enlarged crop does not show it" if leads else "there is no region to look closer at"
        return Grounding(path=self.name, reason=why)


def rehomed(found: Grounding, observation: Observation, path: str) -> Grounding:
    """With the observation's own mark at the point, which is what later frames get compared with."""
    assert found.point
    mark = next(iter(observation.marks_at(found.point)), None)
    return replace(found, box=mark.box if mark else found.box, mark=mark, path=path)


def _misread(description: str, observation: Observation, avoid: Sequence[Box]) -> list[Box]:
    """Where the labels lie that are spelled most like a name in the description."""
    names = {key(reading.name) for reading in parse(description).readings}
    likeness = {
        mark.box: max(fuzz.ratio(name, key(mark.text)) for name in names)
        for mark in observation.labels
        if not is_avoided(mark.box.centre, avoid)
    }
    alike = [box for box, ratio in likeness.items() if ratio >= LOOKS_MISREAD]
    return sorted(alike, key=lambda box: -likeness[box])[:MAX_REREADS]
