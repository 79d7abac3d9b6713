"""What the overlay is told about the current step."""

from agentd.perception.geometry import Box, Point
from agentd.run.state import RunState
from agentd.run.status import Status, StatusBoard

AIM = {"point": Point(5, 5), "box": Box(0, 0, 9, 9), "mark": 1, "label": "Back", "path": "marks"}


def board_after_a_failed_step():
    board = StatusBoard(RunState(), Status(steps=("click Music", "click Back")))
    board.hear({"event": "step", "step": 1, "intent": "click Music"})
    board.hear({"event": "verdict", "step": 1, "verdict": "refuted", "reason": "no effect", "seconds": 1})
    return board


def test_a_new_step_does_not_show_the_verdict_of_the_one_before():
    board = board_after_a_failed_step()
    board.hear({"event": "step", "step": 2, "intent": "click Back"})
    status = board.read()
    assert (status.verdict, status.reason, status.verdicts) == (None, "", {1: "refuted"})


def test_a_second_try_shows_the_first_verdict_until_it_has_a_target():
    board = board_after_a_failed_step()
    board.hear({"event": "step", "step": 1, "intent": "click Music"})
    assert board.read().reason == "no effect"
    board.hear({"event": "aimed", "confidence": 0.9, **AIM})
    assert (board.read().verdict, board.read().target.label) == (None, "Back")
