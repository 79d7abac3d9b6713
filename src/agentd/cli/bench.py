"""`agentd bench`."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from agentd.bench.workplace import RESULTS
from agentd.cli.configs import Json
from agentd.cli.run import Model, ModelUrl
from agentd.errors import UsageError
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
Out = Annotated[Path | None, typer.Option(metavar="DIR", help="For results.json and the other files.")]
Runs = Annotated[int, typer.Option(min=1, metavar="N", help="How often each is played.")]
GroundingSave = Annotated[
    bool, typer.Option("--save", help="Make the result the model's starting preference.")
]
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
Claims = Annotated[
    Path | None,
    typer.Argument(
        metavar="[CLAIMS]",
        help='Your own cases, beside the drawn ones: JSON lines {"image", "goal", "complete"}.',
    ),
]
ValidatorSave = Annotated[
    bool, typer.Option("--save", help="Make the result the model's calibration for runs.")
]
Whole = Annotated[
    bool, typer.Option("--whole", help="Calibrate to the end, even with no threshold in reach.")
]
ReadBack = Annotated[
    bool, typer.Option("--read-back", help="Measure the Validator's own reading of settings, not a model.")
]

app = typer.Typer(help="Measure agentd on this computer.", no_args_is_help=True, rich_markup_mode=None)


@app.command()
def grounding(
    corpus: Corpus = None,
    models: Models = None,
    model_url: ModelUrl = None,
    paths: Paths = None,
    out: Out = None,
    save: GroundingSave = False,
    as_json: Json = False,
    vision_targets: VisionTargets = None,
    vision_frames: VisionFrames = None,
    model_alone_frames: ModelAloneFrames = None,
    frames: Frames = None,
    keep_answers: KeepAnswers = False,
) -> None:
    """Measure how well each grounding path finds labelled targets. Run it again to resume."""
    out = out or _default_folder("grounding")
    with _interruptible(f"The answers so far are in {out}; run the same command to go on."):
        from agentd.bench.grounding.benchmark import CHART, GroundingRequest, run_benchmark
        from agentd.bench.grounding.table import tabulate
        from agentd.bench.grounding.trials import Sampling

        names = _model_names(models, model_url)
        sampling = Sampling(vision_targets, vision_frames, model_alone_frames, keep_answers)
        results = run_benchmark(GroundingRequest(out, corpus, names, paths or [], frames, sampling, save))
    say(json.dumps(results) if as_json else tabulate(results))
    say(f"Wrote {out / RESULTS} and {out / CHART}", sys.stderr)


@app.command()
def perception(corpus: Corpus = None, frames: Frames = None, as_json: Json = False) -> None:
    """Measure how many labelled targets get a mark, with OCR alone, with contours and with the detector."""
    from agentd.bench.marking import measure_marking, tabulate_marking

    results = measure_marking(corpus, frames)
    say(json.dumps(results) if as_json else tabulate_marking(results))


@app.command()
def validator(
    claims: Claims = None,
    models: Models = None,
    model_url: ModelUrl = None,
    out: Out = None,
    save: ValidatorSave = False,
    whole: Whole = False,
    read_back: ReadBack = False,
    as_json: Json = False,
) -> None:
    """Measure whether a model can be trusted to say that a goal is reached. Run it again to resume."""
    if read_back:
        from agentd.bench.judging import readback

        counts = readback.measure(claims)
        say(json.dumps({"format": readback.FORMAT, "sets": counts}) if as_json else readback.tabulate(counts))
        return
    out = out or _default_folder("validator")
    with _interruptible(f"The answers so far are in {out}; run the same command to go on."):
        from agentd.bench.judging.benchmark import CASES, JudgingRequest, run_benchmark
        from agentd.bench.judging.table import tabulate

        names = _model_names(models, model_url)
        results = run_benchmark(JudgingRequest(out, names, claims, save, whole))
    say(json.dumps(results) if as_json else tabulate(results))
    say(f"Wrote {out / RESULTS} and {out / CASES}", sys.stderr)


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
    runs: Runs = 1,
    model: Model = None,
    model_url: ModelUrl = None,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Play tasks in real games, with steps and by goal alone, and judge them by the games' own files."""
    from agentd.bench.tasks.benchmark import run_suite, tabulate
    from agentd.bench.tasks.playing import Mode
    from agentd.bench.tasks.suite import SHIPPED, load_suite
    from agentd.inference.presets import default_name, model_name

    try:
        chosen = {Mode(mode.casefold()) for mode in modes or (Mode.STEPS, Mode.GOAL)}
    except ValueError as error:
        raise UsageError(f"{error}. The modes are: {', '.join(Mode)}.") from error
    out = (out or _default_folder("tasks")).resolve()
    model = model_name(model, model_url) or default_name()
    with _interruptible(f"The runs so far are in {out}."):
        results = run_suite(load_suite(suite or SHIPPED, only or []), chosen, runs, model, out)
    say(json.dumps(results) if as_json else tabulate(results))
    say(f"Wrote {out / RESULTS}", sys.stderr)


