"""How often a Validator is wrong, and in which way."""

from collections.abc import Sequence

import numpy as np

from agentd.agent.validator.model.cases.claims import Truth
from agentd.agent.validator.model.examination import Scored
from agentd.agent.validator.model.threshold import Calibration
from agentd.bench.grounding.summary import Figures
from agentd.run.outcome import Verdict
from agentd.statistics import wilson

BARE = Calibration(threshold=0)
"""Takes the model at its word."""


def figures(cases: Sequence[Scored], calibration: Calibration) -> Figures:
    return {
        "screens": len({case.screen for case in cases}),
        "cases": len(cases),
        "separation": _separation(cases),
        "calibrated": _rates(cases, calibration),
        "bare_yes": _rates(cases, BARE),
    }


def _rates(cases: Sequence[Scored], calibration: Calibration) -> Figures:
    answers = [(case.claim.truth, calibration.answer(case.score)) for case in cases]
    reached = [answer for truth, answer in answers if truth is Truth.REACHED]
    fooled = [(truth, answer is Verdict.CONFIRMED) for truth, answer in answers if truth is not Truth.REACHED]
    kinds = {kind: [wrong for truth, wrong in fooled if truth is kind] for kind in Truth}
    return {
        "false_success": _share([wrong for _, wrong in fooled]),
        "missed_success": _share([answer is not Verdict.CONFIRMED for answer in reached]),
        "false_failure": _share([answer is Verdict.REFUTED for answer in reached]),
        "abstention": _share([answer is Verdict.INCONCLUSIVE for _, answer in answers]),
        "false_success_by_kind": {kind.value: _share(wrong) for kind, wrong in kinds.items() if wrong},
    }


def _share(events: Sequence[bool]) -> Figures:
    count, total = sum(events), len(events)
    rate = count / total if total else None
    return {"count": count, "total": total, "rate": rate, "interval": list(wilson(count, total))}


def _separation(cases: Sequence[Scored]) -> float | None:
    """The area under the ROC curve."""
    scores, complete = np.array([c.score for c in cases]), np.array([c.claim.complete for c in cases], bool)
    leads = np.subtract.outer(scores[complete], scores[~complete])
    return float((np.sign(leads).mean() + 1) / 2) if leads.size else None
