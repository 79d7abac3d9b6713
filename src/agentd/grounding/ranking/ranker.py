"""Ranks a frame's marks against a description, without a language model."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from agentd.grounding.ranking import layout, vocabulary
from agentd.grounding.ranking.appearance import by_looks
from agentd.grounding.ranking.description import Description, parse
from agentd.grounding.ranking.meaning import Meaning, is_terse
from agentd.grounding.ranking.naming import LabelIndex, Named
from agentd.grounding.ranking.tooltips import by_tooltip, is_sibling, is_tooltip
from agentd.grounding.ranking.vocabulary import Relation, Role
from agentd.inference.embeddings import Embedder
from agentd.perception.geometry import Box, Point
from agentd.perception.observation import Mark, Observation
from agentd.perception.words import has_phrase, key

# The least similarity that counts, by the form of the description.
FOR_A_PURPOSE = 0.38
FOR_FEW_WORDS = 0.42
FOR_A_THING = 0.6
FOR_A_POSSIBLE_LABEL = 0.55
FOR_A_PICTURE = 0.75

VERB_BONUS = 0.1
CONTROL_BONUS = 0.03
TITLE_PENALTY = 0.1
BEHIND_POPUP_PENALTY = 0.1
LABEL_WORDS = 3
PROSE_WORDS = 5
PROSE_PENALTY = 0.15
MAX_MEANING_SCORE = 0.9
TIE = 0.05
"""Of two labels whose scores are this close, the better is seldom the right one."""
AVOIDED_OVERLAP = 0.5
REMEMBERED = 2
"""The cache and each path ask for the same ranking. Each one that is kept holds on to its frame."""


@dataclass(frozen=True)
class Candidate:
    mark: Mark
    score: float
    fits: bool
    """Ranking alone would accept it."""
    literal: bool = False
    point: Point | None = None
    """Where to click, if not the centre."""


@dataclass(frozen=True)
class Ranking:
    candidates: tuple[Candidate, ...]
    """Every mark that is not avoided. Those that fit come first, best first."""
    refusal: str
    """What to say if none fits."""
    named: bool = False
    """The description names its mark by label or place, so no vote may reorder the candidates."""
    exclusive: bool = False
    """It names a label that is missing or has failed, so no model may pick a candidate that does not fit."""
    tied: tuple[str, ...] = ()
    """Two labels that mean different things, and fit about equally well."""


class Ranker:
    def __init__(self, embedder: Embedder) -> None:
        self.embedder, self._meaning = embedder, Meaning(embedder)
        self._remembered = lru_cache(REMEMBERED)(self._rank)

    def rank(self, text: str, observation: Observation, avoid: Sequence[Box] = ()) -> Ranking:
        return self._remembered(text, observation, tuple(avoid))

    def spelled_out(self, text: str, observation: Observation) -> tuple[Candidate, ...]:
        """The ranking's fitting marks, if the words quote their label. That takes no embedding."""
        named = LabelIndex(observation).find(parse(text))
        return tuple(_first(named, observation.marks)) if named.literal else ()

    def _rank(self, text: str, observation: Observation, avoid: Sequence[Box]) -> Ranking:
        description = parse(text)
        named = LabelIndex(observation).find(description)
        if not (named.marks or named.refusal):
            named = by_tooltip(description, observation.marks, self._meaning)
        allowed = [mark for mark in observation.marks if not _avoided(mark, avoid)]
        like = by_looks(description, observation) if _leaves_doubt(named) else None
        if like and (like.clear or description.quotes_label) and (like.by_symbol or not named.marks):
            named = Named((like.mark,), like.confidence)
        if named.marks or named.refusal or description.quotes_label:
            return self._by_name(description, named, allowed)
        candidates = [c for c in self._by_meaning(description, observation) if not _avoided(c.mark, avoid)]
        if like and not any(candidate.fits for candidate in candidates):
            return self._by_name(description, Named((like.mark,), like.confidence), allowed)
        # With one capital it may yet be a label, and a model would take a longer one for it.
        name = description.core.name
        in_longer = name[:1].isupper() and any(has_phrase(mark.text, name) for mark in observation.labels)
        ordered = _in_order(candidates)
        return Ranking(
            ordered, "no label comes close in meaning", exclusive=in_longer, tied=self._tied(ordered)
        )

    def _tied(self, ordered: Sequence[Candidate]) -> tuple[str, ...]:
        near = [c.mark.text for c in ordered if c.fits and c.mark.text and c.score > ordered[0].score - TIE]
        rivals = (x for x in near if key(x) != key(near[0]) and not self._meaning.alike(near[0], x))
        return (near[0], rival) if (rival := next(rivals, None)) else ()

    def _by_name(self, description: Description, named: Named, allowed: list[Mark]) -> Ranking:
        first = _first(named, allowed)
        chosen = {candidate.mark for candidate in first}
        others = [mark for mark in allowed if mark not in chosen]
        scores = self._meaning.similarities(description.text, [mark.text for mark in others], glossed=False)
        rest = [
            Candidate(m, score if m.text else 0.0, False) for m, score in zip(others, scores, strict=True)
        ]
        failed = any(mark not in allowed for mark in named.marks)
        refusal = named.refusal or f"no label reads '{description.core.name}'"
        refusal = "the mark that it names has already failed" if failed else refusal
        missing = description.quotes_label and not first
        return Ranking((*first, *_in_order(rest)), refusal, named=True, exclusive=failed or missing)

    def _by_meaning(self, description: Description, observation: Observation) -> list[Candidate]:
        phrase, labels, role = _gist(description), observation.labels, description.core.role
        # "settings" is none of "AI Settings" and "Sound Settings" in particular.
        sharers = {key(mark.text) for mark in labels if has_phrase(mark.text, phrase) and not _is_prose(mark)}
        least = _least_similarity(description, phrase) if len(sharers) < 2 else math.inf
        similarities = self._meaning.similarities(phrase, [mark.text for mark in labels])
        found = {mark: Candidate(mark, 0.0, False) for mark in observation.marks}
        for mark, similarity in zip(labels, similarities, strict=True):
            bonus = VERB_BONUS * self._meaning.shares_verb(phrase, mark.text) + _prior(mark, observation)
            score = min(MAX_MEANING_SCORE, similarity + bonus)
            fits = score >= least and not self._meaning.differs(phrase, mark.text, _may_shorten(role))
            fits = fits and not (is_tooltip(mark) and is_sibling(phrase, mark.text, self._meaning))
            control = layout.control_of(mark, observation.marks, role is Role.VALUE) if fits else None
            target = control or mark
            found[target] = max(found[target], Candidate(target, score, fits), key=_merit)
        return list(found.values())


