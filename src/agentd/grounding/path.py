"""What the Localizer knows about a way of turning words into a point."""

from collections.abc import Sequence
from typing import Protocol

from agentd.grounding.result import Grounding
from agentd.perception.geometry import Box
from agentd.perception.observation import Observation


class Path(Protocol):
    @property
    def name(self) -> str: ...

    def locate(self, description: str, observation: Observation, avoid: Sequence[Box]) -> Grounding:
        """Blocks. Never answers with a target in `avoid`."""
