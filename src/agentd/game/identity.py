"""Whether a window that fits [window] is the game's. A title proves little: documents carry the name too."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

import psutil

from agentd.config.tasks import Launch
from agentd.errors import GameLostError
from agentd.game import processes
from agentd.perception.windows import Match, WindowInfo
from agentd.perception.windows.lookup import fold

# Programs that run any game, or any editor, and so say nothing about what they run.
_INTERPRETER = re.compile(
    r"(py|pyw|pythonw?|pypy|javaw?|mono|dotnet|node|electron|nw|gjs|ruby|perl|lua|luajit|love|godot.*|wish|tclsh"
    r"|(ba|da|z)?sh|wine(64)?(-preloader)?|proton)[\d.]*"
)
_LAUNCHER = re.compile(r"steam|lutris|heroic|flatpak|snap|xdg-open|gio|cmd|powershell|explorer")
_TAKES_A_VALUE = ("-W", "-X", "-cp", "-classpath", "--class-path")
_STEAM_APP = re.compile(r"(?:steam://(?:run|rungameid|launch)/|-applaunch\s+)(\d+)")
_WORD = re.compile(r"""[^\s"'`;&|()=]+""")
_QUOTED = re.compile(r""""([^"\n]+)"|'([^'\n]+)'""")
_LONGEST_SCRIPT = 65_536

_PARTS = re.compile(r"\s[-–—|·•:]\s")
_FILE = re.compile(r"\w\.[a-z][a-z0-9]{0,4}\b|(?:^|[\s(:])(?:~/|/\w+/|[a-z]:\\)")


@dataclass(frozen=True)
class _Program:
    """What a process runs: for an interpreter, that is its script."""

    names: frozenset[str] = frozenset()
    script: Path | None = None
    binary: Path | None = None
    env: dict[str, str] = field(default_factory=dict)


class Identity:
    def __init__(self, match: Match, launch: Launch | None) -> None:
        self._match, self._launch = match, launch
        self._name = _letters(match.title or "")
        self._words: list[str] = []
        self._scripted: list[str] = []
        """A wrapper's words prove less than the command's: `code=$?` is no mention of the editor."""
        self._folder: Path | None = None
        self._cwd = Path()
        if launch:
            self._read_launch(launch)

    def is_game(self, window: WindowInfo, kin: Collection[int | None] = (), by_title: bool = False) -> bool:
        """`kin` are the game's processes. Without [launch], or `by_title`, a plain title will do."""
        program = _program(window.pid)
        related, scripted = bool(window.pid) and window.pid in kin, self._runs(program, self._scripted)
        if self._is_named(window, program) or (related and scripted):
            return True
        if self._shows_a_document(window, program):
            return False
        if related or scripted or self._is_related(window, program, kin):
            return True
        return (by_title or not self._launch) and not self._is_a_mention(window.title)

    def _read_launch(self, launch: Launch) -> None:
        env = processes.environment(launch)
        self._cwd = Path(processes.expand(launch.cwd or ".", env))
        command = [processes.expand(launch.command[0], env), *launch.command[1:]]
        with suppress(GameLostError):
            command[0] = os.path.realpath(processes.find_program(launch))
            folder = Path(command[0]).parent
            shared = {Path.home(), *(Path(path).resolve() for path in processes.program_folders(env))}
            general = _is_general(_name(command[0])) or folder in shared or len(folder.parts) < 3
            self._folder = None if general else folder
        self._words = [launch.command[0], *command, *_shell_words("\n".join(command[1:]))]
        self._scripted = _shell_words("\n".join(_shell_script(self._cwd / word) for word in command[:2]))

    def _is_named(self, window: WindowInfo, program: _Program) -> bool:
        """By the config, or by the launch command."""
        match = self._match
        if match.window_class or (match.process and not (self._launch and _is_general(_name(match.process)))):
            return True
        words = [*self._words, *self._scripted]
        if app := _STEAM_APP.search(" ".join(words)):
            ids = program.env.get("SteamAppId"), program.env.get("SteamGameId"), window.window_class
            if {app[1], f"steam_app_{app[1]}"} & set(ids):
                return True
        return program.env.get("FLATPAK_ID") in words or self._runs(program, self._words)

    def _runs(self, program: _Program, words: Sequence[str]) -> bool:
        named = [self._cwd / word for word in words if _name(word) in program.names]
        named += [self._folder / path.name for path in named] if self._folder else []  # "$HERE/game.py"
        files = [path for path in named if os.path.isfile(path)]  # noqa: PTH113 - a long word is no error
        if program.script and files:  # many programs have a main.py
            return any(path.resolve() == program.script for path in files)
        return bool(named)

    def _is_related(self, window: WindowInfo, program: _Program, kin: Collection[int | None]) -> bool:
        """It descends from the game's launcher, lies in its folder, or bears the game's name."""
        folders = program.binary.parents if program.binary else ()
        names = {
            window.window_class,
            *(Path(name).stem for name in program.names),
            *(f.name for f in folders),
        }
        if self._folder in folders or (self._name and self._name in map(_letters, names)):
            return True
        if program.env.get(processes.MARK) == processes.OURS:
            return True
        if _name(window.window_class) in {_name(word) for word in self._words[:2]} - {""}:
            return not _is_general(_name(window.window_class))
        return any(pid in kin or self._runs(_program(pid), self._words) for pid in _forebears(window.pid))

    def _shows_a_document(self, window: WindowInfo, program: _Program) -> bool:
        """Beside the game's name, the title has a file's, or that of the program which shows it."""
        title, wanted = fold(window.title), fold(self._match.title or window.title)
        if any(found[0] not in wanted for found in _FILE.finditer(title)):
            return not self._name or self._name not in (_letters(Path(name).stem) for name in program.names)
        before, _, after = title.partition(wanted)
        others = " ".join([*_PARTS.split(before)[:-1], *_PARTS.split(after)[1:]])
        own = _words(" ".join([window.window_class, *(Path(name).stem for name in program.names)]))
        return bool(own & _words(others)) and not own & _words(wanted)

    def _is_a_mention(self, title: str) -> bool:
        """As in "Tidewatch tips - Reader": the name is one word of a subject, and another name follows."""
        before, _, after = fold(title).partition(fold(self._match.title or title))
        rest, *later = _PARTS.split(after)
        return bool(_words(f"{before} {rest}") and later and _words(later[-1]) and not _has_digit(later[-1]))


