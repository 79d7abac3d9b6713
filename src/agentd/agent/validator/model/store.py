"""A model's calibration, kept between runs."""

import json
import os
import re
from pathlib import Path

from agentd import folders
from agentd.agent.validator.model.question import WORDING
from agentd.agent.validator.model.threshold import Calibration
from agentd.errors import UsageError
from agentd.fingerprints import fingerprint
from agentd.inference.presets import Preset
from agentd.tomlfile import read_text

FORMAT = 1
EDITION = 1
"""Of the cases, the listing of a screen's text and the rule for earning. Raise it when one changes."""
MAX_BYTES = 100_000
UNEARNED = Path(__file__).with_name("unearned.json")
_NO_BEARING = {
    "timeout_s",
    "gpu_layers",
    "video_mb",
    "shortlist",
    "vote_weight",
    "marked_image",
    "preference",
}


def version(preset: Preset) -> str:
    """Of whatever a score depends on, so that it serves no other model and no other question."""
    settings = preset.model_dump(mode="json", exclude=_NO_BEARING, exclude_defaults=True)
    # A model retrained in place keeps its path.
    files = preset.files
    names = (files.model, files.projector) if files and not files.repository else ()
    stats = [Path(name).stat() for name in names if name and Path(name).is_file()]
    return fingerprint(EDITION, WORDING, settings, [(stat.st_size, stat.st_mtime_ns) for stat in stats])


def calibration_file(preset: Preset) -> Path:
    name = re.sub(r"[^A-Za-z0-9_-]+", "_", preset.name)[:40]
    return folders.config_folder() / "calibrations" / f"{name}-validator-{version(preset)[:12]}.json"


def save_calibration(preset: Preset, calibration: Calibration) -> Path:
    path = calibration_file(preset)
    record = {"format": FORMAT, "preset": preset.name, **calibration.model_dump()}
    draft = path.with_suffix(f".{os.getpid()}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_text(json.dumps(record, indent=2) + "\n", "utf-8")
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise unwritable(path, error) from error
    return path


def load_calibration(preset: Preset) -> Calibration | None:
    """This computer's, or else the finding that ships with agentd."""
    path = calibration_file(preset)
    if not path.exists():
        return _shipped(preset)
    damaged = f"The calibration {path} is damaged. Delete it; the next run then makes a new one."
    try:
        record = json.loads(read_text(path, MAX_BYTES))
        found = record.get("format") if isinstance(record, dict) else None
        if found == FORMAT:
            return Calibration.model_validate(record)
    except (ValueError, RecursionError) as error:
        raise UsageError(damaged) from error
    if isinstance(found, int) and found > FORMAT:
        raise UsageError(f"The calibration {path} is from a newer agentd. Update agentd, or delete the file.")
    raise UsageError(damaged)


def shipped_key(preset: Preset) -> str:
    files = preset.files
    source = (files.repository, files.model, files.projector, files.convert) if files else None
    return f"{preset.name}-{fingerprint(EDITION, WORDING, source, preset.image_size)[:12]}"


def _shipped(preset: Preset) -> Calibration | None:
    """It spares a user the wait for a known refusal. It cannot grant a threshold."""
    finding = json.loads(UNEARNED.read_text("utf-8"))["findings"].get(shipped_key(preset))
    return Calibration(threshold=None, finding=finding) if finding else None


def unwritable(path: Path, error: OSError) -> UsageError:
    return UsageError(
        f"Cannot write {path}: {error.strerror}. Set AGENTD_CONFIG to a folder that you can write to."
    )
