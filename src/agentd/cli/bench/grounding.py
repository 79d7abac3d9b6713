"""`agentd bench grounding`."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from agentd.cli.configs import Json
from agentd.cli.run import ModelUrl
from agentd.folders import runs_folder
from agentd.run.narrator import say

INTERRUPTED = 130

Corpus = Annotated[
    Path | None,
    typer.Argument(metavar="[CORPUS]", help="A labels.jsonl or its folder. Without one, screens are drawn."),
]
Models = Annotated[
    list[str] | None,
    typer.Option("--model", metavar="MODEL", help="A preset's name or file. Repeat it to compare models."),
]
Paths = Annotated[
    list[str] | None,
    typer.Option(
        "--path",
        metavar="PATH",
        help="Measure only these: default, marks, direct, grid, refine. "
        "marks brings ranking, model and both, which can be named singly too.",
    ),
]
Out = Annotated[Path | None, typer.Option(metavar="DIR", help="For the answers, results.json and chart.svg.")]
Save = Annotated[bool, typer.Option("--save", help="Make the result the model's starting preference.")]
Frames = Annotated[int | None, typer.Option(min=1, metavar="N", help="Use a seeded sample of N frames.")]
VisionTargets = Annotated[
    int | None,
    typer.Option(
        min=1, metavar="N", help="Ask the slow methods (direct, grid, refine, model) N targets a frame."
    ),
]
VisionFrames = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Ask the slow methods on only N of the frames.")
]
ModelAloneFrames = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Ask the model alone, the slowest, on only N frames.")
]
KeepAnswers = Annotated[
    bool,
    typer.Option(
        "--keep-answers", help="Keep the slow methods' earlier answers although agentd's source has changed."
    ),
]

app = typer.Typer()


@app.command()
def grounding(
    corpus: Corpus = None,
    models: Models = None,
    model_url: ModelUrl = None,
    paths: Paths = None,
    out: Out = None,
    save: Save = False,
    as_json: Json = False,
    vision_targets: VisionTargets = None,
    vision_frames: VisionFrames = None,
    model_alone_frames: ModelAloneFrames = None,
    frames: Frames = None,
    keep_answers: KeepAnswers = False,
) -> None:
    """Measure how well each grounding path finds labelled targets. Run it again to resume."""
    out = out or runs_folder().with_name("bench") / "grounding"
    try:
        from agentd.bench.grounding.benchmark import CHART, RESULTS, Request, run_benchmark
        from agentd.bench.grounding.table import tabulate
        from agentd.bench.grounding.trials import Sampling
        from agentd.inference.presets import default_name, model_name

        names = [model_name(model, model_url) or default_name() for model in models or [""]]
        sampling = Sampling(vision_targets, vision_frames, model_alone_frames, keep_answers)
        results = run_benchmark(Request(out, corpus, names, paths or [], frames, sampling, save))
    except KeyboardInterrupt:
        say(f"Interrupted. The answers so far are in {out}; run the same command to go on.", sys.stderr)
        raise typer.Exit(INTERRUPTED) from None
    say(json.dumps(results) if as_json else tabulate(results))
    say(f"Wrote {out / RESULTS} and {out / CHART}", sys.stderr)
