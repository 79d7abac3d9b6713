"""Names for what is in the game's world, by words or by example picture."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from agentd.config.conditions import Template
from agentd.config.fields import Names, Words, as_list
from agentd.tomlfile import Table

ME = "me"
"""The name of what the player controls."""
_PICTURE_FILE = re.compile(r"\.(png|jpe?g|webp|bmp)$", re.IGNORECASE)
_ARTICLE = re.compile(r"^(the|an?|any|every) ")


class NamedThing(Table):
    """Either a description, or example pictures."""

    words: Words | None = Field(None, description='A description, such as "the small white thing".')
    image: Annotated[
        tuple[Template, ...], BeforeValidator(as_list, json_schema_input_type=str | list[str])
    ] = Field((), description="Pictures of it, beside the config file. Clear parts do not count.")

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if bool(self.words) == bool(self.image):
            raise ValueError('give either words, as in "the red ball", or { image = ["ball.png"] }.')
        if self.words and _PICTURE_FILE.search(self.words):
            raise ValueError(f"that is a picture's file. Write {{ image = [{self.words!r}] }}.")
        return self


def _as_table(value: Any) -> Any:
    if not isinstance(value, str | dict | NamedThing):
        raise ValueError('write a description, as in "the red ball", or { image = ["ball.png"] }.')
    return {"words": value} if isinstance(value, str) else value


def _distinct(things: dict[str, NamedThing]) -> dict[str, NamedThing]:
    names: dict[str, str] = {}
    for name in things:
        if not _plain(name):
            raise ValueError("a thing's name is empty. Give it one.")
        if (other := names.setdefault(_plain(name), name)) != name:
            raise ValueError(f"'{other}' and '{name}' read as the same name. Rename one.")
    return things


Things = Annotated[
    dict[str, Annotated[NamedThing, BeforeValidator(_as_table, json_schema_input_type=str | NamedThing)]],
    Names,
    AfterValidator(_distinct),
]


def thing_named(
    description: str, things: Mapping[str, NamedThing], plural: bool = False
) -> NamedThing | None:
    """The thing that "gem", "a gem" or "the gem" names; with `plural`, also "the gems"."""
    by_name, words = {_plain(name): thing for name, thing in things.items()}, _plain(description)
    forms = [words]
    if plural:
        forms += [words.removesuffix("s"), words.removesuffix("es"), re.sub("ies$", "y", words), f"{words}s"]
    return next((by_name[form] for form in forms if form in by_name), None)


def _plain(name: str) -> str:
    return _ARTICLE.sub("", " ".join(name.casefold().replace("_", " ").split()))
