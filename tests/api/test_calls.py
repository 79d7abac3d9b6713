"""A script's calls, on the fake game."""

import asyncio
import os
import time

import pytest

from agentd.agent.policy import asking
from agentd.api.host import call_of, reply_to
from agentd.api.messages import Request
from agentd.api.values import StepError
from agentd.errors import UsageError
from agentd.perception.geometry import Box
from tests.support.fake import play

SCREENS = {
    "start": {
        "title": "Tidewatch",
        "buttons": {"Play": "sea", "Options": "options", "Erase": "sea", "Quit": "gone"},
    },
    "options": {"title": "Settings", "buttons": {"Credits": "credits", "Back": "start"}},
    "credits": {"title": "Made by mermaids"},
    "sea": {"title": "Ahoy", "buttons": {"Anchor": ""}},
    "gone": {"ends": "closed"},
}


class Script:
    """A number in place of a request is time spent without a call."""

    has_withdrawn = False

    def __init__(self, requests):
        self._requests, self.replies = iter(requests), []

    def begin(self, _folder):
        pass

    async def next_call(self):
        while not isinstance(request := next(self._requests, Request("leave")), Request):
            await asyncio.sleep(request() or 0 if callable(request) else request)
        return call_of(request, self.config)

    def answer(self, answer):
        self.has_withdrawn = False
        self.replies.append(reply_to(answer))


def run(*requests, screens=SCREENS, **options):
    script = Script(Request("do", (r,)) if isinstance(r, str | dict) else r for r in requests)
    played = play(screens, caller=script, **options)
    return played, script.replies


def holds(**condition):
    return Request("holds", (condition,))


def check(text):
    return {"check": {"text": text}}


def test_a_script_acts_looks_and_asks():
    played, (done, screen, there, gone) = run(
        "click Play", Request("look"), holds(text="Ahoy"), holds(text="Play")
    )
    assert done and (there, gone) == (True, False)
    assert [mark.text for mark in screen.marks] == ["Ahoy", "Anchor"]
    assert (played.inputs, played.outcome) == (["Play"], "unverified")


@pytest.mark.parametrize(
    ("requests", "outcome"),
    [
        (["click Play", check("Ahoy")], "success"),
        (["click Dragons", "click Play", check("Ahoy")], "success"),
        (["press x", check("Tidewatch")], "unverified"),
        (["click Play", check("Ahoy"), "click Dragons"], "failed"),
        (["click Play", check("Ahoy"), "click Dragons", "wait 1 s"], "unverified"),
        (["click Play", check("Ahoy"), Request("fail", ("The script raised KeyError", None))], "failed"),
        (["click Quit", {"check": {"window": "closed"}}], "success"),
        (["click Quit", Request("look")], "game_lost"),
    ],
)
def test_only_the_validator_makes_a_script_a_success(requests, outcome):
    assert run(*requests)[0].outcome == outcome


@pytest.mark.parametrize(("step", "outcome"), [("click Play", "success"), ("click Options", "failed")])
def test_a_task_judges_the_script_at_its_end(step, outcome):
    assert run(step, goal="Sail", done_when="Ahoy")[0].outcome == outcome


def test_a_failed_step_leaves_the_screen_to_the_script():
    requests = "click Options", "click Dragons", check("Treasure"), "click Back"
    played, (_, missing, false, back) = run(*requests, config='controls.back = "escape"')
    assert isinstance(missing, StepError) and missing.cause == "grounding"
    assert "(click Dragons) failed" in str(missing) and isinstance(false, StepError)
    assert back and [sent for sent in played.inputs if "wheel" not in sent] == ["Options", "Back"]


def test_never_click_holds_against_steps_and_goals():
    played, replies = run("click Erase", Request("reach", ("click Erase", None)), forbidden=["Erase"])
    assert all("never_click" in str(reply) for reply in replies) and not played.inputs


def test_a_goal_is_proved_only_by_what_it_brought_about():
    goal = Request("reach", ("open the credits", "mermaids"))
    played, (reached,) = run(goal)
    assert reached and (played.outcome, played.inputs) == ("success", ["Options", "Credits"])
    played, (_, again) = run("click Play", Request("reach", ("press x", "Ahoy")), screens=_with_key())
    assert again.outcome == played.outcome == "unverified"


def _with_key():
    return SCREENS | {"sea": {"title": "Ahoy", "keys": {"x": "fog"}}, "fog": {"title": "Ahoy", "note": "Fog"}}


def test_a_look_has_the_cells_of_a_board_and_a_step_can_name_them():
    board = "grids.board = { region = [0, 0.6, 1, 1], columns = 2, rows = 1, states.red = '#ff0000' }"
    screens = {"start": {"title": "Board", "pixels": {Box(0, 216, 480, 360): (0, 0, 255)}}}
    _, (screen, hovered) = run(Request("look"), "hover board column 2 row 1", screens=screens, config=board)
    cells = {mark.text: mark.state for mark in screen.marks if mark.state}
    assert cells == {"board column 1 row 1": "red", "board column 2 row 1": "red"}
    assert tuple(screen.pixels[300, 10]) == (255, 0, 0) and not isinstance(hovered, StepError)


