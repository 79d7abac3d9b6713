"""The marks path: rank the frame's marks, then ask the model under a grammar made of them."""

from collections.abc import Sequence

from agentd.grounding.grammar import plain
from agentd.grounding.paths.questions import Questioner
from agentd.grounding.ranking.ranker import Candidate, Ranker, Ranking
from agentd.grounding.result import Grounding
from agentd.inference.model import Model
from agentd.perception.geometry import Box
from agentd.perception.observation import Observation

NEAREST_LABELS = 3
TRUSTED_VOTE = 1.0
"""The least weight at which a vote may settle a tie. That of `tiny` is no better than chance there."""


class MarksPath:
    name = "marks"

    def __init__(self, model: Model, ranker: Ranker) -> None:
        self._preset = model.preset
        self._questioner = Questioner(model)
        self._ranker = ranker

    def locate(self, description: str, observation: Observation, avoid: Sequence[Box]) -> Grounding:
        ranking = self._ranker.rank(description, observation, avoid)
        if not ranking.candidates:
            return self._not_found(ranking.refusal, ranking)
        if self._preset.shortlist is None:
            return self._let_model_decide(description, observation, ranking)
        return self._let_model_vote(description, observation, ranking)

    def _let_model_vote(self, description: str, observation: Observation, ranking: Ranking) -> Grounding:
        shortlist, weight = ranking.candidates[: self._preset.shortlist], self._preset.vote_weight
        contested = not ranking.named and sum(candidate.fits for candidate in shortlist) > 1
        votes = self._questioner.votes(description, observation, [c.mark for c in shortlist], contested)
        if ranking.tied and weight < TRUSTED_VOTE:
            tied = " and ".join(f"'{plain(label)}'" for label in ranking.tied)
            return Grounding(path=self.name, reason=f"{tied} fit it equally. Quote the label that you mean")
        totals = {
            c: (c.score + weight * vote) / (1 + weight)
            for c, vote in zip(shortlist, votes, strict=True)
            if c.fits
        }
        if not totals:
            return self._not_found(ranking.refusal, ranking)
        best = max(totals, key=lambda candidate: totals[candidate]) if contested else shortlist[0]
        return grounding_of(best, totals[best])

    def _let_model_decide(self, description: str, observation: Observation, ranking: Ranking) -> Grounding:
        offered = {c.mark: c for c in ranking.candidates if c.fits or not ranking.exclusive}
        if not offered:
            return self._not_found(ranking.refusal, ranking)
        mark, probability = self._questioner.choice(description, observation, list(offered))
        if mark is None:
            return self._not_found("the model chose none of the marks", ranking)
        return grounding_of(offered[mark], probability)

    def _not_found(self, why: str, ranking: Ranking) -> Grounding:
        labels = dict.fromkeys(f"'{plain(c.mark.text)}'" for c in ranking.candidates if c.mark.text)
        nearest = ", ".join(list(labels)[:NEAREST_LABELS])
        return Grounding(
            path=self.name, reason=f"{why}; the nearest labels are {nearest}" if nearest else why
        )


def grounding_of(candidate: Candidate, confidence: float) -> Grounding:
    mark = candidate.mark
    confidence = min(1.0, max(0.0, confidence))
    return Grounding(
        candidate.point or mark.box.centre, mark.box, mark, MarksPath.name, confidence, candidate.literal
    )
