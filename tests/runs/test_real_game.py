"""A real game and the real model."""

import json

from agentd.bench.tasks.playing import Mode, play
from benchmarks.tasks import shipped_case


def test_openttd_gets_the_euro_without_a_network(tmp_path, model, embedder):
    result = play(shipped_case("openttd:euro"), Mode.STEPS, tmp_path, "tiny", offline=True)
    print((tmp_path / "output.txt").read_text())
    assert result.exit_code == 0
    assert result.files_agree
    assert json.loads((tmp_path / "run/summary.json").read_text())["model_calls"] >= 5
