import contextlib
import http.server
import threading
from collections.abc import Iterator

import pytest

from agentd.inference.local import LocalModel, open_model
from tests.inference.mock_hub import Handler
from tests.inference.random_qwen import write_qwen
from tests.inference.servers import Mock


@pytest.fixture(scope="package")
def model() -> Iterator[LocalModel]:
    """A model of this package's own, since tests here kill its process."""
    with contextlib.closing(open_model("tiny")) as opened:
        yield opened


@pytest.fixture(scope="package")
def qwen_preset(tmp_path_factory):
    return write_qwen(tmp_path_factory.mktemp("qwen"))


@pytest.fixture(scope="package")
def qwen(qwen_preset):
    with contextlib.closing(open_model(str(qwen_preset))) as opened:
        yield opened


@pytest.fixture
def mock():
    with Mock() as server:
        yield server
        server.shutdown()


@pytest.fixture
def hub():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.requests, server.claimed_size = {"a.gguf": b"w" * 2_000_000}, [], None
        server.starts, server.in_transit = [], lambda body: body
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()
