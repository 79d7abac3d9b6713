"""Asks a server which model it runs, so that the model is asked in the way that suits it."""

import re
from pathlib import PureWindowsPath
from typing import Any
from urllib.parse import urlsplit

import structlog
from pydantic import BaseModel, ValidationError

from agentd.errors import ModelError
from agentd.inference.presets import Preset, Server, load_preset, preset_names
from agentd.inference.server.connection import BusyError, Call

LOAD_TIMEOUT_S = 600
LISTED_NAMES = 10


class _ListedModel(BaseModel):
    id: str


class _Listing(BaseModel):
    data: list[_ListedModel]


class _Slot(BaseModel):
    n_ctx: int = 0


class _Properties(BaseModel):
    """What only llama-server tells."""

    model_path: str = ""
    modalities: dict[str, Any] = {}
    default_generation_settings: _Slot = _Slot()


def identify(preset: Preset) -> Preset:
    """Completes a server's preset. A bare address takes after the built-in preset for the server's model."""
    if not (server := preset.server):
        return preset
    model = _choose(_listing(server.url, preset.timeout_s), server, preset)
    told = _properties(server.url, preset.timeout_s)
    known = _recognise(f"{model} {told.model_path}")
    vision = told.modalities.get("vision") if server.vision is None else server.vision
    room = told.default_generation_settings.n_ctx
    if not preset.name:
        name = known.name if known else PureWindowsPath(model).name
        preset = known or Preset(format=1, server=server, marked_image=True, context=room or preset.context)
        preset = preset.model_copy(update={"name": f"{name}@{urlsplit(server.url).netloc}"})
    elif known and preset.files.repository and known.files != preset.files:
        raise ModelError(
            f"The server at {server.url} runs '{known.name}', not '{preset.name}'. Name that model, or none."
        )
    # With the model's name in the preset, what was calibrated for one model does not serve the next.
    served = server.model_copy(update={"model": model, "vision": vision})
    preset = preset.model_copy(
        update={"server": served, "context": min(preset.context, room or preset.context)}
    )
    return preset.model_copy(update={"marked_image": preset.marked_image and preset.vision})


def _listing(url: str, timeout_s: float) -> list[str]:
    try:
        reply = Call(url, timeout_s).request("/v1/models")
    except BusyError:
        structlog.get_logger().info("waiting for the server to load its model", server=url, notice=True)
        reply = Call(url, LOAD_TIMEOUT_S, LOAD_TIMEOUT_S).request("/v1/models")
    try:
        return [entry.id for entry in _Listing.model_validate(reply).data]
    except ValidationError as error:
        raise ModelError(
            f"The server at {url} lists no models in OpenAI's way. Check the address, and load a model."
        ) from error


def _properties(url: str, timeout_s: float) -> _Properties:
    try:
        return _Properties.model_validate(Call(url, timeout_s).request("/props"))
    except (ValidationError, ModelError):
        return _Properties()


def _choose(names: list[str], server: Server, preset: Preset) -> str:
    if server.model:
        fitting = [name for name in names if name == server.model]
    elif len(names) > 1 and preset.files.repository:
        fitting = [name for name in names if (known := _recognise(name)) and known.files == preset.files]
    else:
        fitting = names
    if len(fitting) == 1:
        return fitting[0]
    lack = f"has no model '{server.model}'" if server.model else f"has {len(names)} models"
    raise ModelError(
        f"The server at {server.url} {lack}. Name one with --model, or as `model` under [server]. "
        f"It has: {', '.join(names[:LISTED_NAMES]) or 'none'}."
    )


def _recognise(description: str) -> Preset | None:
    """Servers spell a model's name in many ways, but keep its letters and digits."""
    for preset in map(load_preset, preset_names()):
        if preset.files.repository:
            family = _letters(preset.files.repository.partition("/")[2]).partition("instruct")[0]
            if re.search(f"{family}(?!thinking)", _letters(description)):
                return preset
    return None


def _letters(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.casefold())
