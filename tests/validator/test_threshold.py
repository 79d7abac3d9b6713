import numpy as np
import pytest

from agentd.agent.validator.model.threshold import FALSE_SUCCESS_LIMIT, RISK, fit, out_of_reach, tolerated
from agentd.run.outcome import Verdict

COMPLETE, INCOMPLETE = 84, 160


def scores(luck, lead, bias=0.0):
    return list(luck.normal(bias + lead / 2, 1, COMPLETE)), list(luck.normal(bias - lead / 2, 1, INCOMPLETE))


def test_tolerated_errors_match_the_binomial_tables():
    assert [tolerated(total, 0.05) for total in (58, 59, 92, 93, 124)] == [-1, 0, 0, 1, 2]


@pytest.mark.parametrize("bias", [-3, 0, 3])
def test_chance_earns_nothing_whatever_its_leaning(bias):
    luck = np.random.default_rng(1)
    assert all(fit(*scores(luck, 0, bias)).threshold is None for _ in range(30))


def test_an_earned_threshold_keeps_its_promise_on_new_cases():
    luck = np.random.default_rng(2)
    thresholds = [fit(*scores(luck, 3.5, bias=3)).threshold for _ in range(100)]
    earned = [threshold for threshold in thresholds if threshold is not None]
    unseen = luck.normal(3 - 3.5 / 2, 1, 100_000)
    broken = sum((unseen > threshold).mean() > FALSE_SUCCESS_LIMIT for threshold in earned)
    assert len(earned) > 90
    assert broken <= RISK * len(thresholds)


def test_too_few_cases_earn_nothing_even_if_all_are_right():
    assert fit([5] * 40, [-5] * 40).threshold is None
    assert fit([], []).threshold is None


def test_a_rare_yes_is_not_useful_and_a_no_is_never_complete():
    assert fit([5] * 30 + [-5] * 54, [-5] * INCOMPLETE).threshold is None
    assert fit([-1] * COMPLETE, [-5] * INCOMPLETE).threshold is None


def test_a_model_that_leans_to_yes_must_be_surer():
    calibration = fit([8] * COMPLETE, [2] * INCOMPLETE)
    answers = [calibration.answer(score) for score in (8, 4, -1)]
    assert answers == [Verdict.CONFIRMED, Verdict.INCONCLUSIVE, Verdict.REFUTED]


def test_confidence_is_the_true_probability_not_the_models_own():
    luck = np.random.default_rng(3)
    calibration = fit(list(luck.normal(6, 1, 900)), list(luck.normal(4, 1, 900)))
    assert [calibration.confidence(s) for s in (4, 5, 6)] == pytest.approx([0.12, 0.5, 0.88], abs=0.04)


def test_stopping_early_spares_a_good_model():
    luck = np.random.default_rng(4)
    for lead, stopped in ((0, True), (3.5, False)):
        for _ in range(30):
            complete, incomplete = scores(luck, lead)
            assert bool(out_of_reach(complete[:21], incomplete[:40], INCOMPLETE)) is stopped
