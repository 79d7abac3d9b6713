"""What each stored model file should hold, so that damage is found without a connection."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path

RECORD = "checksums-v1.json"
SHIPPED = {
    "HuggingFaceTB--SmolVLM-256M-Instruct": {
        "model-v1.gguf": "464be57118e89bc04e442b4b32744b292ed91945cccdc8fbab13e0f3e4f8680c",
        "projector-v1.gguf": "421a43b27e955bd124c0fa1bb924af8df025d8ba00bf8b535bb2863bb0ea2982",
    },
    "Xenova--all-MiniLM-L6-v2": {
        "onnx/model_quantized.onnx": "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
        "tokenizer.json": "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
    },
}
"""Of the default models, for a folder that has no record."""


def digest(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def record(folder: Path, name: str, checksum: str) -> None:
    """Call it while `hub.writing`."""
    draft = folder / f"{RECORD}.draft"
    draft.write_text(json.dumps(_recorded(folder) | {name: checksum}, indent=2) + "\n", "utf-8")
    draft.replace(folder / RECORD)


def damaged(folder: Path, names: Sequence[str]) -> list[str]:
    """Reads every byte of those that are there."""
    return [
        name
        for name, checksum in _expected(folder, names).items()
        if checksum and not matches(folder / name, checksum)
    ]


def unknown(folder: Path, names: Sequence[str]) -> list[str]:
    """Those that are there, with no checksum to hold them against."""
    return [name for name, checksum in _expected(folder, names).items() if not checksum]


def matches(file: Path, checksum: str) -> bool:
    try:
        return digest(file) == checksum
    except OSError:  # a bad sector is damage too
        return False


def _expected(folder: Path, names: Sequence[str]) -> dict[str, str | None]:
    known = SHIPPED.get(folder.name, {}) | _recorded(folder)
    return {name: known.get(name) for name in names if (folder / name).is_file()}


def _recorded(folder: Path) -> dict[str, str]:
    try:
        return dict(json.loads((folder / RECORD).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}
