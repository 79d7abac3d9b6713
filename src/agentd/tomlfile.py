"""Reads the text files that people type, explains what is wrong with them, and adds to them."""

import difflib
import io
import json
import os
import re
import shutil
import tomllib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self, TypeVar

import tomlkit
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
    return parse_table(read_text(path, MAX_TOML_BYTES), path, model)


def parse_table(text: str, path: Path, model: type[T]) -> T:
    """Validators find the file's folder, for relative paths, under `folder` in their context."""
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


def table_text(keys: tuple[str, str], table: Mapping[str, Any]) -> str:
    """As a person would write it: each value on its key's line, and each of the `steps` on its own."""
    written = tomlkit.table()
    for key, value in table.items():
        written.add(key, _inline(value).multiline(True) if key == "steps" else _inline(value))
    return tomlkit.dumps({keys[0]: {keys[1]: written}}).strip() + "\n"


def _inline(value: Any) -> Any:
    if isinstance(value, dict):
        pairs = (f"{tomlkit.key(key).as_string()} = {_inline(v).as_string()}" for key, v in value.items())
        return tomlkit.value(f"{{ {', '.join(pairs)} }}")
    if isinstance(value, list | tuple):
        return tomlkit.array(f"[{', '.join(_inline(item).as_string() for item in value)}]")
    is_literal = isinstance(value, str) and '"' in value and "'" not in value and value.isprintable()
    return tomlkit.string(value, literal=True) if is_literal else tomlkit.item(value)  # spares backslashes


@dataclass(frozen=True)
class TomlFile:
    """A valid file, with the encoding and the line endings that its editor gave it."""

    text: str
    encoding: str
    mark: str
    """The byte order mark, if it has one."""

    @classmethod
    def read(cls, path: Path) -> Self:
        data = path.read_bytes()
        encoding = json.detect_encoding(data).removesuffix("-sig")
        if encoding in ("utf-16", "utf-32"):  # by its mark
            encoding += "-le" if data[0] == 0xFF else "-be"
        text = re.sub(r"\r(?!\n)", "\n", data.decode(encoding))  # as `read_text` takes it; TOML does not
        return cls(text.removeprefix("\ufeff"), encoding, "\ufeff" * text.startswith("\ufeff"))

    def with_table(self, keys: tuple[str, str], table: Mapping[str, Any]) -> Self:
        """It goes at the end, so that nothing that was there moves."""
        outer = next((key for key in tomllib.loads(self.text) if key.casefold() == keys[0]), keys[0])
        added = "\n" * (2 - self.text.endswith("\n")) + table_text((outer, keys[1]), table)
        text = self.text + (added.replace("\n", "\r\n") if "\r\n" in self.text else added)
        try:
            tomllib.loads(text)
        except tomllib.TOMLDecodeError:  # the outer table stands in braces, which nothing later can add to
            document: Any = tomlkit.parse(self.text)
            document[outer][keys[1]] = _inline(dict(table))
            text = tomlkit.dumps(document)
        return replace(self, text=text)

    def write(self, path: Path) -> None:
        """Whole or not at all, even on a full disk."""
        path = path.resolve()
        draft = path.with_name(f".{path.name}.{os.getpid()}")
        try:
            with draft.open("xb") as file:
                file.write((self.mark + self.text).encode(self.encoding))
            with suppress(FileNotFoundError):
                shutil.copymode(path, draft)
            draft.replace(path)
        finally:
            with suppress(OSError):
                draft.unlink()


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
