"""The `agentd` command. Each command imports its heavy parts when it runs, so that the others start fast."""

import importlib.metadata
import io
import sys
from functools import partial
from typing import Annotated

import typer

from agentd.cli import (
    arcade,
    bench,
    configs,
    control,
    demo,
    mcp,
    models,
    pictures,
    record,
    report,
    run,
    setup,
)
from agentd.errors import AgentdError, aside
from agentd.run.events import Events
from agentd.run.narrator import say, warn

app = typer.Typer(
    help="Plays PC games from their pixels, with local models.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    *(run.run, control.status, control.pause, control.resume, control.stop, report.report, mcp.mcp),
    *(configs.games, setup.init, configs.check, setup.schema, pictures.look, pictures.ground, setup.doctor),
    *(record.record, arcade.arcade, demo.demo),
):
    app.command()(command)
app.add_typer(models.app, name="models")
app.add_typer(bench.app, name="bench")


def _print_version(wanted: bool) -> None:
    if wanted:
        say(f"agentd {importlib.metadata.version('agentd')}")
        raise typer.Exit


@app.callback()
def _common(
    context: typer.Context,
    verbose: Annotated[bool, typer.Option("--verbose", "-v", help="Log every event to stderr.")] = False,
    _version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    context.obj = events = Events()
    context.with_resource(events.heard_by(partial(warn, verbose=verbose)))


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # a console may lack a title's characters
    try:
        app(prog_name="agentd")
    except AgentdError as error:
        say(f"agentd: {error}{aside(error)}", sys.stderr)
        sys.exit(error.exit_code)
