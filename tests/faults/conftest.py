import pytest

from agentd.game.headless import private_display


@pytest.fixture(scope="module")
def screen():
    with private_display((1024, 768)) as name:
        yield name
