"""The grounding benchmark, from its arguments to its files."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path

from agentd.bench.corpus import read_corpus
from agentd.bench.drawn.screens import SCREENS, draw_corpus
from agentd.bench.grounding.chart import draw_chart
from agentd.bench.grounding.methods import choose_methods
from agentd.bench.grounding.preference import save_result
from agentd.bench.grounding.summary import Figures, model_figures, perception_figures
from agentd.bench.grounding.trials import Examiner, Sampling
from agentd.bench.workplace import RESULTS, workplace, write_results, writing
from agentd.grounding.calibration import calibrated
from agentd.inference.local import open_model
from agentd.inference.model import Model
from agentd.inference.presets import Preset, load_preset
from agentd.inference.server.discovery import identify
from agentd.run.progress import progress_bar

FORMAT = 1
ANSWERS = "answers.jsonl"
CHART = "chart.svg"


@dataclass(frozen=True)
class GroundingRequest:
    out: Path
    corpus: Path | None = None
    """None draws screens."""
    models: Sequence[str] = ("tiny",)
    paths: Sequence[str] = ()
    frames: int | None = None
    sampling: Sampling = field(default_factory=Sampling)
    save: bool = False


def run_benchmark(request: GroundingRequest, load: Callable[[str], Model] = open_model) -> Figures:
    """Returns what it wrote to results.json."""
    presets = {name: identify(load_preset(name)) for name in request.models}
    methods = {name: choose_methods(request.paths, preset) for name, preset in presets.items()}
    names = ANSWERS, RESULTS, CHART, *(() if request.corpus else ("screens",))
    with workplace(request.out, "grounding", names), writing(request.out):
        results = _measure(request, presets, methods, load)
        write_results(request.out, results)
        (request.out / CHART).write_text(draw_chart(results), encoding="utf-8")
        return results


def _measure(
    request: GroundingRequest,
    presets: dict[str, Preset],
    methods: dict[str, list[str]],
    load: Callable[[str], Model],
) -> Figures:
    labels = request.corpus or draw_corpus(request.out / "screens", request.frames or SCREENS)
    pictures = read_corpus(labels, request.frames)
    examiner = Examiner(pictures, request.out / ANSWERS, request.sampling)
    models = []
    for name, preset in presets.items():
        namesakes = sum(other.name == preset.name for other in presets.values()) > 1
        title, trials = name if namesakes else preset.name, examiner.plan(preset, methods[name])
        pending = examiner.pending(trials)
        with progress_bar(title, len(trials) - len(pending), len(trials)) as advance:
            examiner.examine(pending, partial(load, name), advance)
        results = examiner.results(trials)
        settings = calibrated(preset).model_dump(include={"preference", "shortlist", "vote_weight"})
        figures = {"settings": settings, **model_figures(results)}
        saved = save_result(preset, figures) if request.save else None
        models.append({"model": title, "unanswered": len(trials) - len(results), "saved": saved, **figures})
    return {
        "format": FORMAT,
        "corpus": {
            "source": str(request.corpus or "drawn screens"),
            "frames": len(pictures),
            "targets": sum(len(picture.labels) for picture in pictures),
        },
        "sampling": asdict(request.sampling),
        "perception": perception_figures(examiner.sights()),
        "models": models,
    }
