"""Recorded play: folders named for their kind, each with pictures in the order of their names."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from agentd.errors import UsageError
from agentd.perception.images import read_image

SIZES = {"720p": (1280, 720), "1080p": (1920, 1080), "4k": (3840, 2160)}
FRAME_S = 0.1
_SUFFIXES = {".png", ".jpg", ".jpeg", ".webp", ".bmp"}


class PlayKind(StrEnum):
    STILL = "still"
    ANIMATED = "animated"
    SCROLLING = "scrolling"


@dataclass(frozen=True)
class Recording:
    name: str
    kind: PlayKind
    size: str
    """The nearest of SIZES."""
    frames: tuple[Path, ...]


def load_recordings(folder: Path) -> list[Recording]:
    try:
        folders = sorted(path for path in folder.iterdir() if path.is_dir())
    except OSError as error:
        raise UsageError(
            f"Cannot list the recordings in {folder}: {error.strerror}. Check the path."
        ) from error
    if not folders:
        raise UsageError(f"{folder} holds no recordings. Give each a folder, named like still-mygame-720p.")
    return [_load(path) for path in folders]


def _load(folder: Path) -> Recording:
    kind = next((kind for kind in PlayKind if folder.name.casefold().startswith(kind)), None)
    if kind is None:
        raise UsageError(f"Begin the name of {folder} with its kind: {', '.join(PlayKind)}.")
    pictures = (path for path in folder.iterdir() if path.suffix.casefold() in _SUFFIXES)
    frames = tuple(sorted(pictures, key=lambda path: (len(path.name), path.name)))  # 9 before 10
    if len(frames) < 2:
        raise UsageError(f"The recording {folder} needs two pictures or more.")
    height = len(read_image(frames[0]))
    return Recording(folder.name, kind, min(SIZES, key=lambda name: abs(SIZES[name][1] - height)), frames)
