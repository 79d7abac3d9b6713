"""What the rest of agentd knows about a language model."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
import structlog
from numpy.typing import NDArray

from agentd.errors import ModelError
from agentd.inference.presets import Preset

SHARES = (1, 1 / 2, 1 / 4, 1 / 8, 0)
"""Of a question's lists, as it is shortened."""


class ModelCallError(ModelError):
    """One call was lost, because the model's process or server died, hung or talked nonsense."""


class ModelCrashError(ModelCallError):
    """The model's process died."""


class IllegalInstructionError(ModelCrashError):
    """llama.cpp used an instruction that the processor refused."""


class TooLongError(ModelCallError):
    """The question and its answer outgrow the model's context."""


class DoesNotFitError(ModelError):
    """There is too little memory to load the model."""


class CallCancelledError(ModelCallError):
    """`cancel` ended the call. The model is still loaded."""

    def __init__(self, message: str = "The model's call was cancelled.") -> None:
        super().__init__(message)


@dataclass(frozen=True)
class Weights:
    model: Path
    projector: Path | None = None


@dataclass(frozen=True, eq=False)
class Question:
    prompt: str
    """Plain text: nothing in it acts as a control token."""
    grammar: str
    """GBNF that the answer obeys."""
    image: NDArray[np.uint8] | None = None
    """BGR, of any size. The model sees all of it, at the size that its preset gives."""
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


class CancellableModel(Model, Protocol):
    """What `open_model` gives. A wrapper that only changes the preset need not be one."""

    def cancel(self) -> None:
        """Ends the calls under way with `CallCancelledError`, and no later one.

        Safe from any thread, and never blocks.
        """


def ask_what_fits(model: Model, questions: Iterable[Question]) -> Answer:
    """Answers the first that fits the context. If none does, the answer is empty, and the run goes on."""
    reason = ""
    for question in questions:
        try:
            return model.ask(question)
        except TooLongError as error:
            reason = str(error)
    structlog.get_logger().warning("a question was too long for the model", reason=reason)
    return Answer("", 0.0)


@dataclass
class Retuned:
    """A loaded model under other settings. A subclass can change how it is asked, too."""

    model: Model
    preset: Preset

    @property
    def calls(self) -> int:
        return self.model.calls

    def ask(self, question: Question) -> Answer:
        return self.model.ask(question)

    def close(self) -> None:
        self.model.close()
