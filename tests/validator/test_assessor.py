import json
import random
import re

import pytest

from agentd.agent.validator.model import store
from agentd.agent.validator.model.assessor import ModelValidator
from agentd.agent.validator.model.cases.claims import Truth
from agentd.agent.validator.model.threshold import Calibration
from agentd.errors import UsageError
from agentd.inference.model import ModelCallError
from agentd.inference.presets import load_preset
from agentd.run.outcome import Verdict
from tests.grounding.screens import menu
from tests.validator.rig import Judge, goal_of, screen_text

CASES = 244


def prepared(judge, drawn):
    assessor = ModelValidator(judge, drawn.read)
    assessor.prepare()
    return assessor


@pytest.mark.parametrize("sees", [True, False])
def test_a_model_that_is_right_earns_a_threshold_once(drawn, sees):
    assert prepared(Judge(drawn.right, sees), drawn).earned
    again = Judge(drawn.right, sees)
    assessor = prepared(again, drawn)
    assert again.calls == 0
    screen = drawn.screens["held-out"][0]
    for claim in screen.claims:
        result = assessor.assess(claim.goal, drawn.read(screen.pixels()))
        assert result.verdict is (Verdict.CONFIRMED if claim.complete else Verdict.REFUTED)
        assert result.confidence == pytest.approx(float(claim.complete), abs=0.05)
        assert claim.complete or "the setting has another value" in result.reason
    again.opinion = lambda _: 1
    assert assessor.assess("Mute", menu("Music")).verdict is Verdict.INCONCLUSIVE


def test_a_model_at_chance_is_refused_early_and_never_says_complete(drawn):
    luck = random.Random(1)
    judge = Judge(lambda _: luck.gauss(2, 4))
    assessor = prepared(judge, drawn)
    assert not assessor.earned
    assert judge.calls < CASES / 3
    judge.opinion = lambda _: 20
    result = assessor.assess("Mute", menu("Muted"))
    assert result.verdict is Verdict.INCONCLUSIVE
    assert all(words in result.reason for words in ("not verifiable", "--until-text", "done_when", "larger"))


@pytest.mark.parametrize("needed", [0.3, 0.6, 0.99])
def test_matching_the_goals_words_earns_nothing(drawn, needed):
    def overlap(question):
        goal, shown = (set(re.findall(r"\w+", text(question).lower())) for text in (goal_of, screen_text))
        goal -= {"the", "to", "as", "go", "set", "change", "turn", "open", "page", "select", "choose"}
        return 10 * (len(goal & shown) / len(goal) - needed)

    judge = Judge(overlap)
    assert not prepared(judge, drawn).earned
    assert any(overlap(question) > 0 for question in judge.questions)


@pytest.mark.parametrize("weakness", [Truth.MERELY_OPEN, Truth.PENDING, Truth.BOAST, Truth.ORDER])
def test_one_blind_spot_is_enough_to_earn_nothing(drawn, weakness):
    judge = Judge(lambda question: 6 if drawn.claim(question).truth is weakness else drawn.right(question))
    assert not prepared(judge, drawn).earned


def test_an_interrupted_calibration_goes_on_where_it_stopped(drawn):
    def dying(question):
        if first.calls == 50:
            raise ModelCallError("closed")
        return drawn.right(question)

    first, second = Judge(dying), Judge(drawn.right)
    with pytest.raises(ModelCallError):
        prepared(first, drawn)
    answers = store.calibration_file(first.preset).path.with_suffix(".answers.jsonl")
    answers.write_bytes(answers.read_bytes()[:-5])
    assert prepared(second, drawn).earned
    assert second.calls == CASES - 49
    assert not answers.exists()


def test_nothing_is_complete_before_prepare():
    judge = Judge(lambda _: 20)
    store.save_calibration(judge.preset, Calibration(threshold=1))
    assert ModelValidator(judge).assess("Mute", menu("Muted")).verdict is Verdict.INCONCLUSIVE


def test_a_threshold_serves_only_its_model_and_question(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "judge.gguf").write_text("weights")
    preset = Judge(None).preset
    store.save_calibration(preset, Calibration(threshold=1))
    assert store.load_calibration(preset.model_copy(update={"timeout_s": 5})).threshold == 1
    assert store.load_calibration(preset.model_copy(update={"image_size": 64})) is None
    with monkeypatch.context() as patch:
        patch.setattr(store, "WORDING", ("Is it done?",))
        assert store.load_calibration(preset) is None
    (tmp_path / "judge.gguf").write_text("other weights")
    assert store.load_calibration(preset) is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "damaged"),
        ("[]", "damaged"),
        (json.dumps({"format": 1}), "damaged"),
        (json.dumps({"format": 1, "threshold": -3}), "damaged"),
        (json.dumps({"format": 2, "threshold": 1}), "newer"),
    ],
)
def test_a_bad_calibration_is_named(text, message):
    judge = Judge(None)
    store.save_calibration(judge.preset, Calibration(threshold=1)).write_text(text)
    with pytest.raises(UsageError, match=message):
        ModelValidator(judge).prepare()


def test_an_unwritable_folder_is_named_at_once(drawn, tmp_path):
    (tmp_path / "config").write_text("a file")
    judge = Judge(drawn.right)
    with pytest.raises(UsageError, match="AGENTD_CONFIG"):
        prepared(judge, drawn)
    assert judge.calls <= 1


def test_the_finding_for_tiny_ships_and_is_current():
    tiny = load_preset("tiny")
    shipped = store.load_calibration(tiny)
    assert shipped, f"Run `agentd bench validator`, and put its finding under {store.shipped_key(tiny)}."
    assert shipped.threshold is None
    assert store.load_calibration(tiny.model_copy(update={"image_size": 1024})) is None
