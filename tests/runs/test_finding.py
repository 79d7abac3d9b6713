"""Whole runs whose targets are hidden, misleading or moved."""

import socket
import urllib.request

import pytest
from prometheus_client.parser import text_string_to_metric_families

from agentd.config.game import Grounding
from agentd.config.tasks import Step
from tests.support.runs import MARKET, WITH_TEST_MODEL, Run, wait_until


def test_the_third_rung_scrolls_reads_tooltips_and_clicks_a_labels_checkbox(tmp_path):
    run = Run(
        tmp_path,
        """steps = [
          "click Avalon",  # or the next step would wait for the game to finish starting
          { intent = "click Venice", timeout_s = 1 },
          { intent = "click write the logbook", timeout_s = 1 },
          { intent = "click Insure the cargo", timeout_s = 1 },
          "click write the logbook",
        ]
        done_when = { text = "Chosen log" }""",
        program=MARKET,
    )
    assert run.play() == 0
    assert run.clicks == ["Avalon", "Venice", "log", None, "insurance", "log"]
    assert run.rungs == [1, 2, 3] * 3
    assert [event["text"] for event in run.events("tooltip")] == ["Drop the anchor", "Write the logbook"]


def test_a_high_risk_click_on_a_cards_picture_is_corrected_to_its_title(tmp_path):
    """The hover leaves the picture's point in the cache, and the model proposes it again."""
    task = """steps = [
      "hover Golden Compass",
      { intent = "click Golden Compass", hints = { layout = "Listings" } },
      "wait 60 s",
    ]"""
    config = '[grounding]\nrequire_independent = "listings"'
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    with Run(tmp_path, task, config=config, program=MARKET, command=WITH_TEST_MODEL) as run:
        run.start("--headless", "--metrics-port", port, env={"SPOTTER": "1"})
        wait_until(lambda: any(event["step"] == 3 for event in run.events("step")))
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"http://127.0.0.1:{port}/metrics") as reply:
            families = list(text_string_to_metric_families(reply.read().decode()))

    assert run.clicks == ["Golden Compass"]
    (check,) = run.events("independent_check")
    assert (check["verdict"], check["proposed"][0] < 300 < check["independent"][0]) == ("corrected", True)

    def metric(name, **labels):
        samples = [s for family in families for s in family.samples if s.name == name]
        return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())

    assert metric("agentd_grounding_call_total", path="direct", outcome="found", force_compute="true") == 1
    assert metric("agentd_grounding_call_total", path="independent", outcome="corrected") == 1
    assert metric("agentd_grounding_correction_distance_pixels_sum") == pytest.approx(check["distance"])
    assert metric("agentd_grounding_cache_hits_total") == 0
    assert metric("agentd_click_outcome_total", verdict="confirmed") == 1
    assert metric("agentd_tick_seconds_count") > 0


@pytest.mark.parametrize(
    ("step", "names", "high_risk"),
    [
        ({}, [], False),
        ({"section": "shop", "hints": {"layout": "cards"}}, ["money", "drag"], False),
        ({"hints": {"independent_grounding": True}}, [], True),
        ({"hints": {"layout": "cards"}}, ["Cards"], True),
        ({"section": "Money"}, ["money"], True),
        ({}, ["click"], True),
    ],
)
def test_either_switch_makes_a_click_high_risk(step, names, high_risk):
    assert Grounding(require_independent=names).is_high_risk(Step(intent="click Buy", **step)) is high_risk
