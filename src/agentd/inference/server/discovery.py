"""Asks a server which model it runs, so that the model is asked in the way that suits it."""

import re
from pathlib import PureWindowsPath
from urllib.parse import urlsplit

import structlog
from pydantic import BaseModel, ValidationError

from agentd.errors import ModelError
from agentd.inference.presets import Preset, Server, load_preset, preset_names
from agentd.inference.server.connection import BusyError, Call
from agentd.inference.server.programs import facts_of

LOAD_TIMEOUT_S = 600
LISTED_NAMES = 10
OLLAMA_MODEL = "With Ollama, run `ollama pull qwen3-vl:4b-instruct`, and pass that name as --model."


class _ListedModel(BaseModel):
    id: str


class _Listing(BaseModel):
    data: list[_ListedModel] | None
    """Ollama lists no models as null."""


def identify(preset: Preset) -> Preset:
    """Completes a server's preset. A bare address takes after the built-in preset for the server's model."""
    if not (server := preset.server):
        return preset
    model = _choose(_listing(server.url, preset.timeout_s), server, preset)
    told = facts_of(server.url, model, preset.timeout_s)
    known = _recognise(f"{model} {told.path}")
    vision = told.vision if server.vision is None else server.vision
    room = told.context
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
        return [entry.id for entry in _Listing.model_validate(reply).data or ()]
    except ValidationError as error:
        raise ModelError(
            f"The server at {url} lists no models in OpenAI's way. Check the address, and load a model."
        ) from error


def _choose(names: list[str], server: Server, preset: Preset) -> str:
    if server.model:
        fitting = [name for name in names if name in (server.model, f"{server.model}:latest")]
    elif len(names) > 1 and preset.files.repository:
        fitting = [name for name in names if (known := _recognise(name)) and known.files == preset.files]
        fitting = [name for name in fitting if "instruct" in name.casefold()] or fitting  # the others think
    else:  # LM Studio always lists an embedding model
        fitting = [name for name in names if "embed" not in name.casefold()] or names
    if len(fitting) == 1:
        return fitting[0]
    if not names:
        raise ModelError(f"The server at {server.url} has no model. Load one. {OLLAMA_MODEL}")
    lack = f"has no model '{server.model}'" if server.model else f"has {len(names)} models"
    raise ModelError(
        f"The server at {server.url} {lack}. Name one with --model, or as `model` under [server]. "
        f"It has: {', '.join(names[:LISTED_NAMES])}."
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
