import sys

import pytest

from agentd.game.headless import private_display
from tests.support.probe import held_down
from tests.support.probe_rig import Rig, screens


@pytest.fixture(scope="module", params=screens())
def screen(request):
    if sys.platform == "win32":
        yield request.param
        return
    with private_display((1024, 768), window_manager=request.param == "openbox"):
        yield request.param


@pytest.fixture
def rig(screen):
    with Rig() as rig:
        yield rig.start()
        assert not held_down()
