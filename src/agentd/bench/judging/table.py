"""The results as text for a terminal."""

from collections.abc import Iterator

from agentd.bench.grounding.summary import Figures
from agentd.bench.judging.benchmark import SETS
from agentd.texttable import text_table

KEY = """\
Rates come with their 95% Wilson intervals. False success: complete, on a goal that is not reached.
Missed success: anything but complete, on one that is. False failure: failed, on one that is.
Abstention: uncertain, on any case. Bare yes: what would happen if the model were taken at its word.
Separation: how often a reached goal scores above an unreached one; 0.50 is chance."""


def tabulate(results: Figures) -> str:
    return "\n\n".join([*(part for model in results["models"] for part in _model(model)), KEY])


def _model(model: Figures) -> Iterator[str]:
    verdict = (
        f"has earned the threshold {model['threshold']:.2f}" if model["earned"] else "earns no threshold"
    )
    lines = [f"{model['model']} {verdict}: {model['finding']}."]
    if model["stopped_early"]:
        lines.append("Calibration stopped once a threshold was out of reach; --whole finishes it.")
    lines.append(f"Saved as {model['saved']}" if model["saved"] else "Not saved; --save does that.")
    yield "\n".join(lines)
    for key, measured in model["sets"].items():
        heading = f"{SETS[key].capitalize()}: {measured['cases']} on {measured['screens']} screens"
        if measured["separation"] is not None:
            heading += f", separation {measured['separation']:.2f}"
        rows = [("", "calibrated", "bare yes"), *_rows(measured["calibrated"], measured["bare_yes"])]
        yield f"{heading}\n{text_table(rows, '<<<')}"


def _rows(calibrated: Figures, bare: Figures) -> Iterator[tuple[str, str, str]]:
    yield "false success", _cell(calibrated["false_success"]), _cell(bare["false_success"])
    if len(kinds := calibrated["false_success_by_kind"]) > 1:
        for kind, share in kinds.items():
            yield f"  {kind}", _cell(share), _cell(bare["false_success_by_kind"][kind])
    for rate in ("missed_success", "false_failure", "abstention"):
        yield rate.replace("_", " "), _cell(calibrated[rate]), _cell(bare[rate])


def _cell(share: Figures) -> str:
    if not share["total"]:
        return "no cases"
    low, high = share["interval"]
    return f"{share['count']}/{share['total']} {share['rate']:.0%} ({100 * low:.0f}-{high:.0%})"
