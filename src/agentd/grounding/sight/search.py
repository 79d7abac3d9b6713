"""One search for a thing by its look: leads from the marks and the survey, then closer looks at the best."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice

from agentd.grounding.ranking.appearance import in_colour
from agentd.grounding.ranking.depiction import depict
from agentd.grounding.ranking.description import parse
from agentd.grounding.ranking.naming import LabelIndex
from agentd.grounding.sight.leads import Lead, distinct, in_view, on_blob, without_words
from agentd.grounding.sight.sight import Sight, resized
from agentd.grounding.sight.survey import Survey, peaks, smoothed, with_neighbours
from agentd.grounding.sight.wanted import wanted
from agentd.grounding.sight.whereabouts import Whereabouts
from agentd.inference.imagetext.towers import TILE
from agentd.perception.controls.symbols import colours
from agentd.perception.geometry import Box, Image
from agentd.perception.observation import Looks, Mark, Observation

# Scores, set on other games than Freeciv and Hedgewars.
FOUND = 0.064
"""Below this, the answer is "not found"."""
CLOSELY_FOUND = 0.048
"""Nor may the closest look give less."""
SURE = 0.09
"""One look is enough."""
DECISIVE = 0.078
"""From the best part of the closest look. A small sprite on busy ground is hardly seen before that."""
WORTH_A_LOOK, WORTH_COMPARING = 0.015, 0.04
BEHIND, BEHIND_TO_COUNT = 0.018, 0.04
"""A lead that is this far behind the best is dropped. A word of place may pick a poorer specimen."""
USUAL_CROWD, CROWDING = 0.04, 0.45
"""What unlike places usually score, and how much of any more counts against every lead."""
TAGGED = 0.02
AS_GOOD = 0.025
"""One that is no further behind is another of its kind."""
OFF_COLOUR = 0.015
ANCHOR = 0.05
TWIN_FOUND = 0.045
# Likenesses between two leads.
TWIN, UNLIKE = 0.5, 0.3

MOST_PEAKS, MOST_MARKS = 16, 72
SHORTLIST, SHORTLIST_TO_COUNT = 4, 12
CROWD = 3
LEAST_SIDE = 4
TAG_REACH = 4
"""In heights of the tag."""
INSIDE_PANELS = (0.2, 0.15, 0.8, 0.85)


class Search:
    def __init__(
        self,
        sight: Sight,
        survey: Survey,
        description: str,
        seen: Observation,
        avoid: Sequence[Box],
        tags: Sequence[Box] = (),
    ) -> None:
        """`tags` are labels that name the thing, and so may stand by it."""
        self._tags = [tag.grow(TAG_REACH * tag.height) for tag in tags]
        self._sight, self._survey, self._seen, self._avoid = sight, survey, seen, avoid
        self._pixels, self.thing = seen.frame.pixels, wanted(description)
        self._colours = depict(self.thing.look).colours
        if self.thing.on_map:
            middle = seen.frame.window.part(INSIDE_PANELS)
            self._avoid = [*avoid, *(mark.box for mark in seen.marks if not middle.contains(mark.box.centre))]

    def on_marks(self) -> list[Lead]:
        marks = [mark for mark in self._seen.marks if self.can_judge(mark)]
        marks = sorted(marks, key=lambda mark: -mark.confidence)[:MOST_MARKS]
        leads = [self._coloured(Lead.on(mark)) for mark in marks]
        if self.thing.rivals:  # by itself, any pip of a card would be an ace
            leads = [replace(lead, mark=None) for lead in leads]
        return self._looked_at(leads, across=3)

    def anywhere(self, with_marks: bool = True) -> list[Lead]:
        """Words that fit many unlike places are words that the model cannot tell apart on this frame."""
        places = [self._coloured(lead) for lead in self._surveyed(self.thing.look)]
        leads = [*places, *(self.on_marks() if with_marks else ())]
        if not (apart := distinct(leads)):
            return []
        likes = zip(apart[1:], self._likenesses(apart), strict=True)
        crowd = sum([max(0, lead.score) for lead, like in likes if like < TWIN][:CROWD]) / CROWD
        shared = CROWDING * (USUAL_CROWD - crowd)
        return [replace(lead, bonus=lead.bonus + shared + TAGGED * self._is_tagged(lead)) for lead in leads]

    def can_judge(self, mark: Mark) -> bool:
        shown = mark.box.intersect(Box.of(self._pixels))
        return mark.is_bare and min(shown.width, shown.height) >= LEAST_SIDE

    def score_of(self, mark: Mark) -> float:
        return self._looked_at([Lead.on(mark)], across=1)[0].score

    def at_a_glance(self) -> Lead | None:
        """What the survey alone leaves no doubt about."""
        leads = [lead for lead in self._possible(self.anywhere(with_marks=False)) if not self.thing.rivals]
        alike = [lead for lead in leads if lead.score >= leads[0].score - AS_GOOD]
        if not alike or alike[-1].score < SURE or (len(alike) > 1 and not self._where.matter):
            return None
        return next(iter(self._in_turn(alike)), None)

    def closely(self, leads: list[Lead]) -> Lead | None:
        leads = self._possible(leads)
        behind = BEHIND_TO_COUNT if self._where.matter or self.thing.rivals else BEHIND
        leads = [lead for lead in leads if lead.score >= leads[0].score - behind]
        if self._where.matter:
            leads = self._of_one_kind(leads)
            leads[1:] = sorted(leads[1:], key=lambda lead: self._where.cost(lead.point))
        counts = self.thing.ordinal is not None or self.thing.rivals
        leads = leads[: SHORTLIST_TO_COUNT if counts else SHORTLIST]
        if len(leads) > 1 and leads[0].score >= WORTH_COMPARING:
            leads = self._looked_at(leads, across=2)
        # Once its kind is plainly there, the one that a word of place picks need not be a fine specimen.
        picked = self._where.matter and not self.thing.rivals and len(leads) > 1
        finest = max((lead.score for lead in leads), default=0)
        # Only the likeliest gets a closer look: the next one is more often another thing than the right one.
        if not (lead := next(iter(self._in_turn(leads)), None)):
            return None
        close = self._snapped(lead)
        as_twin = picked and finest >= (ANCHOR if close.twin else FOUND)
        return close if self._is_confirmed(close, as_twin) else None

    def _is_confirmed(self, lead: Lead, as_twin: bool) -> bool:
        if not (lead.mark or self.thing.rivals) and lead.looks[-1] + lead.bonus >= DECISIVE:
            return self._is_allowed(lead)
        least = (
            (TWIN_FOUND, TWIN_FOUND) if as_twin else (FOUND, FOUND if self.thing.rivals else CLOSELY_FOUND)
        )
        return lead.score >= least[0] and sum(lead.looks[-2:]) / 2 >= least[1] and self._is_allowed(lead)

    def _of_one_kind(self, leads: list[Lead]) -> list[Lead]:
        """Those among which a word of place may choose."""
        if not leads or leads[0].mark or self.thing.rivals:
            return leads
        first, *others = leads
        pairs = zip(others, self._likenesses(leads), strict=True)
        kept = [replace(lead, twin=like >= TWIN) for lead, like in pairs if like >= UNLIKE or lead.mark]
        return [replace(first, twin=any(lead.twin for lead in kept)), *kept]

    def _likenesses(self, leads: list[Lead]) -> list[float]:
        """Of the others to the first."""
        first, *others = (lead.point for lead in leads)
        return self._survey.likenesses(others, first, Box.of(self._pixels))

    def _is_tagged(self, lead: Lead) -> bool:
        return any(tag.contains(lead.point) for tag in self._tags)

    def _view(self, lead: Lead) -> Image:
        return lead.view(self._pixels if lead.mark else self._wordless)

    @cached_property
    def _wordless(self) -> Image:
        return without_words(self._seen)

    @cached_property
    def _where(self) -> Whereabouts:
        anchors: list[Box] = []
        if self.thing.relation:
            anchors = [mark.box for mark in LabelIndex(self._seen).find(parse(self.thing.anchor)).marks]
        if self.thing.relation and not anchors:
            leads = self._surveyed(wanted(self.thing.anchor).look)
            anchors = [lead.box for lead in leads if lead.score >= max(ANCHOR, leads[0].score - AS_GOOD)]
        return Whereabouts(self.thing, self._seen.frame.window, anchors)

    def _surveyed(self, look: str) -> list[Lead]:
        scores = self._survey.scores(look, self._pixels)
        found = islice(
            peaks(scores, Box.of(self._pixels), in_view(self._seen, scores.shape, look)), MOST_PEAKS
        )
        return [Lead(peak.point, peak.box, (peak.score,)) for peak in found]

    def _possible(self, leads: list[Lead]) -> list[Lead]:
        return distinct(lead for lead in leads if lead.score > WORTH_A_LOOK and self._is_allowed(lead))

    def _is_allowed(self, lead: Lead) -> bool:
        failed = any(box.contains(lead.point) for box in self._avoid)
        return not failed and self._where.cost(lead.point) < math.inf

    def _in_turn(self, leads: list[Lead]) -> list[Lead]:
        """The likeliest to be meant comes first."""
        leads = sorted(leads, key=lambda lead: -lead.score)
        alike = [lead for lead in leads if lead.twin or lead.score >= leads[0].score - AS_GOOD]
        if not self._where.matter:
            # A neighbour that was not found would have told them apart.
            return [] if self.thing.relation and len(alike) > 1 else leads
        alike.sort(key=lambda lead: self._where.cost(lead.point))
        return alike if self.thing.ordinal is None else alike[self.thing.ordinal :][:1]

    def _coloured(self, lead: Lead) -> Lead:
        if not self._colours:
            return lead
        looks = Looks(colours=colours(lead.box.grow(1).crop(self._pixels)))
        return replace(lead, bonus=OFF_COLOUR * (max(in_colour(looks, name) for name in self._colours) - 1))

    def _looked_at(self, leads: list[Lead], across: int) -> list[Lead]:
        if not leads:
            return []
        embeddings = self._sight.see([self._view(lead) for lead in leads], across)
        scores = self._sight.judge(self.thing, embeddings).tolist()
        return [replace(lead, looks=(*lead.looks, score)) for lead, score in zip(leads, scores, strict=True)]

    def _snapped(self, lead: Lead) -> Lead:
        """After a look at the model's full size, which counts twice."""
        if lead.mark:
            return replace(lead, looks=(*lead.looks, *[self.score_of(lead.mark)] * 2))
        values = self._sight.values(resized(self._view(lead), (TILE, TILE)))
        scores = smoothed(self._sight.score(self.thing.look, self._sight.embed(with_neighbours(values))))
        peak = next(peaks(scores, lead.surroundings(self._pixels)))
        rim = len(values) // 4
        whole = self._sight.judge(self.thing, self._sight.embed(values[rim:-rim, rim:-rim].mean(axis=(0, 1))))
        point = on_blob(self._wordless, peak.point, peak.box, lead.point)
        box = peak.box.union(Box(*point, *point).grow(LEAST_SIDE)).intersect(Box.of(self._pixels))
        best_part = float(whole) if self.thing.rivals else peak.score
        return replace(lead, point=point, box=box, looks=(*lead.looks, float(whole), best_part))
