import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentd.config.intents import Intent, Verb, parse_intent


@pytest.mark.parametrize(
    ("words", "intent"),
    [
        ("click Game Options", Intent(Verb.CLICK, ("Game Options",))),
        ("Click on the X", Intent(Verb.CLICK, ("the X",))),
        ("click On", Intent(Verb.CLICK, ("On",))),
        ("click 1,000", Intent(Verb.CLICK, ("1,000",))),
        ("right click tile 3", Intent(Verb.RIGHT_CLICK, ("tile 3",))),
        ("double-click Save", Intent(Verb.DOUBLE_CLICK, ("Save",))),
        ("hover over Help", Intent(Verb.HOVER, ("Help",))),
        ("drag Heir to the Throne to Slot", Intent(Verb.DRAG, ("Heir to the Throne", "Slot"))),
        ('drag Gem to "Way to go"', Intent(Verb.DRAG, ("Gem", '"Way to go"'))),
        ("scroll DOWN", Intent(Verb.SCROLL, text="down")),
        ("scroll up on the list", Intent(Verb.SCROLL, ("the list",), "up")),
        ("press Ctrl+S", Intent(Verb.PRESS, text="Ctrl+S")),
        ("hold page up for 1.5s", Intent(Verb.HOLD, text="page up", seconds=1.5)),
        ('type " say "hi" "', Intent(Verb.TYPE, text=' say "hi" ')),
        ("look -20, +5", Intent(Verb.LOOK, motion=(-20, 5))),
        ("wait 250 ms", Intent(Verb.WAIT, seconds=0.25)),
        ("wait for 2 seconds", Intent(Verb.WAIT, seconds=2)),
        ("wait for Level 2", Intent(Verb.WAIT_FOR, ("Level 2",))),
    ],
)
def test_intents_are_understood_and_can_be_written_back(words, intent):
    assert parse_intent(words) == intent
    assert parse_intent(str(intent)) == intent


@pytest.mark.parametrize(
    ("words", "hint"),
    [
        ("clik Options", "Did you mean 'click'"),
        ("hold space", "hold KEY for N s"),
        ("type hello", 'type "text"'),
        ("click (560, 388)", "not where"),
        ("click at 560,388", "not where"),
        ("done", "verb"),
        ("", "verb"),
        ("wait 999999 s", "at most"),
    ],
)
def test_a_bad_intent_gets_its_remedy(words, hint):
    with pytest.raises(ValueError, match=hint):
        parse_intent(words)


@given(
    st.sampled_from(list(Verb)),
    st.lists(st.sampled_from(["to", "for", "2", "s", '"', ",", "up"]) | st.text()),
)
def test_any_words_are_refused_or_keep_their_verb(verb, rest):
    with contextlib.suppress(ValueError):
        intent = parse_intent(" ".join([verb, *rest]))
        assert intent.verb.split()[0] == verb.split()[0]
        assert all(intent.targets)


LABELS = st.from_regex(r"[A-ZÉЖ游][a-zé]{2,8}( [A-Z][a-z]{2,8}| \d{1,3}){0,2}", fullmatch=True).filter(
    lambda label: "onto" not in label.casefold().split()
)
SECONDS = st.integers(1, 86_400_000).map(lambda ms: ms / 1000)
COUNTS = st.integers(-100_000, 100_000)
POINTING = [Verb.CLICK, Verb.RIGHT_CLICK, Verb.DOUBLE_CLICK, Verb.HOVER, Verb.WAIT_FOR]


@given(
    st.builds(Intent, st.sampled_from(POINTING), st.tuples(LABELS))
    | st.builds(Intent, st.just(Verb.DRAG), st.tuples(LABELS, LABELS))
    | st.builds(Intent, st.just(Verb.TYPE), text=st.text(min_size=1))
    | st.builds(Intent, st.just(Verb.HOLD), text=LABELS, seconds=SECONDS)
    | st.builds(Intent, st.just(Verb.WAIT), seconds=SECONDS)
    | st.builds(Intent, st.just(Verb.LOOK), motion=st.tuples(COUNTS, COUNTS), seconds=SECONDS)
)
def test_any_intent_is_read_as_it_was_written(intent):
    assert parse_intent(str(intent)) == intent
