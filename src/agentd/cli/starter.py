"""Writes a first config for an open window, and the schema that lets an editor check it."""

import json
import re
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath

import psutil
import tomlkit

from agentd.config.catalog import user_games_folder
from agentd.config.game import FORMAT, GameConfig, Input
from agentd.errors import AgentdError, GameLostError, UsageError
from agentd.game.identity import Identity
from agentd.perception.windows import Match, WindowInfo

SCHEMA_FILE = "agentd.schema.json"
_LONGEST_NAME = 60
_RESERVED_ON_WINDOWS = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)

# What divides a title into parts, and what changes with the game's version or from minute to minute.
_BREAKS = re.compile(
    r"""\s[-–—·•/~]\s | [|()\[\]{}*] | [\x00-\x1f\ud800-\udfff]
    | \b(?:version|ver\.?|v|build|rev|r)\s?\d[\w.+-]*
    | (?<![\w.])\d+(?:\.\d+)+[\w.+-]*(?:\s?(?:fps|ms)\b)?
    | \b\d+\s?(?:fps\b|ms\b|%|-?bit\b) | \b\d{3,}\s?x\s?\d{3,}\b | \b\d+(?::\d\d)+\b | \b\d{6,}[\w-]*
    | \b\w+\s?[:=]\s*\d[\d.,]*(?=\s|$)""",
    re.IGNORECASE | re.VERBOSE,
)

_TEMPLATE = """\
#:schema ./{schema}
# Remove the # from a setting to use it. `agentd check {name}` finds mistakes.
format = {format}

# notes = "How the game is played, in plain words."

# Which window is the game's. All that is given must match; the title may be a part, in any case.
[window]
{window}
# size = [1280, 720]

# How to start the game when its window is not open.
# [launch]
# command = [{program}]

# [input]
# stop_key = "{keys.stop_key}"
# pause_key = "{keys.pause_key}"
# hold_ms = {keys.hold_ms}

# Your names for keys, as in "press jump". When a run is stuck, agentd may press `back` to leave a screen.
# [controls]
# back = "escape"
# jump = "space"

# Labels that are never clicked.
# [safety]
# never_click = ["Multiplayer", "Buy", "Delete"]
# never_confirm = ["gems"]

# A task. Use the labels that `agentd look --game {name}` shows.
# A step can click, right-click, double-click, hover, drag, scroll, press, hold, type, look or wait.
# [tasks.options]
# goal = "Open the sound options"
# steps = [
#   {{ intent = "click Options", expect = {{ text = "Sound" }} }},
#   "click Sound",
# ]
# done_when = {{ text = "Volume" }}
"""


def schema_text() -> str:
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **GameConfig.model_json_schema()}
    return json.dumps(schema, indent=2) + "\n"


def matching(windows: Sequence[WindowInfo], title: str | None) -> list[WindowInfo]:
    """At least one. A whole title beats a part, so that every window can be named."""
    if title is not None and not title.strip():
        raise UsageError("--window is empty. Give part of the window's title.")
    if not windows:
        raise GameLostError("No windows are open. Start the game in a window, then run `agentd init` again.")
    found = [window for window in windows if Match(title).fits(window)]
    if not found:
        titles = "\n".join(f"  {window.title}" for window in windows)
        raise GameLostError(f"No window's title has '{title}'. Start the game, or use one of:\n{titles}")
    return [window for window in found if title and window.title.casefold() == title.casefold()] or found


def write_config(window: WindowInfo, windows: Sequence[WindowInfo], name: str | None, force: bool) -> Path:
    name = _checked(name) if name is not None else name_for(window)
    text, folder = config_text(window, windows, name), user_games_folder()
    namesakes = (path for path in folder.glob("*.toml") if path.stem.casefold() == name.casefold())
    path = next(namesakes, folder / f"{name}.toml")
    if path.exists() and not force:
        raise UsageError(f"{path} exists. Choose another name (agentd init NAME), or pass --force.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / SCHEMA_FILE).write_text(schema_text(), encoding="utf-8")
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise AgentdError(
            f"Cannot write {path}: {error.strerror}. Mend that, or set AGENTD_CONFIG to another folder."
        ) from error
    return path


def config_text(window: WindowInfo, windows: Sequence[WindowInfo], name: str) -> str:
    match = _match_for(window, windows)
    fields = (
        ("title", match.title, window.title),
        ("process", match.process, window.process),
        ("class", match.window_class, window.window_class),
    )
    lines = [
        f"{key} = {_quoted(used)}" if used else f"# {key} = {_quoted(known)}"
        for key, used, known in fields
        if known.strip()
    ]
    return _TEMPLATE.format(
        schema=SCHEMA_FILE,
        name=name,
        format=FORMAT,
        window="\n".join(lines),
        program=_quoted(_program(window)),
        keys=Input(),
    )


def lasting_title(window: WindowInfo) -> str:
    """The part of the title that names the program, or else its first part."""
    parts = [part.strip(" \t-–—:,;") for part in _BREAKS.split(window.title)]
    parts = [part for part in parts if sum(map(str.isalpha, part)) > 1]
    names = {_letters(window.window_class), _letters(PureWindowsPath(window.process).stem)} - {""}
    named = (part for part in parts if _letters(part) in names)
    return next(named, parts[0] if parts else window.title.strip())


def _match_for(window: WindowInfo, windows: Sequence[WindowInfo]) -> Match:
    """The loosest match that fits no other window, and by which a run would trust this one."""
    process, kind = window.process.strip() or None, window.window_class.strip() or None
    titles = lasting_title(window) or None, window.title.strip() or None
    choices = [
        Match(title, *more) for title in titles for more in ((None, None), (None, process), (kind, None))
    ]
    if not (choices := [match for match in choices if match != Match()]):
        raise UsageError("That window has no title, class or program to know it by. Choose another.")
    trusted = [match for match in choices if Identity(match, None).is_game(window)]
    return min(trusted or choices, key=lambda match: sum(map(match.fits, windows)))


def name_for(window: WindowInfo) -> str:
    words = lasting_title(window) or PureWindowsPath(window.process).stem
    name = "-".join(re.findall(r"\w+", re.sub("['’]", "", words).casefold()))[:_LONGEST_NAME].strip("-")
    return name if name and not _RESERVED_ON_WINDOWS.fullmatch(name) else "game"


def _checked(name: str) -> str:
    name = name.removesuffix(".toml")
    if (
        not re.fullmatch(r"\w[\w-]*", name)
        or len(name) > _LONGEST_NAME
        or _RESERVED_ON_WINDOWS.fullmatch(name)
    ):
        raise UsageError(
            f"'{name}' cannot be a game's name. Use up to {_LONGEST_NAME} letters, digits and hyphens; "
            "a window's title goes after --window."
        )
    return name


def _program(window: WindowInfo) -> str:
    """Without its arguments, which can hold a login token."""
    try:
        return psutil.Process(window.pid).exe() if window.pid else window.process
    except (psutil.Error, OSError):
        return window.process


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def _quoted(text: str) -> str:
    return tomlkit.string(text.encode(errors="replace").decode()).as_string()
