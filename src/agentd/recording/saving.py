"""Adds a recorded task to its config. Where that cannot be done, a copy of the config gets it."""

import itertools
import os
import re
import stat
import tempfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import agentd
from agentd.config.catalog import user_games_folder
from agentd.config.game import GameConfig
from agentd.errors import AgentdError, UsageError
from agentd.perception.geometry import Image
from agentd.perception.images import write_image
from agentd.tomlfile import TomlFile, load_table, parse_table, table_text

_WORD = re.compile(r'"[^"]*"|[\w-]+')
"""What stands in quotes is a label or a text, and no name."""


@dataclass(frozen=True)
class RecordedTask:
    name: str
    task: Mapping[str, Any]
    pictures: Mapping[str, Image]
    """By the names that the steps give them."""


@dataclass(frozen=True)
class Saved:
    path: Path
    name: str
    text: str
    """What was added."""
    obstacle: str = ""
    """Why it went into a copy."""


def free_name(name: str, taken: Collection[str]) -> str:
    names = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
    return next(name for name in names if name.casefold() not in taken)


def obstacle(path: Path) -> str:
    """Why the config may not be changed, or nothing. An administrator could, but was asked not to."""
    if _is_shipped(path):
        return "it comes with agentd"
    if not (path.stat().st_mode & stat.S_IWUSR and os.access(path, os.W_OK)):
        return "it is read-only"
    return ""


def save(recording: RecordedTask, path: Path, at_start: TomlFile) -> Saved:
    """The file is read again, since it may have been edited meanwhile."""
    source = at_start
    try:
        load_table(path, GameConfig)
        source = TomlFile.read(path)
        if not (why := obstacle(path)):
            return Saved(path, *_add(recording, source, path))
    except (OSError, UsageError) as error:
        why = _cause(error)
    problem = why
    for copy in _copies(path):
        try:
            copy.parent.mkdir(parents=True, exist_ok=True)
            return Saved(copy, *_add(recording, source, copy), why)
        except (OSError, UsageError) as error:
            problem = _cause(error)
    raise AgentdError(
        f"{path} cannot be changed ({why}), nor can a copy be written ({problem}). Paste this into it:\n\n"
        + table_text(("tasks", recording.name), recording.task)
    )


def _is_shipped(path: Path) -> bool:
    return path.resolve().is_relative_to(Path(agentd.__file__).resolve().parent)


def _copies(path: Path) -> Iterator[Path]:
    """Beside the config, its relative paths still hold. In the user's folder, it hides a shipped one."""
    beside = [] if _is_shipped(path) else [path.parent]
    for folder in (*beside, user_games_folder(), Path(tempfile.gettempdir())):
        yield _free_file(folder, path.stem, ".toml")


def _add(recording: RecordedTask, source: TomlFile, path: Path) -> tuple[str, str]:
    """The task's name, and the text that was added. After a failure nothing is left behind."""
    config = parse_table(source.text, path, GameConfig)
    name, added = free_name(recording.name, config.tasks), []
    recording = _renamed(recording, {*config.things, *config.sensors})
    with ExitStack() as undo:
        for thing, picture in recording.pictures.items():
            file = _free_file(path.parent, f"{path.stem}-{thing}", ".png")
            undo.callback(file.unlink, missing_ok=True)
            write_image(file, picture)
            added.append((("things", thing), {"image": [file.name]}))
        added.append((("tasks", name), dict(recording.task)))
        for keys, table in added:
            source = source.with_table(keys, table)
        parse_table(source.text, path, GameConfig)
        source.write(path)
        undo.pop_all()
    return name, "\n".join(itertools.starmap(table_text, added))


def _renamed(recording: RecordedTask, taken: set[str]) -> RecordedTask:
    """The user may have given a picture's name to something else during the recording."""
    names = {name: name for name in recording.pictures}
    for name in sorted(taken.intersection(names)):
        names[name] = free_name(name, {*taken, *names, *names.values()})

    def reworded(step: Any) -> Any:
        if isinstance(step, dict):
            return {
                key: reworded(value) if key in ("steps", "intent") else value for key, value in step.items()
            }
        if isinstance(step, list):
            return list(map(reworded, step))
        return _WORD.sub(lambda word: names.get(word[0], word[0]), step)

    pictures = {names[name]: picture for name, picture in recording.pictures.items()}
    return replace(recording, task=reworded(dict(recording.task)), pictures=pictures)


def _free_file(folder: Path, stem: str, suffix: str) -> Path:
    taken = {file.stem.casefold() for file in folder.glob(f"*{suffix}")}
    return folder / f"{free_name(stem, taken)}{suffix}"


def _cause(error: Exception) -> str:
    return str(getattr(error, "strerror", None) or error).partition("\n")[0].rstrip(".")
