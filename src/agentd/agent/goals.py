"""The task of a run, from the config or from a goal on the command line."""

import re

from pydantic import ValidationError

from agentd.agent.config.game import GameConfig
from agentd.agent.config.intents import parse_intent
from agentd.agent.config.tasks import Task
from agentd.errors import UsageError
from agentd.tomlfile import problems, suggestion

# Splits outside quotes only.
_THEN = re.compile(r'\s*(?:;|,?\s+and then\s|,?\s+then\s)\s*(?=(?:[^"]*"[^"]*")*[^"]*$)', re.IGNORECASE)


def choose_task(
    config: GameConfig, name: str | None, goal: str | None, until_text: str | None
) -> tuple[str | None, Task]:
    if name is not None and goal is not None:
        raise UsageError("Give either --task or --goal, not both.")
    if goal is None:
        name = _task_name(config, name)
    fields = _goal_fields(goal) if name is None else config.tasks[name].model_dump(exclude_unset=True)
    if not fields.get("steps"):
        raise UsageError(f"The task '{name}' has no steps, and this version cannot plan its own. Add steps.")
    if until_text is not None:
        conditions = [condition for condition in (fields.get("done_when"), {"text": until_text}) if condition]
        fields["done_when"] = {"all": conditions} if len(conditions) > 1 else conditions[0]
    try:  # with the config, so that keys are checked against its controls
        whole = GameConfig.model_validate({**dict(config), "tasks": {"goal": fields}})
    except ValidationError as error:
        raise UsageError("\n".join(line.replace("tasks.goal.", "") for line in problems(error))) from error
    return name, whole.tasks["goal"]


def _task_name(config: GameConfig, name: str | None) -> str:
    if not config.tasks:
        raise UsageError("The config has no task. Add one under [tasks], or pass --goal.")
    if name is None:
        return next(iter(config.tasks))
    if name.casefold() not in config.tasks:
        hint = suggestion(name, config.tasks)
        raise UsageError(f"There is no task '{name}'.{hint} The tasks are: {', '.join(config.tasks)}.")
    return name.casefold()


def _goal_fields(goal: str | None) -> dict[str, object]:
    """Each clause is an intent, or else describes something to click."""
    clauses = [clause for clause in _THEN.split(goal or "") if clause.strip()]
    if not clauses:
        raise UsageError(
            'The goal is empty. Say what to do, such as --goal "click Options, then click Sound".'
        )
    return {
        "goal": goal,
        "steps": [clause if _is_intent(clause) else f"click {clause}" for clause in clauses],
    }


def _is_intent(clause: str) -> bool:
    try:
        parse_intent(clause)
    except ValueError:
        return clause.split()[0].casefold() in (
            "click",
            "right-click",
            "double-click",
            "drag",
            "hold",
            "type",
            "wait",
        )
    return True
