"""Kinds of value that several tables share."""

from pathlib import Path
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, ValidationInfo

from agentd.actuation.keys import parse_chord
from agentd.agent.config.intents import MAX_SECONDS
from agentd.perception import geometry
from agentd.tomlfile import Table, fold_keys


class ConfigTable(Table):
    planned: ClassVar[frozenset[str]] = frozenset()
    """Keys that are reserved for features that do not exist yet."""

    @classmethod
    def explain_unknown(cls, key: str, known: list[str]) -> str:
        if key in cls.planned:
            return f"'{key}' is not supported by this version of agentd. Remove it."
        return super().explain_unknown(key, known)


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


def beside_config(path: str, info: ValidationInfo) -> str:
    """Paths that begin with ~ or a variable are left for the game's environment to complete."""
    if path.startswith(("~", "$", "%")) or not info.context:
        return path
    return str(Path(info.context["folder"], path))


Names = BeforeValidator(_named)
"""For tables whose keys are the user's own names, which match in any case."""
Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Name = Annotated[Words, AfterValidator(str.casefold)]
WordList = Annotated[tuple[Words, ...], BeforeValidator(as_list, json_schema_input_type=str | list[str])]
Region = Annotated[geometry.Region, AfterValidator(_region)]
Colour = Annotated[str, Field(pattern=r"^#[0-9a-fA-F]{6}$")]
Key = Annotated[str, AfterValidator(_key)]
FilePath = Annotated[Words, AfterValidator(beside_config)]
Seconds = Annotated[float, Field(gt=0, le=MAX_SECONDS)]
