"""`agentd check` and `agentd games`."""

import json
import sys
from typing import Annotated

import typer

from agentd.errors import UsageError
from agentd.run.narrator import say

Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def check(game: Annotated[str, typer.Argument(metavar="NAME|FILE")], as_json: Json = False) -> None:
    """Validate a config. With --json, print it as understood."""
    from agentd.config.catalog import find_config, load_config
    from agentd.inference.presets import load_preset

    config = load_config(game)
    for role, model in config.models:
        try:
            if model:
                load_preset(model)
        except UsageError as error:
            raise UsageError(f"{find_config(game)}: models.{role}: {error}") from error
    for doubt in config.doubts():
        say(f"warning: {doubt}", sys.stderr)
    if as_json:
        say(json.dumps(config.model_dump(mode="json", by_alias=True, exclude_none=True), indent=2))
    else:
        say(f"{find_config(game)} is valid. Tasks: {', '.join(config.tasks) or 'none'}.")


def games(as_json: Json = False) -> None:
    """List the known games and their tasks."""
    from agentd.config.catalog import known_games, load_config

    listing = []
    for name, path in known_games().items():
        try:
            tasks = {task_name: task.goal for task_name, task in load_config(name).tasks.items()}
        except UsageError as error:
            say(f"agentd: {error}", sys.stderr)
            continue
        listing.append({"name": name, "path": str(path), "tasks": tasks})
        if not as_json:
            say("\n".join([name, *(f"  {task:<12} {goal or ''}".rstrip() for task, goal in tasks.items())]))
    if as_json:
        say(json.dumps(listing, indent=2))
