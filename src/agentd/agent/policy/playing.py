"""The steering intents that free play can choose from."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import permutations

from agentd.agent.policy.menus.subgoals import subgoals, wishes
from agentd.agent.policy.moves import Move, Purpose
from agentd.agent.step.steering.menus import MenuWatch
from agentd.agent.tick.helm import Helm
from agentd.agent.tick.sightings import kinds_of, noteworthy
from agentd.config.intents import Intent, Manoeuvre, Order, Verb
from agentd.grounding.things import EVERYTHING
from agentd.perception.observation import Observation, Scene
from agentd.steering.controls import DIRECTIONS

_STEER_S = 15.0
"""Enough to find the player, and short enough to think again."""
_NOTED, _IN_SIGHT = 1.0, 0.3
_MOST_KINDS, _MOST_PAIRED, _MOST_ORDERS = 5, 3, 8
_SENTENCE_END = re.compile(r"(?<=[.!?\n])\s*")
_DEED = re.compile(r"(?!(?:every|any)thing)\w+ing\b", re.IGNORECASE)


def noted_steering(notes: str) -> Intent | None:
    """The sentences of the notes that are steering intents, as one."""
    parts = (part for sentence in _SENTENCE_END.split(notes) for part in subgoals(sentence))
    said = (order for part in parts if part.intent for order in part.intent.orders)
    orders = [o for o in dict.fromkeys(said) if wishes(o.target)][:_MOST_ORDERS]
    # "Avoid spending gems" is advice, and no call to steer.
    if all(order.manoeuvre is Manoeuvre.AVOID and _DEED.match(order.target) for order in orders):
        return None
    return Intent(Verb.STEER, seconds=_STEER_S, orders=tuple(orders))


@dataclass
class SteeringMoves:
    helm: Helm
    menus: MenuWatch
    noted: Intent | None

    def is_in_play(self, seen: Observation) -> bool:
        is_loading = seen.scene is Scene.LOADING and bool(seen.labels)
        return not (is_loading or self.menus.menu_on(seen))

    def on(self, seen: Observation) -> list[Move]:
        """Call it on the event loop. Only while the helm is watching are there moves for what is in sight."""
        if not self.is_in_play(seen):
            return []
        steer = Intent(Verb.STEER, seconds=_STEER_S)
        urge = _IN_SIGHT if self.menus.may_offer_a_choice(seen) else _NOTED
        noted = [self.noted] if self.noted else []
        return [
            *(
                Move(intent, Purpose.EXPLORE, "the notes say so", score=urge, is_given=True)
                for intent in noted
            ),
            *(
                Move(replace(steer, orders=orders), Purpose.EXPLORE, "it is in sight", score=_IN_SIGHT)
                for orders in (self._orders_in_sight() if self.helm.is_watching else ())
            ),
        ]

    def _orders_in_sight(self) -> Iterator[tuple[Order, ...]]:
        helm = self.helm
        kinds = [each for each in kinds_of(noteworthy(helm.world)) if helm.player not in each.things]
        moves = {each.words: each.moves for each in kinds[:_MOST_KINDS]}
        for words, is_mover in moves.items():
            verbs = [Manoeuvre.FOLLOW, Manoeuvre.AVOID] if is_mover else [Manoeuvre.WALK_TO]
            verbs += [Manoeuvre.SHOOT] * helm.may_fire
            yield from ((Order(verb, words),) for verb in (Manoeuvre.CATCH, *verbs))
        for prize, danger in permutations(list(moves)[:_MOST_PAIRED], 2):
            if moves[danger]:
                yield Order(Manoeuvre.CATCH, prize), Order(Manoeuvre.AVOID, danger)
        for way in DIRECTIONS if any(moves.values()) else ():
            yield Order(Manoeuvre.HEAD, way), Order(Manoeuvre.AVOID, EVERYTHING)
