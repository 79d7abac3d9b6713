"""Makes a benchmark's result a model's starting preference."""

from agentd.bench.grounding.methods import VARIANTS, variant_settings
from agentd.bench.grounding.summary import Figures
from agentd.grounding.calibration import calibrated, save_preference
from agentd.inference.presets import PATHS, Preset

MIN_PRESENT_TARGETS = 20
"""On fewer, a good path could be switched off by bad luck."""
_BEHIND_MARKS = 0.95


def save_result(preset: Preset, figures: Figures) -> Figures:
    """Returns what was saved, and where. The file is None when nothing was measured well enough."""
    methods, before = figures["methods"], calibrated(preset)
    enough = {name for name, method in methods.items() if method["present"]["total"] >= MIN_PRESENT_TARGETS}
    variant = _best_variant(figures["against_marks"], enough)
    measured = {
        path: _expected_success(methods[variant if variant and path == "marks" else path])
        for path in PATHS
        if path in enough
    }
    for path, pair in figures["against_marks"].items():
        # The slow paths are asked a sample, which may be easier than the whole.
        if path in measured and "marks" in measured and pair["verdict"] != "better":
            measured[path] = min(measured[path], round(_BEHIND_MARKS * measured["marks"], 4))
    too_few = [path for path in PATHS if path in methods and path not in enough]
    if not measured:
        return {"file": None, "too_few_targets": too_few}
    kept = {"shortlist": before.shortlist, "vote_weight": before.vote_weight}
    settings = variant_settings(variant, preset) if variant else kept
    preference = {**before.preference, **measured}
    file = save_preference(preset, preference, settings)
    return {"file": str(file), "too_few_targets": too_few, "preference": preference, **settings}


def _expected_success(method: Figures) -> float:
    return round(float(method["overall"]["accuracy"]), 4) if method["present"]["above_chance"] else 0.0


def _best_variant(pairs: Figures, enough: set[str]) -> str | None:
    """Of those that clearly beat the settings in use, the one that gains most."""
    gains = {
        name: (pair["won"] - pair["lost"]) / pair["targets"]
        for name, pair in pairs.items()
        if name in VARIANTS and name in enough and pair["verdict"] == "better"
    }
    return max(gains, key=lambda name: gains[name], default=None)
