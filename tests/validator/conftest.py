import pytest

from agentd.agent.validator.model import assessor
from agentd.bench.judging import benchmark
from tests.validator.rig import Drawn


@pytest.fixture(scope="session")
def _drawn_once():
    return Drawn()


@pytest.fixture
def drawn(_drawn_once, monkeypatch):
    for module in (assessor, benchmark):
        monkeypatch.setattr(module, "draw_screens", lambda theme: _drawn_once.screens[theme.name])
    return _drawn_once


@pytest.fixture(autouse=True)
def _nothing_calibrated(tmp_path, monkeypatch):
    monkeypatch.setenv("AGENTD_CONFIG", str(tmp_path / "config"))
