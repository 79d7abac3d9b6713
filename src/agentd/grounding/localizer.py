"""The one role that turns a description into a point. It prefers not found to a guess."""

from collections.abc import Sequence

from agentd.grounding.arbiter import Arbiter
from agentd.grounding.marks import MarksPath
from agentd.grounding.path import Path
from agentd.grounding.ranking import Ranker
from agentd.grounding.result import Grounding
from agentd.inference.embeddings import Embedder
from agentd.inference.model import Model
from agentd.perception.geometry import Box
from agentd.perception.observation import Observation

PLAINLY = 0.6
"""A label spelled out scores more; a paraphrase has to be close."""


class Localizer:
    def __init__(self, model: Model, embedder: Embedder, arbiter: Arbiter | None = None) -> None:
        self._arbiter = arbiter or Arbiter()
        self._ranker = Ranker(embedder)
        paths: list[Path] = [MarksPath(model, self._ranker)]
        self._paths = {path.name: path for path in paths}

    def locate(self, description: str, observation: Observation, avoid: Sequence[Box] = ()) -> Grounding:
        """Blocks, and lets `ModelCallError` through. `avoid` holds the targets that have already failed."""
        misses = []
        for name in self._arbiter.order(observation.scene):
            if path := self._paths.get(name):
                grounding = path.locate(description, observation, avoid)
                if grounding.point is not None:
                    return grounding
                misses.append(grounding)
        return misses[0] if misses else Grounding(reason="every grounding path is switched off")

    def sees(self, description: str, observation: Observation) -> bool:
        """Whether the target is plainly there. Asks no language model."""
        candidates = self._ranker.rank(description, observation).candidates
        return bool(candidates) and candidates[0].fits and candidates[0].score >= PLAINLY
