"""Whole runs on the test game that should succeed."""

import json

from tests.support.runs import AGENTD, WITH_TEST_MODEL, Run, agentd, agentd_here


def test_a_task_is_played_and_recorded(tmp_path):
    run = Run(
        tmp_path,
        """steps = [
          { intent = "click Options", expect = { text = "Subtitles" } },
          "click Subtitles",
          'type "Zoë 7"',
          { check = { all = [{ text = "Captain" }, { no_text = "New Voyage" }] } },
          { intent = "click Save", expect = { file = "settings.json" } },
          "click the X that closes Ship Options",
          "click Quit",
        ]
        done_when = { window = "closed" }""",
        game=["--still"],
        command=AGENTD,
    )
    assert run.play() == 0
    assert run.clicks == ["Options", "Subtitles", "Save", "close", "Quit"]
    settings = json.loads((tmp_path / "settings.json").read_text(encoding="utf-8"))
    assert settings == {"Music": True, "Subtitles": True, "Captain": "Zoë 7"}
    summary = run.summary
    assert (summary["format"], summary["outcome"], summary["steps"]) == (1, "success", 7)
    assert (summary["failed_step"], summary["game_exit"]) == (None, 0)
    assert summary["model_calls"] >= 5
    assert {"events.jsonl", "last.png", "game.log", "summary.json"} <= {
        path.name for path in run.out.iterdir()
    }
    assert all((run.out / event["before"]["image"]).is_file() for event in run.events("verdict"))
    assert "click Subtitles" in run.stdout
    assert "confirmed" in run.stdout


def test_every_other_intent_reaches_the_game_and_sensors_read_it(tmp_path):
    run = Run(
        tmp_path,
        """steps = [
          "hover Options",
          { intent = "click New Voyage", expect = { text = "Dig" }, timeout_s = 2 },
          "wait for Barrel",
          { intent = "double-click Dig", expect = { sensor = "coins", above = 2099, below = 2101 } },
          { intent = "right-click Dive", expect = { sensor = "health", above = 0.9 } },
          { intent = "drag Barrel to Hold", expect = { no_text = "Barrel" } },
          { intent = "scroll down", expect = { text = "Depth 3" } },
          "hold row for 0.3 s",
          "look 15, -10",
          "wait 0.1 s",
          "click Dive",
        ]
        done_when = { sensor = "health", above = 0.5, below = 0.6 }""",
        config="""[controls]
        row = "W"
        [sensors]
        coins = { number = [0.75, 0, 1, 0.09], when = { text = "Coins" } }
        health = { colour = "#dc2828", region = [0.021, 0.035, 0.229, 0.06] }""",
        game=["--loading", 3, "--still"],  # longer than the step's timeout, which loading extends
    )
    assert run.play("--record-mb", 0) == 0
    clicks = [(click["name"], click["button"]) for click in run.received("click")]
    assert clicks == [("New Voyage", 1), ("Dig", 1), ("Dig", 1), ("Dive", 3), ("Barrel", 1), ("Dive", 1)]
    assert [event["key"] for event in run.received("key_up")] == ["w"]
    assert run.rungs == []
    assert not (run.out / "frames").exists()


def test_a_dry_run_names_the_first_action_and_sends_nothing(tmp_path):
    run = Run(tmp_path, 'steps = ["click Options"]', game=["--still"])
    assert run.play("--dry-run") == 0
    assert "'Options' at" in run.stdout
    assert run.clicks == []
    assert run.summary["outcome"] == "dry_run"


def test_a_window_and_a_goal_need_no_config_and_the_game_stays_open(tmp_path, display):
    with Run(tmp_path, "", game=["--still"]).start_game() as run:
        goal = ["--goal", "change the settings, then click Back", "--until-text", "New Voyage"]
        done = agentd(
            "run",
            "--window",
            "lantern isle",
            *goal,
            "--no-overlay",
            "--out",
            run.out,
            command=WITH_TEST_MODEL,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        assert run.clicks == ["Options", "Back"]
        assert run.game.poll() is None

        looked = agentd_here("look", "--window", "Lantern", "--json", "--save", tmp_path / "marked.png")
        assert "Treasure Map" in [mark["text"] for mark in json.loads(looked.stdout)["marks"]]
        assert (tmp_path / "marked.png").stat().st_size
        x, y = json.loads(agentd_here("ground", "--window", "Lantern", "Quit", "--json").stdout)["point"]
        assert 370 <= x < 590
        assert 406 <= y < 448
