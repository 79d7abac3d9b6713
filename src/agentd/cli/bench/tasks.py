"""`agentd bench tasks`."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from agentd.cli.bench.grounding import INTERRUPTED
from agentd.cli.configs import Json
from agentd.cli.run import Model, ModelUrl
from agentd.errors import UsageError
from agentd.folders import runs_folder
from agentd.run.narrator import say

app = typer.Typer()


@app.command()
def tasks(
    only: Annotated[
        list[str] | None, typer.Argument(metavar="[GAME[:TASK]]...", help="All of the suite by default.")
    ] = None,
    suite: Annotated[Path | None, typer.Option(metavar="DIR", help="A suite of your own.")] = None,
    modes: Annotated[
        list[str] | None,
        typer.Option("--mode", metavar="MODE", help="steps, goal or replay; steps and goal by default."),
    ] = None,
    runs: Annotated[int, typer.Option(min=1, metavar="N", help="How often each task is played.")] = 1,
    model: Model = None,
    model_url: ModelUrl = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="For results.json and each run's files.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Play tasks in real games, with steps and by goal alone, and judge them by the games' own files."""
    from agentd.bench.tasks.benchmark import RESULTS, run_suite, tabulate
    from agentd.bench.tasks.playing import Mode
    from agentd.bench.tasks.suite import SHIPPED, load_suite
    from agentd.inference.presets import default_name, model_name

    try:
        chosen = {Mode(mode.casefold()) for mode in modes or (Mode.STEPS, Mode.GOAL)}
    except ValueError as error:
        raise UsageError(f"{error}. The modes are: {', '.join(Mode)}.") from error
    out = (out or runs_folder().with_name("bench") / "tasks").resolve()
    model = model_name(model, model_url) or default_name()
    try:
        results = run_suite(load_suite(suite or SHIPPED, only or []), chosen, runs, model, out)
    except KeyboardInterrupt:
        say(f"Interrupted. The runs so far are in {out}.", sys.stderr)
        raise typer.Exit(INTERRUPTED) from None
    say(json.dumps(results) if as_json else tabulate(results))
    say(f"Wrote {out / RESULTS}", sys.stderr)
