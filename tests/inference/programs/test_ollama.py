"""A real Ollama, with `tiny` imported without its projector, and a small context."""

import contextlib
import re

import pytest

from agentd.agent.policy.asking import grammar_of
from agentd.errors import ModelError
from agentd.inference.local import open_model
from agentd.inference.model import Question, TooLongError
from agentd.inference.presets import load_preset
from agentd.inference.weights import provide_weights
from tests.inference.servers import Ollama, needs_ollama
from tests.inference.test_answers import CAPITAL, CITY

pytestmark = needs_ollama
CONTEXT = 96
TEMPLATE = "<|im_start|>User: {{ .Prompt }}<end_of_utterance>\nAssistant:"


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with contextlib.closing(Ollama(tmp_path_factory.mktemp("ollama"))) as ollama:
        with pytest.raises(ModelError, match=r"has no model.*ollama pull"):
            open_model(ollama.url)
        settings = f'TEMPLATE "{TEMPLATE}"', f"PARAMETER num_ctx {CONTEXT}", "PARAMETER num_thread 1"
        ollama.create("mine", f"FROM {provide_weights(load_preset('tiny')).model}", *settings)
        with contextlib.closing(open_model(f"{ollama.url}#mine")) as opened:
            yield opened


def test_it_tells_its_context_and_that_its_model_is_blind(served):
    assert (served.preset.context, served.preset.vision, served.preset.marked_image) == (
        CONTEXT,
        False,
        False,
    )


def test_an_answer_has_its_probability(served):
    answer = served.ask(Question(CAPITAL, CITY))
    assert answer.text == "Paris"
    assert 0.5 < answer.probability <= 1


def test_the_policy_can_type(served):
    grammar = grammar_of([], may_type=True).replace("{1,40}", "{1,4}") + ' | "click (A.B) $5 ^ - \\"x\\""'
    assert re.fullmatch(
        r'type "[\w .-]+"', served.ask(Question('Say: type "Ann"', grammar, max_tokens=8)).text
    )


def test_a_question_that_it_has_cut_is_not_taken_for_answered(served):
    with pytest.raises(TooLongError, match=f"{CONTEXT} tokens.*context length"):
        served.ask(Question("1" * CONTEXT + CAPITAL, CITY))
