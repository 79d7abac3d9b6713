"""Whether a model fits on this computer beside a game, judged before anything is downloaded."""

import psutil

from agentd.inference.hub import MEGABYTE
from agentd.inference.memory import GAME_VARIABLE, video_room_mb
from agentd.inference.presets import Preset
from agentd.inference.weights import is_here, weight_paths

WORKING_SHARE = 0.5
"""Of the files' size: a guess at the cache and buffers of a model whose preset gives no figure."""


def needed_mb(preset: Preset) -> int | None:
    if preset.server:
        return None
    if preset.video_mb is not None:
        return preset.video_mb
    size: float | None = preset.files.size_mb
    if is_here(preset.files):
        size = sum(path.stat().st_size for path in weight_paths(preset.files)) / MEGABYTE
    return None if size is None else round(size * (1 + WORKING_SHARE))


def shortage(preset: Preset, taken_mb: int = 0) -> str | None:
    """Why the model does not fit, and the remedy. A preset that splits its layers is taken on trust."""
    if (needed := needed_mb(preset)) is None or preset.gpu_layers > 0:
        return None
    if preset.gpu_layers and (room := video_room_mb(taken_mb)) is not None:
        if needed <= room:
            return None
        return (
            f"'{preset.name}' needs about {needed:,} MB of video memory, "
            f"and {room:,} are left beside the game. "
            f"Lower {GAME_VARIABLE} for a light game, or set `gpu_layers` in a preset file."
        )
    if needed <= (free := psutil.virtual_memory().available // MEGABYTE):
        return None
    return (
        f"'{preset.name}' needs about {needed:,} MB of memory, and {free:,} are free. Close other programs."
    )
