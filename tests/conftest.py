import gc
import os
import sys

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["AGENTD_SIGHT"] = "off"  # or a missing thing would fetch 1.5 GB
# Their idle threads spin, and the tests need the cores.
os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OPENCV_FOR_THREADS_NUM"] = "1"
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each of some 200 processes would compile agentd anew

import pytest
from hypothesis import HealthCheck, settings

sys.dont_write_bytecode = False  # or each worker would compile every test anew

# The same examples every time, and no limit that a busy computer could miss.
settings.register_profile(
    "steady", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("steady")

# The folders whose tests take seconds each. They start first, so that no worker is left with one at the end.
SLOWEST_FIRST = (
    *("runs", "faults", "overlay", "control", "api", "bench", "speed", "recording", "steered", "inference"),
    *("desktop", "report", "policy", "steering"),
)


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """What is imported here stays to the end, so the garbage collector need never look through it."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


def pytest_collection_modifyitems(items):
    places = {folder: place for place, folder in enumerate(SLOWEST_FIRST)}
    items.sort(key=lambda item: places.get(item.path.parent.name, len(places)))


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
