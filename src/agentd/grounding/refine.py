"""The refine path: a cheap look finds the region, and a second look at its enlargement finds the target."""

from collections.abc import Sequence
from dataclasses import replace

from rapidfuzz import fuzz

from agentd.grounding.closeup import Closeup, Read
from agentd.grounding.description import parse
from agentd.grounding.direct import DirectPath
from agentd.grounding.grid import GridPath
from agentd.grounding.path import Path, at_point, is_avoided, track_record
from agentd.grounding.ranking import Ranker
from agentd.grounding.result import Grounding
from agentd.grounding.spelling import key
from agentd.inference.model import Model
from agentd.perception.geometry import Box, Point
from agentd.perception.observation import Observation

MAX_REREADS = 2
LOOKS_MISREAD = 60
"""The least likeness of spelling, out of 100, for which a label is worth reading again."""


class RefinePath:
    name = "refine"

    def __init__(self, model: Model, ranker: Ranker, marks: Path, read: Read) -> None:
        self._ranker, self._marks, self._read = ranker, marks, read
        self._preset = preset = model.preset
        direct = DirectPath(model)
        paths: list[Path] = [direct, GridPath(model)]
        enabled = [path for path in paths if preset.vision and preset.preference.get(path.name) != 0]
        self._scout = max(enabled, key=lambda path: track_record(preset, path.name), default=None)
        self._direct = direct if direct in enabled else None

    def locate(
        self, description: str, observation: Observation, avoid: Sequence[Box], may_guess: bool = True
    ) -> Grounding:
        """Unless it `may_guess`, the target has to be among the crop's marks."""
        leads = self._leads(description, observation, avoid)
        if not leads and self._scout:
            point = self._scout.locate(description, observation, avoid).point
            leads = [point] if point else []
        return self._follow(leads, description, observation, avoid, may_guess)

    def reread(self, description: str, observation: Observation, avoid: Sequence[Box]) -> Grounding:
        """Looks only where a label may have been misread, and asks for no coordinates."""
        return self._follow(_misread(description, observation, avoid), description, observation, avoid, False)

    def by_marks(self, description: str, closeup: Closeup, avoid: Sequence[Box]) -> Grounding:
        """On the frame. The target may lie outside the crop, on a mark that was not read anew."""
        context = closeup.in_context
        if not self._preset.marked_image or any(
            c.fits for c in self._ranker.rank(description, context, avoid).candidates
        ):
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

    def _leads(self, description: str, observation: Observation, avoid: Sequence[Box]) -> list[Point]:
        if fitting := [c for c in self._ranker.rank(description, observation, avoid).candidates if c.fits]:
            return [fitting[0].point or fitting[0].mark.box.centre]
        return _misread(description, observation, avoid)

    def _follow(
        self,
        leads: Sequence[Point],
        description: str,
        observation: Observation,
        avoid: Sequence[Box],
        may_guess: bool,
    ) -> Grounding:
        seen: list[Box] = []
        for lead in leads:
            if any(region.contains(lead) for region in seen):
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


def _misread(description: str, observation: Observation, avoid: Sequence[Box]) -> list[Point]:
    """Where the labels lie that are spelled most like a name in the description."""
    names = {key(reading.name) for reading in parse(description).readings}
    likeness = {
        mark.box.centre: max(fuzz.ratio(name, key(mark.text)) for name in names)
        for mark in observation.labels
        if not is_avoided(mark.box.centre, avoid)
    }
    alike = [point for point, ratio in likeness.items() if ratio >= LOOKS_MISREAD]
    return sorted(alike, key=lambda point: -likeness[point])[:MAX_REREADS]
