"""Turns a model's scores on labelled cases into a threshold, or into the finding that it has earned none."""

import math
from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from agentd.agent.validator.model.question import MAX_SCORE, NO_OPINION
from agentd.run.outcome import Verdict
from agentd.statistics import beats_chance, wilson

FALSE_SUCCESS_LIMIT = 0.03
FALSE_FAILURE_LIMIT = 0.1
RISK = 0.05
"""The chance that a limit is exceeded although the cases say that it is kept."""
USEFUL_SHARE = 0.5
"""Of the complete cases; the lower end of the 95% interval must reach it."""


class Calibration(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    threshold: float | None = Field(ge=NO_OPINION)
    """A score above it is complete. None where the model has not earned one."""
    floor: float = Field(NO_OPINION, le=NO_OPINION)
    """A score below it is failed."""
    slope: float = 0.0
    intercept: float = 0.0
    finding: str = ""
    """What was measured, as a clause for the user."""

    def answer(self, score: float) -> Verdict:
        if self.threshold is None:
            return Verdict.INCONCLUSIVE
        if score > self.threshold:
            return Verdict.CONFIRMED
        return Verdict.REFUTED if score < self.floor else Verdict.INCONCLUSIVE

    def confidence(self, score: float) -> float:
        """That the goal is reached, if that was as likely as not beforehand."""
        return (1 + math.tanh((self.slope * score + self.intercept) / 2)) / 2


def fit(complete: Sequence[float], incomplete: Sequence[float]) -> Calibration:
    cut = _cut(incomplete, FALSE_SUCCESS_LIMIT, len(incomplete))
    passed = [score for score in complete if score > cut]
    # Halfway across the gap loses no case, and leaves room for screens unlike the drawn ones.
    threshold = (cut + min(passed)) / 2 if _useful(len(passed), len(complete)) else None
    floor = -min(_cut([-score for score in complete], FALSE_FAILURE_LIMIT, len(complete)), MAX_SCORE)
    slope, intercept = _logistic(complete, incomplete)
    finding = _finding(len(passed), len(complete))
    return Calibration(threshold=threshold, floor=floor, slope=slope, intercept=intercept, finding=finding)


def out_of_reach(complete: Sequence[float], incomplete: Sequence[float], planned: int) -> Calibration | None:
    """The result, if the first cases make it plain. `planned` counts all the incomplete ones.

    More cases can only raise the cut, so a complete case that is under it now stays there.
    """
    cut = _cut(incomplete, FALSE_SUCCESS_LIMIT, planned)
    missed = sum(score <= cut for score in complete)
    if len(complete) < 20 or not beats_chance(missed, len(complete), 1 - USEFUL_SHARE):
        return None
    return Calibration(threshold=None, finding=_finding(len(complete) - missed, len(complete)))


def tolerated(total: int, limit: float) -> int:
    """The most errors in so many cases that still show a rate under the limit; -1 for too few cases."""
    chance = 0.0
    for errors in range(total + 1):
        chance += math.comb(total, errors) * limit**errors * (1 - limit) ** (total - errors)
        if chance > RISK:
            return errors - 1
    return total


def _cut(scores: Sequence[float], limit: float, planned: int) -> float:
    """What only the tolerated number of scores exceed.

    It is an order statistic whose rank is fixed beforehand, so the bound is not flattered by choosing it.
    """
    rank = tolerated(planned, limit)
    if rank < 0:
        return math.inf
    return max([NO_OPINION, *sorted(scores, reverse=True)[rank : rank + 1]])


def _useful(passed: int, total: int) -> bool:
    return wilson(passed, total)[0] >= USEFUL_SHARE


def _finding(passed: int, total: int) -> str:
    limit = f"{FALSE_SUCCESS_LIMIT:.0%}"
    return f"it recognised {passed} of {total} reached goals with false successes held under {limit}"


def _logistic(complete: Sequence[float], incomplete: Sequence[float]) -> tuple[float, float]:
    """Platt's scaling, with both classes weighing the same. Its soft targets keep a perfect fit finite."""
    sizes = [len(complete), len(incomplete)]
    if not all(sizes):
        return 0.0, 0.0
    inputs = np.column_stack([[*complete, *incomplete], np.ones(sum(sizes))])
    targets = np.repeat([(sizes[0] + 1) / (sizes[0] + 2), 1 / (sizes[1] + 2)], sizes)
    weighted = inputs.T * np.repeat([1 / size for size in sizes], sizes)
    # A step by the greatest possible curvature is slower than Newton's, but cannot overshoot.
    step, line = 4 * np.linalg.pinv(weighted @ inputs) @ weighted, np.zeros(2)
    for _ in range(500):
        line += step @ (targets - (1 + np.tanh(inputs @ line / 2)) / 2)
    return float(line[0]), float(line[1])
