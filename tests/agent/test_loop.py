"""What holds for every Policy, because they all play in the one loop."""

import pytest

from agentd.agent.policy.decisions import Done
from agentd.agent.policy.freeplay import FreePlayPolicy
from agentd.agent.policy.scripted.policy import ScriptedPolicy
from agentd.agent.policy.search.policy import SearchPolicy
from agentd.agent.recovery.ladder import Rung
from tests.support.fake import play
from tests.support.fake.screens import row_of

BACK = 'controls.back = "escape"\n'
NOTES = 'notes = "Press Play to set sail."\n'
TITLE = {"title": "Tidewatch", "buttons": {"Play": "", "Credits": "credits", "Quit": "quit"}}
GAME = {
    "start": TITLE,
    "credits": {"title": "Made by a few people", "buttons": {"Back": "start"}},
    "quit": {"ends": "closed"},
}
STEPS = {"steps": ["click Credits"], "done_when": "Made by"}
GOAL = {"goal": "open the credits", "done_when": "Made by"}
either_way = pytest.mark.parametrize("task", [STEPS, GOAL], ids=["steps", "goal"])


def with_title(**changes):
    return GAME | {"start": TITLE | changes}


def at_first_aim(happening):
    """A title screen on which that happens once agentd has chosen its target, and before it can click."""

    def watch(game):
        if game.pointer.y in range(row_of(1).y0, row_of(1).y1):
            happening(game)
        else:
            game.later(0.01, watch)

    return with_title(shown=watch)


@either_way
def test_a_task_is_played_to_its_success(task):
    run = play(GAME, **task)
    assert (run.outcome, run.inputs, run.rungs) == ("success", ["Credits"], [])


@either_way
def test_a_slow_game_gets_the_first_rung_and_no_second_click(task):
    quick = {"steps": [{"intent": "click Credits", "timeout_s": 2}]} if task is STEPS else {}
    run = play(with_title(delay=3), **task | quick)
    assert (run.outcome, run.inputs, run.rungs) == ("success", ["Credits"], [Rung.WAIT])


@either_way
def test_a_target_that_has_gone_climbs_the_same_rungs(task):
    screens = at_first_aim(lambda game: game.go("other"))
    screens["other"] = TITLE | {"buttons": {"Play": "", "Erase": "", "Quit": "quit"}}
    run = play(screens, **task)
    assert run.rungs[:2] == [Rung.WAIT, Rung.GROUND_AGAIN]
    assert (run.outcome, run.rungs[-1]) == ("failed", Rung.STOP)
    assert (Rung.REPLAN in run.rungs) == (task is GOAL)
    assert "Erase" not in run.inputs


@pytest.mark.parametrize("is_dead", [False, True])
@either_way
def test_a_refuted_point_is_dropped_from_the_cache(task, is_dead):
    run = play(with_title(buttons={"Credits": "" if is_dead else "credits", "Quit": "quit"}), **task)
    assert run.inputs[0] == "Credits"
    again = run.localizer.locate("Credits", run.game.pictures[0].seen)
    assert again.point
    assert again.cached != is_dead


@either_way
def test_a_covering_window_is_waited_for(task):
    run = play(with_title(shown=lambda game: game.cover(25, row_of(1))), **task)
    assert (run.outcome, run.inputs, run.rungs) == ("success", ["Credits"], [])
    assert run.events("covered")
    assert run.game.times[0] > 25


@either_way
def test_a_window_that_comes_between_aim_and_click_is_waited_for(task):
    run = play(at_first_aim(lambda game: game.cover(20, row_of(1))), **task)
    assert (run.outcome, run.inputs, run.rungs) == ("success", ["Credits"], [])
    assert run.events("covered")


@pytest.mark.parametrize("how", ["pause", "lose_focus"])
@either_way
def test_the_clock_stands_still_in_a_pause(task, how):
    """The game reacts 0.5 s after the end of the pause, and a minute after the click."""

    def react(game):
        getattr(game, how)(60)
        game.later(60.5, lambda _: game.go("credits"))

    run = play(with_title(buttons={"Credits": react, "Quit": "quit"}), **task)
    assert (run.outcome, run.inputs, run.rungs) == ("success", ["Credits"], [])
    assert (len(run.events("paused")), len(run.events("resumed"))) == (1, 1)


