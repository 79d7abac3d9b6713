"""Reflexes, held keys, moving targets and boards, in whole runs."""

from tests.support.camp import JUMP, camp, key_times
from tests.support.runs import agentd, wait_until

BOARD = (
    '[grids]\nboard = { region = [0.1, 0.5, 0.35, 0.8333], columns = 4, rows = 3, states.flag = "#00c800" }\n'
)
SUSTAIN = JUMP.replace("space", "a") + 'mode = "sustain"\n'


def test_a_reflex_taps_once_a_flash_while_a_step_holds_another_key(tmp_path):
    task = 'steps = ["wait for Score", "hold right for 6 s"]'
    run = camp(tmp_path, task, JUMP, "--screen", "yard", "--flashes", 3, "--flash-s", 0.6)
    assert run.play() == 3
    (down,), (up,) = key_times(run, "right"), key_times(run, "right", "key_up")
    assert len(key_times(run, "space")) == 3
    assert any(down < tap < up for tap in key_times(run, "space"))
    assert run.events("verdict")[-1]["reason"] == "a reflex fired meanwhile"


def test_held_keys_come_up_on_a_pause_go_down_again_and_come_up_on_a_stop(tmp_path, display):
    task = 'steps = ["wait for Score", { intent = "wait 100 s", holding = "right" }]'

    def are_down(times):
        return all(len(key_times(run, key)) == times for key in ("a", "right"))

    def are_up(times):
        return all(len(key_times(run, key, "key_up")) == times for key in ("a", "right"))

    with camp(tmp_path, task, SUSTAIN, "--screen", "yard", "--flash-s", 100) as run:
        run.start("--no-overlay")
        wait_until(lambda: are_down(1))
        assert agentd("pause").returncode == 0
        wait_until(lambda: are_up(1))
        assert "danger 1" in agentd("status").stdout
        assert are_down(1)
        agentd("resume")
        wait_until(lambda: are_down(2))
        agentd("stop")
        assert run.finish() == 130
        wait_until(lambda: are_up(2))


def test_cells_a_running_target_and_a_slow_look(tmp_path):
    task = """steps = [
      { intent = "click board column 2 row 3", expect = { cell = "board column 2 row 3", shows = "5" } },
      { intent = "right-click column 4 row 1", expect = { cell = "board column 4 row 1", shows = "flag" } },
      { intent = "click Crab", expect = { sensor = "score", rises = true } },
      "look 0, -120 over 0.6 s",
    ]
    done_when = { cell = "board column 1 row 1", shows = "" }"""
    run = camp(tmp_path, task, BOARD, "--screen", "yard", "--crab")
    assert run.play() == 0
    assert [(cell["at"], cell["button"]) for cell in run.received("cell")] == [([2, 3], 1), ([4, 1], 3)]
    assert run.clicks == [None, None, "Crab"]
    assert run.events("acted")[2]["action"] == "clicked a moving target"
    assert len([move for move in run.received("motion") if move["by"][0] == 0 > move["by"][1]]) > 4
