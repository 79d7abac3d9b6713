"""Ollama's thinking models and LM Studio, with replies as their own docs and bug trackers show them."""

import socket

import numpy as np
import pytest
import structlog

from agentd.agent.policy.asking import Asker, Briefing
from agentd.agent.policy.moves import Move, Purpose
from agentd.agent.validator.model.question import NO_OPINION, score
from agentd.config.intents import parse_intent
from agentd.errors import ModelError
from agentd.grounding.paths.direct import DirectPath
from agentd.grounding.paths.questions import Questioner
from agentd.inference.local import open_model
from agentd.inference.model import Question, TooLongError
from agentd.inference.pictures import picture_size
from tests.grounding.screens import screen
from tests.inference.servers import completion
from tests.inference.test_other_servers import CHATTER, JSON_PROBE, MARK, connect

LM_STUDIO_FULL = "The number of tokens to keep from the initial prompt is greater than the context length."
OVERFLOWS = [
    (400, {"error": LM_STUDIO_FULL}),
    (200, {"error": "Context size has been exceeded."}),
    (400, {"error": "Trying to keep the first 15857 tokens when context the overflows."}),
    (400, {"error": {"message": "This model's maximum context length is 4096 tokens."}}),
]
CROWD = screen(*((f"Ship {n}", 100 * (n % 10), 30 * (n // 10)) for n in range(40)))


def thought(field):
    return {"choices": [{"message": {"content": "", field: "Okay, the user"}, "finish_reason": "length"}]}


def answer(text):
    return completion(f'{{"answer": "{text}"}}')


def lm_studio(mock, kind="vlm", context=4096):
    """It loads a model for the first question, and answers an unknown path with 200."""
    mock.models = ["qwen/qwen3-vl-4b", "text-embedding-nomic-embed-text-v1.5"]
    entry = {"id": mock.models[0], "type": kind, "max_context_length": 262_144}
    mock.pages["/api/v0/models"] = {"data": [entry]}
    mock.elsewhere = (200, {"error": "Unexpected endpoint or method. Returning 200 anyway"})

    def load(handler):
        entry["loaded_context_length"] = context
        handler.reply(200, CHATTER)

    return connect(mock, load, JSON_PROBE)


@pytest.mark.parametrize("reply", [thought("reasoning"), thought("reasoning_content"), completion("<think>")])
def test_a_model_that_always_thinks_is_refused_with_the_tag_to_pull(mock, reply):
    with pytest.raises(ModelError, match=r"^The model 'mock' thinks.*ollama pull qwen3-vl:4b-instruct"):
        connect(mock, reply, reply)


def test_a_model_that_need_not_think_is_asked_not_to(mock):
    def hybrid(handler):
        handler.reply(
            200, answer(7) if mock.requests[-1].get("reasoning_effort") == "none" else thought("reasoning")
        )

    model = connect(mock, CHATTER, JSON_PROBE)
    mock.replies.append(hybrid)
    assert model.ask(MARK).text == "7"
    assert len(mock.requests[-1]["messages"][0]["content"]) == 1  # Ollama makes a turn of each part


def test_a_server_that_refuses_that_field_keeps_its_probabilities(mock):
    refusal = (400, {"error": {"message": "invalid reasoning value: 'none'"}})
    connect(mock, refusal, refusal, CHATTER, refusal, refusal, JSON_PROBE)
    assert ("logprobs" in mock.requests[-1], "reasoning_effort" in mock.requests[-1]) == (True, False)


def test_the_instruct_tag_is_preferred(mock):
    mock.models = ["qwen3-vl:4b", "qwen3-vl:4b-instruct"]
    assert connect(mock, name="#qwen3-vl-4b").preset.server.model == "qwen3-vl:4b-instruct"


def test_lm_studio_tells_its_context_and_the_picture_shrinks_to_fit(mock):
    with structlog.testing.capture_logs() as log:
        preset = lm_studio(mock, context=2048).preset
    assert (preset.context, preset.marked_image) == (2048, True)
    assert np.prod(picture_size(1920, 1080, preset)) / 32**2 < 2048 / 2
    assert "no probabilities" in log[0]["event"]
    assert "--until-text" in log[0]["event"]


def test_a_model_without_vision_gets_the_marks_as_text(mock):
    model = lm_studio(mock, kind="llm")
    mock.replies.append(answer(3))
    assert Questioner(model).choice("Ship 2", CROWD, CROWD.marks)[0].text == "Ship 2"
    assert [part["type"] for part in mock.requests[-1]["messages"][0]["content"]] == ["text"]


def test_a_refused_picture_gets_its_remedy(mock):
    model = connect(mock)
    mock.replies.append((400, {"error": "Model does not support images."}))
    with pytest.raises(ModelError, match=r"not support images.*vision = false"):
        model.ask(Question(MARK.prompt, MARK.grammar, CROWD.frame.pixels))


@pytest.mark.parametrize("refusal", OVERFLOWS)
def test_a_long_question_loses_its_lowest_ranked_marks(mock, refusal):
    model, ranked = lm_studio(mock, kind="llm"), CROWD.marks[::-1]
    mock.replies += [refusal, refusal, answer(40)]
    assert Questioner(model).choice("Ship 39", CROWD, ranked)[0] is ranked[0]
    schema = mock.requests[-1]["response_format"]["json_schema"]["schema"]
    assert schema["properties"]["answer"]["enum"] == [*map(str, range(31, 41)), "none"]


def test_the_policy_keeps_its_best_moves(mock):
    moves = [Move(parse_intent(f"click {mark.text}"), Purpose.CONFIRM, "") for mark in CROWD.marks]
    asker = Asker(lm_studio(mock, kind="llm"), Briefing("sail", "Ships sail. " * 100, []))
    mock.replies += [OVERFLOWS[0], answer("click Ship 1")]
    assert asker.choose(moves, "sail", CROWD) is moves[1]
    whole, short = (request["messages"][0]["content"][0]["text"] for request in mock.requests[-2:])
    assert len(short) < 0.65 * len(whole)
    assert ("click Ship 19" in short, "click Ship 20" in short) == (True, False)


def test_a_context_that_holds_nothing_ends_no_run(mock):
    model = lm_studio(mock, context=1024)
    moves = [Move(parse_intent(f"click {name}"), Purpose.CONFIRM, "") for name in "AB"]
    mock.replies += [OVERFLOWS[0]] * 20
    with pytest.raises(TooLongError, match="--ctx-size"):
        model.ask(MARK)
    assert Questioner(model).choice("Ship 1", CROWD, CROWD.marks) == (None, 0)
    assert DirectPath(model).point("the sea", CROWD.frame.pixels) is None
    assert Asker(model, Briefing("sail", "", [])).choose(moves, "sail", CROWD) is moves[0]
    model.preset, asked = model.preset.model_copy(update={"context": 4096}), len(mock.requests)
    assert (score(model, "sail", CROWD), len(mock.requests)) == (NO_OPINION, asked + 1)


def test_localhost_is_not_tried_as_ipv6(mock, monkeypatch):
    hosts, resolve = set(), socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, *rest: hosts.add(host) or resolve(host, *rest))
    mock.replies += [CHATTER, JSON_PROBE]
    assert "@localhost:" in open_model(mock.url.replace("127.0.0.1", "localhost")).preset.name
    assert hosts == {"127.0.0.1"}
