"""Prometheus metrics, made from the run's events."""

from collections.abc import Iterator
from contextlib import contextmanager

from prometheus_client import CollectorRegistry, Counter, Histogram, start_http_server

from agentd.errors import UsageError
from agentd.run.events import Event

_PIXELS = (0, 2, 5, 10, 20, 40, 80, 160, 320, 640, 1280)
_TICK_S = (0.0005, 0.001, 0.002, 0.004, 0.008, 0.016, 0.033, 0.066, 0.25, 1)
_STEP_S = (0.1, 0.25, 0.5, 1, 2, 4, 8, 16, 32, 64)


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        self._calls = Counter(
            "agentd_grounding_call",
            "Groundings that were computed, and independent checks.",
            ["path", "outcome", "force_compute"],
            registry=registry,
        )
        self._distance = Histogram(
            "agentd_grounding_correction_distance_pixels",
            "From the proposed point to the independent one.",
            ["force_compute"],
            buckets=_PIXELS,
            registry=registry,
        )
        self._hits = Counter("agentd_grounding_cache_hits", "Points served by the cache.", registry=registry)
        self._misses = Counter(
            "agentd_grounding_cache_misses", "Look-ups that found none.", registry=registry
        )
        self._clicks = Counter(
            "agentd_click_outcome", "Verdicts on clicks.", ["verdict", "cause"], registry=registry
        )
        self._rungs = Counter(
            "agentd_ladder_rung", "Rungs of the ladder climbed.", ["rung"], registry=registry
        )
        self._rounds = Counter("agentd_rounds", "Rounds finished.", registry=registry)
        self._interrupts = Counter("agentd_interrupts", "Interrupts taken.", registry=registry)
        self._reflexes = Counter("agentd_reflexes", "Reflexes fired.", registry=registry)
        self._steps = Histogram(
            "agentd_step_seconds", "From a step's start to its verdict.", buckets=_STEP_S, registry=registry
        )
        self.ticks = Histogram(
            "agentd_tick_seconds", "The work of one tick.", buckets=_TICK_S, registry=registry
        )
        self._distance.labels("true")

    def hear(self, event: Event) -> None:
        match event["event"]:
            case "grounding_call":
                self._calls.labels(event["path"], event["outcome"], str(event["force_compute"]).lower()).inc()
            case "independent_check" if event["distance"] is not None:
                self._distance.labels("true").observe(event["distance"])
            case "cache":
                (self._hits if event["hit"] else self._misses).inc()
            case "round":
                self._rounds.inc()
            case "interrupt":
                self._interrupts.inc()
            case "reflex":
                self._reflexes.inc()
            case "ladder":
                self._rungs.labels(event["rung"]).inc()
            case "verdict" if "acted" in event and not event.get("again"):
                self._steps.observe(event["seconds"])
                if event["acted"] and event["intent"].split()[0].endswith("click"):
                    self._clicks.labels(event["verdict"], event["cause"] or "none").inc()

    @contextmanager
    def serve(self, host: str, port: int) -> Iterator[None]:
        try:
            server, thread = start_http_server(port, host, self.registry)
        except OSError as error:
            raise UsageError(
                f"Cannot serve metrics on {host} port {port}: {error.strerror}. "
                "Change --metrics-port or --metrics-host."
            ) from error
        try:
            yield
        finally:
            server.shutdown()
            server.server_close()
            thread.join()
