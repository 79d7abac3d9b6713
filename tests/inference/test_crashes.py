"""A model whose process dies: the cause is named, the game gets no input for it, and the run goes on."""

import asyncio
import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack, closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from agentd.agent.models.casting import Cast
from agentd.agent.models.roles import Roles
from agentd.agent.models.thread import ModelThread
from agentd.agent.policy.asking import Asker, Briefing
from agentd.agent.policy.moves import Move, Purpose
from agentd.config.intents import parse_intent
from agentd.config.models import Models
from agentd.config.tasks import Task
from agentd.errors import ModelError
from agentd.grounding.localizer import Localizer
from agentd.inference.crashes import explain_crash
from agentd.inference.local import MOST_LOSSES, open_model
from agentd.inference.model import IllegalInstructionError, ModelCallError, ModelCrashError, Question
from tests.grounding.models import Abstainer
from tests.grounding.screens import menu
from tests.inference.crashing import arrange
from tests.support.runs import AGENTD, GAME, Run

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs signals")

QUICK = Question("Say yes.", 'root ::= "yes" | "yeah"')
DECIDING = 'format = 1\nbase = "tiny"\nshortlist = "all"'
TITLE = menu("Play", "Options", "Quit")


class Dying(Abstainer):
    def __init__(self, times=99, **settings):
        super().__init__(**settings)
        self.times = times

    def ask(self, question):
        answer = super().ask(question)
        if self.calls <= self.times:
            raise ModelCrashError("It died.")
        return answer


@pytest.mark.parametrize(("when", "starts"), [("amx", 1), ("repacked", 2)])
def test_a_build_whose_special_kernels_crash_still_answers(tmp_path, monkeypatch, when, starts):
    started = arrange(tmp_path, monkeypatch, when)
    with closing(open_model("tiny")) as model:
        assert model.ask(QUICK).text.startswith("ye")
        assert (started(), model.calls) == (starts, 1)


def test_other_processors_keep_their_special_kernels(tmp_path, monkeypatch):
    arrange(tmp_path, monkeypatch, "repacked", "SIGSEGV")
    with closing(open_model("tiny")) as model, pytest.raises(ModelCrashError, match="segmentation fault"):
        model.ask(QUICK)


def test_a_model_that_always_dies_is_not_started_for_ever(tmp_path, monkeypatch):
    started = arrange(tmp_path, monkeypatch, "loading")
    with ExitStack() as stack:
        roles = Roles(Cast(Models(), Task(goal="win"), "tiny"))
        roles.open(stack)  # a run can do without its vote
        for _ in range(10 * MOST_LOSSES):
            with pytest.raises(ModelCallError, match=r"illegal instruction.*pip install") as caught:
                roles.localizer.ask(QUICK)
    assert "memory" not in str(caught.value)
    assert MOST_LOSSES < started() < 2 * MOST_LOSSES


def test_a_deciding_model_that_dies_while_loading_is_an_error(tmp_path, monkeypatch):
    arrange(tmp_path, monkeypatch, "loading")
    (preset := tmp_path / "deciding.toml").write_text(DECIDING)
    with ExitStack() as stack, pytest.raises(IllegalInstructionError):
        Roles(Cast(Models(), Task(goal="win"), str(preset))).open(stack)


@pytest.mark.parametrize(
    ("status", "last_words", "cause"),
    [
        (0xC000001D, "", "illegal instruction"),
        (1, "OSError: [WinError -1073741795] Windows Error 0xc000001d", "illegal instruction"),
        (0xC0000005, "", "segmentation fault"),
        (-9, "", "killed.*ran out of memory"),
        (-6, "what():  std::bad_alloc", "lack of memory"),
        (-6, "GGML_ASSERT(n > 0) failed", "aborted.*GGML_ASSERT"),
        (3, "", "unexpectedly .status 3"),
    ],
)
def test_each_death_has_its_own_cause(status, last_words, cause):
    error = explain_crash(status, last_words)
    assert re.search(cause, str(error))
    assert ("memory" in str(error)) == ("memory" in cause)
    assert isinstance(error, IllegalInstructionError) == ("illegal" in cause)


