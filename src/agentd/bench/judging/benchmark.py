"""The Validator's benchmark, from its arguments to its files."""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from agentd.agent.validator.model.cases.claims import Screen
from agentd.agent.validator.model.cases.layouts import draw_screens
from agentd.agent.validator.model.cases.themes import CALIBRATION, HELD_OUT
from agentd.agent.validator.model.examination import Examination, Reader, Scored, fresh_reader
from agentd.agent.validator.model.store import save_calibration
from agentd.agent.validator.model.threshold import FALSE_SUCCESS_LIMIT, Calibration
from agentd.bench.grounding.summary import Figures
from agentd.bench.judging.claims import read_claims
from agentd.bench.judging.rates import figures
from agentd.bench.workplace import RESULTS, workplace, write_results, writing
from agentd.inference.local import open_model
from agentd.inference.model import Model
from agentd.inference.presets import Preset, load_preset
from agentd.inference.server.discovery import identify
from agentd.perception.images import write_image
from agentd.statistics import beats_chance

FORMAT = 1
ANSWERS = "answers.jsonl"
CASES = "cases.jsonl"
SETS = {"calibration": "calibration cases", "held_out": "held-out cases", "own": "your claims"}


@dataclass(frozen=True)
class JudgingRequest:
    out: Path
    models: Sequence[str] = ("tiny",)
    claims: Path | None = None
    save: bool = False
    whole: bool = False
    """Finish the calibration although a threshold is out of reach."""


def run_benchmark(
    request: JudgingRequest, load: Callable[[str], Model] = open_model, read: Reader | None = None
) -> Figures:
    """Returns what it wrote to results.json."""
    presets = {name: identify(load_preset(name)) for name in request.models}
    own = {"own": read_claims(request.claims)} if request.claims else {}
    sets = {"calibration": draw_screens(CALIBRATION), "held_out": draw_screens(HELD_OUT)} | own
    with workplace(request.out, "validator", (ANSWERS, RESULTS, CASES, "screens")), writing(request.out):
        _write_screens(request.out / "screens", [*sets["calibration"], *sets["held_out"]])
        bench = _Bench(request, sets, load, read or fresh_reader())
        results = {"format": FORMAT, "models": [bench.measure(*named) for named in presets.items()]}
        (request.out / CASES).write_text("".join(bench.lines), encoding="utf-8")
        write_results(request.out, results)
        return results


class _Bench:
    def __init__(
        self,
        request: JudgingRequest,
        sets: Mapping[str, list[Screen]],
        load: Callable[[str], Model],
        read: Reader,
    ) -> None:
        self._request, self._sets, self._load, self._read = request, sets, load, read
        self.lines: list[str] = []

    def measure(self, name: str, preset: Preset) -> Figures:
        calibration, scored = self._examine(name, preset)
        measured = {key: figures(cases, calibration) for key, cases in scored.items()}
        self.lines += [_line(name, key, case, calibration) for key, cases in scored.items() for case in cases]
        kept = _unless_refuted(calibration, measured)
        return {
            "model": name,
            "earned": kept.threshold is not None,
            "threshold": calibration.threshold,
            "finding": kept.finding,
            "stopped_early": measured["calibration"]["screens"] < len(self._sets["calibration"]),
            "saved": str(save_calibration(preset, kept)) if self._request.save else None,
            "sets": measured,
        }

    def _examine(self, name: str, preset: Preset) -> tuple[Calibration, dict[str, list[Scored]]]:
        with ExitStack() as stack:
            model = cache(lambda: stack.enter_context(closing(self._load(name))))
            examination = Examination(preset, model, self._request.out / ANSWERS, self._read)
            calibration, cases = examination.calibrate(self._sets["calibration"], not self._request.whole)
            return calibration, {
                key: cases if key == "calibration" else examination.examine(SETS[key], screens)
                for key, screens in self._sets.items()
            }


def _unless_refuted(calibration: Calibration, measured: Figures) -> Calibration:
    """Other cases never move a threshold, but they take it away where it clearly does not hold."""
    for key, results in measured.items():
        count, total = (results["calibrated"]["false_success"][part] for part in ("count", "total"))
        if beats_chance(count, total, FALSE_SUCCESS_LIMIT):
            finding = f"its threshold passed {count} of {total} unreached goals among {SETS[key]}"
            return Calibration(threshold=None, finding=finding)
    return calibration


def _line(model: str, key: str, case: Scored, calibration: Calibration) -> str:
    about = {"format": FORMAT, "model": model, "set": key, "screen": case.screen, "goal": case.claim.goal}
    judged = {"truth": case.claim.truth, "score": case.score, "answer": calibration.answer(case.score)}
    return json.dumps(about | judged) + "\n"


def _write_screens(folder: Path, screens: Sequence[Screen]) -> None:
    folder.mkdir(exist_ok=True)
    for screen in screens:
        write_image(folder / f"{screen.name}.jpg", screen.pixels())
