import sys

import pytest

from agentd.game.headless import private_display


@pytest.fixture(scope="module")
def screen():
    if sys.platform != "linux":
        pytest.skip("needs Xvfb")
    from tests.overlay.user import User

    with private_display((1920, 1080)), User() as user:
        yield user
