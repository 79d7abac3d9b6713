"""Conditions and sensors, as a config writes them."""

import glob
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from agentd.agent.config.fields import ConfigTable, FilePath, Name, Region, Words, as_list, beside_config
from agentd.errors import UsageError
from agentd.perception.images import read_image

MAX_DEPTH = 16
# Each kind of condition, with the keys that may stand beside it.
_KINDS = {
    "text": {"region"},
    "no_text": {"region"},
    "image": {"region"},
    "sensor": {"above", "below"},
    "file": {"contains"},
    "window": set(),
    "all": set(),
    "any": set(),
}


class Condition(ConfigTable):
    """True, false or unknown. Unknown satisfies nothing."""

    planned = frozenset({"checked", "unchecked"})

    text: Words | None = Field(None, description="These whole words are on screen.")
    no_text: Words | None = Field(None, description="These words are not on screen.")
    image: FilePath | None = Field(None, description="This template picture is on screen.")
    region: Region | None = Field(None, description="Where to look, as fractions of the window.")
    sensor: Name | None = Field(None, description="This sensor's reading is above or below a limit.")
    above: float | None = None
    below: float | None = None
    file: Words | None = Field(None, description="A file that matches this glob was written during the run.")
    contains: str | None = Field(None, description="Text that the file must contain.")
    window: Literal["closed"] | None = Field(None, description="The game closed, with exit status 0.")
    all: Annotated[tuple["Condition", ...], BeforeValidator(as_list), Field(min_length=1)] | None = None
    any: Annotated[tuple["Condition", ...], BeforeValidator(as_list), Field(min_length=1)] | None = None

    @field_validator("window", mode="before")
    @classmethod
    def _any_case(cls, value: Any) -> Any:
        return value.casefold() if isinstance(value, str) else value

    @field_validator("file")
    @classmethod
    def _pattern(cls, pattern: str, info: ValidationInfo) -> str:
        # The config's own folder may have brackets in its name, which are no pattern.
        whole, folder = beside_config(pattern, info), beside_config(".", info)
        return (
            glob.escape(folder) + whole[len(folder) :]
            if whole != pattern and whole.startswith(folder)
            else whole
        )

    @field_validator("image")
    @classmethod
    def _readable(cls, path: str) -> str:
        path = str(Path(os.path.expandvars(path)).expanduser())
        try:
            read_image(Path(path))
        except UsageError as error:
            raise ValueError(str(error)) from error
        return path

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        kinds = [kind for kind in _KINDS if kind in self.model_fields_set]
        if len(kinds) != 1:
            raise ValueError(f"give exactly one of {', '.join(_KINDS)}. Join several with all = [...].")
        if stray := self.model_fields_set - _KINDS[kinds[0]] - {kinds[0]}:
            raise ValueError(f"'{min(stray)}' does not go with '{kinds[0]}'. Remove it.")
        if self.sensor and self.above is None and self.below is None:
            raise ValueError("a sensor needs a limit. Add above or below.")
        if self.depth() > MAX_DEPTH:
            raise ValueError(f"conditions nest at most {MAX_DEPTH} deep. Flatten them.")
        return self

    def depth(self) -> int:
        return 1 + max((part.depth() for part in self.all or self.any or ()), default=0)

    def leaves(self) -> Iterator["Condition"]:
        if parts := self.all or self.any:
            for part in parts:
                yield from part.leaves()
        else:
            yield self

    def __str__(self) -> str:
        if parts := self.all or self.any:
            return "(" + (" and " if self.all else " or ").join(map(str, parts)) + ")"
        fields = self.model_dump(exclude_none=True, exclude={"region"})
        return " ".join(
            f"{key} {value:g}" if isinstance(value, float) else f"{key} '{value}'"
            for key, value in fields.items()
        )


class Sensor(ConfigTable):
    """A reading taken from the picture."""

    number: Region | None = Field(None, description="Read the first number in this region.")
    colour: Annotated[str, Field(pattern=r"^#[0-9a-fA-F]{6}$")] | None = Field(
        None, description="Read the share of the region's pixels that have this colour, as #rrggbb."
    )
    region: Region = (0.0, 0.0, 1.0, 1.0)
    tolerance: int = Field(30, ge=0, le=255, description="How far each channel may be from the colour.")
    when: Condition | None = Field(None, description="Outside this condition the reading is unknown.")

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (self.number is None) == (self.colour is None):
            raise ValueError("give exactly one of number and colour.")
        if self.number and (stray := self.model_fields_set & {"region", "tolerance"}):
            raise ValueError(f"'{min(stray)}' does not go with 'number'. Remove it.")
        return self