def _first(named: Named, allowed: Sequence[Mark]) -> list[Candidate]:
    label = key(named.marks[0].text) if named.marks else None
    return [
        Candidate(mark, named.confidence, True, named.literal, _on_words(mark, named.words))
        for mark in named.marks
        if mark in allowed and key(mark.text) == label
    ]


def _leaves_doubt(named: Named) -> bool:
    """In "the pause button", a pause symbol goes before a label that says Paused."""
    return not (named.literal or any(map(is_tooltip, named.marks)))


def _may_shorten(role: Role | None) -> bool:
    """People say "the volume slider" for Music Volume. "The save button" is not Save and Quit."""
    return role in (Role.VALUE, Role.SLIDER)


def _merit(candidate: Candidate) -> tuple[bool, float]:
    return candidate.fits, candidate.score


def _gist(description: Description) -> str:
    """The words that carry the meaning: "currency" of "the currency dropdown"."""
    core = description.core
    if core.relation not in (None, Relation.IN, Relation.FOR) and vocabulary.ARTICLE.match(description.text):
        return core.name  # or the neighbour would be the best match
    if core.nameless and core.anchor and core.role is not Role.PICTURE:
        return core.anchor
    trimmed = (core.role and not core.nameless) or (is_terse(description.text) and not core.relation)
    return core.name if trimmed else description.text


def _least_similarity(description: Description, phrase: str) -> float:
    role = description.core.role
    if role is Role.PICTURE:
        return FOR_A_PICTURE
    if role in (None, Role.ITEM) and vocabulary.ARTICLE.match(description.text):
        return FOR_A_THING
    if phrase[:1].isupper() and (is_terse(phrase) or len(phrase.split()) <= LABEL_WORDS):
        return FOR_A_POSSIBLE_LABEL
    return FOR_FEW_WORDS if is_terse(phrase) else FOR_A_PURPOSE


def _prior(mark: Mark, observation: Observation) -> float:
    popups = observation.frame.popups
    return (
        CONTROL_BONUS * (mark.is_outlined)
        - PROSE_PENALTY * _is_prose(mark)
        - TITLE_PENALTY * (layout.cross_of(mark, observation.marks) is not None)
        - BEHIND_POPUP_PENALTY * bool(popups and not popups[-1].contains(mark.box.centre))
    )


def _is_prose(mark: Mark) -> bool:
    parts = mark.text.split()
    broken_off = len(parts) > LABEL_WORDS and (parts[-1] in vocabulary.FUNCTION_WORDS or parts[0].islower())
    return len(parts) > PROSE_WORDS or broken_off


def _on_words(mark: Mark, words: str) -> Point | None:
    """One line of text may span two controls, so aim at the words that were asked for."""
    start = mark.text.lower().find(words.lower())
    if not mark.is_plain or not words or start < 0:
        return None
    share = (start + len(words.lower()) / 2) / len(mark.text.lower())
    return Point(mark.box.x0 + int(share * mark.box.width), mark.box.centre.y)


def _in_order(candidates: list[Candidate]) -> tuple[Candidate, ...]:
    return tuple(sorted(candidates, key=_merit, reverse=True))


def _avoided(mark: Mark, avoid: Sequence[Box]) -> bool:
    return any(max(mark.box.share_inside(box), box.share_inside(mark.box)) > AVOIDED_OVERLAP for box in avoid)
