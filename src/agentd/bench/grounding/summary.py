"""Turns judged answers into the figures of results.json."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean, median
from typing import Any

from agentd.bench.corpus import LabelledPicture, LabelledTarget
from agentd.bench.grounding.methods import METHODS
from agentd.bench.grounding.trials import FAILURES, Recorded, TrialResult, has_mark
from agentd.statistics import beats_chance, clearly_ahead, wilson

Figures = dict[str, Any]
FACETS = ("scene", "game", "kind")


def share(flags: Sequence[bool]) -> Figures:
    right, total = sum(flags), len(flags)
    accuracy = right / total if total else None
    return {"right": right, "total": total, "accuracy": accuracy, "interval": list(wilson(right, total))}


def perception_figures(sights: Sequence[tuple[LabelledPicture, Recorded]]) -> Figures:
    """How long a frame takes, and the share of present targets with a mark on them."""
    marked = [
        (label, has_mark(sight, label.box))
        for picture, sight in sights
        for label in picture.labels
        if label.box
    ]
    labels = [label for label, _ in marked]
    return {
        "median_seconds": median(sight.seconds for _, sight in sights) if sights else None,
        "overall": share([flag for _, flag in marked]),
        **{
            facet: {
                value: share([flag for label, flag in marked if getattr(label, facet) == value])
                for value in _values(labels, facet)
            }
            for facet in FACETS
        },
    }


def model_figures(results: Sequence[TrialResult]) -> Figures:
    grouped = {name: [result for result in results if result.trial.method == name] for name in METHODS}
    methods = {name: own for name, own in grouped.items() if own}
    counts = Counter(result.trial.label for result in results)
    shared = {label for label, count in counts.items() if count == len(methods)}
    others = [name for name in methods if name != "marks"] if "marks" in methods else []
    return {
        "methods": {name: _method_figures(own, shared) for name, own in methods.items()},
        "against_marks": {name: _paired(methods[name], methods["marks"]) for name in others},
        "answers": [_answer(result) for result in results],
    }


def _method_figures(results: list[TrialResult], shared: set[LabelledTarget]) -> Figures:
    labels = [result.trial.label for result in results]
    return {
        "overall": _cell(results),
        "same_targets": _cell([result for result in results if result.trial.label in shared]),
        "present": _against_chance(results),
        "from_older_code": sum(result.older_code for result in results),
        **{
            facet: {
                value: _cell([result for result in results if getattr(result.trial.label, facet) == value])
                for value in _values(labels, facet)
            }
            for facet in FACETS
        },
    }


def _values(labels: list[LabelledTarget], facet: str) -> list[str]:
    return sorted({getattr(label, facet) for label in labels})


def _cell(results: list[TrialResult]) -> Figures:
    outcomes = Counter(result.outcome for result in results)
    return share([result.right for result in results]) | {
        "median_seconds": median(result.answer.seconds for result in results) if results else None,
        "wrong_points": sum(bool(result.answer.point) and not result.right for result in results),
        "failures": {name: outcomes[name] for name in FAILURES},
    }


def _against_chance(results: list[TrialResult]) -> Figures:
    """On present targets alone, where saying "not found" earns nothing."""
    present = [(r.right, box, r.trial.picture.bounds) for r in results if (box := r.trial.label.box)]
    chance = fmean(box.intersect(frame).area / frame.area for _, box, frame in present) if present else 0.0
    figures = share([right for right, _, _ in present])
    return figures | {"chance": chance, "above_chance": beats_chance(figures["right"], len(present), chance)}


def _paired(results: list[TrialResult], baseline: list[TrialResult]) -> Figures:
    theirs = {result.trial.label: result.right for result in baseline}
    pairs = Counter((r.right, theirs[r.trial.label]) for r in results if r.trial.label in theirs)
    won, lost = pairs[True, False], pairs[False, True]
    verdict = "better" if clearly_ahead(won, lost) else "worse" if clearly_ahead(lost, won) else "unclear"
    return {"targets": pairs.total(), "won": won, "lost": lost, "verdict": verdict}


def _answer(result: TrialResult) -> Figures:
    label, answer = result.trial.label, result.answer
    return {
        "method": result.trial.method,
        **label.model_dump(by_alias=True),
        **answer.model_dump(include={"point", "path", "reason", "seconds"}),
        "outcome": result.outcome,
    }
