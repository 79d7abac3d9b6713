"""Conditions and sensors, as a config writes them."""

import glob
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from agentd.config.fields import (
    Colour,
    FilePath,
    Name,
    Region,
    Words,
    any_case,
    as_list,
    beside_config,
)
from agentd.errors import UsageError
from agentd.perception.images import read_image
from agentd.tomlfile import Table

MAX_DEPTH = 16
# Each kind of condition, with the keys that may stand beside it.
_KINDS = {
    "text": {"region"},
    "no_text": {"region"},
    "image": {"region"},
    "checked": set(),
    "unchecked": set(),
    "sensor": {"above", "below", "rises", "falls"},
    "cell": {"shows"},
    "file": {"contains"},
    "window": set(),
    "all": set(),
    "any": set(),
}
_SENSOR_KINDS = {
    "number": {"decimal", "suffixes"},
    "colour": {"region", "tolerance", "position", "near", "offset"},
    "image": {"region", "position", "near", "offset"},
    "motion": {"tolerance"},
}


def _readable(path: str) -> str:
    path = str(Path(os.path.expandvars(path)).expanduser())
    try:
        read_image(Path(path))
    except UsageError as error:
        raise ValueError(str(error)) from error
    return path


def _letters(suffix: str) -> str:
    if not suffix.isalpha():
        raise ValueError("write only the letters that follow the number, such as Qa.")
    return suffix


Template = Annotated[FilePath, AfterValidator(_readable)]
_Suffix = Annotated[str, AfterValidator(_letters)]
_Offset = Annotated[float, Field(ge=-1, le=1)]


class Condition(Table):
    """True, false or unknown. Unknown satisfies nothing."""

    text: Words | None = Field(None, description="These whole words are on screen.")
    no_text: Words | None = Field(None, description="These words are not on screen.")
    image: Template | None = Field(None, description="This template picture is on screen.")
    region: Region | None = Field(None, description="Where to look, as fractions of the window.")
    checked: Words | None = Field(None, description="The checkbox with this label is ticked.")
    unchecked: Words | None = Field(None, description="The checkbox with this label is not ticked.")
    sensor: Name | None = Field(None, description="This sensor's reading is above or below a limit.")
    above: float | None = None
    below: float | None = None
    rises: Literal[True] | None = Field(
        None, description="In an expect: it reads more than before the action."
    )
    falls: Literal[True] | None = Field(
        None, description="In an expect: it reads less than before the action."
    )
    cell: Words | None = Field(None, description='A cell of a grid, such as "board column 1 row 6".')
    shows: str | None = Field(None, description='What the cell must show: a state, its text, or "".')
    file: Words | None = Field(None, description="A file that matches this glob was written during the run.")
    contains: str | None = Field(None, description="Text that the file must contain.")
    window: Annotated[Literal["closed"], BeforeValidator(any_case)] | None = Field(
        None, description="The game closed, with exit status 0."
    )
    all: Annotated[tuple["Condition", ...], BeforeValidator(as_list), Field(min_length=1)] | None = None
    any: Annotated[tuple["Condition", ...], BeforeValidator(as_list), Field(min_length=1)] | None = None

    @field_validator("file")
    @classmethod
    def _pattern(cls, pattern: str | None, info: ValidationInfo) -> str | None:
        if pattern is None:
            return None
        # The config's own folder may have brackets in its name, which are no pattern.
        whole, folder = beside_config(pattern, info), beside_config(".", info)
        return (
            glob.escape(folder) + whole[len(folder) :]
            if whole != pattern and whole.startswith(folder)
            else whole
        )

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        kinds = [kind for kind in _KINDS if getattr(self, kind) is not None]
        if len(kinds) != 1:
            raise ValueError(f"give exactly one of {', '.join(_KINDS)}. Join several with all = [...].")
        if stray := self.model_fields_set - _KINDS[kinds[0]] - {kinds[0]}:
            raise ValueError(f"'{min(stray)}' does not go with '{kinds[0]}'. Remove it.")
        limits = (self.above is not None or self.below is not None, self.rises, self.falls)
        if self.sensor and sum(map(bool, limits)) != 1:
            raise ValueError("a sensor needs a limit. Add above or below, or else one of rises and falls.")
        if self.cell and self.shows is None:
            raise ValueError("say what the cell must show. Add shows.")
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

    @property
    def is_of_absence(self) -> bool:
        """Whether it could hold merely because something is hidden."""
        return any(
            leaf.no_text or (leaf.sensor and leaf.above is None and not leaf.rises) for leaf in self.leaves()
        )

    @property
    def reads_labels(self) -> bool:
        """Whether a cursor or a tooltip could get in its way."""
        return any(leaf.text or leaf.no_text or leaf.checked or leaf.unchecked for leaf in self.leaves())

    @property
    def is_relative(self) -> bool:
        return any(leaf.rises or leaf.falls for leaf in self.leaves())

    def pinned(self, before: Callable[[str], float | None]) -> "Condition":
        """With the readings from before an action as the limits of `rises` and `falls`."""
        if parts := self.all or self.any:
            return self.model_copy(
                update={"all" if self.all else "any": tuple(p.pinned(before) for p in parts)}
            )
        if not (self.sensor and self.is_relative) or (reading := before(self.sensor)) is None:
            return self
        return self.model_copy(
            update={"rises": None, "falls": None, "above" if self.rises else "below": reading}
        )

    def __str__(self) -> str:
        if parts := self.all or self.any:
            return "(" + (" and " if self.all else " or ").join(map(str, parts)) + ")"
        fields = self.model_dump(exclude_none=True, exclude={"region"})
        return " ".join(
            key if value is True else f"{key} {value:g}" if isinstance(value, float) else f"{key} '{value}'"
            for key, value in fields.items()
        )


