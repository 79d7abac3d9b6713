"""A preset says where a model's files are and how the model likes to be asked."""

from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, ValidationInfo, field_validator, model_validator

from agentd.errors import UsageError
from agentd.inference.memory import video_room_mb
from agentd.tomlfile import Table, fold_keys, load_table, suggestion

SHIPPED = Path(__file__).with_name("shipped")
AUTO, TINY, CAPABLE = "auto", "tiny", "qwen3-vl-4b"
"""The first is a name for whichever of the others suits this computer."""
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
    size_mb: int | None = Field(None, ge=0, exclude=True)
    """Of the download, for a listing that opens no connection. No calibration depends on it."""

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
        if self.model_fields_set and not self.convert and not self.model:
            raise ValueError('name the GGUF file, as in model = "model.gguf".')
        return self


class Server(Table):
    """An OpenAI-style server that runs the model."""

    url: str
    model: str | None = None
    """The server's name for it, where it has several."""
    grammar: Literal["auto", "gbnf", "json"] = "auto"
    vision: bool | None = None
    """None goes by what the server says, or else by the preset's files."""

    @field_validator("url")
    @classmethod
    def _plain_address(cls, url: str) -> str:
        return server_root(url)


class ImageTokens(Table):
    """The budget of a model that takes a picture in its own shape."""

    least: int = Field(ge=1)
    most: int = Field(le=16_384)
    side: int = Field(32, ge=8, le=256)
    """Of the square of pixels that makes one token."""

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.most < self.least:
            raise ValueError("`most` must not be below `least`.")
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
    files: Files = Files()
    """Empty only where there is a server."""
    server: Server | None = None
    """With one, nothing is downloaded or loaded here."""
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
    image_tokens: ImageTokens | None = None
    """With these, an image keeps its shape instead."""
    video_mb: int | None = Field(None, ge=0, exclude=True)
    """What the model takes with every layer on the GPU."""
    shortlist: int | None = Field(None, ge=1)
    """How many ranked marks the model is shown. None shows all, and then the model decides."""
    vote_weight: float = Field(1.0, ge=0)
    """Of the model's vote, beside the ranking."""
    marked_image: bool = False
    """The marks question carries the marked picture."""
    coordinates: Coordinates = Coordinates()
    grid: Literal["cells", "scores"] = "cells"
    """The grid path has this model name a cell, or the image-text model score every place."""
    preference: dict[str, Share] = Field(default_factory=dict)
    """Each grounding path's expected share of successes. 0 switches it off; one left out is unmeasured."""

    @property
    def vision(self) -> bool:
        if self.server and self.server.vision is not None:
            return self.server.vision
        return self.files.projector is not None or not self.files.model

    @model_validator(mode="before")
    @classmethod
    def _inherit(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        table = fold_keys(data)
        if not isinstance(base := table.get("base"), str):
            if not (table.get("files") or table.get("server")):
                raise ValueError("files: this is required, unless there is a [server] or a `base`. Add it.")
            return table
        if base.casefold() not in preset_names():
            raise ValueError(f"base: {_unknown(base)}")
        # What was measured on the base's files says nothing about other files.
        own = {"name", "format"} | ({"preference", "video_mb"} if "files" in table else set())
        own |= {"image_tokens"} if "image_size" in table else set()
        return {key: value for key, value in load_preset(base) if key not in own} | table

    @field_validator("files", mode="before")
    @classmethod
    def _not_empty(cls, files: Any) -> Any:
        return files or {"model": None}  # which `Files` explains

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
        if self.image_tokens and self.coordinates.scale == "pixels":
            raise ValueError('the scale "pixels" needs a fixed `image_size`. Remove `image_tokens`.')
        return self


def preset_names() -> list[str]:
    return sorted(path.stem for path in SHIPPED.glob("*.toml"))


def default_name() -> str:
    room = video_room_mb()
    return CAPABLE if room is not None and room >= (load_preset(CAPABLE).video_mb or 0) else TINY


def is_url(name: str) -> bool:
    return "://" in name


def is_file_name(name: str) -> bool:
    return not is_url(name) and (name.casefold().endswith(".toml") or len(Path(name).parts) > 1)


def model_name(model: str | None, url: str | None) -> str | None:
    """--model and --model-url as one MODEL."""
    if url is None:
        return model
    if not is_url(url):
        raise UsageError("--model-url takes a whole address, such as http://127.0.0.1:8080.")
    return f"{url}#{model}" if model else url


def server_root(url: str) -> str:
    """The address that /v1/chat/completions follows."""
    parts = urlsplit(url)
    if "@" in parts.netloc or parts.query:
        raise ValueError("a key in the address would be logged. Remove it, and set AGENTD_API_KEY.")
    plain = url.isascii() and url.isprintable() and " " not in url
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or not plain:
        raise ValueError("write an address such as http://127.0.0.1:8080.")
    path = parts.path.rstrip("/").removesuffix("/chat/completions").removesuffix("/v1")
    return f"{parts.scheme}://{parts.netloc}{path}"


def load_preset(name_or_file: str) -> Preset:
    """Opens no connection: `server.discovery.identify` completes the preset of a server."""
    if is_url(name_or_file):
        return _served(name_or_file)
    if name_or_file.casefold() == AUTO:
        return load_preset(default_name())
    if name_or_file.casefold() in preset_names():
        path = SHIPPED / f"{name_or_file.casefold()}.toml"
    else:
        path = Path(name_or_file)
        if path.suffix.casefold() == ".gguf":
            raise UsageError(f"{path} is not a preset. Write a preset file that names it as [files] model.")
        if not is_file_name(name_or_file):
            raise UsageError(f"{_unknown(name_or_file)} Or give the path of a .toml preset file.")
    try:
        preset = load_table(path, Preset)
    except UsageError as error:
        raise UsageError(f"{error}\n{_listing()}") from error
    return preset.model_copy(update={"name": preset.name or path.stem})


def _served(address: str) -> Preset:
    """After a # comes a preset that says how to ask the model, or else the server's name for the model."""
    url, _, name = address.partition("#")
    try:
        server = Server(url=server_root(url))
    except ValueError as error:
        raise UsageError(f"The model server's address is not usable: {error}") from error
    if name.casefold() in preset_names() or name.casefold().endswith(".toml"):
        preset = load_preset(name)
        return preset.model_copy(
            update={"server": (preset.server or server).model_copy(update={"url": server.url})}
        )
    wanted = None if name.casefold() in ("", AUTO) else name
    return Preset(format=1, server=server.model_copy(update={"model": wanted}))


def _unknown(name: str) -> str:
    return f"There is no model preset '{name}'.{suggestion(name, preset_names())} {_listing()}"


def _listing() -> str:
    return f"The built-in presets are: {', '.join(preset_names())}."
