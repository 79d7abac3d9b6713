"""The memory of a whole run that clicks and steers round after round, on screens whose words never repeat."""

import contextlib
import time
from statistics import median

import psutil

from agentd.bench.speed.arena import Arena, UnmeasurableError, agentd_run, arena, family
from agentd.bench.speed.figures import Figure, Findings, Settings
from agentd.bench.speed.usage import peak_mb

PEAK_MB = 1500
GROWTH_MB = 50
"""Over half an hour, less than one 720p frame a minute."""
_SAMPLES = 200
_ROUNDS = """
[sensors]
wins = { number = [0.8, 0.02, 1.0, 0.08] }

[tasks.rounds]
progress = "wins"
steps = [{ repeat = 100000, steps = [
  "click Fight",
  { intent = "catch the white ball for 5 s", optional = true },
  "press return",
  { intent = "click Collect", expect = { sensor = "wins", rises = true } },
] }]
"""


def measure(settings: Settings) -> Findings:
    try:
        with arena(settings, "rounds", _ROUNDS) as place:
            with agentd_run(place, settings.model) as run:
                samples, peak = _watch(run, 60 * settings.minutes)
            return Findings(figures=_figures(place, samples, peak, settings.minutes))
    except UnmeasurableError as error:
        return Findings(skipped=[f"Memory over a run: {error}"])


def _watch(run: psutil.Process, seconds: float) -> tuple[list[float], float]:
    """Resident megabytes at even intervals, and the sum of the processes' peaks. Shared pages count twice."""
    samples, peak, began = [], 0.0, time.perf_counter()
    for number in range(1, _SAMPLES + 1):
        time.sleep(max(0, began + seconds * number / _SAMPLES - time.perf_counter()))
        if run.status() == psutil.STATUS_ZOMBIE:
            break
        now = most = 0.0
        for process in family(run):
            with contextlib.suppress(psutil.Error, OSError, IndexError):  # it has just ended
                now, most = now + process.memory_info().rss / 1e6, most + peak_mb(process)
        samples.append(now)
        peak = max(peak, most)
    return samples, peak


def _figures(place: Arena, samples: list[float], peak: float, minutes: float) -> list[Figure]:
    rounds = sum(event["event"] == "collect" for event in place.game_log())
    if not rounds or not (groundings := place.events("grounding_call")):
        raise UnmeasurableError("No round was played in that time. Allow more minutes.")
    tenth = _SAMPLES // 10
    growth = median(samples[-tenth:]) - median(samples[tenth : 2 * tenth])
    steps = [event["seconds"] for event in place.events("verdict") if event["intent"].startswith("click")]
    return [
        Figure("peak_mb", f"Peak memory of all processes over {minutes:g} min", peak, "MB", at_most=PEAK_MB),
        Figure("growth_mb", "Growth from its second tenth to its last", growth, "MB", at_most=GROWTH_MB),
        Figure("rounds_played", "Rounds played meanwhile, by the game's count", rounds, "rounds"),
        Figure("groundings", "Targets found meanwhile without the cache", len(groundings), "targets"),
        Figure("step_seconds", "A click that leads to a new screen, verified, median", median(steps), "s"),
    ]
