"""`agentd report`."""

from pathlib import Path
from typing import Annotated

import typer

from agentd.run.narrator import say


def report(run: Annotated[Path, typer.Argument(metavar="RUN", help="A run folder.")]) -> None:
    """Write a run's report.html, and print its path."""
    from agentd.report import write_report

    say(str(write_report(run).absolute()))
