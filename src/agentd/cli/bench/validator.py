"""`agentd bench validator`."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from agentd.cli.bench.grounding import INTERRUPTED, Models
from agentd.cli.configs import Json
from agentd.cli.run import ModelUrl
from agentd.folders import runs_folder
from agentd.run.narrator import say

Claims = Annotated[
    Path | None,
    typer.Argument(
        metavar="[CLAIMS]",
        help='Your own cases, beside the drawn ones: JSON lines {"image", "goal", "complete"}.',
    ),
]
Out = Annotated[Path | None, typer.Option(metavar="DIR", help="For the screens, answers and results.json.")]
Save = Annotated[bool, typer.Option("--save", help="Make the result the model's calibration for runs.")]
Whole = Annotated[
    bool, typer.Option("--whole", help="Calibrate to the end, even with no threshold in reach.")
]

app = typer.Typer()


@app.command()
def validator(
    claims: Claims = None,
    models: Models = None,
    model_url: ModelUrl = None,
    out: Out = None,
    save: Save = False,
    whole: Whole = False,
    as_json: Json = False,
) -> None:
    """Measure whether a model can be trusted to say that a goal is reached. Run it again to resume."""
    out = out or runs_folder().with_name("bench") / "validator"
    try:
        from agentd.bench.judging.benchmark import CASES, RESULTS, Request, run_benchmark
        from agentd.bench.judging.table import tabulate
        from agentd.inference.presets import default_name, model_name

        names = [model_name(model, model_url) or default_name() for model in models or [""]]
        results = run_benchmark(Request(out, names, claims, save, whole))
    except KeyboardInterrupt:
        say(f"Interrupted. The answers so far are in {out}; run the same command to go on.", sys.stderr)
        raise typer.Exit(INTERRUPTED) from None
    say(json.dumps(results) if as_json else tabulate(results))
    say(f"Wrote {out / RESULTS} and {out / CASES}", sys.stderr)
