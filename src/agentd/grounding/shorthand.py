"""Whether one word may stand for a longer label: "Highscore" for Highscore Table."""

from agentd.grounding import vocabulary
from agentd.grounding.description import Reading
from agentd.grounding.spelling import Spelling, numbers
from agentd.grounding.vocabulary import Role

MIN_LETTERS = 3
MAX_WORDS = 4

_ARTICLES = frozenset(("a", "an", "the"))
_UNTELLING = vocabulary.FUNCTION_WORDS | vocabulary.NEGATIONS | vocabulary.TOGGLE_STATES | {"game", "menu"}


def is_shorthand(reading: Reading) -> bool:
    """It gives one telling word, with the capital of a label."""
    word = reading.name
    if reading.speculative or reading.role is Role.PICTURE:
        return False
    return (
        word.isalpha() and word[0].isupper() and len(word) >= MIN_LETTERS and word.lower() not in _UNTELLING
    )


def stands_for(reading: Reading, label: Spelling) -> bool:
    tokens, name = label.tokens, Spelling(reading.name)
    if not _is_short_label(label):
        return False
    if label.has_word(name, 0):
        # A bare "Play" is an order of its own, and "Play a Campaign" is another.
        return reading.role is not None or tokens[1] not in _ARTICLES
    # "Shortcuts" is what Keyboard Shortcuts shows, but "Saves" is not what Delete Saves does.
    topic = tokens[-1].endswith("s") and not vocabulary.CATEGORY.fullmatch(tokens[-1])
    return topic and len(tokens) == 2 and tokens[0] not in vocabulary.ACTIONS and label.has_word(name, -1)


def _is_short_label(label: Spelling) -> bool:
    """Not a sentence, a question, or one of a numbered series."""
    sentence = label.text.endswith(("?", ".")) and not label.text.endswith("..")
    plain = vocabulary.NEGATIONS.isdisjoint(label.tokens) and not numbers(label.text)
    return 1 < len(label.tokens) <= MAX_WORDS and plain and not sentence
