"""A real game and the real model."""

import json
import os

from agentd.bench.tasks.playing import Mode, play
from agentd.config.tasks import Launch
from agentd.game.processes import find_program
from benchmarks.tasks import shipped_case

# Its title screen still moves, but is drawn 10 times a second and not 60.
FRUGAL = """#!/bin/sh
mkdir -p ~/.config/openttd && printf '[gui]\\nrefresh_rate = 10\\n' >~/.config/openttd/openttd.cfg
exec "{}" "$@"
"""


def test_openttd_gets_the_euro_without_a_network(tmp_path, monkeypatch, model, embedder):
    (wrapper := tmp_path / "openttd").write_text(FRUGAL.format(find_program(Launch(command=["openttd"]))))
    wrapper.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    result = play(shipped_case("openttd:euro"), Mode.STEPS, home := tmp_path / "home", "tiny", offline=True)
    print((home / "output.txt").read_text())
    assert result.exit_code == 0
    assert result.files_agree
    assert json.loads((home / "run/summary.json").read_text())["model_calls"] >= 5
