"""Fingerprints of whatever an answer depends on, so that a stale one is never served."""

import hashlib
from pathlib import Path

import agentd
from agentd.bench.grounding.methods import DEFAULT, VARIANTS, WITHOUT_MARKS, preset_for
from agentd.fingerprints import fingerprint
from agentd.inference.calibrations import file_stamps
from agentd.inference.presets import Preset

PERCEPTION = "perception"
_MARKS_FAMILY = ("marks", *VARIANTS)


def settings_version(method: str, preset: Preset) -> str:
    """The same for two methods that do the same: the marks path is always one of its variants."""
    ignored = {"name", "base", "timeout_s"}
    if method not in (DEFAULT, "refine"):  # these two choose among the paths that are switched on
        ignored |= {"preference"}
    if method in WITHOUT_MARKS:
        ignored |= {"shortlist", "vote_weight", "marked_image"}
    settings = preset_for(method, preset).model_dump(mode="json", exclude=ignored)
    # Ranking alone asks no model, whereas the marks path may ask one whose vote has no weight.
    family = "marks" if method in _MARKS_FAMILY and method != "ranking" else method
    return fingerprint(family, settings, [] if preset.server else file_stamps(preset))


def code_version(method: str, package: Path = Path(agentd.__file__).parent) -> str:
    """Of the source that the method runs. A change to ranking or OCR leaves direct as it was."""
    files = _within(package / "perception")
    if method != PERCEPTION:
        files |= _within(package / "grounding") | _within(package / "inference")
    if method == "direct":
        for unused in ("grounding/ranking", "perception/text", "perception/controls"):
            files -= _within(package / unused)
    return fingerprint(*(hashlib.sha256(file.read_bytes()).hexdigest() for file in sorted(files)))


def _within(folder: Path) -> set[Path]:
    return {file for pattern in ("*.py", "*.txt") for file in folder.rglob(pattern)}
