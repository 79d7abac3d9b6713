"""What the planning Policy can propose, and how it names a mark in words."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum

from agentd.agent.policy.menus.graph import Control
from agentd.agent.policy.menus.icons import as_perceived, is_worded
from agentd.agent.step.aiming import LocateOptions
from agentd.agent.step.stepper import StepRequest
from agentd.config.game import Grounding
from agentd.config.intents import Intent, Verb, parse_intent
from agentd.config.tasks import Step
from agentd.grounding.grammar import plain
from agentd.grounding.ranking import layout
from agentd.grounding.ranking.ranker import Ranker
from agentd.perception.observation import Mark, Observation

_ORDINALS = ("first", "second", "third", "fourth", "fifth")
_LONGEST_NAME = 80
_ANCHORS = 3
_FIND_S = 1.0
_EFFECT_S = 2.0
_DECISIVE_S = 4.0


class Purpose(StrEnum):
    EXPLORE = "explore"
    TRAVEL = "travel"
    """Towards a control that was seen on another screen."""
    LEAVE = "leave"
    OPEN = "open"
    """A setting's list of values, or its next value."""
    SET = "set"
    UNDO = "undo"
    CONFIRM = "confirm"
    SEEK = "seek"
    """Scroll until the target shows."""
    REVEAL = "reveal"
    """Hover the icons for their names."""
    WAIT = "wait"


@dataclass(frozen=True, eq=False)
class Move:
    intent: Intent
    purpose: Purpose
    why: str
    control: Control | None = None
    """What is clicked, or what the move leads towards."""
    score: float = 0.0
    mark: Mark | None = None
    is_given: bool = False
    """The user wrote the intent."""


def request_for(move: Move, number: int, risks: Grounding, may_close: bool = False) -> StepRequest:
    decisive = move.purpose in (Purpose.SET, Purpose.CONFIRM)
    timeout = {} if move.intent.orders else {"timeout_s": _DECISIVE_S if decisive else _EFFECT_S}
    step = Step.model_validate({"intent": move.intent, **timeout})
    return StepRequest(
        number,
        step,
        find_s=_DECISIVE_S if move.mark is None else _FIND_S,
        options=LocateOptions(high_risk=risks.is_high_risk(step)),
        reveals=move.purpose in (Purpose.SEEK, Purpose.REVEAL),
        may_close=may_close,
        is_given=move.is_given,
        purpose=move.purpose.value,
        why=move.why,
    )


class Describer:
    """The Policy speaks in words only, so it needs words that the Localizer takes for that very mark."""

    def __init__(self, ranker: Ranker) -> None:
        self._ranker = ranker

    def click(self, mark: Mark, seen: Observation, caption: Mark | None = None) -> Intent | None:
        mark, seen = replace(mark, text="") if is_worded(mark) else mark, as_perceived(seen)
        for name in _names(mark, seen, caption):
            try:
                intent = parse_intent(f"{Verb.CLICK} {name}")
            except ValueError:  # a label that reads like a coordinate
                continue
            best = self._ranker.rank(intent.targets[0], seen).candidates[:1]
            if best and best[0].fits and _lands_on(best[0].mark, mark):
                return intent
        return None


def _lands_on(found: Mark, wanted: Mark) -> bool:
    return found == wanted or found.box == wanted.control or wanted.box.contains(found.box.centre)


def _names(mark: Mark, seen: Observation, caption: Mark | None) -> Iterator[str]:
    """The plainest first. A caption outlasts the value that its control shows."""
    label = plain(mark.text, _LONGEST_NAME)
    if caption:
        yield from _by_neighbour(mark, caption, "")
    if layout.is_cross(mark):
        titles = [title for title in seen.labels if layout.cross_of(title, seen.marks) == mark]
        yield from (f"the X that closes {plain(title.text)}" for title in titles[:1])
        yield "the close X"
    if not label and (symbol := mark.looks.symbol):
        yield f"the {'hamburger' if symbol == 'menu' else symbol} icon"
    if label:
        yield from (label, f'"{label}"') if label[0].isupper() else (f'"{label}"',)
        yield f'the "{label}" button'
    neighbours = [other for other in seen.labels if other != mark and len(other.text) > 2]
    neighbours.sort(key=lambda m: (not m.box.same_row(mark.box), m.box.centre.distance(mark.box.centre)))
    for other in neighbours[:_ANCHORS]:
        yield from _by_neighbour(mark, other, label)
    yield from (f'the {ordinal} "{label}"' for ordinal in _ORDINALS if label)


def _by_neighbour(mark: Mark, other: Mark, label: str) -> Iterator[str]:
    if mark.box.same_row(other.box):
        relation = "right of" if mark.box.centre.x > other.box.centre.x else "left of"
    else:
        relation = "under" if mark.box.centre.y > other.box.centre.y else "above"
    heads = [f'"{label}"'] if label else ["the dropdown", "the checkbox", "the arrow", "the button"]
    if not label and not mark.text:
        heads = heads[1:] if mark.box.width <= 2 * mark.box.height else heads
    anchor = plain(other.text).rstrip(":")
    yield from (f"{head} {relation} {name}" for head in heads for name in (anchor, f'"{anchor}"'))
