"""Hands out a run's pictures for inlining, each only once."""

import base64
import hashlib
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

_TYPES = {b"\xff\xd8\xff": "image/jpeg", b"\x89PNG\r\n\x1a\n": "image/png"}


class InlinePicture(NamedTuple):
    id: str = ""
    uri: str = ""
    """The picture's data, given only at its first use. Later uses refer to it by `id`."""
    problem: str = ""


class Pictures:
    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()
        self._by_name: dict[str, InlinePicture] = {}
        self._by_content: dict[bytes, InlinePicture] = {}

    def take(self, name: str | None) -> InlinePicture:
        if name is None:
            return InlinePicture(problem="Not recorded: recording was off, or had reached its limit.")
        if name in self._by_name:
            return self._by_name[name]
        picture = self._load(name)
        self._by_name[name] = picture._replace(uri="")
        return picture

    def _load(self, name: str) -> InlinePicture:
        try:
            path = self._inside(name)
            if path is None:
                return InlinePicture(problem=f"{name} lies outside the run folder.")
            if not path.is_file():
                return InlinePicture(problem=f"{name} is missing.")
            data = path.read_bytes()
        except (OSError, ValueError, RuntimeError):  # the last: a loop of links
            return InlinePicture(problem=f"{name} cannot be read.")
        kind = next((kind for magic, kind in _TYPES.items() if data.startswith(magic)), None)
        if kind is None:
            return InlinePicture(problem=f"{name} is not a picture.")
        digest = hashlib.sha256(data).digest()
        if digest in self._by_content:
            return self._by_content[digest]
        picture = self._by_content[digest] = InlinePicture(f"picture-{len(self._by_content) + 1}")
        return picture._replace(uri=f"data:{kind};base64,{base64.b64encode(data).decode()}")

    def _inside(self, name: str) -> Path | None:
        """Run folders and reports are passed around, so one must not pull in its reader's files."""
        if PureWindowsPath(name).anchor:  # merely resolving a network path would open a connection
            return None
        path = (self._folder / name).resolve()
        return path if path.is_relative_to(self._folder) else None