def test_the_ranking_stands_in_for_a_vote_but_for_no_decision_or_check(embedder):
    voting, deciding = Localizer(Dying(), embedder), Localizer(Dying(shortlist=None), embedder)
    found = voting.locate("the settings", TITLE, needs_vote=False)
    assert found.mark.text == "Options"
    with pytest.raises(ModelCrashError):
        deciding.locate("the settings", TITLE, needs_vote=False)
    with pytest.raises(ModelCrashError):
        Localizer(Abstainer(), embedder, independent_model=Dying()).check("Options", found, TITLE)


def test_the_ranking_breaks_the_policys_tie_but_does_not_decide_for_it():
    moves = [Move(parse_intent(f"click {name}"), Purpose.EXPLORE, "") for name in ("Play", "Options")]
    assert Asker(Dying(), Briefing("win", "", [])).choose(moves, "win", TITLE) is moves[0]
    with pytest.raises(ModelCrashError):
        Asker(Dying(shortlist=None), Briefing("win", "", [])).choose(moves, "win", TITLE)


def test_a_needed_answer_is_asked_for_again_and_then_ends_the_run():
    def ask(model):
        model_thread = ModelThread(SimpleNamespace(frame=TITLE.frame), None, model.cancel)
        return asyncio.run(model_thread.about(TITLE, lambda: model.ask(QUICK)))

    assert ask(Dying(times=1)).text == "none"
    with pytest.raises(ModelError, match="It died") as caught:
        ask(Dying())
    assert not isinstance(caught.value, ModelCallError)  # which the planner would take for one lost call


@pytest.mark.usefixtures("embedder")
@pytest.mark.parametrize(("decides", "code", "clicks"), [(False, 0, ["Confirm"]), (True, 1, [])])
def test_the_game_gets_no_back_for_a_crash(tmp_path, monkeypatch, decides, code, clicks):
    arrange(tmp_path, monkeypatch, "asked")
    (preset := tmp_path / "deciding.toml").write_text(DECIDING)
    task = 'steps = "click Confirm"\ndone_when.text = "passed: 1"'
    run = Run(
        tmp_path,
        task,
        config='[controls]\nback = "escape"',
        program=GAME.with_name("toll.py"),
        command=AGENTD,
    )
    assert run.play("--model", preset if decides else "tiny") == code
    assert (run.clicks, run.received("key_down"), run.rungs) == (clicks, [], [])
    assert "illegal instruction" in (run.summary["reason"] if decides else run.stderr)


@pytest.mark.parametrize("processor", ["sapphirerapids", "znver1", "unknown"])
def test_setup_takes_amx_out_of_the_build_and_nothing_else(tmp_path, processor):
    """The real compiler, told that another processor is the native one."""

    def features(*flags):
        command = ["c++", *flags, "-O3", "-march=sapphirerapids", "-dM", "-E", "-x", "c++", os.devnull]
        return set(subprocess.run(command, capture_output=True, text=True).stdout.splitlines())

    if not shutil.which("c++") or not features():
        pytest.skip("this compiler knows no AMX")
    (compiler := tmp_path / "c++").write_text(f'#!/bin/bash\nexec c++ "${{@/native/{processor}}}"')
    compiler.chmod(0o755)
    setup = Path(__file__).parents[2].joinpath("scripts/setup").read_text()
    function = re.search(r"^avoid_amx\(\).*?^}", setup, re.DOTALL | re.MULTILINE)[0]
    script = f"set -euo pipefail\n{function}\navoid_amx\nenv"
    environment = {"PATH": os.environ["PATH"], "CXX": str(compiler)}
    lines = subprocess.check_output(["bash", "-c", script], env=environment, text=True).splitlines()
    exported = dict(line.split("=", 1) for line in lines)
    lost = features() - features(*exported.get("CXXFLAGS", "").split())
    assert all("AMX" in feature for feature in lost)
    assert ("#define __AMX_INT8__ 1" in lost) == (processor == "sapphirerapids")
