"""What goes wrong before a game is played gives one clear message and the right exit code."""

import json
import os
import socket

import cv2
import numpy as np
import pytest

from agentd.perception.images import write_image
from tests.support.runs import Run, agentd, agentd_here


def message(done, code):
    assert done.returncode == code, done.stderr
    assert "Traceback" not in done.stderr
    assert done.stderr.count("agentd: ") == 1
    return done.stderr


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        (["run", "--game", "opentdd"], "Did you mean 'openttd'"),
        (["run", "--game", "openttd", "--task", "yen"], "The tasks are: euro, save"),
        (["run", "--game", "openttd", "--model", "huge"], "tiny"),
        (["check", "missing.toml"], "missing.toml"),
        (["look", "missing.png"], "missing.png"),
    ],
)
def test_bad_arguments(arguments, hint):
    assert hint in message(agentd_here(*arguments), 2)


def test_a_bad_config(tmp_path):
    config = Run(tmp_path, 'step = ["click Quit"]').config
    assert "tasks.test: unknown field 'step'. Did you mean 'steps'?" in message(
        agentd_here("run", "--game", config), 2
    )


def test_no_display(tmp_path):
    env = {name: value for name, value in os.environ.items() if name != "DISPLAY"}
    assert "--headless" in message(agentd("run", "--game", "openttd", "--out", tmp_path, env=env), 4)


def test_no_window_lists_the_open_ones(tmp_path, display):
    with Run(tmp_path, "", game=["--still"]).start_game() as run:
        done = agentd(
            "run", "--window", "Solitaire", "--goal", "click Deal", "--no-overlay", "--out", run.out
        )
    assert "Lantern Isle" in message(done, 4)
    assert run.summary["outcome"] == "game_lost"


def test_a_failed_download_starts_no_game(tmp_path):
    run = Run(tmp_path, 'steps = "click Quit"')
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        env = {"HF_ENDPOINT": f"http://127.0.0.1:{deaf.getsockname()[1]}", "HF_HOME": str(tmp_path / "hub")}
        env |= {"AGENTD_CACHE": str(tmp_path / "cache")}
        done = agentd("run", "--game", run.config, "--headless", "--out", run.out, env=os.environ | env)
    assert "download" in message(done, 1)
    assert (run.summary["outcome"], run.received("ready")) == ("error", [])


def test_check_prints_the_config_as_understood():
    config = json.loads(agentd_here("check", "Fifteen", "--json").stdout)
    assert config["window"]["size"] == [1280, 720]
    assert config["tasks"]["quit"]["steps"][1]["intent"] == "click Exit"


def test_a_batch_gets_one_answer_a_line_in_order(tmp_path):
    picture = np.full((200, 500, 3), 230, np.uint8)
    for text, x in (("Resume", 30), ("Quit", 330)):
        cv2.putText(picture, text, (x, 100), cv2.FONT_HERSHEY_SIMPLEX, 1, (0, 0, 0), 2)
    write_image(tmp_path / "menü.png", picture)
    lines = [json.dumps({"image": "menü.png", "target": target}) for target in ("Quit", "the Apply button")]
    lines[1:1] = ["{not json", '{"image": "gone.png", "target": "Quit"}', '{"image": "menü.png"}']
    (tmp_path / "batch.jsonl").write_text("\r\n".join(lines), encoding="utf-8-sig")
    done = agentd_here("ground", "--batch", tmp_path / "batch.jsonl")
    found, *bad, absent = map(json.loads, done.stdout.splitlines())
    assert 330 < found["point"][0] < 400
    assert (found["path"], found["model"]) == ("marks", "tiny")
    assert [bool(answer["error"]) for answer in bad] == [True] * 3
    assert absent["point"] is None
    assert "error" not in absent
