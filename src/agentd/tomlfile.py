"""Reads the text files that people type, and explains what is wrong with them."""

import difflib
import io
import json
import re
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from agentd.errors import UsageError

MAX_TOML_BYTES = 1_000_000
_MOST_PROBLEMS = 20


def suggestion(word: str, known: Iterable[str]) -> str:
    """A question to append to an error, or nothing when no known word is close."""
    close = difflib.get_close_matches(word.casefold(), list(known), n=1)
    return f" Did you mean '{close[0]}'?" if close else ""


class Table(BaseModel):
    """A TOML table whose keys may be in any case, and that refuses keys it does not know."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        known = [field.alias or name for name, field in cls.model_fields.items()]
        table = fold_keys(data)
        for key in table:
            if key not in known:
                raise ValueError(cls.explain_unknown(key, known))
        return table

    @classmethod
    def explain_unknown(cls, key: str, known: list[str]) -> str:
        return f"unknown field '{key}'." + (suggestion(key, known) or f" The fields are: {', '.join(known)}.")


T = TypeVar("T", bound=Table)


def fold_keys(table: dict[str, Any]) -> dict[str, Any]:
    folded: dict[str, Any] = {}
    for key, value in table.items():
        if key.casefold() in folded:
            raise ValueError(f"'{key}' is given twice, in different letter case. Remove one.")
        folded[key.casefold()] = value
    return folded


def read_text(path: Path, max_bytes: int) -> str:
    """Text as editors save it: UTF-8 or UTF-16, with or without a BOM, and with any line ending."""
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    if len(data) > max_bytes:
        raise UsageError(f"{path} is over the limit of {max_bytes:,} bytes. Split it, or check the path.")
    try:
        return io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data)).read()
    except UnicodeDecodeError as error:
        line = data[: error.start].count(b"\n") + 1
        raise UsageError(f"{path}, line {line}: this is not UTF-8 text. Save the file as UTF-8.") from error


def read_lines(path: Path, max_bytes: int) -> list[tuple[str, str]]:
    """Each line that is not blank, after the words that say where it stands."""
    lines = enumerate(read_text(path, max_bytes).split("\n"), 1)
    return [(f"{path}, line {number}", line) for number, line in lines if line.strip()]


def load_table(path: Path, model: type[T]) -> T:
    """Validators find the file's folder, for relative paths, under `folder` in their context."""
    text = read_text(path, MAX_TOML_BYTES)
    try:
        return model.model_validate(tomllib.loads(text), context={"folder": path.resolve().parent})
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path}: {error}. {_syntax_hint(text, str(error))}") from error
    except RecursionError as error:
        raise UsageError(f"{path}: tables are nested too deeply. Flatten them.") from error
    except ValidationError as error:
        raise UsageError("\n".join(f"{path}: {problem}" for problem in problems(error))) from error


def problems(error: ValidationError) -> list[str]:
    """One line for each fault: the field, then the cause."""
    lines = []
    for item in error.errors()[:_MOST_PROBLEMS]:
        field = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in item["loc"])
        cause = item["msg"].removeprefix("Value error, ")
        if item["type"] == "missing":
            cause = "this is required. Add it."
        elif item["type"] != "value_error":
            cause = f"{cause[0].lower()}{cause[1:]}, not {item['input']!r:.60}."
        lines.append(f"{field.lstrip('.')}: {cause}" if field else cause)
    more = error.error_count() - len(lines)
    return [*lines, f"and {more:,} more."] if more else lines


def _syntax_hint(text: str, message: str) -> str:
    found = re.search(r"line (\d+)", message)
    line = text.split("\n")[int(found[1]) - 1] if found else text.rstrip().rpartition("\n")[2]
    if re.search("[“”‘’„]", line):
        return 'The line has curly quotes; use straight ones (").'
    if "\u00a0" in line:
        return "The line has a no-break space, as web pages give; type its spaces again."
    if "\\" in line:
        return "For a Windows path use single quotes ('C:\\Games\\game.exe') or forward slashes."
    return f"This is not valid TOML; correct the line: {line.strip():.100}"
