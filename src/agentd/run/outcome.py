"""How an attempt at a step, and a whole run, can turn out."""

import time
from dataclasses import dataclass
from enum import StrEnum

import structlog

log = structlog.get_logger()


class Verdict(StrEnum):
    CONFIRMED = "confirmed"
    REFUTED = "refuted"
    INCONCLUSIVE = "inconclusive"

    @classmethod
    def of(cls, truth: bool | None) -> "Verdict":
        return cls.INCONCLUSIVE if truth is None else cls.CONFIRMED if truth else cls.REFUTED

    @property
    def answer(self) -> str:
        """The Validator's word for this verdict."""
        return {"confirmed": "complete", "refuted": "failed", "inconclusive": "uncertain"}[self.value]


class Cause(StrEnum):
    GROUNDING = "grounding"
    PERCEPTION = "perception"
    PLAN = "plan"
    INPUT = "input"
    GAME = "game"


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    reason: str
    cause: Cause | None = None
    """Set when the step has failed, whatever the verdict."""
    specific: bool = False
    """The evidence fits this very target, and is more than the change that any button would cause."""
    confidence: float | None = None
    """Set only if a model has judged."""


def log_verdict(
    step: int, intent: str, finding: Finding, began: float, judged: bool = False, **more: object
) -> None:
    """Logs the event that ends a step. With `judged`, the verdict is the Validator's."""
    more |= {"answer": finding.verdict.answer} if judged else {}
    more |= {} if finding.confidence is None else {"confidence": round(finding.confidence, 3)}
    log.info(
        "judgement" if judged else "verdict",
        step=step,
        intent=intent,
        verdict=finding.verdict.value,
        reason=finding.reason,
        cause=finding.cause.value if finding.cause else None,
        seconds=round(time.perf_counter() - began, 3),
        **more,
    )


class Outcome(StrEnum):
    SUCCESS = "success"
    DRY_RUN = "dry_run"
    ERROR = "error"
    FAILED = "failed"
    UNVERIFIED = "unverified"
    GAME_LOST = "game_lost"
    STOPPED = "stopped"


EXIT_CODES = {
    Outcome.SUCCESS: 0,
    Outcome.DRY_RUN: 0,
    Outcome.ERROR: 1,
    Outcome.FAILED: 3,
    Outcome.UNVERIFIED: 3,
    Outcome.GAME_LOST: 4,
    Outcome.STOPPED: 130,
}


@dataclass(frozen=True)
class Ending:
    outcome: Outcome
    reason: str
    cause: Cause | None = None
