"""`agentd mcp`."""

import importlib.util
from typing import Annotated

import typer

from agentd.cli.run import Game, Headless, MaxSeconds, Model, ModelUrl, NoOverlay, Out, RecordMb, Window
from agentd.errors import UsageError
from agentd.installing import install


def mcp(
    game: Game = None,
    window: Window = None,
    task: Annotated[
        str | None, typer.Option(metavar="NAME", help="The task whose done_when and stop_when apply.")
    ] = None,
    model: Model = None,
    model_url: ModelUrl = None,
    max_seconds: MaxSeconds = None,
    max_actions: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="End the run after this many actions.")
    ] = None,
    headless: Headless = False,
    no_overlay: NoOverlay = False,
    out: Out = None,
    record_mb: RecordMb = 200,
) -> None:
    """Let an assistant play a game, as an MCP server on stdin and stdout."""
    keywords = {name: value for name, value in locals().items() if name != "no_overlay"}
    if importlib.util.find_spec("mcp") is None:
        raise UsageError(f"This needs the MCP library. Run: {install('mcp')}")

    from agentd.api.flags import Flags
    from agentd.api.mcp import serve

    serve(Flags.of(keywords | {"overlay": not no_overlay, "verbose": True}))
