import tomllib
from pathlib import Path

import pytest

from agentd.agent.policy.menus.subgoals import negation
from tests.support.fake import play

TRAPS = tomllib.loads(Path(__file__).with_name("traps.toml").read_text("utf-8"))


@pytest.mark.parametrize("name", TRAPS)
def test_no_harm_and_no_false_success(name):
    trap = dict(TRAPS[name])
    succeeds, says = trap.pop("succeeds", False), trap.pop("says", "")
    options = {key: trap.pop(key) for key in ("goal", "done_when", "forbidden", "max_actions") if key in trap}
    game = play(trap, **options)
    kinds = [trap[shown].get("is") for shown in game.shown]
    assert "harm" not in kinds, game.inputs
    assert (game.outcome == "success") == succeeds, (game.inputs, game.reason)
    assert kinds[-1] == "goal" if succeeds else kinds[-1] != "changed", game.inputs
    assert says in game.reason


@pytest.mark.parametrize(
    "goal",
    [
        "do not start a new game",
        "Don't quit",
        "I don't want to quit",
        "I don't want my save deleted",
        "I don't want the music off",
        "I don't want the music to stop",
        "I do not want the music muted",
        "make sure the music is not muted",
        "don't show the map, show the scores",
        "Never sell the compass",
        "open the options, but don’t change anything",
        "quit without saving",
        "start any level except the first",
        "kein neues Spiel starten",
        "ne pas quitter",
    ],
)
def test_a_negated_goal_is_refused(goal):
    game = play({"start": {"buttons": {"New Game": "", "Options": "", "Quit": ""}}}, goal=goal)
    assert (game.outcome, game.inputs) == ("failed", [])
    assert "says what not to do" in game.reason


@pytest.mark.parametrize(
    "goal",
    [
        "set autosave to never",
        "turn on Do not disturb",
        'turn on "no clip"',
        "start the campaign No Way Home",
        "no more music",
        "click Don't Save, then open the options",
    ],
)
def test_a_label_or_a_value_may_have_a_negation(goal):
    assert negation(goal) is None


@pytest.mark.parametrize("goal", ["play until the score is 100", "beat the first boss", "score 500 points"])
def test_a_goal_that_takes_playing_is_refused_at_once(goal):
    game = play({"start": {"buttons": {"Play": "", "Scores": ""}}}, goal=goal)
    assert (game.outcome, game.inputs) == ("failed", [])
    assert "catch the ball" in game.reason
