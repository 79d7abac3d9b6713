"""Downloads from a mock hub on the loopback interface, each in a new process with empty caches."""

import os
import socket
import subprocess
import sys

import gguf
import numpy as np
import pytest

from tests.inference.mock_hub import GGUF_FILE, SAFETENSORS, WEIGHT, small_smolvlm

FETCH = """
import sys, structlog
from agentd.errors import ModelError
from agentd.inference.presets import load_preset
from agentd.inference.weights import provide_weights
structlog.configure(logger_factory=structlog.PrintLoggerFactory(sys.stderr))
try:
    print(provide_weights(load_preset(sys.argv[1])).model)
except ModelError as error:
    sys.exit(str(error))
"""


@pytest.fixture
def start(tmp_path):
    def start_fetch(port, files=GGUF_FILE, before=""):
        preset = tmp_path / "mine.toml"
        if not preset.exists():
            preset.write_text(f"format = 1\n[files]\n{files}")
        environment = {key: value for key, value in os.environ.items() if not key.startswith("HF_")} | {
            "HF_ENDPOINT": f"http://127.0.0.1:{port}",
            "HF_HOME": str(tmp_path / "hub"),
            "AGENTD_CACHE": str(tmp_path / "cache"),
            "no_proxy": "127.0.0.1",
        }
        command = [sys.executable, "-c", before + FETCH, str(preset)]
        return subprocess.Popen(
            command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        )

    return start_fetch


def failure(process):
    """What a failed fetch says, other than its announcements and progress bars."""
    out, err = process.communicate()
    assert (process.returncode, out) == (1, "")
    (message,) = [
        line for line in err.splitlines() if line.strip() and "[info" not in line and "B/s" not in line
    ]
    return message


def test_a_download_is_announced_and_never_repeated(hub, start):
    out, err = start(hub.server_port).communicate()
    assert err.index("2 MB") < err.index("100%") > err.index("Zlib")
    assert {name for _, name in hub.requests} == {"a.gguf"}  # and no telemetry
    hub.requests.clear()
    assert start(hub.server_port).communicate() == (out, "")
    assert hub.requests == []


def test_two_processes_share_one_conversion(hub, start, tmp_path):
    hub.files = small_smolvlm()
    first, second = (p.communicate() for p in [start(hub.server_port, SAFETENSORS) for _ in range(2)])
    assert first[0] == second[0]
    assert (first[1] + second[1]).count("converting") == 1
    (tensor,) = gguf.GGUFReader(first[0].strip()).tensors
    np.testing.assert_allclose(gguf.dequantize(tensor.data, tensor.tensor_type), WEIGHT, atol=0.3)
    assert not list(tmp_path.rglob("*.safetensors"))


def test_a_damaged_source_leaves_nothing_behind(hub, start, tmp_path):
    hub.files = small_smolvlm() | {"model.safetensors": b"<html>Sign in to the network</html>"}
    assert "Cannot convert some/one" in failure(start(hub.server_port, SAFETENSORS))
    assert {path.suffix for path in (tmp_path / "cache").rglob("*") if path.is_file()} <= {".lock"}


def test_no_connection(start):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        assert "Check your internet connection" in failure(start(unheard.getsockname()[1]))


def test_no_such_file(hub, start):
    hub.files.clear()
    assert "a.gguf from some/one: the hub has no such file" in failure(start(hub.server_port))


def test_a_missing_file_is_answered_with_those_that_are_there(hub, start):
    hub.files = {"a-Q4.gguf": b"w", "README.md": b"r"}
    assert failure(start(hub.server_port)).endswith("preset file: a-Q4.gguf.")


def test_a_damaged_download_is_not_kept(hub, start, tmp_path):
    hub.in_transit = lambda body: b"x" + body[1:]
    assert "arrived damaged" in failure(start(hub.server_port))
    assert not list(tmp_path.rglob("a.gguf*"))


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
def test_a_download_resumes_in_a_later_process(hub, start, tmp_path):
    content = hub.files["a.gguf"] = np.random.default_rng(0).bytes(2_000_000)
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))"
    assert "Make room there" in failure(start(hub.server_port, before=limit))
    start(hub.server_port).communicate()
    assert hub.starts == [500_000]
    assert [file.read_bytes() == content for file in tmp_path.rglob("a.gguf*")] == [True]


def test_a_download_that_is_cut_off_is_not_kept(hub, start, tmp_path):
    hub.claimed_size = 3_000_000
    no_pauses = "import time; time.sleep = lambda seconds: None"
    assert "the connection failed" in failure(start(hub.server_port, before=no_pauses))
    assert not list(tmp_path.rglob("a.gguf"))


def test_a_file_too_large_for_the_disk_is_not_begun(hub, start):
    hub.claimed_size = 10**18
    assert "Make room there" in failure(start(hub.server_port))
    assert ("GET", "a.gguf") not in hub.requests
