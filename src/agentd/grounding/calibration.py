"""What the benchmark measured for a model on this computer, kept between runs."""

import hashlib
import json
import os
import re
from collections.abc import Mapping
from pathlib import Path

from pydantic import ValidationError

from agentd import folders
from agentd.errors import UsageError
from agentd.inference.presets import Preset
from agentd.tomlfile import problems, read_text

FORMAT = 1
MAX_BYTES = 10_000_000
_SETTINGS = ("vote_weight", "shortlist")
_NO_BEARING = {"timeout_s", "gpu_layers"}
_REMEDY = "Delete it; `agentd bench grounding --save` then makes a new one."


def calibration_file(preset: Preset) -> Path:
    """Named after the preset's settings too, so that it serves no other model and no edited preset."""
    settings = preset.model_dump(mode="json", exclude=_NO_BEARING, exclude_defaults=True)
    digest = hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:12]
    name = re.sub(r"[^A-Za-z0-9_-]+", "_", preset.name)[:40]
    return folders.config_folder() / "calibrations" / f"{name}-{digest}.json"


def save_preference(preset: Preset, preference: Mapping[str, float], details: Mapping[str, object]) -> Path:
    """`preset` is as it was loaded. A `vote_weight` or `shortlist` in `details` takes effect too."""
    path = calibration_file(preset)
    settings = {"preference": dict(preference)} | {key: details[key] for key in _SETTINGS if key in details}
    _apply(preset, settings, path)
    record = {"format": FORMAT, "preset": preset.name, **settings, "details": dict(details)}
    text = json.dumps(record, indent=2, default=str) + "\n"
    draft = path.with_suffix(f".{os.getpid()}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_text(text, "utf-8")
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise UsageError(
            f"Cannot write {path}: {error.strerror}. Set AGENTD_CONFIG to a folder that you can write to."
        ) from error
    return path


def calibrated(preset: Preset) -> Preset:
    """The preset with its saved calibration, if it has one."""
    path = calibration_file(preset)
    if not path.exists():
        return preset
    try:
        record = json.loads(read_text(path, MAX_BYTES))
    except (ValueError, RecursionError) as error:
        raise UsageError(f"The calibration {path} is damaged. {_REMEDY}") from error
    version = record.get("format") if isinstance(record, dict) else None
    if isinstance(version, int) and version > FORMAT:
        raise UsageError(f"The calibration {path} is from a newer agentd. Update agentd, or delete the file.")
    if version != FORMAT or "preference" not in record:
        raise UsageError(f"The calibration {path} is damaged. {_REMEDY}")
    return _apply(preset, {key: record[key] for key in ("preference", *_SETTINGS) if key in record}, path)


def _apply(preset: Preset, settings: Mapping[str, object], path: Path) -> Preset:
    try:
        checked = Preset.model_validate({"format": preset.format, "files": preset.files, **settings})
    except ValidationError as error:
        raise UsageError(f"The calibration {path} is not valid: {problems(error)[0]} {_REMEDY}") from error
    update = {key: getattr(checked, key) for key in settings}
    return preset.model_copy(update=update | {"preference": preset.preference | checked.preference})
