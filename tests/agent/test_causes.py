"""The cause of a failure sends the user to the right place."""

import pytest

from tests.support.fake import play

GAME = {"start": {"title": "Harbour Office", "buttons": {"Dig": "", "Wait": ""}}}


@pytest.mark.parametrize("more", [{}, {"expect": {"text": "Gold"}}], ids=["plain", "with an expect"])
@pytest.mark.parametrize(("label", "cause"), [("Harbour Office", "plan"), ("Dig", "game")])
def test_only_a_control_that_ignores_a_click_is_the_games_fault(label, cause, more):
    run = play(GAME, steps=[{"intent": f"click {label}", **more}], done_when="Gold")
    assert (run.outcome, run.cause) == ("failed", cause)
