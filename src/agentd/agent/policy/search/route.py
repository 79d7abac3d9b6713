"""The shortest way found to a goal, as a task that can be pasted into a config."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from agentd.agent.policy.menus.graph import Place
from agentd.agent.policy.menus.relevance import terms
from agentd.config.intents import Intent
from agentd.config.tasks import Task

_NAME_WORDS = 3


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
    entries = [f"  {_toml(str(step))}," for step in steps]
    lines = [f"[tasks.{name}]", f"goal = {_toml(goal)}", *(["steps = [", *entries, "]"] if entries else [])]
    return "\n".join([*lines, *(f"{key} = {_toml(value)}" for key, value in fields.items() if value)])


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


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        pairs = (
            f"{key if key.isidentifier() else _toml(key)} = {_toml(item)}" for key, item in value.items()
        )
        return "{ " + ", ".join(pairs) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml, value)) + "]"
    if isinstance(value, str) and '"' in value and "'" not in value and value.isprintable():
        return f"'{value}'"
    return json.dumps(value, ensure_ascii=False)
