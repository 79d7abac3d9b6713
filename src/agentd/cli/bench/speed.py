"""`agentd bench speed`."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from agentd.cli.bench.grounding import INTERRUPTED
from agentd.cli.configs import Json
from agentd.cli.run import Model, ModelUrl
from agentd.folders import runs_folder
from agentd.run.narrator import say

app = typer.Typer()


@app.command()
def speed(
    recordings: Annotated[
        Path | None,
        typer.Argument(metavar="[RECORDINGS]", help="A folder of recorded play. Without one, play is drawn."),
    ] = None,
    only: Annotated[
        list[str] | None,
        typer.Option("--only", metavar="PART", help="perception, model, tick or memory; all by default."),
    ] = None,
    model: Model = None,
    model_url: ModelUrl = None,
    repeats: Annotated[int, typer.Option(min=1, metavar="N", help="Of the slow vision calls.")] = 3,
    minutes: Annotated[
        float, typer.Option(min=0.1, max=1440, metavar="N", help="Of the run whose memory is watched.")
    ] = 2,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="For results.json and the runs.")] = None,
    as_json: Json = False,
) -> None:
    """Time perception, model calls and the tick beside their baselines, and watch a run's memory."""
    from agentd.bench.speed.benchmark import RESULTS, run_benchmark
    from agentd.bench.speed.figures import Settings
    from agentd.bench.speed.table import tabulate
    from agentd.inference.presets import TINY, model_name

    out = (out or runs_folder().with_name("bench") / "speed").resolve()
    settings = Settings(model_name(model, model_url) or TINY, recordings, repeats, minutes, out)
    try:
        results = run_benchmark(settings, only or [])
    except KeyboardInterrupt:
        say(f"Interrupted. The parts that were finished are in {out / RESULTS}.", sys.stderr)
        raise typer.Exit(INTERRUPTED) from None
    say(json.dumps(results) if as_json else tabulate(results))
    say(f"Wrote {out / RESULTS}", sys.stderr)