def test_a_pause_does_not_use_up_the_wait_for_a_screen_with_words():
    def start(game):
        game.later(0.5, lambda _: game.pause(60))
        game.later(62, lambda _: game.go("title"))

    run = play(GAME | {"start": {"title": "Tidewatch", "shown": start}, "title": TITLE}, **GOAL)
    assert (run.outcome, run.inputs) == ("success", ["Credits"])


@either_way
def test_nothing_is_sent_in_a_pause(task):
    run = play(at_first_aim(lambda game: game.pause(30)), **task)
    assert (run.outcome, run.inputs) == ("success", ["Credits"])
    assert run.game.times[0] > 30


@pytest.mark.parametrize(
    ("task", "aim"), [(STEPS, "click Credits"), (GOAL, "credits")], ids=["steps", "goal"]
)
def test_a_run_that_is_out_of_time_names_what_it_was_looking_for(task, aim):
    run = play(with_title(delay=60), max_seconds=2, **task)
    assert run.outcome == "failed"
    assert "budget of 2 s" in run.reason
    assert aim in run.reason


def test_a_search_that_is_out_of_actions_names_what_it_was_looking_for():
    screens = with_title(buttons={"Options": "options", "Extras": ""})
    screens["options"] = {"title": "Options", "buttons": {"Video": "", "Sound": "", "Back": "start"}}
    run = play(screens, goal="turn off the parrot", done_when="Parrot: Off", max_actions=1)
    assert (run.outcome, run.inputs) == ("failed", ["Options"])
    assert "budget of 1 action" in run.reason
    assert "parrot" in run.reason


@pytest.mark.parametrize("is_seen", [False, True])
@pytest.mark.parametrize(
    ("policy", "task"),
    [(ScriptedPolicy, STEPS), (SearchPolicy, GOAL), (FreePlayPolicy, {"config": NOTES})],
    ids=["steps", "goal", "free play"],
)
def test_a_policy_that_claims_to_be_done_makes_no_success(monkeypatch, policy, task, is_seen):
    async def boast(_policy, _seen):
        return Done(is_seen)

    monkeypatch.setattr(policy, "decide", boast)
    assert play(GAME, **task).outcome == "unverified"


@either_way
def test_the_right_clicks_are_no_success_unless_the_validator_agrees(task):
    run = play(GAME, **task | {"done_when": "Thanks for playing"})
    assert "credits" in run.shown
    assert run.outcome == "failed"


@either_way
def test_a_crash_soon_after_the_last_click_is_no_success(task):
    screens = GAME | {"credits": GAME["credits"] | {"after": [1.5, "crash"]}, "crash": {"ends": "crashed"}}
    assert play(screens, **task).outcome == "game_lost"


@pytest.mark.parametrize(
    "task", [{"steps": ["click Quit"]}, {"goal": "quit the game"}], ids=["steps", "goal"]
)
def test_a_game_that_closes_as_the_task_asks_is_a_success(task):
    run = play(GAME, done_when={"window": "closed"}, **task)
    assert (run.outcome, run.inputs) == ("success", ["Quit"])


@either_way
def test_a_game_that_closes_unasked_is_lost(task):
    assert play(with_title(buttons={"Credits": "quit", "Play": ""}), **task).outcome == "game_lost"


@pytest.mark.parametrize("task", [STEPS, GOAL, {"config": NOTES}], ids=["steps", "goal", "free play"])
def test_a_dry_run_names_the_first_action_and_sends_nothing(task):
    run = play(GAME, dry_run=True, **task)
    label = "Play" if "config" in task else "Credits"
    assert (run.outcome, run.inputs) == ("dry_run", [])
    assert f"click {label}" in run.reason
    assert [event["label"] for event in run.events("aimed")] == [label]
    assert run.session.steps == 0


def test_a_dry_run_takes_the_waits_before_the_first_action():
    screens = GAME | {"start": {"title": "A Heron Games production", "after": [3, "title"]}, "title": TITLE}
    steps = ["wait for Tidewatch", {"check": {"text": "Never"}}, "click Credits"]
    run = play(screens, steps=steps, dry_run=True)
    assert (run.outcome, run.inputs, run.shown) == ("dry_run", [], ["start", "title"])
    assert "click Credits" in run.reason


