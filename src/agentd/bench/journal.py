"""Every answer so far, one a line, so that an interrupted benchmark goes on where it stopped."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from agentd.perception.geometry import Box


class Entry(BaseModel):
    """A method's answer, or what perception saw on a picture."""

    format: Literal[1] = 1
    key: str
    code: str
    seconds: float
    point: tuple[int, int] | None = None
    path: str = ""
    reason: str = ""
    marks: list[tuple[Box, str]] = []


class Journal:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._entries: dict[str, dict[str, Entry]] = {}
        data = path.read_bytes() if path.exists() else b""
        self._torn = bool(data) and not data.endswith(b"\n")
        for line in data.splitlines():
            try:
                self._keep(Entry.model_validate_json(line))
            except ValidationError:
                continue  # cut short by a crash; that question is asked again

    def find(self, key: str, code: str, any_code: bool = False) -> Entry | None:
        versions = self._entries.get(key, {})
        return versions.get(code) or (next(reversed(versions.values()), None) if any_code else None)

    def add(self, entry: Entry) -> None:
        with self._path.open("ab") as file:
            file.write(b"\n" * self._torn + entry.model_dump_json().encode() + b"\n")
        self._torn = False
        self._keep(entry)

    def _keep(self, entry: Entry) -> None:
        self._entries.setdefault(entry.key, {})[entry.code] = entry
