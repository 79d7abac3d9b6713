"""`agentd record`."""

import re
import sys
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from agentd.cli.run import Game, NoOverlay, Overlay
from agentd.errors import AgentdError, UsageError
from agentd.run.narrator import say, tell
from agentd.run.outcome import EXIT_CODES, Outcome

if TYPE_CHECKING:
    from agentd.recording.recorder import RecordingEnd
    from agentd.recording.saving import Saved

_LONGEST_NAME = 60


def record(
    context: typer.Context,
    task: Annotated[str, typer.Option(metavar="NAME", help="What to call the new task.")],
    game: Game = None,
    window: Annotated[
        str | None, typer.Option(metavar="TITLE", help="Part of a window's title; makes a config for it.")
    ] = None,
    overlay: Overlay = "beside",
    no_overlay: NoOverlay = False,
) -> None:
    """Play a task yourself, and get it as steps in words."""
    from agentd.config.catalog import choose_config, find_config
    from agentd.recording import saving
    from agentd.recording.recorder import Recorder
    from agentd.tomlfile import TomlFile

    if not re.fullmatch(rf"\w[\w -]{{0,{_LONGEST_NAME - 1}}}", task):
        raise UsageError(
            f"'{task}' cannot be a task's name. Use up to {_LONGEST_NAME} letters, digits and hyphens."
        )
    if game is None and window is not None:
        game, window = str(_config_for(window)), None
    name, config = choose_config(game, window)
    path = find_config(game or name)
    at_start, free = TomlFile.read(path), saving.free_name(task, config.tasks)
    if free != task:
        say(f"warning: {path} has a task '{task}' already. It is kept, and this one is '{free}'.", sys.stderr)
    if why := saving.obstacle(path):
        say(f"warning: {path} will not be changed, since {why}. A copy of it gets the task.", sys.stderr)
    with ExitStack() as stack:
        result = Recorder(name, config, free, None if no_overlay else overlay, context.obj).record(stack)
        tell(result.reason)
        if result.recording.task["steps"]:
            _present(saving.save(result.recording, path, at_start), path, result)
        else:
            say(
                "agentd: Nothing was recorded, so no task was added. Only input to the game counts, while it "
                "is in front. Record again, and play the task before you stop.",
                sys.stderr,
            )
    if result.failure:
        raise result.failure
    raise typer.Exit(0 if result.recording.task["steps"] else EXIT_CODES[Outcome.FAILED])


def _config_for(title: str) -> Path:
    """A new config, unless the user has one for that window."""
    from agentd.cli import setup, starter
    from agentd.config.catalog import load_config, user_games_folder
    from agentd.game.lifecycle import match_of
    from agentd.perception.windows import open_desktop
    from agentd.perception.windows.lookup import candidates
    from agentd.recording.saving import free_name

    with closing(open_desktop()) as desktop:
        windows = candidates(desktop)
    chosen = setup.choose_window(starter.matching(windows, title), ask=False)
    own = {path.stem.casefold(): path for path in sorted(user_games_folder().glob("*.toml"))}
    for path in own.values():
        with suppress(AgentdError):
            if match_of(load_config(str(path)).window).fits(chosen):
                return path
    path = starter.write_config(chosen, windows, free_name(starter.name_for(chosen), own), force=False)
    tell(f"Wrote {path}")
    return path


def _present(saved: "Saved", config: Path, result: "RecordingEnd") -> None:
    from agentd.config.catalog import known_games

    tell(f"\n{saved.text}")
    if saved.obstacle:
        tell(f"{config} is unchanged: {saved.obstacle}. The task '{saved.name}' is in a copy, {saved.path}")
    else:
        tell(f"Added the task '{saved.name}' to {saved.path}")
    if "done_when" in result.recording.task:
        tell("done_when is a proposal. Check that it holds only if the task has worked.")
    else:
        tell("Nothing on the last screen shows a result, so a run will end as unverified. Add a done_when.")
    for variable in result.variables:
        tell(f"What you typed may be a secret, so it was not stored. Set {variable} to it before a run.")
    game = saved.path.stem if known_games().get(saved.path.stem.casefold()) == saved.path else str(saved.path)
    words = (f'"{word}"' if " " in word else word for word in ("--game", game, "--task", saved.name))
    tell(f"Put the game back as it was at the start, and then:\n  agentd run {' '.join(words)}")
