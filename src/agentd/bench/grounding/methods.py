"""What is measured: each path, the default settings, and three ways of choosing among marks."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from agentd.errors import UsageError
from agentd.grounding.calibration import calibrated
from agentd.grounding.localizer import Localizer
from agentd.grounding.paths.marks import MarksPath
from agentd.grounding.ranking.ranker import Ranker
from agentd.grounding.result import Grounding
from agentd.grounding.sight.sight import Sight
from agentd.inference.embeddings import Embedder
from agentd.inference.model import Model, Retuned
from agentd.inference.presets import PATHS, Preset
from agentd.perception.observation import Observation
from agentd.tomlfile import suggestion

DEFAULT = "default"
VARIANTS = ("ranking", "model", "both")
METHODS = (DEFAULT, *PATHS, *VARIANTS)
SLOW = ("model", "direct", "grid", "refine")
WITHOUT_MARKS = ("direct", "grid")
TITLES = {"ranking": "ranking alone", "model": "model alone", "both": "ranking + model"}
SHORTLIST = 5
"""For a preset that has none."""

Locate = Callable[[str, Observation], Grounding]


def choose_methods(wanted: Sequence[str], preset: Preset) -> list[str]:
    names = {name.casefold() for name in wanted}
    for name in names:
        if name not in METHODS:
            raise UsageError(
                f"There is no path '{name}'.{suggestion(name, METHODS)} Choose from: {', '.join(METHODS)}."
            )
        if not _can_take(name, preset):
            raise UsageError(f"The {name} path needs a model that sees; '{preset.name}' has no projector.")
    if not names:
        return [name for name in METHODS if _can_take(name, preset)]
    return [name for name in METHODS if name in names or ("marks" in names and name in VARIANTS)]


def _can_take(path: str, preset: Preset) -> bool:
    return preset.vision or not (path == "direct" or (path == "grid" and preset.grid == "cells"))


def variant_settings(variant: str, preset: Preset) -> dict[str, Any]:
    """The preset's fields that make the marks path work in that way."""
    shortlist, weight = preset.shortlist or SHORTLIST, preset.vote_weight or 1.0
    return {
        "shortlist": None if variant == "model" else shortlist,
        "vote_weight": 0.0 if variant == "ranking" else weight,
    }


def preset_for(method: str, preset: Preset) -> Preset:
    if method in VARIANTS:
        return preset.model_copy(update=variant_settings(method, preset))
    return calibrated(preset)


def open_methods(methods: Sequence[str], model: Model, embedder: Embedder) -> dict[str, Locate]:
    localizer, ranker = Localizer(model, embedder, sight=Sight()), Ranker(embedder)

    def opened(method: str) -> Locate:
        if method == "ranking":
            return partial(_by_ranking, ranker)
        if method in VARIANTS:
            path = MarksPath(Retuned(model, preset_for(method, model.preset)), ranker)
            return partial(path.locate, avoid=())
        return localizer.locate if method == DEFAULT else partial(localizer.locate, path=method)

    return {method: opened(method) for method in methods}


def _by_ranking(ranker: Ranker, description: str, observation: Observation) -> Grounding:
    ranking = ranker.rank(description, observation)
    if best := next((candidate for candidate in ranking.candidates if candidate.fits), None):
        return Grounding(best.point or best.mark.box.centre, best.mark.box, best.mark)
    return Grounding(reason=ranking.refusal)
