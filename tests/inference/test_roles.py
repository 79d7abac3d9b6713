"""Which models a run loads. Graphics cards and loading are doubles here; the other files load real models."""

from contextlib import ExitStack
from types import SimpleNamespace

import psutil
import pytest
from structlog.testing import capture_logs

from agentd.agent.models import roles
from agentd.agent.models.casting import Cast
from agentd.config.models import Models
from agentd.config.tasks import Task
from agentd.errors import ModelError, UsageError
from agentd.inference import memory
from agentd.inference.model import DoesNotFitError
from agentd.inference.presets import load_preset

GOAL, STEPS = Task(goal="win"), Task.model_validate({"steps": ["click Play"]})
CHECKED = Task.model_validate({"goal": "win", "done_when": {"text": "Won"}})
EACH = {"default": "tiny", "policy": "qwen3-vl-8b", "validator": "gui-owl-4b"}


@pytest.fixture
def run(monkeypatch, tmp_path):
    monkeypatch.setenv("AGENTD_CACHE", str(tmp_path))
    monkeypatch.delenv(memory.GAME_VARIABLE, raising=False)

    def open_roles(models=None, task=GOAL, chosen=None, card=(24_000, 24_000), failure=None, ram_mb=16_000):
        loaded = []

        def load(name):
            if failure and name != "tiny":
                raise failure
            loaded.append(name)
            return SimpleNamespace(preset=load_preset(name), close=lambda: None)

        monkeypatch.setattr(roles, "open_model", load)
        monkeypatch.setattr(memory, "cards", lambda: [memory.Device("card", True, *card)] if card else [])
        monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=ram_mb * 10**6))
        with capture_logs() as logs, ExitStack() as stack:
            cast = Cast(Models.model_validate(models or {}), task, chosen)
            opened = roles.Roles(cast)
            opened.open(stack)
        return SimpleNamespace(roles=opened, loaded=loaded, names=cast.names, said=str(logs))

    return open_roles


def test_llama_cpp_lists_its_devices():
    assert any(0 < device.free_mb <= device.total_mb for device in memory.devices() if not device.dedicated)


@pytest.mark.parametrize(
    ("card", "model", "said"),
    [
        (None, "tiny", "[]"),
        ((7600, 8590), "qwen3-vl-4b", "--model tiny is a smaller download"),
        ((6300, 6440), "tiny", "5,000 MB of video memory, and 3,440 are left"),
        ((4000, 12_880), "tiny", "3,500 are left"),
    ],
)
def test_the_default_goes_by_the_room_beside_the_game(run, card, model, said):
    result = run(card=card)
    assert result.loaded == [model]
    assert said in result.said


def test_a_light_game_can_leave_more_room(run, monkeypatch):
    monkeypatch.setenv(memory.GAME_VARIABLE, "1000")
    assert run(card=(6300, 6440)).loaded == ["qwen3-vl-4b"]
    monkeypatch.setenv(memory.GAME_VARIABLE, "1 GB")
    with pytest.raises(UsageError, match="number of megabytes"):
        run()


@pytest.mark.parametrize(
    ("task", "loaded"),
    [(GOAL, ["tiny", "qwen3-vl-8b", "gui-owl-4b"]), (CHECKED, ["tiny", "qwen3-vl-8b"]), (STEPS, ["tiny"])],
)
def test_only_the_roles_that_the_task_can_need_are_loaded(run, task, loaded):
    result = run(EACH, task)
    assert result.loaded == loaded
    assert result.roles.validator.preset.name == ("gui-owl-4b" if task is GOAL else "tiny")


def test_the_flag_sets_every_role_and_they_share_one_load(run):
    result = run(EACH | {"independent": "qwen3-vl-4b"}, chosen="Qwen3-VL-4B")
    assert result.loaded == ["qwen3-vl-4b"]
    assert result.roles.policy is result.roles.validator is result.roles.localizer
    assert result.roles.independent is None


@pytest.mark.parametrize(
    "trouble",
    [
        {"chosen": "qwen3-vl-8b", "card": (7600, 8590)},
        {"chosen": "qwen3-vl-8b", "card": None, "ram_mb": 4000},
        {"chosen": "qwen3-vl-8b", "failure": DoesNotFitError("No room.")},
        {"failure": ModelError("No connection.")},
    ],
)
def test_a_run_falls_back_and_says_so(run, trouble):
    result = run(**trouble)
    assert result.loaded == ["tiny"]
    assert set(result.names.values()) == {"tiny"}
    assert result.said.count("falling back") == 1


def test_a_second_model_does_not_take_the_games_room(run):
    result = run({"default": "qwen3-vl-4b", "policy": "gui-owl-4b"}, card=(12_000, 12_880))
    assert result.loaded == ["qwen3-vl-4b", "tiny"]


def test_a_named_model_that_cannot_be_had_is_an_error(run):
    with pytest.raises(ModelError, match="No connection"):
        run(chosen="qwen3-vl-4b", failure=ModelError("No connection."))
