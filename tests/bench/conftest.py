import pytest


@pytest.fixture(autouse=True)
def _scratch_config(tmp_path, monkeypatch):
    monkeypatch.setenv("AGENTD_CONFIG", str(tmp_path / "config"))
