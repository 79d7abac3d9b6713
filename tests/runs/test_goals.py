"""Whole runs by goal alone, in a real window."""

from tests.policy.rig import screens_of
from tests.support.fake import play
from tests.support.menus import Menus
from tests.support.runs import GAME, Run

MENUS = GAME.with_name("menus.py")


def test_a_wrong_click_is_caught_by_the_validator_and_the_printed_task_works(tmp_path):
    task = 'goal = "open the scores"\ndone_when = { text = "Best voyages" }'
    run = Run(tmp_path / "goal", task, program=MENUS)
    assert run.play() == 0
    assert run.clicks == ["Extras", "Scores", "Back", "High Scores"]
    assert run.rungs == [4]
    assert [event["answer"] for event in run.events("judgement")] == ["failed", "complete"]

    (path,) = run.events("shortest_path")
    assert path["task"] in run.stdout
    again = play(screens_of(Menus()), task=path["task"].partition("\n")[2])
    assert (again.outcome, again.inputs) == ("success", ["Extras", "High Scores"])


def test_open_ended_play_goes_on_until_its_budget(tmp_path):
    run = Run(tmp_path, 'goal = "x"', program=MENUS)
    text = run.config.read_text().partition("[tasks.test]")[0]
    run.config.write_text(f'notes = "Start a new voyage to the Frozen Strait."\n{text}')
    assert run.play("--max-actions", 3) == 3
    assert run.clicks[0] == "New Voyage"
    assert {*run.clicks[1:]} <= {"Frozen Strait", "Start"}
    assert run.summary["steps"] == 3
