"""agentd as a user installs it, away from the checkout. Its dependencies are borrowed, to save time."""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from agentd.inference.presets import load_preset
from agentd.inference.weights import provide_weights

ROOT = Path(__file__).parents[2]
OFFLINE = ["--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir"]


def call(*command, cwd):
    env = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHONPATH", "GIT_"))}
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wheel(folder):
    call(sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder, cwd=ROOT)
    return next(folder.glob("*.whl"))


def git_url(folder):
    """A repository of the files as they are now, without those that git ignores."""
    shutil.copytree(ROOT / "src", folder / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    settings = ["user.name=test", "user.email=test@example.org", "commit.gpgsign=false", "core.compression=0"]
    for arguments in (["init"], ["add", "."], ["commit", "--message", "agentd"]):
        call("git", *(word for setting in settings for word in ("-c", setting)), *arguments, cwd=folder)
    return f"git+{folder.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_the_demo_plays(tmp_path, source):
    provide_weights(load_preset("tiny"))
    venv.create(home := tmp_path / "venv", symlinks=True)
    site = next(home.glob("lib/*/site-packages"))
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))  # its own .pth files stay unread
    installing = ["install", *OFFLINE, "--ignore-installed", "--no-compile", source(tmp_path / "source")]
    call(home / "bin/python", "-m", "pip", *installing, cwd=tmp_path)
    assert str(site) in call(home / "bin/agentd", "check", "fifteen", cwd=tmp_path)  # a shipped config

    said = call(home / "bin/agentd", "demo", "--headless", "--score", "2", "--out", "run", cwd=tmp_path)
    assert json.loads((tmp_path / "run/summary.json").read_text())["outcome"] == "success"
    assert int(re.search(r"own tally: score (\d+)", said)[1]) >= 2
    call(home / "bin/agentd", "report", "run", cwd=tmp_path)
    assert (tmp_path / "run/report.html").exists()