@app.command()
def play(
    only: Annotated[
        list[str] | None, typer.Argument(metavar="[GAME]...", help="All of the suite by default.")
    ] = None,
    suite: Annotated[Path | None, typer.Option(metavar="FILE", help="A suite of your own.")] = None,
    runs: Runs = 5,
    seconds: Annotated[int, typer.Option(min=1, max=3000, metavar="N", help="The length of a run.")] = 120,
    turned: Annotated[
        bool, typer.Option("--turned", help="Play the games on their side, and in other colours.")
    ] = False,
    model: Model = None,
    model_url: ModelUrl = None,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Steer in games from one sentence each, in real windows, beside random keys and human scores."""
    from agentd.bench.play.benchmark import fixtures_of, run_suite, tabulate
    from agentd.bench.play.suite import SHIPPED, load_suite
    from agentd.inference.presets import default_name, model_name

    fixtures = fixtures_of(load_suite(suite or SHIPPED, only or []), seconds, turned)
    out = (out or _default_folder("play")).resolve()
    with _interruptible(f"The runs so far are in {out}."):
        results = run_suite(fixtures, runs, model_name(model, model_url) or default_name(), out)
    say(json.dumps(results) if as_json else tabulate(results))
    say(f"Wrote {out / RESULTS}", sys.stderr)


@app.command()
def speed(
    recordings: Annotated[
        Path | None,
        typer.Argument(metavar="[RECORDINGS]", help="A folder of recorded play. Without one, play is drawn."),
    ] = None,
    only: Annotated[
        list[str] | None,
        typer.Option("--only", metavar="PART", help="clicks, perception, model, world, tick or memory."),
    ] = None,
    model: Model = None,
    model_url: ModelUrl = None,
    repeats: Annotated[int, typer.Option(min=1, metavar="N", help="Of the slow vision calls.")] = 3,
    minutes: Annotated[
        float, typer.Option(min=0.1, max=1440, metavar="N", help="Of the run whose memory is watched.")
    ] = 2,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Time clicks, perception, model calls and the tick beside their baselines, and watch the memory."""
    from agentd.bench.speed.benchmark import run_benchmark
    from agentd.bench.speed.figures import Settings
    from agentd.bench.speed.table import tabulate
    from agentd.inference.presets import TINY, model_name

    out = (out or _default_folder("speed")).resolve()
    settings = Settings(model_name(model, model_url) or TINY, recordings, repeats, minutes, out)
    with _interruptible(f"The parts that were finished are in {out / RESULTS}."):
        results = run_benchmark(settings, only or [])
    say(json.dumps(results) if as_json else tabulate(results))
    say(f"Wrote {out / RESULTS}", sys.stderr)


def _default_folder(benchmark: str) -> Path:
    return runs_folder().with_name("bench") / benchmark


def _model_names(models: list[str] | None, url: str | None) -> list[str]:
    from agentd.inference.presets import default_name, model_name

    return [model_name(model, url) or default_name() for model in models or [""]]


@contextmanager
def _interruptible(what_is_kept: str) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        say(f"Interrupted. {what_is_kept}", sys.stderr)
        raise typer.Exit(INTERRUPTED) from None
