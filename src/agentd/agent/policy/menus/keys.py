"""The keys that a Policy may press of its own accord. In a menu, a key acts on whatever has the focus."""

import re
from collections.abc import Sequence

from agentd.actuation.hazards import is_hazard
from agentd.agent.policy.menus.labels import Places, is_deed
from agentd.agent.policy.menus.prompts import prompt_of
from agentd.agent.policy.moves import Move, Purpose
from agentd.config.intents import Intent, Verb
from agentd.perception.observation import Observation, Scene
from agentd.perception.words import words

_INVITATION = re.compile(
    r"(?:please )?(?:press|hit|push) (?:the )?(any|a|space|spacebar|enter|return|start)"
    r"(?: (?:key|button|bar))?(?: to (?:start|begin|continue|play|proceed|skip)(?: the)?(?: game)?)?"
)


def keys_to_try(seen: Observation, controls: Sequence[str], places: Places) -> list[Move]:
    """The key that a title screen asks for, and those of the controls that are harmless here."""
    if prompt_of(seen.marks):
        return []
    asked = (_INVITATION.fullmatch(" ".join(words(mark.text))) for mark in seen.labels)
    keys = ["return" if found[1] in ("enter", "return", "start") else "space" for found in asked if found]
    keys += [name for name in controls if _is_harmless(name.replace("_", " "), seen, places)]
    return [Move(Intent(Verb.PRESS, text=key), Purpose.WAIT, "a key may lead on") for key in keys]


def _is_harmless(control: str, seen: Observation, places: Places) -> bool:
    if control == "back" or is_hazard(control):
        return False
    if seen.scene not in (Scene.MENU, Scene.DIALOG):
        return not any(is_deed(word) and word not in ("attack", "fight") for word in words(control))
    return places.has(control) or all(places.has(mark.text) for mark in seen.labels if mark.is_outlined)
