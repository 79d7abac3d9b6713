"""Finds, fetches, makes or removes the GGUF files that a preset names."""

import shutil
from pathlib import Path

import structlog

from agentd.errors import ModelError
from agentd.inference import checksums, hub
from agentd.inference.model import Weights
from agentd.inference.presets import Files, Preset

# In the converted files' names. Raise it when the conversion changes, so that old files are not used.
CONVERSION_FORMAT = 1
SOURCE_FOLDER = "source"


def weight_names(files: Files) -> list[str]:
    if files.convert:
        return [f"{part}-v{CONVERSION_FORMAT}.gguf" for part in ("model", "projector")]
    return [name for name in (files.model, files.projector) if name]


def weight_paths(files: Files) -> list[Path]:
    """Where the model and its projector are, or will be."""
    folder = hub.repository_folder(files.repository) if files.repository else Path()
    return [folder / name for name in weight_names(files)]


def is_here(files: Files) -> bool:
    return all(path.is_file() for path in weight_paths(files))


def provide_weights(preset: Preset, repair: bool = False) -> Weights:
    """Opens no connection when the files are there, unless it is to `repair` them."""
    files = preset.files
    paths = weight_paths(files)
    if (repository := files.repository) is None:
        for path in paths:
            if not path.is_file():
                raise ModelError(f"There is no file {path}. Correct [files] in the preset '{preset.name}'.")
    elif not files.convert:
        hub.fetch(repository, weight_names(files), files.licence, repair)
    else:
        folder, names = hub.repository_folder(repository), weight_names(files)
        hub.provide(folder, names, lambda _: _download_and_convert(repository, files.licence, *paths), repair)
    return Weights(*paths)


def downloaded(files: Files) -> list[Path]:
    """All that is here of a model from the hub, unfinished downloads included. Never the user's own files."""
    if not files.repository:
        return []
    found = [file for path in weight_paths(files) for file in (path, *hub.parts(path))]
    if files.convert:
        found += (hub.repository_folder(files.repository) / SOURCE_FOLDER).rglob("*")
    return [file for file in found if file.is_file()]


def remove_weights(files: Files) -> int:
    """Returns the bytes freed."""
    return remove_files(files.repository, downloaded(files)) if files.repository else 0


def remove_files(repository: str, paths: list[Path]) -> int:
    if not paths:
        return 0
    with hub.writing(hub.repository_folder(repository)):
        sizes = {file: file.stat().st_size for file in paths if file.is_file()}
        for file in sizes:
            try:
                file.unlink()
            except OSError as error:
                raise ModelError(
                    f"Cannot delete {file}: {error.strerror}. Stop whatever is using the model."
                ) from error
    return sum(sizes.values())


def _download_and_convert(repository: str, licence: str, model: Path, projector: Path) -> None:
    from agentd.inference import conversion  # slow to import, and needed once

    source = model.parent / SOURCE_FOLDER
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
    for file in (model, projector):
        checksums.record(file.parent, file.name, checksums.digest(file))
    shutil.rmtree(source, ignore_errors=True)
