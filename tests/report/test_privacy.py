"""What a run types appears in nothing that it prints or stores."""

import json
import os
import tomllib
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from agentd.agent.policy.search.route import as_task
from agentd.agent.session.plan import Plan
from agentd.config.game import GameConfig
from agentd.config.intents import HIDDEN, parse_intent
from agentd.config.tasks import Task
from agentd.errors import UsageError
from agentd.report import write_report
from agentd.run.privacy import Privacy
from tests.report.pages import Recording
from tests.support.runs import WITH_TEST_MODEL, Run, agentd, wait_until


def typing(text, privacy=None):
    privacy = privacy or Privacy()
    privacy.hear({"event": "step", "intent": f'type "{text}"'})
    return privacy


@pytest.mark.parametrize("text", ["a", "1", "Zed", "menu", "hunter2", 'p"a\\ss', "!!", "пароль 7", "密码"])
def test_the_text_is_hidden_and_nothing_else(text):
    privacy = typing(text)
    assert privacy.conceal(f"Step 1 (type \"{text}\") failed: text '{text}' is not on a Zedong screen") == (
        f"Step 1 (type \"{HIDDEN}\") failed: text '{HIDDEN}' is not on a Zedong screen"
    )
    marks = [{"box": [1, 1, 2, 2], "text": label} for label in (f"Name: {text}", "Slot 1", "Buy a boat")]
    view = privacy.conceal({"scene": "menu", "image": "frames/00001.jpg", "marks": marks})
    assert [mark["text"] for mark in view.pop("marks")] == [HIDDEN, "Slot 1", "Buy a boat"]
    assert view == {"scene": "menu", "image": "frames/00001.jpg"}


@pytest.mark.parametrize(
    "echo", ["CorrectHorse99", "correct h0rse 9g|", "ct-horse-9", "Hello, correct-horse-99!"]
)
def test_so_is_a_misreading_or_a_part_of_it(echo):
    privacy = typing("correct-horse-99")
    assert privacy.conceal({"label": echo}) == {"label": HIDDEN}
    assert "rse" not in privacy.conceal(f"'{echo}' and 2 more appeared")
    assert privacy.conceal("'Continue' appeared") == "'Continue' appeared"


@pytest.mark.parametrize(
    "goal", ["set password to Tr0ub4dor", 'open it, then type "Tr0ub4dor"', "save as Tr0ub4dor"]
)
def test_a_printed_task_asks_for_the_text_back(goal):
    task, config = Task(goal=goal), GameConfig(window={"title": "x"})
    privacy = Privacy(Plan.typed_texts(SimpleNamespace(task=task, goal=goal, config=config)))
    printed = privacy.conceal(as_task(task, ["click Name", 'type "Tr0ub4dor"']), "task")
    assert "ub4" not in printed and "tr-0" not in printed
    (table,) = tomllib.loads(printed)["tasks"].values()
    assert table["steps"][0] == "click Name"
    with pytest.raises(ValueError, match="Put your text in place"):
        parse_intent(table["steps"][1])


def test_a_text_that_is_known_late_leaves_what_was_stored(tmp_path):
    run = Recording(tmp_path)
    run.log("plan", text="next: set the motto to Carpe diem")
    (tmp_path / "game.log").write_text("motto=Carpe diem\n")
    typing("Carpe diem", run.record._privacy)
    run.record.conceal_again()
    run.end(last_frame=np.zeros((9, 9, 3), np.uint8))
    events = [json.loads(line) for line in (tmp_path / "events.jsonl").read_text().splitlines()]
    assert [event.get("text") for event in events] == [None, f"next: set the motto to {HIDDEN}", None]
    assert (tmp_path / "game.log").read_text() == "motto=**********\n"


def test_a_whole_run(tmp_path):
    goal = 'click Options, then type "Marzipan42", then wait 60 s'
    with Run(tmp_path, 'steps = "wait 1 s"', game=["--still"], command=[*WITH_TEST_MODEL, "-v"]) as run:
        run.start("--headless", "--goal", goal)
        wait_until(lambda: len(run.events("step")) == 3)
        env = {**os.environ, "DISPLAY": run.events("display")[0]["name"]}
        status = agentd("status", "--json", env=env).stdout
        run.process.terminate()
        assert run.finish() == 130
    assert run.summary["reason"] == "Stopped by SIGTERM."
    write_report(run.out)
    stored = [path.read_text("utf-8") for path in run.out.iterdir() if path.suffix not in ("", ".png")]
    for text in (run.stdout, run.stderr, status):
        assert HIDDEN in text
    assert not [text for text in (run.stdout, run.stderr, status, *stored) if "rzip" in text.casefold()]
    after = run.events("verdict")[1]["after"]
    (x0, y0, x1, y1), *_ = (mark["box"] for mark in after["marks"] if mark["text"] == HIDDEN)
    for name in (after["image"], "last.png"):
        assert cv2.imread(str(run.out / name))[y0 + 2 : y1 - 2, x0 + 2 : x1 - 2].std() < 5


def test_a_step_types_a_variable_whose_value_is_hidden(monkeypatch):
    monkeypatch.setenv("AGENTD_SECRET_PIN", "hunter2")
    intent, privacy = parse_intent("type $AGENTD_SECRET_PIN"), Privacy()
    privacy.hear({"event": "step", "intent": str(intent)})
    assert (str(intent), intent.typed) == ("type $AGENTD_SECRET_PIN", "hunter2")
    assert "hunter2" not in repr(intent)
    assert privacy.conceal({"box": [1, 1, 2, 2], "text": "PIN: hunter2"})["text"] == HIDDEN


def test_only_a_variable_that_is_set_and_meant_for_it_can_be_typed():
    with pytest.raises(ValueError, match="AGENTD_SECRET_NAME"):
        parse_intent("type $HOME")
    with pytest.raises(UsageError, match="AGENTD_SECRET_UNSET, which is not set"):
        _ = parse_intent("type $AGENTD_SECRET_UNSET").typed
