"""What was so before the run acted is no proof of success."""

from tests.support.runs import Run


def test_words_that_were_never_there_leave_the_run_unverified(tmp_path):
    run = Run(tmp_path, 'steps = ["click Options"]\ndone_when = { no_text = "Shipwreck" }', game=["--still"])
    assert run.play() == 3
    assert run.summary["outcome"] == "unverified"
    assert "held from the start and never changed" in run.summary["reason"]


def test_a_line_that_the_game_logs_at_its_launch_meets_no_condition(tmp_path):
    check = """{ check = { file = "game.jsonl", contains = '"ready"' }, timeout_s = 0.5 }"""
    run = Run(tmp_path, f'steps = ["click Options", {check}]\nstrict = true', game=["--still"])
    assert run.play() == 3
    assert run.received("ready")
    assert run.clicks == ["Options"]
    assert run.summary["failed_step"] == 2
