"""Which keys, heard one by one, make up the stop or the pause chord."""

from collections.abc import Callable, Collection, Mapping

from agentd.actuation.keys import MODIFIERS, Chord

Claim = Callable[[str, Collection[str]], Callable[[], None] | None]
"""Gives the action, if that key is ours while those others are down."""


class Chords:
    """Other keys may be down too, since the agent may be holding them. Either Ctrl counts as Ctrl."""

    def __init__(self, actions: Mapping[Chord, Callable[[], None]]) -> None:
        # The longest first, so that Shift+F12 can mean something else than F12.
        longest_first = sorted(actions, key=len, reverse=True)
        self._actions = [(set(map(_sideless, chord)), actions[chord]) for chord in longest_first]
        self._down: set[str] = set()
        self.keys = tuple(dict.fromkeys((*MODIFIERS, *(key for chord in actions for key in chord))))

    def hear(self, key: str, down: bool) -> None:
        if not down:
            self._down.discard(key)
        elif key not in self._down:  # otherwise it is repeating
            action = self.claim(key, self._down)
            self._down.add(key)
            if action:
                action()

    def claim(self, key: str, others: Collection[str]) -> Callable[[], None] | None:
        before = set(map(_sideless, others))
        for chord, action in self._actions:
            if chord - before == {_sideless(key)} and (key not in MODIFIERS or chord <= set(MODIFIERS)):
                return action
        return None


def _sideless(key: str) -> str:
    return key.removeprefix("r") if key in MODIFIERS else key
