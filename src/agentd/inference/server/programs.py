"""What llama-server, Ollama and LM Studio tell about a model. OpenAI's interface has no word for it."""

import contextlib
from collections.abc import Callable
from typing import Any, NamedTuple
from urllib.parse import quote

from agentd.errors import ModelError
from agentd.inference.server.connection import Call

_Request = Callable[..., Any]


class Facts(NamedTuple):
    context: int = 0
    """0 is unknown. Ollama and LM Studio know it only once they have loaded the model."""
    vision: bool | None = None
    path: str = ""


def facts_of(url: str, model: str, timeout_s: float) -> Facts:
    for program in (_llama_server, _ollama, _lm_studio):
        # Any other program refuses the path, or answers with something else.
        with contextlib.suppress(ModelError, LookupError, TypeError, ValueError, AttributeError):
            return program(Call(url, timeout_s).request, model)
    return Facts()


def _llama_server(request: _Request, model: str) -> Facts:
    told = request(f"/props?model={quote(model, safe='')}")
    vision = told.get("modalities", {}).get("vision")
    context = int(told["default_generation_settings"]["n_ctx"])
    return Facts(context, None if vision is None else bool(vision), str(told.get("model_path", "")))


def _ollama(request: _Request, model: str) -> Facts:
    loaded = {entry["name"]: entry for entry in request("/api/ps")["models"] or ()}
    capabilities = request("/api/show", {"model": model})["capabilities"]
    return Facts(int(loaded.get(model, {}).get("context_length", 0)), "vision" in capabilities)


def _lm_studio(request: _Request, model: str) -> Facts:
    entry = {entry["id"]: entry for entry in request("/api/v0/models")["data"]}[model]
    return Facts(int(entry.get("loaded_context_length") or 0), entry["type"] == "vlm")
