import json
import os
import shutil
from contextlib import closing, suppress

import pytest

from agentd.cli import doctor
from agentd.folders import cache_folder
from agentd.inference.presets import load_preset
from agentd.inference.server.client import PROBE
from tests.inference.servers import Mock, completion
from tests.support.probe import Probe
from tests.support.runs import agentd


def examine(*arguments, **changes):
    environment = {name: value for name, value in {**os.environ, **changes}.items() if value is not None}
    result = agentd("doctor", "--json", *arguments, env=environment)
    report = json.loads(result.stdout)
    assert result.returncode == (0 if report["ok"] else 1)
    assert all(check["remedy"] for check in report["checks"] if check["level"] != "ok")
    return report["ok"], {check["name"]: check for check in report["checks"]}


def test_all_is_tried_and_no_input_reaches_a_window(screen, model, embedder):
    with closing(Probe("Notes")) as probe:
        ok, checks = examine()
        assert probe.presses() == []
    assert ok
    for name in (
        "display",
        "capture",
        "input",
        "stop key",
        "overlay",
        "text",
        "provider",
        "embedder",
        "model",
    ):
        assert checks[name]["level"] == "ok", checks[name]
    assert "llama-cpp-python" in checks["gpu"]["detail"]


def test_a_server_without_models_can_run_and_nothing_is_downloaded(tmp_path):
    with suppress(OSError):  # making them takes seconds
        shutil.copytree(cache_folder() / "networks", tmp_path / "networks")
    ok, checks = examine(DISPLAY=None, WAYLAND_DISPLAY=None, AGENTD_CACHE=str(tmp_path))
    assert ok
    assert "--headless" in checks["display"]["remedy"]
    assert "Xvfb" in checks["headless"]["detail"]
    assert "first run downloads" in checks["model"]["remedy"]
    assert [path.name for path in tmp_path.iterdir()] == ["networks"]  # made from the installed ones


def test_each_fault_is_found_with_its_remedy(tmp_path):
    (tmp_path / "broken.gguf").write_text("no model")
    (tmp_path / "broken.toml").write_text('format = 1\n[files]\nmodel = "broken.gguf"')
    ok, checks = examine(
        *("--model", tmp_path / "broken.toml"),
        XDG_SESSION_TYPE="wayland",
        WAYLAND_DISPLAY="wayland-0",
        PATH=str(tmp_path),
        AGENTD_CACHE=str(tmp_path / "broken.gguf"),
    )
    assert not ok
    assert [checks[name]["level"] for name in ("display", "embedder", "model")] == ["problem"] * 3
    assert "X11" in checks["display"]["remedy"]
    assert "install xvfb" in checks["headless"]["remedy"]
    assert "AGENTD_CACHE" in checks["embedder"]["remedy"]


@pytest.mark.parametrize(
    ("replies", "level", "words"),
    [
        ([completion("green"), completion("blue")], "warning", "sees pictures. The server gives no probab"),
        ([completion("green"), completion("green")], "problem", "took a blue picture for green"),
        ([(400, {"error": "Model does not support images."})], "problem", "does not support images"),
    ],
)
def test_a_server_is_shown_pictures(replies, level, words):
    with Mock() as server:
        server.replies += [completion(PROBE), completion("yes"), *replies]
        found = doctor._try("model", lambda: doctor._model(server.url, load_preset(server.url)))
        server.shutdown()
    assert (found.level, words in found.detail, bool(found.remedy)) == (level, True, True)
