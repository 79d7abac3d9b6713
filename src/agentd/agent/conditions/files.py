"""The `file` condition: what the game has written during the run."""

import contextlib
import glob
import itertools
import os
import re
import time
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from agentd.config.conditions import Condition
from agentd.game.processes import expand

_CHUNK_BYTES = 1 << 20
_LINE_BYTES = 256
_CLOSING = b" \t\r\n\0]}"
_ENCODINGS = ("utf-8", "utf-16-le", "utf-16-be", "cp1252", "latin-1")
_MOST_FOLDERS, _MOST_NAMES = 40, 1000


class _Before(NamedTuple):
    """What a file was, as far as one condition needs to know."""

    stamp: tuple[int, int]
    """The time of the last change, and the size."""
    matches: int = 0
    first_line: bytes = b""
    last_line: bytes = b""
    closing: int = 0
    """How many bytes of white space and closing brackets follow the last line."""


class WrittenFiles:
    """Knows what the files were before the run acted, so that an old file or an old line proves nothing."""

    def __init__(
        self, conditions: Iterable[Condition], env: Mapping[str, str], folders: Iterable[str] = ()
    ) -> None:
        """`folders` are where the files of conditions that come later are likely to be."""
        self._folders = {os.path.realpath(expand(folder, env)) for folder in folders}
        self._env = {name: glob.escape(value) for name, value in env.items()}
        self._wanted = _wanted_by(conditions)
        self._before: dict[tuple[Path, str | None], _Before] = {}
        self.take_stock()

    def take_stock(self) -> None:
        """Notes the files as they are now. What they hold already will not count as written by the run."""
        self._stocked_ns = time.time_ns()
        self._listed = {path: names for top in self._folders for path, names in _listings(Path(top))}
        self._too_late: set[tuple[Path, str | None]] = set()
        self._note(self._wanted)

    def watch(self, conditions: Iterable[Condition]) -> None:
        """Takes on more conditions, whose files the run may have changed already."""
        new = _wanted_by(conditions) - self._wanted
        self._wanted = self._wanted | new
        self._note(new, is_late=True)

    def _note(self, wanted: set[tuple[str, str | None]], is_late: bool = False) -> None:
        for pattern, text in wanted:
            for path, stamp in self._stamps(pattern).items():
                if is_late and self._stocked_ns < stamp[0] <= time.time_ns():
                    if not text or (path, text) in self._before or self._was_missing(path):
                        continue
                    self._too_late.add((path, text))  # nobody knows which of its lines are old
                if self._before.get((path, text), _Before((0, 0))).stamp != stamp:
                    self._before[path, text] = _Before(stamp)
                    with contextlib.suppress(OSError):
                        self._before[path, text] = _describe(path, stamp, text) if text else _Before(stamp)

    def _was_missing(self, path: Path) -> bool:
        path = path.resolve()
        listed = ((part, self._listed.get(part.parent)) for part in (path, *path.parents) if part.name)
        return any(names is not None and part.name.casefold() not in names for part, names in listed)

    def any(self, pattern: str, contains: str | None) -> bool | None:
        """None where the text is there, but may have been there before the run."""
        is_unknown = False
        for path, stamp in self._stamps(pattern).items():
            before = self._before.get((path, contains), _Before((0, 0)))
            with contextlib.suppress(OSError):
                if before.stamp != stamp and (not contains or _has_anew(path, contains, before, stamp[1])):
                    return True
            is_unknown |= (path, contains) in self._too_late and before.matches > 0
        return None if is_unknown else False

    def _stamps(self, pattern: str) -> dict[Path, tuple[int, int]]:
        stamps = {}
        for name in glob.iglob(expand(pattern, self._env), recursive=True, include_hidden=True):  # noqa: PTH207
            with contextlib.suppress(OSError):  # games rename and lock their files while saving
                if (path := Path(name)).is_file():
                    status = path.stat()
                    stamps[path] = status.st_mtime_ns, status.st_size
        return stamps


def _wanted_by(conditions: Iterable[Condition]) -> set[tuple[str, str | None]]:
    return {(leaf.file, leaf.contains) for each in conditions for leaf in each.leaves() if leaf.file}


def _listings(top: Path) -> Iterator[tuple[Path, set[str]]]:
    """The names in a folder and in the nearest ones below it."""
    folders = [top]
    for folder in itertools.islice(folders, _MOST_FOLDERS):
        with contextlib.suppress(OSError), os.scandir(folder) as found:
            entries = list(itertools.islice(found, _MOST_NAMES))
            folders += sorted(Path(entry) for entry in entries if entry.is_dir(follow_symlinks=False))
            if len(entries) < _MOST_NAMES:
                yield folder, {entry.name.casefold() for entry in entries}


def _describe(path: Path, stamp: tuple[int, int], text: str) -> _Before:
    with path.open("rb") as file:
        start = file.read(_LINE_BYTES)
        file.seek(max(0, stamp[1] - _LINE_BYTES))
        end = file.read(_LINE_BYTES)
    body = end.rstrip(_CLOSING)
    first, last = start.partition(b"\n")[0], body.rpartition(b"\n")[2]
    return _Before(stamp, len(_find(path, _forms(text))), first, last, len(end) - len(body))


def _has_anew(path: Path, text: str, before: _Before, size: int) -> bool:
    """Whether the text is in the file's new part: what was added to a log, or all of a rewritten file."""
    matches = _find(path, _forms(text))
    if not matches or len(matches) > before.matches:
        return bool(matches)
    ends = (at + len(before.last_line) for at in _find(path, {before.last_line}))
    old_end = max((end for end in ends if end + before.closing <= before.stamp[1]), default=size)
    if old_end + before.closing < size:
        return max(matches) >= old_end
    starts = _find(path, {before.first_line})
    old_start = size - before.stamp[1]
    return min(matches) < old_start if old_start > 0 and old_start in starts else True


def _forms(text: str) -> set[bytes]:
    """A game's file may be in any encoding, or partly binary, so it is searched by bytes."""
    forms = set()
    for encoding in _ENCODINGS:
        with contextlib.suppress(UnicodeEncodeError):
            forms |= {text.encode(encoding), text.replace("\n", "\r\n").encode(encoding)}
    return forms


def _find(path: Path, forms: set[bytes]) -> set[int]:
    """The offsets in the file at which any of these byte strings begins."""
    patterns = [re.compile(re.escape(form)) for form in forms if form]
    found, tail, overlap = set[int](), b"", max(map(len, forms))
    with path.open("rb") as file:
        while chunk := file.read(_CHUNK_BYTES):
            data, start = tail + chunk, file.tell() - len(tail) - len(chunk)
            found.update(start + match.start() for pattern in patterns for match in pattern.finditer(data))
            tail = data[-overlap:] if overlap else b""
    return found
