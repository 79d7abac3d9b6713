import contextlib
from collections.abc import Iterator

import pytest

from agentd.inference.local import LocalModel, open_model
from tests.inference.random_qwen import write_qwen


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
