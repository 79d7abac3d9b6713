from agentd.agent.validator.model.cases.claims import Truth
from agentd.agent.validator.model.examination import fresh_reader
from agentd.agent.validator.model.question import score
from tests.validator.rig import Judge, screen_text


def test_both_sets_have_every_near_miss_and_no_contradiction(drawn):
    for screens in drawn.screens.values():
        truths = [claim.truth for screen in screens for claim in screen.claims]
        assert len(truths) >= 100
        assert all(truths.count(truth) >= 6 for truth in set(Truth) - {Truth.OTHER})
        assert all(len({claim.goal for claim in screen.claims}) == len(screen.claims) for screen in screens)


def test_held_out_cases_share_no_goal_or_label_with_the_calibration(drawn):
    def words(screens):
        labels = {mark.text for screen in screens for mark in drawn.read(screen.pixels()).marks}
        goals = {claim.goal for screen in screens for claim in screen.claims}
        return {text.casefold() for text in labels | goals if not text.endswith("%")}

    assert not words(drawn.screens["calibration"]) & words(drawn.screens["held-out"])


def test_real_perception_reads_a_drawn_screen(drawn):
    pixels, judge = drawn.screens["held-out"][1].pixels(), Judge(lambda _: 1, sees=False)
    assert score(judge, "Anything", fresh_reader()(pixels)) == 1
    read = screen_text(judge.questions[0]).casefold()
    assert all(mark.text.casefold() in read for mark in drawn.read(pixels).marks)
