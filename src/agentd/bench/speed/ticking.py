"""The tick: what it costs, how punctual it is beside a busy model, its reflexes, and a run that waits."""

import time
from collections.abc import Callable
from contextlib import closing, suppress
from itertools import pairwise

import numpy as np
import psutil

from agentd.bench.speed.arena import Arena, UnmeasurableError, agentd_run, arena, family
from agentd.bench.speed.contender import Contender
from agentd.bench.speed.figures import Figure, Findings, Settings, Timing
from agentd.bench.speed.probe import Probe, Stretch
from agentd.bench.speed.usage import cpu_seconds
from agentd.perception.capture import RATE

_TICKS = 150
_PLAY_S = 15.0
_SETTLE_S = 4.0
_WAIT_S = 10.0
REFLEX = """
[sensors]
danger = { colour = "#ff00ff", region = [0.8, 0.2, 0.9, 0.35] }

[[reflexes]]
when = { sensor = "danger", above = 0.5 }
intent = "press space"

[tasks.run]
steps = ["hold right for 60 s"]
"""
_WAITING = '[tasks.wait]\nsteps = [{ intent = "wait for Victory", timeout_s = 600 }]\n'


def measure(settings: Settings) -> Findings:
    findings = Findings()
    parts: dict[str, Callable[[Settings, Findings], None]] = {
        "An unchanged tick": _unchanged,
        "The tick beside a busy model, and reflexes": _playing,
        "Waiting on a still screen": _waiting,
    }
    for name, part in parts.items():
        try:
            part(settings, findings)
        except UnmeasurableError as error:
            findings.skipped.append(f"{name}: {error}")
    return findings


def _probe(place: Arena, settings: Settings) -> closing[Contender]:
    return closing(Contender("the run", Probe, place.config, settings.model, place.folder / "run"))


def _unchanged(settings: Settings, findings: Findings) -> None:
    with arena(settings, "still", REFLEX) as place, _probe(place, settings) as probe:
        ours, bare = probe.call("race_a_grab", _TICKS)
    findings.timings += [ours, bare]
    words = f"An {ours.job}, against a bare mss grab"
    findings.figures.append(Figure("tick_vs_grab", words, ours.median / bare.median, "times", at_most=2.5))


def _playing(settings: Settings, findings: Findings) -> None:
    with arena(settings, "flashes", REFLEX) as place, _probe(place, settings) as probe:
        idle, busy = probe.call("play", _PLAY_S)
        log = place.game_log()
    timing, figures = punctuality(busy)
    findings.timings.append(timing)
    findings.figures += figures
    for key, who, stretch in (("reflex", "model idle", idle), ("busy_reflex", "model busy", busy)):
        # An unanswered danger counts with all the time that it was shown.
        delays = [
            answer["time"] - shown["time"]
            for shown, answer in pairwise(log)
            if shown["event"] == "danger" and stretch.began <= shown["time"] < stretch.ended
        ]
        findings.timings.append(Timing("pixel change to key-down", who, delays))
        words, ticks = f"Pixel change to reflex key-down at p95, {who}", np.percentile(delays, 95) * RATE
        findings.figures.append(Figure(f"{key}_p95_ticks", words, float(ticks), "ticks", at_most=2))


def punctuality(busy: Stretch) -> tuple[Timing, list[Figure]]:
    """Ticks are due at whole periods of the clock. One that was dropped counts as late."""
    due = range(int(busy.began * RATE) + 1, int(busy.ended * RATE))
    ends = {int(grabbed * RATE): ended for grabbed, ended in reversed(busy.ticks)}
    lateness = [ends[slot] - slot / RATE for slot in due if slot in ends]
    rate, punctual = RATE * len(lateness) / len(due), sum(late < 1 / RATE for late in lateness) / len(due)
    return Timing("from a tick's due time to its end", "model busy", lateness), [
        Figure("busy_tick_hz", "Ticks while the model is busy", rate, "Hz", at_least=0.99 * RATE),
        Figure(
            "busy_ticks_on_time", "Of those due, less than a period late", 100 * punctual, "%", at_least=99
        ),
        Figure("busy_model_cpu", "What the model used meanwhile", 100 * busy.model_cores, "% of a core"),
    ]


def _waiting(settings: Settings, findings: Findings) -> None:
    with arena(settings, "still", _WAITING) as place, agentd_run(place, settings.model) as run:
        time.sleep(_SETTLE_S)
        groups = family(run), _x_servers()
        before, began = [sum(map(cpu_seconds, group)) for group in groups], time.perf_counter()
        time.sleep(_WAIT_S)
        ours, server = (
            100 * (sum(map(cpu_seconds, group)) - earlier) / (time.perf_counter() - began)
            for group, earlier in zip(groups, before, strict=True)
        )
    words = "Waiting on a still screen, all processes"
    findings.figures.append(Figure("waiting_cpu", words, ours, "% of a core", at_most=15))
    if groups[1]:
        findings.figures.append(Figure("waiting_xvfb_cpu", "What Xvfb used meanwhile", server, "% of a core"))


def _x_servers() -> list[psutil.Process]:
    servers = []
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            servers += [process] if process.name() == "Xvfb" else []
    return servers