def _program(pid: int | None) -> _Program:
    try:
        process = psutil.Process(pid) if pid else None
        facts = process.as_dict(["name", "exe", "cmdline", "cwd", "environ"]) if process else {}
    except (psutil.Error, OSError):
        facts = {}
    arguments, env = facts.get("cmdline") or [""], facts.get("environ") or {}
    exe = facts.get("exe") or ""
    names = {_name(word) for word in (facts.get("name") or "", exe, arguments[0])} - {""}
    own = frozenset(name for name in names if not _is_general(name))
    if not any(map(_INTERPRETER.fullmatch, names)):
        return _Program(own, None, Path(exe) if exe and own else None, env)
    if not _INTERPRETER.fullmatch(_name(arguments[0])):  # Wine shows the Windows program's own line
        return _Program(own, None, None, env)
    script = next(_operands(arguments[1:]), "")
    path = Path(facts.get("cwd") or "", script)
    found = path.resolve() if os.path.isfile(path) else None  # noqa: PTH113 - `-c` gives a long word
    return _Program(
        frozenset(name for name in {_name(script)} - {""} if not _is_general(name)), found, None, env
    )


def _operands(arguments: Sequence[str]) -> Iterator[str]:
    for before, word in zip(("", *arguments), arguments, strict=False):
        if not word.startswith("-") and before not in _TAKES_A_VALUE:
            yield word


def _forebears(pid: int | None) -> set[int]:
    """Without those that we share, such as the desktop's session."""
    try:
        ours = {process.pid for process in (psutil.Process(), *psutil.Process().parents())}
        return {parent.pid for parent in psutil.Process(pid).parents()} - ours if pid else set()
    except (psutil.Error, OSError):
        return set()


def _shell_words(text: str) -> list[str]:
    return [*_WORD.findall(text), *map("".join, _QUOTED.findall(text))]


def _shell_script(path: Path) -> str:
    """A wrapper's commands, or nothing if the file is none."""
    with suppress(OSError, ValueError):
        if path.is_file() and path.stat().st_size <= _LONGEST_SCRIPT:
            text = path.read_text("utf-8", "replace")
            if re.match(r"#!.*sh\b", text) or path.suffix.casefold() in (".sh", ".bat", ".cmd"):
                return re.sub(r"(?m)(^|\s)#.*", "", text)
    return ""


def _is_general(name: str) -> bool:
    return bool(_INTERPRETER.fullmatch(name) or _LAUNCHER.fullmatch(name))


def _name(path: str) -> str:
    return fold(PureWindowsPath(path).name).removesuffix(".exe")


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, fold(text)))


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]{3,}", fold(text)))


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))
