"""The results as text for a terminal."""

from typing import Any

from agentd.texttable import text_table

_COLUMNS = {
    "samples": "samples",
    "median_ms": "median ms",
    "mean_ms": "mean ms",
    "p99_ms": "p99 ms",
    "cpu_ms": "CPU ms",
    "peak_mb": "peak MB",
}
_KEY = """\
CPU ms: of one sample, on all cores. Peak MB: of the process that did the work, until then.
The contenders took turns, so their ratios bear a busy computer better than their times do."""


def tabulate(results: dict[str, Any]) -> str:
    computer, parts = results["computer"], results["parts"].values()
    heading = (
        f"Speed with {results['model']} on {computer['processor']}: {computer['cores']} cores, "
        f"{computer['threads']} threads\nRecordings: {results['recordings']}"
    )
    timings = [_timing(timing) for part in parts for timing in part["timings"]]
    figures = [_figure(figure) for part in parts for figure in part["figures"]]
    sections = [
        heading,
        text_table([("job", "who", *_COLUMNS.values()), *timings], "<<") if timings else "",
        text_table([("measure", "result", "target", ""), *figures], "<<<<") if figures else "",
        "\n".join(f"Not measured. {why}" for part in parts for why in part["skipped"]),
        _KEY,
    ]
    return "\n\n".join(filter(None, sections))


def _timing(timing: dict[str, Any]) -> tuple[str, ...]:
    return timing["job"], timing["who"], *(_number(timing[key] or None) for key in _COLUMNS)


def _figure(figure: dict[str, Any]) -> tuple[str, ...]:
    bounds = [(words, figure[key]) for key, words in (("at_least", "at least"), ("at_most", "at most"))]
    target = ", ".join(f"{words} {_number(bound)}" for words, bound in bounds if bound is not None)
    verdict = {True: "met", False: "MISSED", None: ""}[figure["met"]]
    return figure["measure"], f"{_number(figure['value'])} {figure['unit']}", target, verdict


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
