"""Finds, fetches or makes the GGUF files that a preset names."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import structlog

from agentd.errors import ModelError
from agentd.inference import hub
from agentd.inference.presets import Preset

# In the converted files' names. Raise it when the conversion changes, so that old files are not used.
CONVERSION_FORMAT = 1


@dataclass(frozen=True)
class Weights:
    model: Path
    projector: Path | None = None


def provide_weights(preset: Preset) -> Weights:
    files = preset.files
    names = [name for name in (files.model, files.projector) if name]
    if files.repository is None:
        for name in names:
            if not Path(name).is_file():
                raise ModelError(f"There is no file {name}. Correct [files] in the preset '{preset.name}'.")
        return Weights(*map(Path, names))
    if files.convert:
        return _converted(files.repository, files.licence)
    return Weights(*hub.fetch(files.repository, names, files.licence))


def _converted(repository: str, licence: str) -> Weights:
    folder = hub.repository_folder(repository)
    model, projector = (folder / f"{part}-v{CONVERSION_FORMAT}.gguf" for part in ("model", "projector"))
    if not (model.is_file() and projector.is_file()):
        with hub.writing(folder):
            if not (model.is_file() and projector.is_file()):  # another process may have made them meanwhile
                _download_and_convert(repository, licence, model, projector)
    return Weights(model, projector)


def _download_and_convert(repository: str, licence: str, model: Path, projector: Path) -> None:
    from agentd.inference import conversion  # slow to import, and needed once

    source = model.parent / "source"
    source.mkdir(exist_ok=True)
    hub.download(repository, conversion.SOURCES, licence, source)
    hub.require_space(source, sum((source / name).stat().st_size for name in conversion.SOURCES))
    structlog.get_logger().info("converting the model to GGUF", model=repository, notice=True)
    try:
        conversion.convert(source, model, projector)
    except (ValueError, KeyError, TypeError) as error:
        shutil.rmtree(source, ignore_errors=True)
        raise ModelError(
            f"Cannot convert {repository}: {error}. Run again to download it anew; "
            "a model other than SmolVLM needs a preset that names its GGUF files."
        ) from error
    shutil.rmtree(source, ignore_errors=True)