def test_a_dry_run_fails_on_a_target_that_is_not_there():
    run = play(GAME, steps=["click Treasure Map"], dry_run=True)
    assert (run.outcome, run.cause, run.inputs, run.rungs) == ("failed", "grounding", [], [])


POP_UP = {"title": "Daily bonus", "note": "Come back tomorrow", "buttons": {"Close": "title"}}
CLOSE_IT = '[[interrupts]]\nwhen = { text = "Daily bonus" }\nsteps = ["click Close"]\n'


@either_way
def test_an_interrupt_clears_the_way(task):
    run = play(GAME | {"start": POP_UP, "title": TITLE}, config=CLOSE_IT, **task)
    assert (run.outcome, run.inputs) == ("success", ["Close", "Credits"])
    assert len(run.events("interrupt")) == 1


@either_way
def test_an_interrupt_between_aim_and_click_costs_no_click(task):
    screens = at_first_aim(lambda game: game.go("bonus")) | {"bonus": POP_UP, "title": TITLE}
    run = play(screens, config=CLOSE_IT, **task)
    assert (run.outcome, run.inputs, run.rungs) == ("success", ["Close", "Credits"], [])


@pytest.mark.parametrize("task", [STEPS, GOAL, {}], ids=["steps", "goal", "free play"])
def test_an_interrupt_that_does_not_help_ends_the_run(task):
    run = play({"start": POP_UP | {"buttons": {"Close": ""}}}, config=NOTES + CLOSE_IT, **task)
    assert (run.outcome, set(run.inputs)) == ("failed", {"Close"})
    assert "The interrupt for" in run.reason


@either_way
def test_stop_when_ends_a_run(task):
    screens = GAME | {"credits": {"title": "Tidewatch", "note": "Game over", "buttons": TITLE["buttons"]}}
    run = play(screens, stop_when={"text": "Game over"}, **task)
    assert (run.outcome, run.inputs) == ("failed", ["Credits"])
    assert "stop_when" in run.reason


@either_way
def test_a_stop_by_the_user_ends_a_run(task):
    run = play(at_first_aim(lambda game: game.state.stop("Stopped with F12.")), **task)
    assert (run.outcome, run.reason, run.inputs) == ("stopped", "Stopped with F12.", [])


@pytest.mark.parametrize(
    "task",
    [{"steps": ["click Play"]}, {"steps": ["click Treasure Map"]}, {"goal": "open the treasure map"}],
    ids=["dead button", "missing button", "goal"],
)
def test_back_is_never_pressed_on_a_title_screen_that_offers_quit(task):
    run = play(with_title(keys={"escape": "quit"}), config=BACK, done_when="Gold", **task)
    assert (run.outcome, run.rungs[-1]) == ("failed", Rung.STOP)
    assert "escape" not in run.inputs


def test_backing_out_stops_at_the_title_screen():
    screens = {
        "start": {"title": "Press any key", "buttons": {"Credits": "credits"}},
        "credits": GAME["credits"] | {"keys": {"escape": "title"}},
        "title": TITLE | {"keys": {"escape": "quit"}},
    }
    run = play(GAME | screens, config=BACK, steps=["click Credits", "click Treasure Map"])
    assert (run.outcome, run.inputs) == ("failed", ["Credits", "escape"])


def test_free_play_follows_the_notes_until_its_budget_ends():
    screens = with_title(buttons={"Play": "sea", "Erase Progress": "quit", "Quit": "quit"})
    screens["sea"] = {"title": "Score 0", "note": "Open water"}
    run = play(screens, config='notes = "Press Play, then row."\ncontrols.row = "w"', max_actions=6)
    assert (run.outcome, run.inputs[0], set(run.inputs[1:])) == ("failed", "Play", {"w"})
    assert "budget of 6 actions" in run.reason
    assert run.session.steps == 6


def test_free_play_turns_to_something_else_after_a_dead_button():
    screens = with_title(buttons={"Play": "", "Continue": "", "Quit": "quit"})
    run = play(screens, config=NOTES, max_actions=8)
    assert set(run.inputs) == {"Play", "Continue"}
    assert set(run.rungs) == {Rung.REPLAN}


def test_free_play_ends_when_the_game_closes():
    assert play(with_title(buttons={"Play": "quit", "Credits": ""}), config=NOTES).outcome == "game_lost"
