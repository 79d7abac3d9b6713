import json

from tests.support.runs import WITH_TEST_MODEL, agentd


def test_a_run_starts_a_game_by_our_own_name_and_its_keys_move_the_player(tmp_path):
    tally = tmp_path / "tally.json"
    command = ["agentd", "arcade", "ledges", "--tally", str(tally)]
    (tmp_path / "it.toml").write_text(
        f'window.title = "agentd arcade"\nlaunch.command = {json.dumps(command)}'
    )
    flags = (
        "--game",
        tmp_path / "it.toml",
        "--goal",
        "hold right for 1 s",
        "--headless",
        "--out",
        tmp_path / "run",
    )
    done = agentd("run", *flags, command=WITH_TEST_MODEL)
    played = json.loads(tally.read_text())
    assert played["tally"]["distance"] >= 3, done.stderr
    assert played["steps"] >= 60
