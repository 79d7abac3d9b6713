"""A real game, the real model, and an installed wheel."""

import json
import os
import site
import subprocess
import sys
import sysconfig
from pathlib import Path

from agentd.bench.tasks.playing import Mode, play, without_network
from agentd.folders import cache_folder
from benchmarks.tasks import shipped_case

ROOT = Path(__file__).parents[2]


def test_openttd_gets_the_euro_without_a_network(tmp_path, model, embedder):
    result = play(shipped_case("openttd:euro"), Mode.STEPS, tmp_path, "tiny", offline=True)
    print((tmp_path / "output.txt").read_text())
    assert result.exit_code == 0
    assert result.files_agree
    assert json.loads((tmp_path / "run/summary.json").read_text())["model_calls"] >= 5


def test_a_wheel_runs_a_shipped_config_from_outside_the_checkout(tmp_path, model, embedder):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    python = tmp_path / "venv/bin/python"
    install = [sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", "--no-index"]
    subprocess.run([*install, *tmp_path.glob("*.whl")], check=True)
    # The dependencies are borrowed as plain folders, which leaves out the editable agentd.
    packages = Path(sysconfig.get_path("purelib", vars={"base": tmp_path / "venv"}))
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    env = os.environ | {"HOME": str(tmp_path), "AGENTD_CACHE": str(cache_folder())}
    env.pop("PYTHONPATH", None)
    command = [*without_network(), tmp_path / "venv/bin/agentd"]

    listing = subprocess.run(
        [*command, "check", "fifteen"], cwd=tmp_path, env=env, capture_output=True, text=True
    )
    assert str(packages) in listing.stdout
    run = ["run", "--game", "fifteen", "--task", "quit", "--headless", "--out", "run"]
    assert subprocess.run([*command, *run], cwd=tmp_path, env=env).returncode == 0
    assert subprocess.run([*command, "report", "run"], cwd=tmp_path, env=env).returncode == 0
