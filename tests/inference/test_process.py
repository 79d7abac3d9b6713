"""The life and death of the model's process."""

import contextlib
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest

from agentd.errors import ModelError
from agentd.inference.local import LocalModel, open_model
from agentd.inference.model import CallCancelledError, ModelCallError, Question
from agentd.inference.weights import provide_weights

QUICK = Question("Say yes.", 'root ::= "yes"')
LONG = Question("Count.", "root ::= [0-9]{1000} [0-9]{1000} [0-9]{1000}", max_tokens=3000)
PATIENCE_S = 30
PARENT = """
from agentd.inference.local import open_model
from agentd.inference.model import Question
model = open_model("tiny")
print(model.pid, flush=True)
model.ask(Question("Count.", "root ::= [0-9]{1000} [0-9]{1000} [0-9]{1000}", max_tokens=3000))
"""


def wait_until(condition):
    deadline = time.perf_counter() + PATIENCE_S
    while not condition():
        assert time.perf_counter() < deadline
        time.sleep(0.01)


def wait_until_busy(pid):
    worker = psutil.Process(pid)
    idle = worker.cpu_times().user
    wait_until(lambda: worker.cpu_times().user > idle + 0.1)


def gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def preset_for(folder, **files):
    path = folder / "mine.toml"
    path.write_text(
        "format = 1\n[files]\n" + "".join(f"{key} = '{file}'\n" for key, file in files.items()), "utf-8"
    )
    return str(path)


def test_killing_the_process_costs_one_call(model):
    model.start()
    pid, calls = model.pid, model.calls
    with ThreadPoolExecutor() as pool:
        call = pool.submit(model.ask, LONG)
        wait_until_busy(pid)
        psutil.Process(pid).kill()
        with pytest.raises(ModelCallError, match=r"it was killed.*memory"):
            call.result()
    assert model.ask(QUICK).text == "yes"
    assert model.pid != pid
    assert model.calls == calls + 2


@pytest.mark.parametrize(
    "question",
    [
        LONG,
        Question("one two three " * 1000, QUICK.grammar),
        Question("?", QUICK.grammar, np.full((8, 8, 3), 7, np.uint8)),
        Question("?", "", options=tuple(f"{n} and so on" * 40 for n in range(16)), max_tokens=0),
    ],
    ids=["writing", "reading", "seeing", "scoring"],
)
def test_cancelling_ends_a_call_and_keeps_the_model(model, question):
    probe = Question("Name a city.", QUICK.grammar, options=("New York", "San Diego"))
    before, pid = model.ask(probe), model.pid
    with ThreadPoolExecutor() as pool:
        call = pool.submit(model.ask, question)
        wait_until_busy(pid)
        model.cancel()
        with pytest.raises(CallCancelledError):
            call.result()
    model.cancel()  # with nothing under way
    assert model.ask(probe).log_likelihoods == pytest.approx(before.log_likelihoods, abs=0.35)
    assert model.pid == pid


def test_a_hung_process_is_replaced(model):
    with contextlib.closing(LocalModel(model.preset.model_copy(update={"timeout_s": 0.2}))) as hasty:
        hasty.start()
        pid = hasty.pid
        psutil.Process(pid).suspend()
        with pytest.raises(ModelCallError, match=r"no answer in 0\.2 s"):
            # Too large for the pipe, so that even the write blocks.
            hasty.ask(Question("?", QUICK.grammar, np.zeros((8, 8, 3), np.uint8)))
        assert gone(pid)
        hasty.preset = model.preset
        assert hasty.ask(QUICK).text == "yes"


def test_closing_ends_a_call_and_starts_no_new_process():
    model = open_model("tiny")
    pid = model.pid
    with ThreadPoolExecutor() as pool:
        call = pool.submit(model.ask, LONG)
        wait_until_busy(pid)
        model.close()
        with pytest.raises(ModelCallError):
            call.result()
    with pytest.raises(ModelCallError, match="closed"):
        model.ask(QUICK)
    assert gone(pid)
    assert model.pid is None


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send Ctrl+C to one process")
def test_ctrl_c_is_ignored(model):
    model.start()
    pid = model.pid
    os.kill(pid, signal.SIGINT)
    assert model.ask(QUICK).text == "yes"
    assert model.pid == pid


@pytest.mark.usefixtures("model")
def test_the_worker_is_silent_and_dies_with_a_killed_parent():
    with subprocess.Popen(
        [sys.executable, "-c", PARENT], stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as parent:
        try:
            pid = int(parent.stdout.readline())
            wait_until_busy(pid)
        finally:
            parent.kill()
        wait_until(lambda: gone(pid))
        assert parent.stdout.read() == b""


def test_a_local_file_without_a_projector_answers_text_only(model, tmp_path):
    with contextlib.closing(
        open_model(preset_for(tmp_path, model=provide_weights(model.preset).model))
    ) as blind:
        with pytest.raises(ModelError, match="cannot see"):
            blind.ask(Question("?", QUICK.grammar, np.zeros((8, 8, 3), np.uint8)))
        assert blind.ask(QUICK).text == "yes"


def test_files_that_cannot_be_loaded_are_named(model, tmp_path, capfd):
    (tmp_path / "junk é.gguf").write_bytes(b"junk" * 100)
    with pytest.raises(ModelError, match=r"There is no file .*absent\.gguf"):
        open_model(preset_for(tmp_path, model="absent.gguf"))
    with pytest.raises(ModelError, match=r"junk é\.gguf .* GGUF model"):
        open_model(preset_for(tmp_path, model="junk é.gguf"))
    with pytest.raises(ModelError, match=r"junk é\.gguf .* projector"):
        open_model(preset_for(tmp_path, model=provide_weights(model.preset).model, projector="junk é.gguf"))
    assert capfd.readouterr() == ("", "")


@pytest.mark.usefixtures("model")
def test_a_missing_library_gets_its_remedy(tmp_path, monkeypatch):
    (tmp_path / "llama_cpp.py").write_text("raise ModuleNotFoundError('No module named llama_cpp')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with pytest.raises(ModelError, match=r"pip install .*llama-cpp-python"):
        open_model("tiny")
