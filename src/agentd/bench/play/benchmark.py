"""Plays the suite, and sets the medians beside their targets."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import asdict
from itertools import repeat
from pathlib import Path
from statistics import median
from typing import Any

from agentd.arcade import players
from agentd.arcade.catalog import open_game
from agentd.bench.play.playing import Fixture, Played, play
from agentd.bench.play.suite import HOLDING, RANDOM, ScoreTarget, SuiteGame
from agentd.bench.tasks.playing import without_network
from agentd.bench.workplace import RESULTS, workplace, write_results
from agentd.config.tasks import Launch
from agentd.errors import AgentdError, UsageError
from agentd.game import processes
from agentd.inference.embeddings import Embedder
from agentd.inference.local import open_model
from agentd.run.narrator import say
from agentd.texttable import text_table

FORMAT = 1
AGENTD = "agentd"

Tallies = dict[str, dict[str, list[dict[str, float] | None]]]
"""For each game and player, the tally of each run."""


def fixtures_of(games: Mapping[str, SuiteGame], seconds: float, turned: bool) -> list[Fixture]:
    """Only arcade games can be turned."""
    fixtures = [
        Fixture(name, entry, turned, min(seconds, entry.seconds or seconds))
        for name, entry in games.items()
        if (entry.arcade or not turned) and _is_installed(name, entry)
    ]
    if not fixtures:
        raise UsageError("None of those games can be played. Install them; --turned takes only arcade games.")
    return fixtures


def run_suite(fixtures: Sequence[Fixture], repeats: int, model: str, out: Path) -> dict[str, Any]:
    """The results are written after every run, so an interruption loses none."""
    if sys.platform != "linux":
        raise UsageError("This benchmark needs Linux: each run gets a private X display. Use WSL on Windows.")
    Embedder()  # the runs have no network to fetch a model with
    with closing(open_model(model)) as opened:
        prefix = without_network() if opened.preset.server is None else ()
    model = str(Path(model).resolve()) if Path(model).is_file() else model
    rounds = {f"{fixture}-{seed}": (fixture, seed) for seed in range(1, repeats + 1) for fixture in fixtures}
    runs: list[Played] = []
    tallies: Tallies = {}
    with workplace(out, "play", [RESULTS, *rounds]):
        for home, (fixture, seed) in rounds.items():
            runs.append(run := play(fixture, seed, out / home, model, prefix))
            for player, tally in ((AGENTD, run.tally), *_rivals(fixture, seed)):
                tallies.setdefault(str(fixture), {}).setdefault(player, []).append(tally)
            say(_line(run), sys.stderr)
            games = {str(each): summed_up(each, tallies) for each in fixtures if str(each) in tallies}
            results = {"format": FORMAT, "model": model, "games": games, "runs": [*map(asdict, runs)]}
            write_results(out, results)
    return results


def summed_up(fixture: Fixture, tallies: Tallies) -> dict[str, Any]:
    own = tallies[str(fixture)]
    medians = {player: _medians(runs) for player, runs in own.items()}
    rivals = {name: _medians(game[AGENTD]) for name, game in tallies.items()} | medians
    return {
        "goal": fixture.entry.goal,
        "seconds": fixture.seconds,
        "tallies": own,
        "medians": medians | {"human": fixture.entry.human},
        "targets": [
            {"measure": target.measure, "target": str(target), "met": _is_met(target, own[AGENTD], rivals)}
            for target in fixture.entry.targets
        ],
    }


def tabulate(results: Mapping[str, Any]) -> str:
    columns = (AGENTD, RANDOM, HOLDING, "human")
    rows: list[tuple[object, ...]] = [("game", "measure", "target", "met", "runs", *columns)]
    for name, game in results["games"].items():
        runs = game["tallies"][AGENTD]
        lasted = f"{sum(tally is not None for tally in runs)}/{len(runs)}"
        bare = [
            {"measure": measure, "target": "", "met": None} for measure in game["medians"][AGENTD] or [""]
        ]
        for target in game["targets"] or bare:
            values = (game["medians"].get(player, {}).get(target["measure"]) for player in columns)
            met = "" if target["met"] is None else "yes" if target["met"] else "NO"
            figures = ("" if value is None else f"{round(value, 2):g}" for value in values)
            rows.append((name, target["measure"], target["target"], met, lasted, *figures))
    return (
        f"{text_table(rows, '<<<<')}\nFigures are medians over the runs that lasted their time. "
        "Random and held keys played without a window.\n"
        "The human score is the published one, for a whole game."
    )


def _is_met(
    target: ScoreTarget, runs: Sequence[Mapping[str, float] | None], rivals: Mapping[str, Mapping[str, float]]
) -> bool | None:
    """None without the rival's figure. A run that did not last counts against the target."""
    unit = rivals.get(target.times, {}).get(target.measure) if target.times else 1
    if unit is None:
        return None
    worst = float("inf" if target.at_most is not None else "-inf")
    values = [(tally or {}).get(target.measure, worst) for tally in runs]
    if target.in_share:
        return sum(target.is_met_by(value, unit) for value in values) / len(values) >= target.in_share
    return target.is_met_by(median(values), unit)


def _medians(runs: Sequence[Mapping[str, float] | None]) -> dict[str, float]:
    tallies = [tally for tally in runs if tally]
    return {measure: median(tally[measure] for tally in tallies) for measure in next(iter(tallies), ())}


def _rivals(fixture: Fixture, seed: int) -> Iterator[tuple[str, dict[str, float]]]:
    """They see nothing, so they play the upright game, and need no window."""
    if name := fixture.entry.arcade:
        yield RANDOM, players.play(open_game(name, seed), players.random_keys(seed), fixture.seconds)
        if keys := frozenset(fixture.entry.holding):
            yield HOLDING, players.play(open_game(name, seed), repeat(keys), fixture.seconds)


def _is_installed(name: str, entry: SuiteGame) -> bool:
    try:
        if entry.arcade:
            measures = list(open_game(entry.arcade).tally())
        else:
            measures = list(entry.gauges)
            processes.find_program(Launch.model_validate(entry.config["launch"]))
    except AgentdError as error:
        say(f"{name} is left out. {error}", sys.stderr)
        return False
    if wrong := next((target.measure for target in entry.targets if target.measure not in measures), None):
        raise UsageError(f"{name} does not measure '{wrong}'. Give its target one of: {', '.join(measures)}.")
    return True


def _line(run: Played) -> str:
    tally = ", ".join(f"{name} {round(value, 2):g}" for name, value in (run.tally or {}).items())
    ending = f" agentd ended early: {run.gave_up}" if run.gave_up else ""
    pace = (
        " {ticks_a_second:g} ticks a second, 95% within {work_ms:g} ms.".format(**run.pace)
        if run.pace
        else ""
    )
    return f"{run.game}, run {run.seed}: {tally or 'it did not last'}.{pace}{ending}"
