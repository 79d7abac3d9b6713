"""How an attempt at a step, and a whole run, can turn out."""

from dataclasses import dataclass
from enum import StrEnum


class Verdict(StrEnum):
    CONFIRMED = "confirmed"
    REFUTED = "refuted"
    INCONCLUSIVE = "inconclusive"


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
    """The evidence belongs to the named target, where any live button would give a bare change."""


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
