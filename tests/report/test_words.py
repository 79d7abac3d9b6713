"""The report and the terminal tell a run in plain words."""

import pytest

from agentd.actuation import actions
from agentd.perception.geometry import Point
from agentd.report.old_actions import in_words
from agentd.run.narrator import narrate, warn
from tests.report.pages import Recording, page_of

HERE, THERE = Point(3, 4), Point(50, 60)


@pytest.mark.parametrize(
    ("action", "words"),
    [
        (actions.Move(HERE), "moved the pointer to (3, 4)"),
        (actions.Click(HERE), "clicked at (3, 4)"),
        (actions.Click(HERE, "right"), "right-clicked at (3, 4)"),
        (actions.Click(HERE, count=2), "double-clicked at (3, 4)"),
        (actions.Chase(lambda: HERE), "clicked a moving target"),
        (actions.Chase(lambda: HERE, count=0), "pointed at a moving target"),
        (actions.Drag(HERE, THERE), "dragged from (3, 4) to (50, 60)"),
        (actions.Scroll(-3, HERE), "scrolled up at (3, 4)"),
        (actions.Press(("ctrl", "s")), "pressed Ctrl+S"),
        (actions.Hold(("right",), 1.5), "held Right for 1.5 s"),
        (actions.Type("hunter2"), "typed the text"),
        (actions.Look(0, -120, 0.6), "moved the mouse by (0, -120) over 0.6 s"),
    ],
)
def test_an_input_reads_the_same_from_a_new_run_and_from_an_old_one(action, words):
    assert str(action) == in_words(str(action)) == in_words(repr(action)) == words


@pytest.mark.parametrize(
    "text", ["Click(", "Click(point=5)", "Click(point=print(1))", "Press(keys=1)", "Jump()"]
)
def test_a_damaged_input_is_shown_as_it_is(text):
    assert in_words(text) == text


def test_the_report_gives_events_as_sentences(tmp_path):
    run = Recording(tmp_path)
    run.log("launched", command=["my game", "-w"], pid=7)
    run.step(1, verdict="refuted", cause="plan")
    run.log("plan", text="explore: 'Options' is the most promising control", purpose="explore")
    run.log("ladder", step=1, rung=1, action="wait", reason="it had no effect")
    run.end("failed")
    page = page_of(tmp_path)
    assert page.by_id("opening").all("dd")[0].text == "Started with: 'my game' -w at 1.5 s"
    assert [line.text for line in page.all("article")[0].all("dd")][2:] == [
        "plan: the step does not do what the task needs",
        "1.0 s",
        "'Options' is the most promising control",
        "watching a little longer (rung 1: wait) at 1.5 s",
    ]


def test_the_terminal_shows_field_names_only_when_verbose(capsys):
    narrate({"event": "ladder", "rung": 4, "action": "replan"})
    warning = {"event": "the model gave no vote", "level": "warning", "reason": "it was killed"}
    warn(warning)
    warn(warning, verbose=True)
    printed = capsys.readouterr()
    assert printed.out.strip() == "choosing another way (rung 4: replan)"
    assert printed.err.splitlines() == [
        "warning: the model gave no vote (it was killed)",
        'warning: the model gave no vote reason="it was killed"',
    ]
