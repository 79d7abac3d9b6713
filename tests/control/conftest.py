import sys

import pytest

from agentd.game.headless import private_display


@pytest.fixture(scope="module")
def screen():
    if sys.platform == "win32":
        yield None
        return
    with private_display() as name:
        yield name
