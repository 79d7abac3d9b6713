"""The files that keep what was measured for a model on this computer, between runs."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agentd import folders
from agentd.errors import UsageError
from agentd.inference.presets import Preset
from agentd.tomlfile import read_text

FORMAT = 1
MAX_BYTES = 10_000_000


@dataclass(frozen=True)
class CalibrationFile:
    preset: Preset
    version: str
    """Of whatever the calibration depends on, so that it serves no other model and no edited preset."""
    remedy: str
    """For a file that is damaged."""

    @property
    def path(self) -> Path:
        name = re.sub(r"[^A-Za-z0-9_-]+", "_", self.preset.name)[:40]
        return folders.config_folder() / "calibrations" / f"{name}-{self.version}.json"

    def write(self, fields: Mapping[str, object]) -> Path:
        path, record = self.path, {"format": FORMAT, "preset": self.preset.name, **fields}
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with folders.replacing(path) as draft:
                draft.write_text(json.dumps(record, indent=2, default=str) + "\n", "utf-8")
        except OSError as error:
            raise unwritable(path, error) from error
        return path

    def read(self) -> dict[str, Any] | None:
        """None if there is no file."""
        if not (path := self.path).exists():
            return None
        try:
            record = json.loads(read_text(path, MAX_BYTES))
        except (ValueError, RecursionError) as error:
            raise self.damaged() from error
        found = record.get("format") if isinstance(record, dict) else None
        if isinstance(found, int) and found > FORMAT:
            raise UsageError(
                f"The calibration {path} is from a newer agentd. Update agentd, or delete the file."
            )
        if found != FORMAT:
            raise self.damaged()
        return dict(record)

    def damaged(self) -> UsageError:
        return UsageError(f"The calibration {self.path} is damaged. {self.remedy}")


def file_stamps(preset: Preset) -> list[tuple[int, int]]:
    """The size and time of the user's own model files, since a model retrained in place keeps its path."""
    names = () if preset.files.repository else (preset.files.model, preset.files.projector)
    stats = [Path(name).stat() for name in names if name and Path(name).is_file()]
    return [(stat.st_size, stat.st_mtime_ns) for stat in stats]


def unwritable(path: Path, error: OSError) -> UsageError:
    return UsageError(
        f"Cannot write {path}: {error.strerror}. Set AGENTD_CONFIG to a folder that you can write to."
    )
