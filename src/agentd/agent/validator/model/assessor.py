"""Judges a goal that has no `done_when`, by a model call of its own."""

from dataclasses import dataclass

from agentd.agent.validator.model import question
from agentd.agent.validator.model.cases.layouts import draw_screens
from agentd.agent.validator.model.cases.themes import CALIBRATION
from agentd.agent.validator.model.examination import Examination, Reader, fresh_reader
from agentd.agent.validator.model.store import calibration_file, load_calibration, save_calibration
from agentd.agent.validator.model.threshold import Calibration
from agentd.inference.calibrations import unwritable
from agentd.inference.model import Model
from agentd.perception.observation import Observation
from agentd.run.outcome import Verdict

NO_IDEA = 0.5
_REMEDY = "Add --until-text with words that prove it, give the task a done_when, or use a larger model."


@dataclass(frozen=True)
class Assessment:
    verdict: Verdict
    confidence: float
    """The calibrated probability that the goal is reached, whatever the answer."""
    reason: str


class ModelValidator:
    def __init__(self, model: Model, read: Reader | None = None) -> None:
        """`read` perceives the calibration's screens, in place of a Perceiver of its own."""
        self._model, self._read = model, read
        self._calibration: Calibration | None = None

    @property
    def earned(self) -> bool:
        """Whether the model may declare a success. False until `prepare` has returned."""
        return self._calibration is not None and self._calibration.threshold is not None

    @property
    def refusal(self) -> str:
        """Why a model that has failed its calibration cannot declare a success, and what to do instead."""
        return (
            f"Success is not verifiable: the {self._model.preset.name} model cannot tell "
            f"whether this goal was reached. {_REMEDY}"
        )

    def prepare(self) -> None:
        """Blocks, and on a model's first use calibrates. `model.close` interrupts it, losing no answer."""
        self._calibration = self._calibration or load_calibration(self._model.preset) or self._calibrate()

    def assess(self, goal: str, seen: Observation) -> Assessment:
        """Blocks. A model that has not earned a threshold is not asked, and is always uncertain."""
        calibration = self._calibration
        if calibration is None or not self.earned:
            return Assessment(Verdict.INCONCLUSIVE, NO_IDEA, self.refusal)
        score = question.score(self._model, goal, seen)
        if score == question.NO_OPINION:
            return Assessment(Verdict.INCONCLUSIVE, NO_IDEA, "The model cannot judge this screen.")
        answer = calibration.answer(score)
        return Assessment(answer, calibration.confidence(score), self._reason(answer, goal, seen))

    def _calibrate(self) -> Calibration:
        preset = self._model.preset
        answers = calibration_file(preset).path.with_suffix(".answers.jsonl")
        try:
            examination = Examination(preset, lambda: self._model, answers, self._read or fresh_reader())
            calibration, _ = examination.calibrate(draw_screens(CALIBRATION))
            save_calibration(preset, calibration)
            answers.unlink(missing_ok=True)
        except OSError as error:
            raise unwritable(answers, error) from error
        return calibration

    def _reason(self, answer: Verdict, goal: str, seen: Observation) -> str:
        if answer is Verdict.CONFIRMED:
            return "The model sees the goal reached, above its threshold."
        if answer is Verdict.INCONCLUSIVE:
            return "The model is not sure enough that the goal is reached."
        guess = question.obstacle(self._model, goal, seen)
        return "The model sees the goal not reached" + (f": probably {guess}." if guess else ".")
