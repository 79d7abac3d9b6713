"""Every answer so far, one a line, so that an interrupted measurement goes on where it stopped."""

from pathlib import Path
from typing import Generic, Literal, TypeVar

from pydantic import BaseModel, ValidationError


class JournalLine(BaseModel):
    format: Literal[1] = 1
    key: str
    """Names the question."""


Line = TypeVar("Line", bound=JournalLine)


class Journal(Generic[Line]):
    def __init__(self, path: Path, form: type[Line]) -> None:
        self._path = path
        self._lines: dict[str, list[Line]] = {}
        data = path.read_bytes() if path.exists() else b""
        self._torn = bool(data) and not data.endswith(b"\n")
        for text in data.splitlines():
            try:
                line = form.model_validate_json(text)
            except ValidationError:
                continue  # cut short by a crash; that question is asked again
            self._lines.setdefault(line.key, []).append(line)

    def answers(self, key: str) -> list[Line]:
        """The newest first."""
        return self._lines.get(key, [])[::-1]

    def add(self, line: Line) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._path.open("ab") as file:
            file.write(b"\n" * self._torn + line.model_dump_json().encode() + b"\n")
        self._torn = False
        self._lines.setdefault(line.key, []).append(line)
