"""Whole runs by goal alone, in a real window."""

from agentd.agent.session.goals import OpenEnded
from tests.policy.rig import screens_of
from tests.support.fake import play
from tests.support.menus import Menus
from tests.support.runs import GAME, Run, agentd_here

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


def test_open_ended_play_goes_on_until_its_budget(tmp_path, monkeypatch):
    """The command makes the plan, and the fake screen plays it."""
    notes, plans = 'notes = "Start a new voyage to the Frozen Strait."', []
    (config := tmp_path / "isle.toml").write_text(f'{notes}\nwindow.title = "Lantern Isle"')
    monkeypatch.setattr("agentd.cli.run.carry_out", lambda plan, _events: plans.append(plan) or 0)
    agentd_here("run", "--game", config, "--max-actions", 3)
    assert isinstance(plans[0].task, OpenEnded)
    run = play(screens_of(Menus()), config=notes, max_actions=plans[0].max_actions)
    assert (run.outcome, run.inputs[0], run.session.steps) == ("failed", "New Voyage", 3)
    assert {*run.inputs[1:]} <= {"Frozen Strait", "Start"}
