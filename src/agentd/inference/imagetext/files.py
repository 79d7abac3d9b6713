"""Fetches the image-text model, and keeps it in 8 bits."""

import json
import os
import shutil
from collections.abc import Iterator
from importlib import resources
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import structlog
from numpy.typing import NDArray

from agentd.errors import ModelError
from agentd.inference import checksums, hub
from agentd.inference.imagetext.graphs import packed
from agentd.inference.imagetext.vocabulary import latin_tokens
from agentd.inference.weights import SOURCE_FOLDER, remove_files

NAME = "siglip"
REPOSITORY = "google/siglip2-base-patch16-224"
LICENCE = "Apache-2.0"
SIZE_MB, PREPARED_MB = 1535, 275
LARGEST_BYTE, ROWS_AT_ONCE = 127, 4096
SOURCES = ("tokenizer.json", "model.safetensors")
# Raise the number when the preparation or others.txt changes, so that old files are not used.
FILES = ("pictures-v1.npz", "words-v1.npz", "others-v1.npy", "tokens-v1.json")


class Prepared(NamedTuple):
    pictures: Path
    words: Path
    others: Path
    """The embeddings of others.txt."""
    tokens: Path


def is_switched_off() -> bool:
    return os.environ.get("AGENTD_SIGHT", "").strip().casefold() in ("off", "0", "false", "no")


def is_here() -> bool:
    return all((hub.repository_folder(REPOSITORY) / name).is_file() for name in FILES)


def provide(repair: bool = False) -> Prepared:
    """Opens no connection when the files are there and sound."""
    folder = hub.repository_folder(REPOSITORY)
    return Prepared(*hub.provide(folder, FILES, lambda _: _download_and_prepare(folder), repair))


def remove() -> int:
    """Returns the bytes freed."""
    folder = hub.repository_folder(REPOSITORY)
    paths = [*(folder / name for name in FILES), *(folder / SOURCE_FOLDER).rglob("*")]
    return remove_files(REPOSITORY, [path for path in paths if path.is_file()])


def prepare(source: Path, folder: Path) -> Prepared:
    from agentd.inference.imagetext.towers import TextTower

    files = Prepared(*(folder / name for name in FILES))
    numbers = latin_tokens((source / "tokenizer.json").read_bytes())
    files.tokens.write_text(json.dumps([*numbers]), "utf-8")
    tokens = [*numbers.values()]
    np.savez(files.pictures, **dict(_kept(source, "vision_model.", tokens)))  # type: ignore[arg-type]
    np.savez(files.words, **dict(_kept(source, "text_model.", tokens)))  # type: ignore[arg-type]
    tower = TextTower(files.words, files.tokens)
    lines = resources.files(__package__).joinpath("others.txt").read_text("utf-8").splitlines()
    others = [name for line in lines if not line.startswith("#") for name in line.split(", ")]
    np.save(files.others, [tower.embed(f"a {name}") for name in others])
    return files


def _download_and_prepare(folder: Path) -> None:
    source = folder / SOURCE_FOLDER
    draft = source / "prepared"  # so that an interruption leaves no half file where a run looks
    draft.mkdir(parents=True, exist_ok=True)
    hub.download(REPOSITORY, SOURCES, LICENCE, source)
    hub.require_space(source, PREPARED_MB * hub.MEGABYTE)
    structlog.get_logger().info("preparing the model", model=REPOSITORY, notice=True)
    try:
        files = prepare(source, draft)
    except (ValueError, KeyError) as error:
        shutil.rmtree(source, ignore_errors=True)
        raise ModelError(f"Cannot prepare {REPOSITORY}: {error}. Run again to download it anew.") from error
    for file in files:
        checksums.record(folder, file.name, checksums.digest(file))
        file.replace(folder / file.name)
    shutil.rmtree(source, ignore_errors=True)


def _kept(source: Path, prefix: str, tokens: list[int]) -> Iterator[tuple[str, NDArray[Any]]]:
    from agentd.inference.conversion import tensors  # slow to import, and needed once

    for full_name, tensor in tensors(source, (prefix,)):
        name = full_name.removeprefix(prefix)
        if "in_proj" in name:  # of the head's queries, keys and values, a plain mean needs only the last
            name, tensor = f"head.values.{name.rpartition('_')[2]}", np.split(tensor, 3)[2]
        if "token_embedding" in name:
            starts = range(0, len(tokens), ROWS_AT_ONCE)
            parts = [packed(name, tensor[tokens[at : at + ROWS_AT_ONCE]], LARGEST_BYTE) for at in starts]
            yield from ((key, np.concatenate([part[key] for part in parts])) for key in parts[0])
        elif tensor.ndim == 2 and "embedding" not in name:
            yield from packed(name, tensor).items()
        else:
            yield name, tensor
