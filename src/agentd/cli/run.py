"""`agentd run`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from agentd.run.events import Events
from agentd.run.narrator import say, tell
from agentd.run.outcome import EXIT_CODES, Outcome

if TYPE_CHECKING:
    from agentd.agent.session.plan import Plan

Game = Annotated[str | None, typer.Option(metavar="NAME|FILE", help="A known game, or a config file.")]
Window = Annotated[
    str | None, typer.Option(metavar="TITLE", help="Part of a window's title; needs no config.")
]
Model = Annotated[
    str | None,
    typer.Option(metavar="MODEL", help="A preset's name (see `agentd models list`), or a preset file."),
]
ModelUrl = Annotated[
    str | None, typer.Option(metavar="URL", help="Ask llama-server, or another OpenAI-style server.")
]
MaxSeconds = Annotated[float | None, typer.Option(metavar="N", help="Give up after playing this long.")]
Headless = Annotated[bool, typer.Option("--headless", help="Play on a private, invisible display.")]
Overlay = Annotated[Literal["beside", "over"], typer.Option(help="Where the overlay draws its marks.")]
NoOverlay = Annotated[bool, typer.Option("--no-overlay", help="Show no overlay window.")]
Out = Annotated[Path | None, typer.Option(metavar="DIR", help="The run folder.")]
RecordMb = Annotated[
    float, typer.Option(metavar="N", min=0, help="Room for recorded frames; 0 records none.")
]


def run(
    context: typer.Context,
    game: Game = None,
    window: Window = None,
    task: Annotated[str | None, typer.Option(metavar="NAME", help="The task; the first by default.")] = None,
    goal: Annotated[
        str | None,
        typer.Option(
            metavar="TEXT",
            help='What to achieve, such as "turn off the music"; '
            'or steps: "click Options, then click Sound".',
        ),
    ] = None,
    until_text: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Words that are on screen once the goal is reached.")
    ] = None,
    model: Model = None,
    model_url: ModelUrl = None,
    max_seconds: MaxSeconds = None,
    max_actions: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help="Give up after this many actions; 40 for a goal by default."),
    ] = None,
    headless: Headless = False,
    overlay: Overlay = "beside",
    no_overlay: NoOverlay = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the first action, and send nothing.")
    ] = False,
    wait: Annotated[bool, typer.Option("--wait", help="Start nothing; idle until the game appears.")] = False,
    out: Out = None,
    record_mb: RecordMb = 200,
    metrics_port: Annotated[
        int | None, typer.Option(metavar="PORT", min=1, max=65_535, help="Serve Prometheus metrics.")
    ] = None,
    metrics_host: Annotated[
        str, typer.Option(metavar="HOST", help="The address to serve them on.")
    ] = "127.0.0.1",
) -> None:
    """Play a task in a game."""
    from agentd.inference.process import spare_worker

    context.with_resource(spare_worker(is_wanted=not model_url))

    from agentd.agent.session.goals import choose_task
    from agentd.agent.session.plan import make_plan
    from agentd.config.catalog import choose_config
    from agentd.inference.presets import model_name

    name, config = choose_config(game, window)
    plan = make_plan(
        name,
        config,
        *choose_task(config, task, goal, until_text),
        model_name(model, model_url),
        max_seconds=max_seconds,
        max_actions=max_actions,
        headless=headless,
        overlay=None if no_overlay else overlay,
        dry_run=dry_run,
        wait=wait,
        out=out,
        record_mb=record_mb,
        metrics=(metrics_host, metrics_port) if metrics_port else None,
    )
    raise typer.Exit(carry_out(plan, context.obj))


def carry_out(plan: "Plan", events: Events) -> int:
    """Plays, says how it ended, and gives the exit code."""
    from agentd.agent.daemon import Daemon

    daemon = Daemon(plan, events)
    ending, folder = daemon.run()
    if ending.outcome in (Outcome.ERROR, Outcome.GAME_LOST):
        say(f"agentd: {ending.reason}{daemon.aside}", sys.stderr)
    else:
        tell(f"{ending.outcome.replace('_', ' ').capitalize()}: {ending.reason}")
    tell(f"Run folder: {folder}")
    return EXIT_CODES[ending.outcome]
