import re

import pytest

from agentd.errors import ModelError
from agentd.inference.gbnf import led_by, literal
from agentd.inference.language import Language

POINT = 'root ::= "(" n "," " "? n ")" | "none"  # a comment\nn ::= [1-9] [0-9]{0,2} | "0"\n'
ODD = 'a"b\\ [設]#|\n.root'


@pytest.mark.parametrize(
    ("grammar", "allowed", "refused"),
    [
        (POINT, ["(0,0)", "(12, 999)", "none"], ["", "(1000,1)", "(01,1)", "(1,1", "none ", "(1,  1)"]),
        (f"root ::= {literal(ODD)}", [ODD], [ODD[:-1], ODD.replace(".", "x")]),
        (r'root ::= "\"" [^"\\\n]+ "\""', ['"a b"', '"設"'], ['""', '"a"b"', '"a\n"', '"\\"']),
        ('root ::= ("a"?)* (\n"b" | "c"){2,} [x-]', ["bb-", "aabcbx"], ["ab-", "bby"]),
        ('root ::= "" | .{2}', ["", "ab"], ["a", "abc"]),
    ],
)
def test_a_text_is_checked_as_its_pattern_checks_it(grammar, allowed, refused):
    language, led = Language(grammar), Language(led_by(" ", grammar))
    for text in allowed + refused:
        verdicts = (
            language.accepts(text),
            led.accepts(f" {text}"),
            bool(re.fullmatch(language.pattern(), text)),
        )
        assert verdicts == (text in allowed,) * 3, text


def test_a_rule_may_name_itself():
    nested = Language('root ::= "(" root ")" | "x"')
    assert nested.accepts("((x))")
    assert not nested.accepts("((x)")
    assert nested.pattern() is None
    assert nested.sentences(50) is None


def test_sentences_are_listed_where_they_are_few():
    assert Language('root ::= "1" [0-2]? | "none"').sentences(5) == ["1", "10", "11", "12", "none"]
    assert Language('root ::= "1" [0-2]? | "none"').sentences(4) is None
    assert Language(POINT).sentences(500) is None
    assert Language('root ::= "a"+').sentences(5000) is None


def test_a_choice_is_determined_only_when_one_sentence_is_left():
    labels = Language('root ::= "Game" | "Game Options" | "Play Scenario" | "Play Heightmap"')
    assert [labels.completion(text) for text in ("", "Game", "Play", "x")] == [None] * 4
    assert [labels.completion(text) for text in ("Game ", "Play S")] == ["Game Options", "Play Scenario"]


@pytest.mark.parametrize(
    "grammar",
    [
        "",
        "root ::= absent",
        'root ::= "open',
        'root ::= ("a"',
        'root ::= "a")',
        'root ::= root "a"',
        "root ::= *",
    ],
)
def test_an_invalid_grammar_is_explained(grammar):
    with pytest.raises(ModelError, match="grammar is invalid"):
        Language(grammar)
