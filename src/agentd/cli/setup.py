"""`agentd init`, `agentd schema` and `agentd doctor`."""

import dataclasses
import json
import sys
from contextlib import closing
from typing import TYPE_CHECKING, Annotated

import typer

from agentd.cli.configs import Json
from agentd.cli.run import Model, ModelUrl
from agentd.errors import UsageError
from agentd.run.narrator import say

if TYPE_CHECKING:
    from agentd.perception.windows import WindowInfo


def init(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="What to call the game.")] = None,
    window: Annotated[
        str | None, typer.Option(metavar="TITLE", help="Part of the title of the game's window.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace a config of that name.")] = False,
) -> None:
    """Write a config for a game whose window is open."""
    from agentd.cli import starter
    from agentd.perception.windows import open_desktop
    from agentd.perception.windows.lookup import candidates

    with closing(open_desktop()) as desktop:
        windows = candidates(desktop)
    chosen = choose_window(starter.matching(windows, window), ask=window is None)
    path = starter.write_config(chosen, windows, name, force)
    say(
        f"Wrote {path}\n\nNext:\n"
        f"  agentd look --game {path.stem}      see what agentd reads in the window\n"
        f'  agentd run --game {path.stem} --goal "click Options" --dry-run      try a label that it found\n'
        f"  agentd check {path.stem}            once you have added a task to the file\n"
        f"  agentd run --game {path.stem}       play it; F12 stops and F8 pauses"
    )


def schema() -> None:
    """Print the JSON Schema of a game's config, for editors."""
    from agentd.cli.starter import schema_text

    say(schema_text().rstrip())


def doctor(model: Model = None, model_url: ModelUrl = None, as_json: Json = False) -> None:
    """Try all that a run needs, and say how to mend what fails."""
    from agentd.cli.doctor import Level, examine
    from agentd.inference.presets import AUTO, model_name

    findings = []
    for finding in examine(model_name(model, model_url) or AUTO):
        findings.append(finding)
        if not as_json:
            say(f"{finding.level:<8} {finding.name:<9} {finding.detail} {finding.remedy}".rstrip())
    ready = all(finding.level is not Level.PROBLEM for finding in findings)
    if as_json:
        say(json.dumps({"ok": ready, "checks": [dataclasses.asdict(f) for f in findings]}, indent=2))
    else:
        say("\nagentd can run here." if ready else "\nagentd cannot run here until the problems are mended.")
    raise typer.Exit(0 if ready else 1)


def choose_window(windows: list["WindowInfo"], ask: bool) -> "WindowInfo":
    if len(windows) == 1 and not ask:
        return windows[0]
    say("\n".join(f"{n:>3}. {w.title}  ({w.process or w.window_class})" for n, w in enumerate(windows, 1)))
    if not (sys.stdin and sys.stdin.isatty()):
        raise UsageError("Say which of these windows is the game's, with --window TITLE.")
    while not 1 <= (number := typer.prompt("Which is the game's window", type=int)) <= len(windows):
        say(f"Give a number from 1 to {len(windows)}.")
    return windows[int(number) - 1]
