"""A preset says where a model's files are and how the model likes to be asked."""

from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from agentd.errors import UsageError
from agentd.tomlfile import Table, fold_keys, load_table, suggestion

SHIPPED = Path(__file__).with_name("shipped")
PATHS = ("marks", "direct", "grid", "refine")
"""The ways of turning words into a point."""
Share = Annotated[float, Field(ge=0, le=1)]


class Files(Table):
    repository: str | None = Field(None, pattern=r"^[\w.-]+/[\w.-]+$")
    """On the hub. Without one, `model` and `projector` are paths on this computer."""
    licence: str = "not stated in the preset"
    model: str | None = None
    projector: str | None = None
    convert: bool = False
    """The repository holds a SmolVLM as safetensors, from which both files are made."""

    @field_validator("model", "projector")
    @classmethod
    def _beside_the_preset(cls, name: str | None, info: ValidationInfo) -> str | None:
        if name is None or not info.context:
            return name
        if info.data.get("repository"):
            if PureWindowsPath(name).anchor or ".." in PureWindowsPath(name).parts:  # either kind of slash
                raise ValueError("give a path inside the repository, or remove `repository`.")
            return name
        return str(info.context["folder"] / Path(name).expanduser())

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.convert and (self.model or self.projector or not self.repository):
            raise ValueError("`convert` takes a `repository`, and neither `model` nor `projector`.")
        if not self.convert and not self.model:
            raise ValueError('name the GGUF file, as in model = "model.gguf".')
        return self


class Chat(Table):
    """What surrounds a question. Control tokens count as such here, and only here."""

    prefix: str
    suffix: str
    space: bool = False
    """A space follows the prefix and the suffix, and joins the word after it as one token."""


class Coordinates(Table):
    """How the model writes a point."""

    scale: Literal[1000, 999, 100, 1, "pixels"] = 1000
    """The value at the right and bottom edges; pixels are those of the image as the model is sent it."""
    order: Literal["xy", "yx"] = "xy"


class Preset(Table):
    format: Literal[1]
    name: str = ""
    """The file's name, unless the file gives one."""
    base: str | None = None
    files: Files
    chat: Chat | None = None
    """None takes the framing from the model's own template."""
    context: int = Field(8192, ge=256, le=1_048_576)
    """In tokens."""
    timeout_s: float = Field(120, gt=0, le=86_400)
    """A call that takes longer counts as hung."""
    gpu_layers: int = Field(-1, ge=-1, le=9999)
    """-1 puts every layer on the GPU, where llama.cpp has one."""
    image_size: int = Field(1024, ge=32, le=4096)
    """The side, in pixels, of the square that an image is stretched to."""
    shortlist: int | None = Field(None, ge=1)
    """How many ranked marks the model is shown. None shows all, and then the model decides."""
    vote_weight: float = Field(1.0, ge=0)
    """Of the model's vote, beside the ranking."""
    marked_image: bool = False
    """The marks question carries the marked picture."""
    coordinates: Coordinates = Coordinates()
    preference: dict[str, Share] = Field(default_factory=dict)
    """Each grounding path's expected share of successes. 0 switches it off; one left out is unmeasured."""

    @property
    def vision(self) -> bool:
        return self.files.convert or self.files.projector is not None

    @model_validator(mode="before")
    @classmethod
    def _inherit(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        table = fold_keys(data)
        if not isinstance(base := table.get("base"), str):
            return table
        if base.casefold() not in preset_names():
            raise ValueError(f"base: {_unknown(base)}")
        # What was measured on the base's files says nothing about other files.
        own = ("name", "format", "preference") if "files" in table else ("name", "format")
        return {key: value for key, value in load_preset(base) if key not in own} | table

    @field_validator("preference")
    @classmethod
    def _known_paths(cls, preference: dict[str, float]) -> dict[str, float]:
        preference = fold_keys(preference)
        for name in preference:
            if name not in PATHS:
                raise ValueError(f"unknown path '{name}'. The paths are: {', '.join(PATHS)}.")
        return preference

    @field_validator("shortlist", mode="before")
    @classmethod
    def _all(cls, value: Any) -> Any:
        return None if isinstance(value, str) and value.casefold() == "all" else value

    @model_validator(mode="after")
    def _can_see(self) -> Self:
        if self.marked_image and not self.vision:
            raise ValueError("marked_image needs a model that sees. Name its `projector` under [files].")
        return self


def preset_names() -> list[str]:
    return sorted(path.stem for path in SHIPPED.glob("*.toml"))


def load_preset(name_or_file: str) -> Preset:
    if name_or_file.casefold() in preset_names():
        path = SHIPPED / f"{name_or_file.casefold()}.toml"
    else:
        path = Path(name_or_file)
        if path.suffix.casefold() == ".gguf":
            raise UsageError(f"{path} is not a preset. Write a preset file that names it as [files] model.")
        if path.suffix.casefold() != ".toml" and len(path.parts) < 2:
            raise UsageError(f"{_unknown(name_or_file)} Or give the path of a .toml preset file.")
    try:
        preset = load_table(path, Preset)
    except UsageError as error:
        raise UsageError(f"{error}\n{_listing()}") from error
    return preset.model_copy(update={"name": preset.name or path.stem})


def _unknown(name: str) -> str:
    return f"There is no model preset '{name}'.{suggestion(name, preset_names())} {_listing()}"


def _listing() -> str:
    return f"The built-in presets are: {', '.join(preset_names())}."
