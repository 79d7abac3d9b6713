"""A model's calibration, kept between runs."""

import json
from pathlib import Path

from pydantic import ValidationError

from agentd.agent.validator.model.question import WORDING
from agentd.agent.validator.model.threshold import Calibration
from agentd.fingerprints import fingerprint
from agentd.inference.calibrations import CalibrationFile, file_stamps
from agentd.inference.presets import Preset

EDITION = 1
"""Of the cases, the listing of a screen's text and the rule for earning. Raise it when one changes."""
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
    return fingerprint(EDITION, WORDING, settings, file_stamps(preset))


def calibration_file(preset: Preset) -> CalibrationFile:
    remedy = "Delete it; the next run then makes a new one."
    return CalibrationFile(preset, f"validator-{version(preset)[:12]}", remedy)


def save_calibration(preset: Preset, calibration: Calibration) -> Path:
    return calibration_file(preset).write(calibration.model_dump())


def load_calibration(preset: Preset) -> Calibration | None:
    """This computer's, or else the finding that ships with agentd."""
    file = calibration_file(preset)
    if (record := file.read()) is None:
        return _shipped(preset)
    try:
        return Calibration.model_validate(record)
    except ValidationError as error:
        raise file.damaged() from error


def shipped_key(preset: Preset) -> str:
    files = preset.files
    source = (files.repository, files.model, files.projector, files.convert) if files else None
    return f"{preset.name}-{fingerprint(EDITION, WORDING, source, preset.image_size)[:12]}"


def _shipped(preset: Preset) -> Calibration | None:
    """It spares a user the wait for a known refusal. It cannot grant a threshold."""
    finding = json.loads(UNEARNED.read_text("utf-8"))["findings"].get(shipped_key(preset))
    return Calibration(threshold=None, finding=finding) if finding else None
