import json

import pytest

from agentd.bench.play.benchmark import fixtures_of, summed_up, tabulate
from agentd.bench.play.oracles import Lamp
from agentd.bench.play.suite import SHIPPED, Gauge, load_suite
from agentd.errors import UsageError
from tests.perception.pictures import blank
from tests.support.runs import agentd

FISHING = 'arcade = "fishing"\ngoal = "follow the fish"\n'


def suite_of(folder, entry):
    (folder / "suite.toml").write_text(f"format = 1\n[games.it]\n{entry}")
    return folder / "suite.toml"


def test_a_game_of_the_shipped_suite_brings_the_one_that_it_is_compared_with():
    assert len(load_suite(SHIPPED, [])) > 10
    games = load_suite(SHIPPED, ["SuperTux"])
    assert ["sensors" in entry.config for entry in games.values()] == [False, True]


@pytest.mark.parametrize(
    ("entry", "complaint"),
    [
        ('arcade = "fishing"', "needs a goal"),
        ('goal = "follow the fish"\nconfig.window.title = "x"', "config.launch, gauges"),
        (FISHING + 'holding = "w"', "keys are left"),
        (FISHING + 'config.input.stear = "keys"', "Did you mean 'steer'"),
        (FISHING + 'targets = { measure = "on_target", at_least = 1, times = "holding" }', "nobody plays as"),
        (FISHING + 'targets = { measure = "score", at_least = 1 }', "one of: on_target"),
        (FISHING + 'home."../x" = ""', "from the home folder"),
    ],
)
def test_a_wrong_suite_is_explained_before_anything_is_played(tmp_path, entry, complaint):
    with pytest.raises(UsageError, match=complaint):
        fixtures_of(load_suite(suite_of(tmp_path, entry), []), 1, turned=False)


@pytest.mark.parametrize(
    ("target", "shares", "met"),
    [
        ("at_least = 0.5", [0.1, 0.5, 0.9], True),
        ("above = 0.5", [0.1, 0.5, 0.9], False),
        ("at_least = 3, times = 'random'", [0.7, 0.7, 0.1], True),
        ("at_least = 4, times = 'random'", [0.7, 0.7, 0.1], False),
        ("at_most = 0, in_share = 0.8", [0, 0, 0, 0, 1], True),
        ("at_most = 0, in_share = 0.8", [0, 0, 0, None, 1], False),
        ("at_least = 0.5", [0.9, None, None], False),
    ],
)
def test_a_target_is_judged_on_all_runs(tmp_path, target, shares, met):
    suite = suite_of(tmp_path, FISHING + f"targets = {{ measure = 'on_target', {target} }}")
    (fixture,) = fixtures_of(load_suite(suite, []), 1, turned=False)
    runs = [None if share is None else {"on_target": share} for share in shares]
    game = summed_up(fixture, {"it": {"agentd": runs, "random": [{"on_target": 0.2}]}})
    assert game["targets"][0]["met"] is met
    assert (" NO " in tabulate({"games": {"it": game}})) is not met


def test_a_lost_life_counts_but_a_fade_a_flicker_or_a_new_life_does_not():
    lamp = Lamp(Gauge(falls=(0, 0, 1, 1), colour="#ffffff"))
    for lives in (0, 0, 4, 4, 2, 4, 4, 0, 0, 4, 4, 5, 5, 4, 4, 4):
        picture = blank(10, 10)
        picture[:lives] = 255
        lamp.see(picture)
    assert lamp.count == 1


def test_a_turned_game_is_played_in_a_window_by_real_keys_beside_its_rivals(tmp_path):
    """The game outlasts the run. On its side, Down runs forward."""
    suite = suite_of(tmp_path, 'arcade = "ledges"\ngoal = "hold down for 2 s"\nholding = "left"')
    flags = "--suite", suite, "--turned", "--runs", 1, "--seconds", 12, "--out", tmp_path / "out"
    done = agentd("bench", "play", *flags)
    assert done.returncode == 0, done.stderr
    game = json.loads((tmp_path / "out" / "results.json").read_text())["games"]["it-turned"]
    assert game["medians"]["agentd"]["distance"] > game["medians"]["holding"]["distance"] == 0
    assert "it-turned  distance" in done.stdout
