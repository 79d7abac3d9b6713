"""The shortest way found to a goal, as a task that can be pasted into a config."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from agentd.agent.policy.menus.graph import Place
from agentd.agent.policy.menus.relevance import terms
from agentd.config.intents import Intent, Verb
from agentd.config.tasks import Task
from agentd.perception.rows.wording import is_misspelt
from agentd.perception.words import words
from agentd.tomlfile import table_text

_NAME_WORDS = 3
_LONG_WORD = re.compile(r"[^\W\d]{5,}")


@dataclass
class Leg:
    intent: Intent
    origin: Place
    """Where its control belongs."""
    reached: Place
    essential: bool
    """It did something, rather than lead somewhere."""


def shortest(legs: Sequence[Leg]) -> list[Intent]:
    route: list[Intent] = []
    travel: list[Leg] = []
    for leg in legs:
        if not leg.essential and leg is not legs[-1]:
            travel.append(leg)
            continue
        route += [*(_without_loops(travel) if route else _from_start(leg.origin)), leg.intent]
        travel = []
    return route


def as_task(task: Task, steps: Sequence[Intent]) -> str:
    goal = task.goal or ""
    name = "-".join(re.findall(r"[a-z0-9]+", " ".join(terms(goal)))[:_NAME_WORDS]) or "goal"
    fields = task.model_dump(include={"launch", "done_when"}, exclude_unset=True, by_alias=True, mode="json")
    table = {"steps": [_respelt(str(step), goal) for step in steps], **fields}
    return table_text(
        ("tasks", name), {"goal": goal} | {key: value for key, value in table.items() if value}
    ).strip()


def _respelt(step: str, goal: str) -> str:
    """Where the screen was misread, the goal has the right spelling."""

    def spelt(read: re.Match[str]) -> str:
        word = next((word for word in words(goal) if is_misspelt(word, read[0])), read[0])
        is_right = read[0].casefold() in words(goal) or word == read[0]
        return read[0] if is_right else word.capitalize() if read[0][0].isupper() else word

    verb, _, rest = step.partition(" ")
    return step if verb == Verb.TYPE else f"{verb} {_LONG_WORD.sub(spelt, rest)}"


def _from_start(place: Place) -> list[Intent]:
    return [step.entry for step in reversed(list(place.lineage())) if step.entry]


def _without_loops(legs: Sequence[Leg]) -> list[Intent]:
    kept: list[Leg] = []
    for leg in legs:
        origins = [earlier.origin for earlier in kept]
        kept = kept[: origins.index(leg.origin)] if leg.origin in origins else kept
        origins = [earlier.origin for earlier in (*kept, leg)]
        kept = kept[: origins.index(leg.reached)] if leg.reached in origins else [*kept, leg]
    return [leg.intent for leg in kept]
