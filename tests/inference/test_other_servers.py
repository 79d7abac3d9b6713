"""Servers that take no GBNF, and replies that are wrong."""

import math
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from agentd.errors import ModelError, UsageError
from agentd.inference.local import open_model
from agentd.inference.model import CallCancelledError, ModelCallError, Question
from agentd.inference.presets import load_preset, model_name
from agentd.inference.server.client import PROBE
from tests.inference.servers import completion

MARK = Question("Which?", 'root ::= "1" | "12" | "7" | "none"')
CHATTER, JSON_PROBE = completion("Hello!"), completion(f'{{"answer": "{PROBE}"}}')


def connect(mock, *probes, name=""):
    mock.replies += probes or [completion(PROBE)]
    return open_model(mock.url + name)


def logs(**probabilities):
    return {token: math.log(probability) for token, probability in probabilities.items()}


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (completion(""), "is empty"),
        (completion(None, "length"), "cut off"),
        (completion("1", "length"), "cut off"),
        (completion("no"), "not one that the grammar allows"),
        (completion("99"), "not one that the grammar allows"),
        ({"choices": []}, "no chat completion"),
        ((500, {"error": {"message": "out of memory"}}), "out of memory"),
        (lambda handler: handler.reply(200, completion("7"), kept=30), "cut off|broke off"),
        (lambda handler: None, "broke off"),
    ],
)
def test_a_bad_reply_costs_one_call(mock, reply, message):
    model = connect(mock)
    mock.replies += [reply, completion("7")]
    with pytest.raises(ModelCallError, match=message):
        model.ask(MARK)
    assert model.ask(MARK).text == "7"


def test_a_server_that_ignores_gbnf_gets_a_schema_and_is_checked_all_the_same(mock):
    model = connect(mock, CHATTER, JSON_PROBE)
    mock.replies += map(
        completion, ['{"answer": "12"}', '{"answer": "13"}', '{"answer": "1', '{"answer": 7}']
    )
    assert (model.ask(MARK).text, "grammar" in mock.requests[-1]) == ("12", False)
    schema = mock.requests[-1]["response_format"]["json_schema"]["schema"]
    assert schema["properties"]["answer"]["enum"] == ["1", "12", "7", "none"]
    for message in ("grammar allows", "cut off", "not the JSON"):
        with pytest.raises(ModelCallError, match=message):
            model.ask(MARK)


def test_a_server_that_takes_no_constraint_is_refused(mock):
    with pytest.raises(ModelError, match="cannot hold a model to a grammar"):
        connect(mock, CHATTER, CHATTER)


def test_without_probabilities_no_answer_is_sure(mock):
    model = connect(mock, (400, {"error": {"message": "no logprobs"}}), completion(PROBE))
    mock.replies += [completion("7")] * 2
    answer = model.ask(Question(MARK.prompt, MARK.grammar, options=("1", "7")))
    assert answer.probability == 0.5
    assert answer.log_likelihoods[0] < answer.log_likelihoods[1]
    assert "logprobs" not in mock.requests[-1]


def test_probabilities_are_among_the_allowed_answers(mock):
    model = connect(mock, CHATTER, JSON_PROBE)
    steps = [{'{"answer": "': -1}, logs(yes=0.3, Well=0.599, no=0.1, Hm=0.001), {'"}': -1}]
    mock.replies += [completion('{"answer": "yes"}', steps=steps)] * 2
    answer = model.ask(Question("Is it?", 'root ::= "yes" | "no"', options=("yes", "no", "maybe")))
    assert answer.probability == pytest.approx(0.75)
    assert [math.exp(log) for log in answer.log_likelihoods] == pytest.approx([0.75, 0.25, 0], abs=0.01)


def test_an_answer_that_the_grammar_forced_on_the_model_is_not_sure(mock):
    model = connect(mock)
    mock.replies.append(completion("yes", steps=[logs(yes=0.001, Well=0.9, Hm=0.05)]))
    assert model.ask(Question("Is it?", 'root ::= "yes" | "no"')).probability == pytest.approx(0.5)


def test_a_busy_server_is_asked_again_but_another_model_is_not_trusted(mock):
    model = connect(mock)
    mock.replies += [(503, {}), completion("7"), completion("7", model="other")]
    assert model.ask(MARK).text == "7"
    with pytest.raises(ModelError, match="now runs other"):
        model.ask(MARK)


def test_closing_ends_a_call(mock):
    model, asked = connect(mock), threading.Event()
    mock.replies.append(lambda handler: (asked.set(), handler.rfile.read()))
    with ThreadPoolExecutor() as pool:
        call = pool.submit(model.ask, MARK)
        assert asked.wait(30)
        model.close()
        with pytest.raises(CallCancelledError):
            call.result()
    with pytest.raises(ModelCallError, match="closed"):
        model.ask(MARK)


def test_one_of_several_models_must_be_named(mock):
    mock.models = ["llava:7b", "qwen3-vl:4b"]
    for name in ("", "#absent"):
        with pytest.raises(ModelError, match="It has: llava:7b, qwen3-vl:4b"):
            open_model(mock.url + name)
    for name in ("#qwen3-vl-4b", "#qwen3-vl:4b"):
        assert connect(mock, name=name).preset.image_tokens.least == 1024
        assert mock.requests[-1]["model"] == "qwen3-vl:4b"
    assert connect(mock, name="#llava:7b").preset.shortlist is None


def test_the_key_comes_from_the_environment(mock, monkeypatch):
    with pytest.raises(ModelError, match="Set AGENTD_API_KEY"):
        connect(mock, (401, {}))
    monkeypatch.setenv("AGENTD_API_KEY", "sesame")
    connect(mock)
    assert mock.keys == {None, "Bearer sesame"}


@pytest.mark.parametrize(
    "url",
    ["127.0.0.1:8080", "ftp://127.0.0.1", "http://", "http://127.0.0.1:port", "http://me:secret@127.0.0.1"],
)
def test_a_bad_address_is_refused_unasked(url):
    with pytest.raises(UsageError, match="address") as caught:
        load_preset(model_name(None, url))
    assert "secret" not in str(caught.value)
