"""What the rest of agentd knows about a language model."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from agentd.errors import ModelError
from agentd.inference.presets import Preset


class ModelCallError(ModelError):
    """One call was lost, because the model's process died or hung. The next call starts a new one."""


@dataclass(frozen=True, eq=False)
class Question:
    prompt: str
    """Plain text: nothing in it acts as a control token."""
    grammar: str
    """GBNF that the answer obeys."""
    image: NDArray[np.uint8] | None = None
    """BGR, of any size. The model sees all of it, stretched to its own input size."""
    options: tuple[str, ...] = ()
    """Answers whose likelihood is wanted too."""
    max_tokens: int = 64
    """0 asks for the options' likelihoods alone."""


@dataclass(frozen=True)
class Answer:
    text: str
    probability: float
    """Of this text, among those that the grammar allows; 0 when `max_tokens` cut it short of a sentence."""
    log_likelihoods: tuple[float, ...] = ()
    """For each option, summed over its tokens."""


class Model(Protocol):
    @property
    def preset(self) -> Preset: ...

    @property
    def calls(self) -> int: ...

    def ask(self, question: Question) -> Answer:
        """Blocks until the answer is there."""

    def close(self) -> None:
        """Safe from any thread; a call under way ends with `ModelCallError`."""
