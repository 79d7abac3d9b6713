"""The `file` condition: what the game has written during the run."""

import contextlib
import glob
import hashlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import BinaryIO, NamedTuple

from agentd.config.conditions import Condition
from agentd.game.processes import expand

_CHUNK_BYTES = 1 << 20
_ENCODINGS = ("utf-8", "utf-16-le", "utf-16-be", "cp1252", "latin-1")


class _Before(NamedTuple):
    stamp: tuple[int, int]
    """The time of the last change, and the size."""
    digest: bytes | None
    """Of the content, where a condition asks what the file contains."""


class WrittenFiles:
    """Knows what the files were before the run acted, so that an old file or an old line proves nothing."""

    def __init__(self, conditions: Iterable[Condition], env: Mapping[str, str]) -> None:
        self._env = {name: glob.escape(value) for name, value in env.items()}
        self._leaves = [leaf for condition in conditions for leaf in condition.leaves() if leaf.file]
        self._before: dict[Path, _Before] = {}
        self.take_stock()

    def take_stock(self) -> None:
        """Whatever has been written up to now is old."""
        before = {}
        for leaf in sorted(self._leaves, key=lambda leaf: bool(leaf.contains)):
            for path, stamp in self._stamps(leaf.file or "").items():
                known = self._before.get(path)
                before[path] = known if known and known.stamp == stamp else _Before(stamp, None)
                with contextlib.suppress(OSError):
                    if leaf.contains and before[path].digest is None:
                        before[path] = _Before(stamp, _digest(path, 0, stamp[1]))
        self._before = before

    def any(self, pattern: str, contains: str | None) -> bool:
        for path, stamp in self._stamps(pattern).items():
            before = self._before.get(path)
            with contextlib.suppress(OSError):
                is_written = before is None or before.stamp != stamp
                if is_written and (
                    not contains or _contains(path, *_new_part(path, before, stamp[1]), contains)
                ):
                    return True
        return False

    def _stamps(self, pattern: str) -> dict[Path, tuple[int, int]]:
        stamps = {}
        for name in glob.iglob(expand(pattern, self._env), recursive=True, include_hidden=True):  # noqa: PTH207
            with contextlib.suppress(OSError):  # games rename and lock their files while saving
                if (path := Path(name)).is_file():
                    status = path.stat()
                    stamps[path] = status.st_mtime_ns, status.st_size
        return stamps


def _new_part(path: Path, before: _Before | None, size: int) -> tuple[int, int]:
    """Of a log, what has been added at either end. Of a file that was written anew, everything."""
    if before and (old := before.stamp[1]) < size:
        if _digest(path, 0, old) == before.digest:
            return old, size
        if _digest(path, size - old, size) == before.digest:
            return 0, size - old
    return 0, size


def _contains(path: Path, start: int, end: int, text: str) -> bool:
    """By bytes, since a game's file may be in any encoding, or partly binary."""
    forms = set()
    for encoding in _ENCODINGS:
        with contextlib.suppress(UnicodeEncodeError):
            forms |= {text.encode(encoding), text.replace("\n", "\r\n").encode(encoding)}
    overlap, tail = max(map(len, forms), default=0), b""
    with path.open("rb") as file:
        for chunk in _chunks(file, start, end):
            if any(form in tail + chunk for form in forms):
                return True
            tail = chunk[-overlap:]
    return False


def _digest(path: Path, start: int, end: int) -> bytes:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        for chunk in _chunks(file, start, end):
            digest.update(chunk)
    return digest.digest()


def _chunks(file: BinaryIO, start: int, end: int) -> Iterator[bytes]:
    file.seek(start)
    while chunk := file.read(min(_CHUNK_BYTES, end - file.tell())):
        yield chunk
