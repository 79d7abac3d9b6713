"""Ranks a frame's marks against a description, without a language model."""

from collections.abc import Sequence
from dataclasses import dataclass

from agentd.grounding.description import parse
from agentd.grounding.meaning import Meaning
from agentd.grounding.naming import Screen
from agentd.inference.embeddings import Embedder
from agentd.perception.geometry import Box
from agentd.perception.observation import Mark, Observation

CLOSE_ENOUGH = 0.4
AVOIDED_OVERLAP = 0.5


@dataclass(frozen=True)
class Candidate:
    mark: Mark
    score: float
    fits: bool
    literal: bool = False


@dataclass(frozen=True)
class Ranking:
    candidates: tuple[Candidate, ...]
    named: bool = False
    refusal: str = ""
    exclusive: bool = False


class Ranker:
    def __init__(self, embedder: Embedder) -> None:
        self._meaning = Meaning(embedder)

    def rank(self, text: str, observation: Observation, avoid: Sequence[Box] = ()) -> Ranking:
        description = parse(text)
        named = Screen(observation).find(description)
        allowed = [mark for mark in observation.marks if not _avoided(mark, avoid)]
        scores = self._meaning.similarities(description.text, [mark.text for mark in allowed])
        by_meaning = not (named.marks or named.refusal or description.quotes_label)
        first = [Candidate(m, named.confidence, True, named.literal) for m in named.marks if m in allowed]
        rest = [
            Candidate(
                mark, score if mark.text else 0.0, by_meaning and bool(mark.text) and score >= CLOSE_ENOUGH
            )
            for mark, score in zip(allowed, scores, strict=True)
            if mark not in named.marks
        ]
        rest.sort(key=lambda candidate: -candidate.score)
        return Ranking((*first, *rest), bool(named.marks), named.refusal or "no label fits")


def _avoided(mark: Mark, avoid: Sequence[Box]) -> bool:
    return any(max(mark.box.share_inside(box), box.share_inside(mark.box)) > AVOIDED_OVERLAP for box in avoid)
