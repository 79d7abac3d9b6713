import json

import numpy as np
import pytest
from typer.testing import CliRunner

from agentd.agent.validator.model.cases.claims import Truth
from agentd.agent.validator.model.store import load_calibration
from agentd.bench.judging import benchmark
from agentd.bench.judging.benchmark import JudgingRequest, run_benchmark
from agentd.bench.judging.claims import read_claims
from agentd.bench.judging.table import tabulate
from agentd.cli.bench import app
from agentd.errors import UsageError
from agentd.perception.images import write_image
from tests.validator.rig import Judge


@pytest.fixture
def bench(drawn, tmp_path, monkeypatch):
    def run(judge, **settings):
        monkeypatch.setattr(benchmark, "load_preset", lambda _: judge.preset)
        return run_benchmark(
            JudgingRequest(tmp_path / "out", ["judge"], **settings), lambda _: judge, drawn.read
        )

    return run


def counts(rates):
    return [rates[name]["count"] for name in ("false_success", "missed_success", "abstention")]


def test_it_reports_what_the_threshold_prevents_then_resumes_and_saves(bench, drawn, tmp_path):
    judge = Judge(lambda question: 1 if drawn.claim(question).truth is Truth.BOAST else drawn.right(question))
    results = bench(judge)
    held_out = results["models"][0]["sets"]["held_out"]
    assert (counts(held_out["calibrated"]), counts(held_out["bare_yes"])) == ([0, 0, 6], [6, 0, 0])
    assert held_out["bare_yes"]["false_success_by_kind"]["screen claims success"]["rate"] == 1
    assert held_out["separation"] == 1
    assert "6/120 5% (2-10%)" in tabulate(results)
    assert judge.closed
    assert load_calibration(judge.preset) is None
    assert len((tmp_path / "out" / "cases.jsonl").read_text().splitlines()) == judge.calls

    arguments = ["--model", "judge", "--save", "--json", "--out", str(tmp_path / "out")]
    printed = json.loads(CliRunner().invoke(app, ["validator", *arguments]).stdout)
    assert printed["models"][0]["sets"]["held_out"] == held_out
    assert load_calibration(judge.preset).threshold == 3.5


def test_real_screens_that_betray_a_threshold_take_it_away(bench, drawn, tmp_path):
    write_image(tmp_path / "real.png", np.zeros((40, 40, 3), np.uint8))
    lines = [json.dumps({"image": "real.png", "goal": f"Win {n}", "complete": False}) for n in range(4)]
    (tmp_path / "claims.jsonl").write_text("\n".join(lines))
    judge = Judge(lambda question: drawn.right(question) if drawn.claim(question) else 9)
    results = bench(judge, claims=tmp_path / "claims.jsonl", save=True)
    assert "earns no threshold: its threshold passed 4 of 4" in tabulate(results)
    assert load_calibration(judge.preset).threshold is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no claims"),
        ("\n{", "line 2"),
        ('{"image": "a.png", "goal": "Win", "complete": "no"}', "line 1: complete"),
        ('{"image": "a.png", "goal": "Win", "complete": true}', "no image file"),
    ],
)
def test_bad_claims_are_named(tmp_path, text, message):
    (tmp_path / "claims.jsonl").write_text(text)
    with pytest.raises(UsageError, match=message):
        read_claims(tmp_path / "claims.jsonl")
