"""Which model plays which role, as a config writes it."""

from typing import Annotated

from pydantic import AfterValidator, Field, ValidationInfo

from agentd.config.fields import Words, beside_config
from agentd.inference.presets import AUTO, is_file_name, is_url
from agentd.tomlfile import Table


def _model(name: str, info: ValidationInfo) -> str:
    if is_url(name):
        url, _, preset = name.partition("#")
        return f"{url}#{beside_config(preset, info)}" if preset.casefold().endswith(".toml") else name
    return beside_config(name, info) if is_file_name(name) else name.casefold()


ModelName = Annotated[Words, AfterValidator(_model)]


class Models(Table):
    """Each is a preset's name, a preset file or a server's address."""

    default: ModelName = Field(AUTO, description="For each role that names none; auto goes by the GPU.")
    policy: ModelName | None = Field(None, description="The model that plans for a task without steps.")
    localizer: ModelName | None = Field(None, description="The model that finds targets.")
    validator: ModelName | None = Field(None, description="The model that judges a goal without done_when.")
    independent: ModelName | None = Field(None, description="The model that checks high-risk clicks.")
