"""Kinds of value that several tables share."""

import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, ValidationInfo

from agentd.actuation.keys import parse_chord
from agentd.config.intents import MAX_SECONDS
from agentd.perception import geometry
from agentd.tomlfile import fold_keys

_ESCAPES = re.compile(r"[\b\t\n\f\r]")


def as_list(value: Any) -> Any:
    return [value] if isinstance(value, str | dict) else value


def _named(value: Any) -> Any:
    return fold_keys(value) if isinstance(value, dict) else value


def _region(region: geometry.Region) -> geometry.Region:
    x0, y0, x1, y1 = region
    if not (0 <= x0 < x1 <= 1 and 0 <= y0 < y1 <= 1):
        raise ValueError(
            "write [x0, y0, x1, y1] as fractions of the window (0 to 1), with x0 < x1 and y0 < y1."
        )
    return region


def _key(name: str) -> str:
    return "+".join(parse_chord(name))


def unescaped(path: str) -> str:
    r"""TOML reads "C:\bin\run.exe" without complaint, as a backspace and a carriage return."""
    if _ESCAPES.search(path):
        raise ValueError(
            f"a backslash in {path!r:.80} was read as an escape. For a Windows path use single quotes "
            "('C:\\Games\\game.exe') or forward slashes."
        )
    return path


def any_case(value: Any) -> Any:
    return value.casefold() if isinstance(value, str) else value


def _digit_key(value: Any) -> Any:
    return str(value) if type(value) is int else value


def beside_config(path: str, info: ValidationInfo) -> str:
    """Paths that begin with ~ or a variable are left for the game's environment to complete."""
    if unescaped(path).startswith(("~", "$", "%")) or not info.context:
        return path
    return str(Path(info.context["folder"], path))


Names = BeforeValidator(_named)
"""For tables whose keys are the user's own names, which match in any case."""
Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Name = Annotated[Words, AfterValidator(str.casefold)]
WordList = Annotated[tuple[Words, ...], BeforeValidator(as_list, json_schema_input_type=str | list[str])]
Region = Annotated[geometry.Region, AfterValidator(_region)]
Colour = Annotated[str, Field(pattern=r"^#[0-9a-fA-F]{6}$")]
Key = Annotated[str, BeforeValidator(_digit_key), AfterValidator(_key)]
FilePath = Annotated[Words, AfterValidator(beside_config)]
Seconds = Annotated[float, Field(gt=0, le=MAX_SECONDS)]
