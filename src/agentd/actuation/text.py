"""Text as the keys that type it."""

import unicodedata

from agentd.actuation.guard import RefusedError
from agentd.actuation.keys import Chord, parse_chord

TYPED_KEYS = {"\n": "enter", "\t": "tab"}


def typeable(text: str) -> str:
    text = text.replace("\r\n", "\n")
    for character in text:
        if unicodedata.category(character) in ("Cc", "Cs") and character not in TYPED_KEYS:
            raise RefusedError(f"the character {character!r} cannot be typed", lasting=True)
    return text


def chord_of(character: str) -> Chord:
    """The keys that a listener could take this character for, so that text cannot hit the stop key."""
    if character in TYPED_KEYS:
        return (TYPED_KEYS[character],)
    if not character.isascii():
        return ()
    return parse_chord(f"shift+{character}" if character.isupper() else character)
