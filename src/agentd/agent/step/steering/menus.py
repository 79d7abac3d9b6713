"""Tells a menu from the words that belong to the play, such as a panel of scores."""

from collections.abc import Sequence

from agentd.agent.verification.steadiness import is_touched
from agentd.perception.observation import Frame, Mark, Observation, Scene
from agentd.perception.scenes import classify
from agentd.perception.words import words
from agentd.run.outcome import Cause, Finding, Verdict

_FEWEST_ENTRIES = 2
_MIDDLE = 0.25, 0.15, 0.75, 0.9
_PROMPTS = {"press", "hit", "tap"}
_SAME_PLACE = 0.5
_QUOTED = 3


class MenuWatch:
    def __init__(self) -> None:
        self._in_play: list[Mark] = []
        self._has_played = False

    def learn(self, seen: Observation, now: Frame) -> None:
        """The player answers on `now`, so the labels of `seen` are no menu's, unless they have gone since."""
        self._has_played = True
        self._in_play += [
            mark
            for mark in self._entries(seen)
            if not (_is_central(mark, seen) and is_touched(mark.box, seen.frame, now))
        ]

    def menu_on(self, seen: Observation) -> Finding | None:
        entries = self._entries(seen)
        if len(entries) < _FEWEST_ENTRIES:
            return None
        # The scene was classed with the scores, which are a column of words too.
        is_menu = sum(
            mark.is_outlined and _is_central(mark, seen) for mark in entries
        ) >= _FEWEST_ENTRIES or (seen.scene is Scene.MENU and classify(seen.frame, entries) is Scene.MENU)
        if not (is_menu or seen.scene is Scene.DIALOG):
            return None
        what = Scene.DIALOG if seen.scene is Scene.DIALOG else Scene.MENU
        reason = f"a {what} is open ({_quoted(entries)}), and steering needs the game itself"
        return Finding(Verdict.REFUTED, reason, Cause.GAME)

    def may_offer_a_choice(self, seen: Observation) -> bool:
        """Too little for a menu, such as "Resume" above "Quit", but enough to keep `fire` back."""
        entries = [mark for mark in self._entries(seen) if _PROMPTS.isdisjoint(words(mark.text))]
        central = [mark for mark in entries if _is_central(mark, seen)]
        # A game may keep buttons at its rim all the time, so only new ones count there.
        new_buttons = sum(mark.is_outlined for mark in entries) * self._has_played
        return max(len(central), new_buttons) >= _FEWEST_ENTRIES or any(mark.is_outlined for mark in central)

    def news_on(self, seen: Observation) -> str:
        """Such as "Game over", to go with a reason."""
        return f" (the screen says {_quoted(entries)})" if (entries := self._entries(seen)) else ""

    def _entries(self, seen: Observation) -> list[Mark]:
        return [
            mark
            for mark in seen.labels
            if _is_wordy(mark)
            and not any(_is_same(mark, known) for known in self._in_play)
            and (_is_central(mark, seen) or not _is_score(mark, seen.labels))
        ]


def _is_wordy(mark: Mark) -> bool:
    return sum(map(str.isalpha, mark.text)) > max(1, len(mark.text) / 2)


def _is_same(mark: Mark, known: Mark) -> bool:
    return words(mark.text) == words(known.text) or mark.box.iou(known.box) > _SAME_PLACE


def _is_central(mark: Mark, seen: Observation) -> bool:
    """In the middle a game keeps no scores. An outline tells less, since a score may have a frame."""
    return seen.frame.window.part(_MIDDLE).contains(mark.box.centre)


def _is_score(mark: Mark, labels: Sequence[Mark]) -> bool:
    """It holds a number, or has one beside or below it. "Slot 1" above "Slot 2" and "Slot 3" is none."""
    if sum(words(other.text)[:-1] == words(mark.text)[:-1] != [] for other in labels) > _FEWEST_ENTRIES:
        return False
    box = mark.box
    near = box._replace(x1=box.x1 + 8 * box.height, y1=box.y1 + 2 * box.height)
    figures = (m for m in labels if m is mark or (not _is_wordy(m) and m.box.intersect(near).area))
    return any(character.isdigit() for figure in figures for character in figure.text)


def _quoted(entries: Sequence[Mark]) -> str:
    return ", ".join(f'"{mark.text}"' for mark in entries[:_QUOTED])