def test_a_group_is_one_call():
    group = {"repeat": 2, "steps": ["click Options", "click Back"]}
    played, replies = run(group, {"intent": "click Play", "if": {"text": "Dragons"}})
    assert [reply.outcome for reply in replies] == ["confirmed", "inconclusive"]
    assert played.inputs == ["Options", "Back"] * 2 and played.session.rounds == 2


def test_a_setting_and_an_optional_step_work_as_in_a_config():
    screens = {"start": {"buttons": {"[x] Music": "off"}}, "off": {"buttons": {"[ ] Music": "start"}}}
    skip = {"intent": "click Dragons", "optional": True}
    played, (first, again, skipped) = run("set Music to off", "set Music to off", skip, screens=screens)
    assert first and again and skipped.outcome == "inconclusive" and played.shown == ["start", "off"]


def test_reflexes_and_stop_when_go_on_while_the_script_thinks():
    screens = {
        "start": {"title": "Calm", "after": [2, "wave"]},
        "wave": {"title": "Wave", "keys": {"x": "sunk"}},
    }
    reflex = 'reflexes = [{ when = { text = "Wave" }, intent = "press x" }]'
    screens |= {"sunk": {"title": "Sunk"}}
    played, replies = run(
        60, "press y", screens=screens, config=reflex, goal="Sail", stop_when={"text": "Sunk"}
    )
    assert (played.outcome, played.inputs, replies) == ("failed", ["x"], [])


@pytest.mark.parametrize("budget", [{"max_actions": 2}, {"max_seconds": 20}])
def test_a_budget_ends_the_whole_run(budget):
    played, _ = run("click Options", "wait 1 s", "click Back", 30, "click Play", **budget)
    assert played.inputs == ["Options", "Back"] and "budget" in played.reason


def test_a_withdrawn_call_lets_its_keys_up_and_the_run_goes_on():
    def withdraw():
        asyncio.get_running_loop().call_later(2, setattr, script, "has_withdrawn", True)

    hold = {"intent": "hold x for 500 s", "holding": "y"}
    script = Script([withdraw, Request("do", (hold,)), Request("do", ("click Play",))])
    played = play(SCREENS, caller=script)
    assert "withdrawn" in str(script.replies[0]) and played.inputs[-1] == "Play" and played.seconds < 20


def test_a_file_counts_only_if_the_run_has_written_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (old := tmp_path / "old.sav").write_text("gold")
    os.utime(old, (1, 1))
    screens = SCREENS | {
        "sea": {"title": "Ahoy", "shown": lambda _: (tmp_path / "new.sav").write_text("gold")}
    }
    asked = (holds(file=str(tmp_path / name), contains="gold") for name in ("old.sav", "new.sav"))
    assert run("click Play", *asked, screens=screens)[1][1:] == [False, True]


@pytest.mark.parametrize("is_in_sight", [True, False])
def test_an_old_line_in_a_log_that_is_named_late_proves_nothing(tmp_path, monkeypatch, is_in_sight):
    def add(line):
        with log.open("a") as file:
            print(line, file=file)
        os.utime(log, ns=(time.time_ns(),) * 2)  # the system's own stamp may lag

    if is_in_sight:
        monkeypatch.chdir(tmp_path)
    (log := tmp_path / "game.log").write_text("Game saved\n")
    saved = {"file": str(log), "contains": "Game saved"}
    early = "click Play", lambda: add("Disk full"), holds(**saved), {"check": saved}
    late = lambda: add("Game saved"), holds(**saved), holds(file=str(log), contains="Won")
    _, (_, old, checked, anew, missing) = run(*early, *late)
    assert (old, anew, missing) == (None, True, False)
    assert isinstance(checked, StepError) and "older than the run" in str(checked)


def test_a_model_cannot_type_a_secret():
    assert asking._typed('type "Ada"') and not asking._typed("type $AGENTD_SECRET")


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        (Request("do", ("click (10, 20)",)), "Say in words"),
        (Request("do", ({"intent": "click Play", "safety": {}},)), "^unknown field 'safety'"),
        (Request("do", ("press f12",)), "can never be sent"),
        (Request("do", ("type $AGENTD_SECRET_UNSET",)), "is not set"),
        (Request("reach", (" ", None)), "empty"),
        (holds(text=None), "exactly one"),
        (holds(file=None), "exactly one"),
        (holds(sensor="gold", above=1), "^there is no sensor"),
    ],
)
def test_what_a_config_could_not_hold_is_refused(request_, message):
    with pytest.raises(UsageError, match=message):
        run(request_)
