"""What the benchmark measured for a model on this computer, kept between runs."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path

from pydantic import ValidationError

from agentd.errors import UsageError
from agentd.inference.calibrations import CalibrationFile
from agentd.inference.presets import Preset
from agentd.tomlfile import problems

_SETTINGS = ("vote_weight", "shortlist")
_NO_BEARING = {"timeout_s", "gpu_layers"}
_REMEDY = "Delete it; `agentd bench grounding --save` then makes a new one."


def calibration_file(preset: Preset) -> CalibrationFile:
    settings = preset.model_dump(mode="json", exclude=_NO_BEARING, exclude_defaults=True)
    digest = hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()
    return CalibrationFile(preset, digest[:12], _REMEDY)


def save_preference(preset: Preset, preference: Mapping[str, float], details: Mapping[str, object]) -> Path:
    """`preset` is as it was loaded. A `vote_weight` or `shortlist` in `details` takes effect too."""
    file = calibration_file(preset)
    settings = {"preference": dict(preference)} | {key: details[key] for key in _SETTINGS if key in details}
    _apply(preset, settings, file.path)
    return file.write(settings | {"details": dict(details)})


def calibrated(preset: Preset) -> Preset:
    """The preset with its saved calibration, if it has one."""
    file = calibration_file(preset)
    if (record := file.read()) is None:
        return preset
    if "preference" not in record:
        raise file.damaged()
    return _apply(
        preset, {key: record[key] for key in ("preference", *_SETTINGS) if key in record}, file.path
    )


def _apply(preset: Preset, settings: Mapping[str, object], path: Path) -> Preset:
    try:
        checked = Preset.model_validate({"format": preset.format, "files": preset.files, **settings})
    except ValidationError as error:
        raise UsageError(f"The calibration {path} is not valid: {problems(error)[0]} {_REMEDY}") from error
    update = {key: getattr(checked, key) for key in settings}
    return preset.model_copy(update=update | {"preference": preset.preference | checked.preference})
