import json
import sys

import pytest

from agentd.bench.tasks.suite import SHIPPED, load_suite
from agentd.errors import AgentdError, UsageError
from tests.support.runs import GAME, agentd

CONFIG = f"""
window.title = "Lantern Isle"
launch = {{ command = {json.dumps([sys.executable, str(GAME), "--still"])}, cwd = "~" }}
[tasks.options]
goal = "Open the options"
steps = ["click Options"]
done_when = {{ text = "Ship Options" }}
"""
ORACLES = 'format = 1\n[games.isle]\noptions = { clicks = 1, file = "settings.json" }'


def test_a_success_that_the_files_deny_counts_as_false(tmp_path):
    (suite := tmp_path / "suite").mkdir()
    (suite / "isle.toml").write_text(CONFIG)
    (suite / "oracles.toml").write_text(ORACLES)
    done = agentd("bench", "tasks", "--suite", suite, "--mode", "goal", "--json", "--out", tmp_path / "out")
    total = json.loads(done.stdout)["totals"]["goal"]
    assert (total["runs"], total["successes"], total["false_successes"]) == (1, 0, 1)


def test_a_games_first_files_must_lie_in_its_home_folder(tmp_path):
    (tmp_path / "isle.toml").write_text(CONFIG)
    (tmp_path / "oracles.toml").write_text(ORACLES + '\n[files.isle]\n"saves/first" = "Ada"')
    assert load_suite(tmp_path, [])[0].files == {"saves/first": "Ada"}
    (tmp_path / "oracles.toml").write_text(ORACLES + '\n[files.isle]\n"../first" = "Ada"')
    with pytest.raises(AgentdError, match="home folder"):
        load_suite(tmp_path, [])


def test_a_task_may_not_read_the_files_that_judge_it(tmp_path):
    (tmp_path / "isle.toml").write_text(CONFIG.replace('text = "Ship Options"', 'file = "settings.json"'))
    (tmp_path / "oracles.toml").write_text(ORACLES)
    with pytest.raises(UsageError, match="oracle's job"):
        load_suite(tmp_path, [])


def test_the_shipped_suite_has_twenty_tasks_in_five_games():
    cases = load_suite(SHIPPED, [])
    assert len(cases) >= 20
    assert len({case.game for case in cases}) >= 5
    assert not any(case.by_goal.steps for case in cases)


def test_a_setting_that_the_goal_does_not_name_must_keep_its_default(tmp_path):
    (case,) = load_suite(SHIPPED, ["lbreakout2:sound"])
    (file := tmp_path / case.oracle.file).parent.mkdir()
    file.write_bytes(b"sound\xbb0\nspeech\xbb0\nvolume\xbb8\nunlisted\xbb3\nvolume : a comment\n")
    assert case.oracle.agrees(tmp_path, 0)
    assert case.oracle.other_changes(tmp_path, case.defaults) == ["speech = 0"]