class Sensor(Table):
    """A reading taken from the picture."""

    number: Region | None = Field(
        None, description="Read the first number in this region; a time in seconds."
    )
    decimal: Literal[".", ","] | None = Field(
        None, description="The game's decimal mark. It settles a number such as 48.200."
    )
    suffixes: dict[_Suffix, Annotated[float, Field(gt=0, allow_inf_nan=False)]] | None = Field(
        None, description="What the letters after a number multiply it by; 1 for a unit. Case matters."
    )
    colour: Colour | None = Field(
        None, description="Read the share of the region's pixels that have this colour, as #rrggbb."
    )
    image: Template | None = Field(None, description="Read where this template picture is.")
    motion: Region | None = Field(None, description="Read the share of this region that is changing.")
    region: Region = (0.0, 0.0, 1.0, 1.0)
    tolerance: int = Field(30, ge=0, le=255, description="How far a channel may be off, or may waver.")
    position: Annotated[Literal["x", "y"], BeforeValidator(any_case)] | None = Field(
        None, description="Read this coordinate of the template, or of the colour's largest patch."
    )
    near: Name | None = Field(None, description="A position sensor that the region moves with.")
    offset: tuple[_Offset, _Offset, _Offset, _Offset] | None = Field(
        None, description="The region, measured from where the sensor named by near is."
    )
    when: Condition | None = Field(None, description="Outside this condition the reading is unknown.")

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        kinds = [kind for kind in _SENSOR_KINDS if getattr(self, kind) is not None]
        if len(kinds) != 1:
            raise ValueError(f"give exactly one of {', '.join(_SENSOR_KINDS)}.")
        if stray := self.model_fields_set - _SENSOR_KINDS[kinds[0]] - {kinds[0], "when"}:
            raise ValueError(f"'{min(stray)}' does not go with '{kinds[0]}'. Remove it.")
        if (self.near is None) != (self.offset is None) or (self.near and "region" in self.model_fields_set):
            raise ValueError("give either a region, or both near and offset.")
        if self.offset and not (self.offset[0] < self.offset[2] and self.offset[1] < self.offset[3]):
            raise ValueError("write the offset as [x0, y0, x1, y1], with x0 < x1 and y0 < y1.")
        return self

    @property
    def finds(self) -> bool:
        """Whether it reads where something is."""
        return bool(self.image or self.position)

    def sources(self) -> set[str]:
        """The sensors that this one needs."""
        names = [self.near, *(leaf.sensor for leaf in (self.when.leaves() if self.when else ()))]
        return {name for name in names if name}
