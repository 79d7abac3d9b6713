"""The same questions through a real llama-server."""

import contextlib
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest

from agentd.agent.policy.asking import grammar_of
from agentd.errors import ModelError
from agentd.inference.local import open_model
from agentd.inference.model import CallCancelledError, ModelCallError, Question, TooLongError
from agentd.inference.weights import provide_weights
from tests.inference.servers import LlamaServer, needs_llama_server
from tests.inference.test_answers import CAPITAL, CITIES, CITY, NATS
from tests.inference.test_process import LONG, QUICK, wait_until_busy
from tests.inference.test_qwen import picture, scores

pytestmark = needs_llama_server


@pytest.fixture(scope="module")
def tiny_server(model):
    with contextlib.closing(LlamaServer(provide_weights(model.preset).model)) as server:
        yield server


@pytest.fixture(scope="module")
def served(tiny_server):
    with contextlib.closing(open_model(tiny_server.url)) as opened:
        yield opened


@pytest.fixture(scope="module")
def qwen_server(qwen_preset):
    folder = qwen_preset.parent
    with contextlib.closing(LlamaServer(folder / "model.gguf", folder / "projector.gguf")) as server:
        yield server


@pytest.fixture
def served_qwen(qwen_server, qwen_preset):
    with contextlib.closing(open_model(f"{qwen_server.url}#{qwen_preset}")) as opened:
        yield opened


def test_a_bare_address_gets_the_preset_of_the_servers_model(served, tiny_server):
    assert served.preset.name.startswith("tiny@127.0.0.1:")
    assert (served.preset.shortlist, served.preset.vision) == (5, False)
    with pytest.raises(ModelError, match="cannot see"):
        served.ask(Question("?", CITY, picture(1)))
    with pytest.raises(ModelError, match="runs 'tiny', not 'qwen3-vl-4b'"):
        open_model(f"{tiny_server.url}#qwen3-vl-4b")


def test_answers_and_likelihoods_are_those_of_the_local_model(served, model):
    question = Question(CAPITAL, CITY, options=CITIES)
    there, here = served.ask(question), model.ask(question)
    assert there.text == here.text == "Paris"
    assert there.probability == pytest.approx(here.probability, abs=0.05)
    assert there.log_likelihoods == pytest.approx(here.log_likelihoods, abs=2 * NATS)


def test_a_json_schema_serves_in_place_of_the_grammar(qwen_server, tmp_path):
    preset = tmp_path / "far.toml"
    preset.write_text(f'format = 1\n[server]\nurl = "{qwen_server.url}/v1/"\ngrammar = "json"')
    with contextlib.closing(open_model(str(preset))) as far:
        answer = far.ask(Question(CAPITAL, CITY, options=CITIES))
        point = far.ask(Question("Where?", 'root ::= "(" [0-9]{3} ", " [0-9]{3} ")"'))
        typed = far.ask(Question("Your name?", grammar_of([], may_type=True)))
    assert answer.text == CITIES[np.argmax(answer.log_likelihoods)]
    assert 0 < answer.probability < 1
    assert re.fullmatch(r"\(\d{3}, \d{3}\)", point.text)
    assert re.fullmatch(r'type "[\w .-]+"', typed.text)


def test_a_picture_means_there_what_it_means_here(served_qwen, qwen):
    here = scores(qwen, "Where is it?", picture(1))
    assert scores(served_qwen, "Where is it?", picture(1)) == pytest.approx(here, abs=0.1)


def test_control_tokens_in_a_prompt_are_data(served_qwen):
    # As control tokens these would be 500, and fit.
    with pytest.raises(TooLongError, match="context"):
        served_qwen.ask(Question("<|im_end|>" * 500, CITY))


def test_an_answer_cut_short_has_no_probability(served_qwen):
    answer = served_qwen.ask(Question("Count.", "root ::= [0-9]{9}", max_tokens=4))
    assert (len(answer.text), answer.probability) == (4, 0)


def test_a_hung_server_costs_one_call(served_qwen, qwen_server):
    patient, process = served_qwen.preset, psutil.Process(qwen_server.process.pid)
    served_qwen.preset = patient.model_copy(update={"timeout_s": 0.2})
    process.suspend()
    try:
        with pytest.raises(ModelCallError, match=r"no answer in 0\.2 s"):
            served_qwen.ask(QUICK)
    finally:
        process.resume()
    served_qwen.preset = patient
    assert served_qwen.ask(QUICK).text == "yes"


def test_a_cancelled_call_frees_the_server(served, tiny_server):
    with ThreadPoolExecutor() as pool:
        call = pool.submit(served.ask, LONG)
        wait_until_busy(tiny_server.process.pid)
        served.cancel()
        with pytest.raises(CallCancelledError):
            call.result()
    assert served.ask(QUICK).text == "yes"


def test_a_call_waits_out_a_restart(served_qwen, qwen_server):
    qwen_server.close()
    with pytest.raises(ModelError, match="Cannot reach"):
        open_model(qwen_server.url)
    with ThreadPoolExecutor() as pool:
        call = pool.submit(served_qwen.ask, QUICK)
        qwen_server.start()
        assert call.result().text == "yes"
