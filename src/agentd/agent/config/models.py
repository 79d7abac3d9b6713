"""Which model plays which role, as a config writes it."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field, ValidationInfo

from agentd.agent.config.fields import ConfigTable, Words, beside_config


def _model(name: str, info: ValidationInfo) -> str:
    is_file = name.casefold().endswith(".toml") or len(Path(name).parts) > 1
    return beside_config(name, info) if is_file else name.casefold()


ModelName = Annotated[Words, AfterValidator(_model)]


class Models(ConfigTable):
    """Each is a preset's name or a preset file."""

    planned = frozenset({"policy", "validator"})

    default: ModelName = "tiny"
    localizer: ModelName | None = Field(None, description="The model that finds targets.")
    independent: ModelName | None = Field(None, description="The model that checks high-risk clicks.")
