import os

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import pytest


@pytest.fixture(scope="session", autouse=True)
def _no_personal_settings(tmp_path_factory):
    """A developer's own configs and calibrations must not change a result."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AGENTD_CONFIG", str(tmp_path_factory.mktemp("config")))
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture(scope="session")
def display():
    from agentd.game.headless import private_display

    with private_display() as name:
        yield name


@pytest.fixture(scope="session")
def model():
    from agentd.inference.local import open_model

    tiny = open_model("tiny")
    yield tiny
    tiny.close()


@pytest.fixture(scope="session")
def embedder():
    from agentd.inference.embeddings import Embedder

    return Embedder()
