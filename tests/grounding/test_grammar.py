import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from agentd.grounding.grammar import MarkGrammar
from agentd.grounding.localizer import Localizer
from agentd.inference.model import Question
from tests.grounding.screens import menu

AWKWARD = [
    *(
        '"',
        "\\",
        '\\"',
        "\\x4",
        "\n",
        "\r",
        "\0",
        "\ud800",
        "\u202e",
        "設定",
        "🎮",
        "é",
        "İ",
        "",
        " ",
        "none",
    ),
    *("<end_of_utterance>", "<|im_start|>", "<image>", "<__media__>", '" | "', "root ::= x", "#", "[^"),
]
TEXTS = st.lists(st.sampled_from(AWKWARD) | st.text(max_size=6), max_size=3).map("".join)

LITERAL = r'"((?:[^"\\\n]|\\x[0-9a-fA-F]{2}|\\u[0-9a-fA-F]{4}|\\U[0-9a-fA-F]{8})+)"'
ESCAPE = r"\\(?:x(..)|u(....)|U(........))"


def sentences(gbnf):
    """Reads one rule of alternative literals, and fails on anything else."""
    assert re.fullmatch(rf"root ::= {LITERAL}(?: \| {LITERAL})*\n", gbnf)
    return [
        re.sub(ESCAPE, lambda code: chr(int(code[code.lastindex], 16)), literal)
        for literal in re.findall(LITERAL, gbnf)
    ]


@pytest.mark.parametrize("build", [MarkGrammar.by_number, MarkGrammar.by_label])
@settings(max_examples=15)
@given(labels=st.lists(TEXTS, max_size=8))
@example(labels=[])
@example(labels=AWKWARD)
@example(labels=["<end_of_utterance>"])
@example(labels=["🎮設定\0\ud800"])
@example(labels=[f"Item {number}" for number in range(500)])
def test_llama_cpp_accepts_the_grammar_and_each_sentence_is_a_mark_or_none(model, build, labels):
    marks = menu(*labels).marks
    grammar = build(marks)
    *named, last = spoken = sentences(grammar.gbnf)
    assert (last, grammar.mark(last)) == ("none", None)
    assert len(set(spoken)) == len(spoken)
    assert all(grammar.mark(sentence) in marks for sentence in named)
    assert all(set(sentences(build([mark]).gbnf)) <= set(spoken) for mark in marks)
    assert model.ask(Question("Pick one.", grammar.gbnf, max_tokens=grammar.max_tokens)).text in spoken


def test_the_model_can_spell_out_an_escaped_label(model):
    (mark,) = menu('設定 "é\\🎮" <image>').marks
    grammar = MarkGrammar.by_label([mark])
    without_none = grammar.gbnf.replace(' | "none"', "")
    assert (
        grammar.mark(model.ask(Question("Say it.", without_none, max_tokens=grammar.max_tokens)).text) == mark
    )


@settings(max_examples=15)
@given(description=TEXTS, labels=st.lists(TEXTS, max_size=5))
@example(description="", labels=[" "])
def test_any_description_on_any_marks_gives_a_present_mark_or_a_reason(model, embedder, description, labels):
    observation = menu(*labels)
    found = Localizer(model, embedder).locate(description, observation)
    if found.point is None:
        assert found.reason
    else:
        assert found.mark in observation.marks
        assert found.box.contains(found.point)
