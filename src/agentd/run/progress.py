"""Shows on stderr how far a benchmark has come."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from agentd.run.narrator import say

LOGGED_LINES = 50
SPEED_WINDOW_S = 600
"""Long, because quick and slow questions come in runs."""


@contextmanager
def progress_bar(title: str, done: int, total: int) -> Iterator[Callable[[], None]]:
    """Yields the call that counts one answer. A log file gets a line now and then in place of a bar."""
    console = Console(stderr=True)
    parts = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
    with Progress(
        *parts,
        TimeRemainingColumn(),
        console=console,
        disable=not console.is_terminal,
        speed_estimate_period=SPEED_WINDOW_S,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task(title, total=total, completed=done)

        def advance() -> None:
            nonlocal done
            done += 1
            bar.advance(task)
            if not console.is_terminal and done * LOGGED_LINES % total < LOGGED_LINES:
                say(f"{title}: {done}/{total} answers", sys.stderr)

        yield advance
