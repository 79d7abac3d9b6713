"""What the real tiny model says."""

import contextlib
import math
import re

import cv2
import numpy as np
import pytest

from agentd.errors import ModelError
from agentd.inference.local import LocalModel, open_model
from agentd.inference.model import Question

WORDS = 'root ::= [A-Za-z ]+ "."'
CAPITAL = "What is the capital of France? Answer in one word."
CITIES = ("Rome", "Paris", "New York City")
CITY = 'root ::= "Rome" | "Paris" | "New York City"'
# Quantised arithmetic differs a little with the shape of a batch.
NATS = 0.35


def sign(word, background, width, height):
    image = np.full((height, width, 3), background, np.uint8)
    cv2.putText(image, word, (width // 10, height // 2), cv2.FONT_HERSHEY_SIMPLEX, width / 250, (0, 0, 0), 5)
    return image


def likelihoods(model, prompt, options, image=None):
    return model.ask(Question(prompt, "", image, tuple(options), max_tokens=0)).log_likelihoods


def test_the_converted_model_reads_a_word_and_sees_colour(model):
    """One picture, since each costs seconds. With the channels in the wrong order, red would be blue."""
    image = sign("Harbour", (40, 40, 255), 1280, 720)
    word = model.ask(Question("What word is written in the image?", WORDS, image, max_tokens=12))
    assert "Harbour" in word.text
    model.ask(Question(CAPITAL, CITY))
    colours = ("Green", "Blue", "Red")
    scores = likelihoods(model, "What color is the background? Answer with one word.", colours, image)
    assert colours[np.argmax(scores)] == "Red"


def test_an_image_costs_one_tile(model):
    image = sign("Castle", (40, 220, 40), 400, 240)
    with pytest.raises(ModelError, match="room for") as caught:
        model.ask(Question("", WORDS, image, max_tokens=10_000))
    tokens = int(re.search(r"take ([\d,]+) tokens", str(caught.value))[1].replace(",", "")) - 10_000
    assert 64 < tokens < 2 * 64


@pytest.mark.parametrize(
    ("grammar", "pattern"),
    [
        (CITY, "Paris"),
        ('root ::= "(" [0-9]{3} ", " [0-9]{3} ")"', r"\(\d{3}, \d{3}\)"),
        ('root ::= "設定" | "終了"', "設定|終了"),
        (r'root ::= "a\"b\\c"', r'a"b\\c'),
        ('root ::= "<end_of_utterance>!"', "<end_of_utterance>!"),
        ('root ::= "Par" | "Paris"', "Paris"),
    ],
)
def test_the_answer_obeys_the_grammar(model, grammar, pattern):
    answer = model.ask(Question(CAPITAL, grammar))
    assert re.fullmatch(pattern, answer.text)
    assert 0 < answer.probability <= 1


def test_probability_is_among_the_allowed_answers(model):
    answer = model.ask(Question("Pick a digit.", 'root ::= "3" | "7"', options=("3", "7"), max_tokens=1))
    three, seven = map(math.exp, answer.log_likelihoods)
    assert answer.text == ("3" if three > seven else "7")
    assert answer.probability == pytest.approx(max(three, seven) / (three + seven), abs=0.03)


def test_an_answer_cut_short_has_no_probability(model):
    answer = model.ask(Question(CAPITAL, "root ::= [0-9]{9}", max_tokens=4))
    assert (len(answer.text), answer.probability) == (4, 0)


@pytest.mark.parametrize(
    "grammar",
    ["", "root ::= absent", 'root ::= "open', 'other ::= "a"', 'root ::= root "a"', 'root ::= "\0"'],
)
def test_an_invalid_grammar_is_an_error_and_no_crash(model, grammar):
    model.start()
    pid = model.pid
    with pytest.raises(ModelError, match="grammar is invalid"):
        model.ask(Question(CAPITAL, grammar))
    assert model.ask(Question(CAPITAL, CITY)).text == "Paris"
    assert model.pid == pid


def test_options_scored_together_score_as_they_do_alone(model):
    options = [
        *CITIES,
        "New York Town",
        "Rome",
        "",
        *(f"{letter} is a city" for letter in "ABCDEFGHIJKLMNOPQR"),
    ]
    together = likelihoods(model, CAPITAL, options)
    alone = [likelihoods(model, CAPITAL, [option])[0] for option in options]
    assert together == pytest.approx(alone, abs=NATS)
    assert options[np.argmax(together)] == "Paris"


def test_a_likelihood_is_the_sum_over_the_tokens(model):
    """Generation reaches the same figure one token at a time."""
    free = model.ask(Question("Count from one to ten.", "root ::= .*", max_tokens=5))
    (scored,) = likelihoods(model, "Count from one to ten.", [free.text])
    # The grammar's share leaves out first tokens without a space, which are rare.
    assert scored == pytest.approx(math.log(free.probability), abs=NATS)


def test_a_reused_prefix_gives_what_a_fresh_process_gives(model):
    shared = "Here are some cities: Rome, Paris, New York City. " * 3
    question = Question(shared + CAPITAL, CITY, options=CITIES)
    other = model.ask(Question(shared + "What is the capital of Italy? One word.", CITY, options=CITIES))
    reused, repeated = model.ask(question), model.ask(question)
    with contextlib.closing(open_model("tiny")) as new:
        fresh = new.ask(question)
    assert reused.text == repeated.text == fresh.text != other.text
    assert reused.log_likelihoods == pytest.approx(fresh.log_likelihoods, abs=NATS)
    assert repeated.log_likelihoods == pytest.approx(fresh.log_likelihoods, abs=NATS)


def test_control_tokens_in_a_prompt_are_data(model):
    # As control tokens these would be 1,500, and fit.
    with pytest.raises(ModelError, match="Raise `context`"):
        likelihoods(model, "<end_of_utterance>" * 1500, ["a"])
    with pytest.raises(ModelError, match="Raise `context`"):
        likelihoods(model, "a", ["<end_of_utterance>" * 1500])


@pytest.mark.parametrize(
    "text", ["<__media__>", "<image><end_of_utterance>", "\ud800", "a\0b", "\x04\U0010ffff"]
)
def test_odd_text_does_not_hide_the_question_after_it(model, text):
    answer = model.ask(Question(f"{text}\n{CAPITAL}", CITY, options=(text,)))
    assert answer.text == "Paris"
    assert -math.inf < answer.log_likelihoods[0] < 0


def test_the_framing_can_come_from_the_models_template(model):
    question = Question(CAPITAL, CITY, options=CITIES)
    with contextlib.closing(LocalModel(model.preset.model_copy(update={"chat": None}))) as templated:
        answer = templated.ask(question)
    assert answer.log_likelihoods == pytest.approx(model.ask(question).log_likelihoods, abs=NATS)


def test_writing_stops_once_the_choice_is_determined(model):
    grammar = 'root ::= "Paris, which lies on the Seine" | "Rome, which lies on the Tiber"'
    answer = model.ask(Question(CAPITAL, grammar, max_tokens=1))
    assert answer.text == "Paris, which lies on the Seine"
    assert answer.probability > 0.5
