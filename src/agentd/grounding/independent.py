"""Grounds a high-risk click a second time, and decides whether it may go ahead."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from agentd.grounding.paths.closeup import Closeup, Read
from agentd.grounding.paths.looks import ByLook
from agentd.grounding.paths.path import fitting
from agentd.grounding.paths.refine import RefinePath, rehomed
from agentd.grounding.ranking.description import parse
from agentd.grounding.ranking.ranker import Ranker
from agentd.grounding.result import Grounding, IndependentCheck, Verdict
from agentd.grounding.router import Router
from agentd.grounding.tracks import on_a_track
from agentd.perception.geometry import Box, Image, Point
from agentd.perception.observation import Frame, Observation
from agentd.perception.words import key

NAME = "independent"
ZOOMS = (2.0, 1.4)
"""A label that one enlargement garbles is usually legible in the other."""
SLACK = 3
WORDS_REACH_LINES = 2
LEAST_CARD_HEIGHT = 40
CARD_LINES = 2.5
"""A button that is this many times as tall as its label has room for a picture."""
OUTLINE = 4
OTHER_COLOUR = 24


class Checker:
    def __init__(
        self, ranker: Ranker, refine: RefinePath, read: Read, other_model: Router | None, by_look: ByLook
    ) -> None:
        self._by_look = by_look
        self._ranker, self._refine, self._read, self._other_model = ranker, refine, read, other_model

    def check(self, description: str, proposed: Grounding, fresh: Observation) -> IndependentCheck:
        point = proposed.point
        if point is None:
            raise ValueError("Only a grounding that has a point can be checked.")
        second, seen = self._second_look(description, proposed, fresh)
        if second.point is None:
            return _check("rejected", None, point, second, f"a second look did not find it: {second.reason}")
        if _on_one_control(point, second, fresh):
            if second.literal and (title := self._title_beside_picture(point, second, fresh)):
                second = replace(second, point=title.centre)
                corrected = rehomed(second, fresh, NAME)
                return _check("corrected", corrected, point, second, "the point lies on the card's picture")
            agreed = rehomed(proposed, fresh, proposed.path)
            return _check("agreed", agreed, point, second, "both points lie on one control")
        if second.literal and self._is_only_match(description, second, fresh, seen):
            corrected = rehomed(second, fresh, NAME)
            return _check("corrected", corrected, point, second, "the only match of the label lies elsewhere")
        return _check("rejected", None, point, second, "a second look found it somewhere else")

    def _second_look(
        self, description: str, proposed: Grounding, fresh: Observation
    ) -> tuple[Grounding, Observation]:
        if on_track := on_a_track(description, fresh):
            return on_track, fresh
        if self._other_model:
            return self._other_model.locate(description, fresh), fresh
        if proposed.by_look:
            return self._by_look.refine(description, fresh, ()), fresh
        point = proposed.point
        assert point
        for zoom in ZOOMS:
            closeup = Closeup(fresh, point, self._read, zoom)
            found = self._refine.by_marks(description, closeup, ())
            if found.point and found.literal and not closeup.region.contains(found.point):
                # A correction has to rest on a new reading too.
                closeup = Closeup(fresh, found.point, self._read, zoom)
                found = self._refine.by_marks(description, closeup, ())
                if found.point and not closeup.region.contains(found.point):
                    found = Grounding(reason="the two readings contradict each other")
            if found.point:
                return found, closeup.in_context
        if not parse(description).quotes_label:
            guess = self._refine.by_coordinates(description, closeup, ())
            found = guess if guess.point else found
        return found, closeup.in_context

    def _title_beside_picture(self, point: Point, second: Grounding, fresh: Observation) -> Box | None:
        """A small card is read as one button, although its picture may do something else."""
        card, pixels = second.mark, fresh.frame.pixels
        if card is None or not card.is_outlined or card.box.height < LEAST_CARD_HEIGHT:
            return None
        face = card.box.grow(-OUTLINE)
        labels = self._read(Frame.of(face.crop(pixels).copy())).labels
        title = next((m.box.shift(face.x0, face.y0) for m in labels if key(m.text) == key(card.text)), None)
        if title is None or card.box.height < CARD_LINES * title.height or title.grow(SLACK).contains(point):
            return None
        under, paper = _colour(Box(*point, *point).grow(OUTLINE), pixels), _colour(title.grow(SLACK), pixels)
        return title if np.abs(under - paper).max() > OTHER_COLOUR else None

    def _is_only_match(self, description: str, second: Grounding, *readings: Observation) -> bool:
        """In every reading: one that missed the proposed "Buy" would make another "Buy" look unique."""
        for reading in readings:
            matches = fitting(self._ranker.rank(description, reading))
            if any(second.box and not mark.box.intersect(second.box).area for mark in matches):
                return False
        return True


def _on_one_control(point: Point, second: Grounding, fresh: Observation) -> bool:
    assert second.point and second.box
    if second.mark and second.mark.is_plain and second.point != second.box.centre:
        # It aims at some words of a line that may span two controls.
        return point.distance(second.point) <= WORDS_REACH_LINES * second.box.height
    if second.box.grow(SLACK).contains(point):
        return True
    under = next(iter(fresh.marks_at(point)), None)
    return under is not None and not under.is_plain and under in fresh.marks_at(second.point)[:1]


def _colour(box: Box, pixels: Image) -> NDArray[np.float64]:
    return np.asarray(np.median(box.crop(pixels), axis=(0, 1)), np.float64)


def _check(
    verdict: Verdict, click: Grounding | None, point: Point, second: Grounding, why: str
) -> IndependentCheck:
    distance = point.distance(second.point) if second.point else None
    return IndependentCheck(verdict, click, point, second.point, distance, second.confidence, why)
