"""Fills the page's template, and streams it into the run folder."""

import json
from collections.abc import Iterator
from pathlib import Path

import jinja2

from agentd.errors import UsageError
from agentd.folders import private, replacing
from agentd.report import tables
from agentd.report.pictures import Pictures
from agentd.report.reading import Run, read_run
from agentd.run.records import LAST_FRAME, REPORT, is_report
from agentd.run.wording import CAUSES, TIMINGS, how_found


def write_report(folder: Path) -> Path:
    """Returns the page's path. A failure leaves an earlier page intact."""
    run = read_run(folder)
    path = folder / REPORT
    if path.is_file() and not is_report(path):
        raise UsageError(
            f"{path} is not from agentd, and would be overwritten. Move it out of the run folder."
        )
    try:
        # A window's title can hold lone surrogates, which UTF-8 cannot.
        with replacing(path) as draft, open(draft, "xb", opener=private) as file:
            file.writelines(part.encode(errors="backslashreplace") for part in _render(run))
    except OSError as error:
        raise UsageError(
            f"Cannot write {path}: {error.strerror}. Free some space, or copy the run to a writable folder."
        ) from error
    return path


def _render(run: Run) -> Iterator[str]:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("agentd.report"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(duration=_duration, plain=_plain)
    environment.globals.update(cause_words=CAUSES, timing_words=TIMINGS, how_found=how_found)
    return environment.get_template("page.html").generate(
        run=run,
        facts=run.facts,
        causes=tables.causes(run.attempts),
        timings=tables.timings(run),
        pictures=Pictures(run.folder),
        last_frame=LAST_FRAME if (run.folder / LAST_FRAME).is_file() else None,
    )


def _duration(seconds: float) -> str:
    if 0 < seconds < 0.001:
        return "<1 ms"
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"


def _plain(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
