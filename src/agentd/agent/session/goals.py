"""The task of a run, from the config or from a goal on the command line."""

from pydantic import ValidationError

from agentd.agent.policy.menus.subgoals import clauses, subgoals, written_steps
from agentd.config.game import GameConfig
from agentd.config.intents import Intent, Manoeuvre
from agentd.config.tasks import Task
from agentd.errors import UsageError
from agentd.tomlfile import problems, suggestion

_EMPTY = 'The goal is empty. Say what to do, such as --goal "turn off the music".'


class OpenEnded(Task):
    """What a config without tasks does: it plays from its notes and reflexes."""


def choose_task(
    config: GameConfig, name: str | None, goal: str | None, until_text: str | None
) -> tuple[str | None, Task]:
    if name is not None and goal is not None:
        raise UsageError("Give either --task or --goal, not both.")
    if goal is None and name is None and not config.tasks:
        return None, _open_ended(config, until_text)
    if goal is None:
        name = _task_name(config, name)
    fields = _goal_fields(goal) if name is None else config.tasks[name].model_dump(exclude_unset=True)
    task = checked_task(config, _until(fields, until_text))
    if not task.steps and endless_steering(task):
        task = checked_task(config, _until(fields | _goal_fields(task.goal), until_text))
    if not task.steps and not clauses(task.goal or ""):
        raise UsageError(_EMPTY)
    return name, task


def called_task(
    config: GameConfig, name: str | None, goal: str | None, until_text: str | None
) -> tuple[str | None, Task]:
    """For a run whose steps come from a program. A named task lends all that it has but its steps."""
    name = None if name is None else _task_name(config, name)
    fields = config.tasks[name].model_dump(exclude_unset=True, exclude={"steps"}) if name else {}
    fields["goal"] = goal or fields.get("goal") or name or "Do what the script says"
    return name, checked_task(config, _until(fields, until_text))


def endless_steering(task: Task) -> Intent | None:
    """The steering that the task's goal ends with, unless that has an end of its own."""
    intent = next((part.intent for part in reversed(subgoals(task.goal or ""))), None)
    goes_on = (
        intent and intent.orders and all(order.manoeuvre is not Manoeuvre.WALK_TO for order in intent.orders)
    )
    return intent if intent and goes_on and not intent.seconds else None


def checked_task(config: GameConfig, fields: dict[str, object]) -> Task:
    try:  # with the config, so that keys are checked against its controls
        whole = GameConfig.model_validate({**dict(config), "tasks": {"goal": fields}})
    except ValidationError as error:
        raise UsageError("\n".join(line.replace("tasks.goal.", "") for line in problems(error))) from error
    return whole.tasks["goal"]


def _until(fields: dict[str, object], until_text: str | None) -> dict[str, object]:
    if until_text is None:
        return fields
    conditions = [condition for condition in (fields.get("done_when"), {"text": until_text}) if condition]
    return fields | {"done_when": {"all": conditions} if len(conditions) > 1 else conditions[0]}


def _open_ended(config: GameConfig, until_text: str | None) -> Task:
    if until_text is not None:
        raise UsageError("--until-text needs something to work towards. Add --goal.")
    if not config.notes.strip() and not config.reflexes:
        raise UsageError("There is nothing to play from. Pass --goal, or give the config a task or notes.")
    return OpenEnded(goal="Play the game")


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
    """A goal whose every clause is an intent needs no planning."""
    if not goal or not clauses(goal):
        raise UsageError(_EMPTY)
    steps = written_steps(goal)
    return {"goal": goal, "steps": steps} if steps else {"goal": goal}
