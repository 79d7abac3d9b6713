import contextlib
from collections.abc import Iterator

import pytest

from agentd.inference.local import LocalModel, open_model


@pytest.fixture(scope="package")
def model() -> Iterator[LocalModel]:
    """A model of this package's own, since tests here kill its process."""
    with contextlib.closing(open_model("tiny")) as opened:
        yield opened
