"""What the image-text model adds to the marks, grid and refine paths."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from agentd.grounding.grammar import plain
from agentd.grounding.paths.path import at_point, fitting
from agentd.grounding.ranking import layout
from agentd.grounding.ranking.depiction import depict
from agentd.grounding.ranking.description import parse
from agentd.grounding.ranking.nouns import names_a_thing
from agentd.grounding.ranking.ranker import Ranker
from agentd.grounding.ranking.tooltips import is_tooltip
from agentd.grounding.ranking.vocabulary import Role
from agentd.grounding.result import Grounding
from agentd.grounding.sight.leads import Lead
from agentd.grounding.sight.search import FOUND, SURE, Search
from agentd.grounding.sight.sight import Sight
from agentd.grounding.sight.survey import Survey
from agentd.grounding.sight.wanted import is_about_looks, wanted, with_article
from agentd.perception.controls.symbols import PICTURE
from agentd.perception.geometry import Box
from agentd.perception.observation import Kind, Mark, Observation, Scene
from agentd.perception.words import key

SURE_SYMBOL = 0.75
"""The ranking's score from which a symbol needs no second opinion."""
UNLIKE, UNLIKE_CONTROL = 0.035, 0.0
"""A mark that scores less is not the thing, whatever symbol it passes for. Small glyphs score low."""
MOST_CONFIDENCE = 0.9
OFF_THE_BARS = (0.05, 0.08, 0.95, 0.92)
_WORLDS = (Scene.WORLD, Scene.HUD)


class ByLook:
    def __init__(self, sight: Sight | None, ranker: Ranker) -> None:
        self._sight, self._ranker = sight, ranker
        self._survey = Survey(sight) if sight else None

    def spelled_out(self, description: str, seen: Observation) -> str:
        """Reads "wooden bridge" as "the wooden bridge", unless a mark fits the words as they are."""
        fuller = with_article(description)
        if not (fuller and is_about_looks(fuller)) or fitting(self._ranker.rank(description, seen)):
            return description
        return fuller if self._names_a_thing(fuller, seen) else description

    def suits(self, description: str, seen: Observation, avoid: Sequence[Box]) -> bool:
        """Loads no image-text model."""
        if not self._sight or self._sight.is_out or not is_about_looks(description):
            return False
        ranking = self._ranker.rank(description, seen, avoid)
        is_spelled = any(c.fits and c.literal for c in ranking.candidates)
        return not ranking.exclusive and (not is_spelled or bool(self._tags(description, seen)))

    def marks(
        self, ranked: Grounding, description: str, seen: Observation, avoid: Sequence[Box]
    ) -> Grounding:
        """A second opinion on what the ranking has found, or has not."""
        if (
            ranked.mark
            and ranked.mark in self._tags(description, seen)
            and self.suits(description, seen, avoid)
        ):
            reason = f"only its name is seen. For that, write '{plain(ranked.mark.text)}' in quotes"
            is_all_of_it = key(ranked.mark.text) == key(wanted(description).look)
            return replace(ranked, tentative=True) if is_all_of_it else Grounding(reason=reason)
        if self._is_settled(ranked, description, seen) or not (
            search := self._search(description, seen, avoid)
        ):
            return ranked
        mark, control = ranked.mark, _is_control(description)
        if mark and search.can_judge(mark):
            score = search.score_of(mark)
            if score >= FOUND and (control or not search.thing.compares) and not search.thing.rivals:
                return ranked
            if score < (UNLIKE_CONTROL if control else UNLIKE):
                ranked = Grounding(reason="no label comes close in meaning, and no icon looks like it")
        leads = search.on_marks() if control or search.thing.is_plain else []
        # A thing may also be in the world, where it has no mark. So only a sure one ends the search here.
        sure = any(lead.score >= SURE for lead in leads)
        if (control or sure) and (lead := search.closely(leads)) and (control or lead.score >= SURE):
            return _found(lead, seen, avoid, "marks")
        return replace(ranked, tentative=not control)

    def grid(self, description: str, seen: Observation, avoid: Sequence[Box]) -> Grounding:
        return self._locate("grid", Search.at_a_glance, description, seen, avoid)

    def refine(self, description: str, seen: Observation, avoid: Sequence[Box]) -> Grounding:
        description = self.spelled_out(description, seen)
        return self._locate("refine", lambda s: s.closely(s.anywhere()), description, seen, avoid)

    def _locate(
        self,
        path: str,
        way: Callable[[Search], Lead | None],
        description: str,
        seen: Observation,
        avoid: Sequence[Box],
    ) -> Grounding:
        if not (search := self._search(description, seen, avoid)):
            return Grounding(path=path, reason="it names no thing, or the image-text model is not there")
        lead = way(search)
        return (
            _found(lead, seen, avoid, path) if lead else Grounding(path=path, reason="nothing looks like it")
        )

    def _search(self, description: str, seen: Observation, avoid: Sequence[Box]) -> Search | None:
        if self._sight and self._survey and self.suits(description, seen, avoid) and self._sight.is_ready():
            tags = [mark.box for mark in self._tags(description, seen)]
            return Search(self._sight, self._survey, description, seen, avoid, tags)
        return None

    def _tags(self, description: str, seen: Observation) -> list[Mark]:
        """The labels that fit the words, but float in the world to name the thing that is meant."""
        if not is_about_looks(description) or parse(description).core.role:
            return []
        ground = seen.frame.window.part(OFF_THE_BARS)
        labels = [
            mark
            for mark in fitting(self._ranker.rank(description, seen))
            if not mark.is_bare and ground.contains(mark.box.centre) and _floats(mark, seen)
        ]
        return labels if labels and self._names_a_thing(description, seen) else []

    def _names_a_thing(self, description: str, seen: Observation) -> bool:
        thing = wanted(description)
        return bool(thing.rivals) or names_a_thing(thing.look, seen.scene in _WORLDS, self._ranker.embedder)

    def _is_settled(self, ranked: Grounding, description: str, seen: Observation) -> bool:
        if not (self._sight and (mark := ranked.mark)):
            return False
        if ranked.literal or is_tooltip(mark) or isinstance(depict(description).kind, Kind):
            return True
        if not mark.is_bare:
            return _is_control(description)
        candidates = self._ranker.rank(description, seen).candidates
        return any(c.mark == mark and c.score >= SURE_SYMBOL for c in candidates)


def _floats(label: Mark, seen: Observation) -> bool:
    """It is no entry of a menu. A world behind a window passes for a menu, so the scene cannot settle it."""
    if seen.scene not in _WORLDS:
        return label.is_plain and not layout.in_list(label, seen.marks)
    return not (label.is_outlined and layout.in_list(label, [m for m in seen.marks if m.is_outlined]))


def _is_control(description: str) -> bool:
    depiction = depict(description)
    return depiction.is_control or depiction.kind == PICTURE or parse(description).core.role is Role.PICTURE


def _found(lead: Lead, seen: Observation, avoid: Sequence[Box], path: str) -> Grounding:
    confidence = min(MOST_CONFIDENCE, 0.5 * lead.score / FOUND)
    found = at_point(lead.point, seen, avoid, path, confidence)
    # A thing's own box, so that a failed click rules out all of it.
    return replace(found, box=lead.box, mark=lead.mark, by_look=True) if found.point else found
