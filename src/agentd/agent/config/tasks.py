"""Tasks and their steps, as a config writes them."""

import shlex
from collections.abc import Iterator
from typing import Annotated, Any, Self

from pydantic import (
    BeforeValidator,
    Field,
    PlainSerializer,
    PlainValidator,
    ValidationInfo,
    field_validator,
    model_validator,
)

from agentd.agent.config.conditions import Condition
from agentd.agent.config.fields import ConfigTable, FilePath, Name, Seconds, Words, as_list, beside_config
from agentd.agent.config.intents import Intent, parse_intent

STEP_TIMEOUT_S = 5.0


def _intent(value: Any) -> Intent:
    if isinstance(value, Intent):
        return value
    if not isinstance(value, str):
        raise ValueError('write the intent as a string, such as "click Options".')
    return parse_intent(value)


def _steps(value: Any) -> Any:
    steps = as_list(value)
    if not isinstance(steps, list | tuple):
        return steps
    return [{"intent": step} if isinstance(step, str) else step for step in steps]


class Launch(ConfigTable):
    """How to start the game when no window matches."""

    command: tuple[str, ...] = Field(min_length=1, description="The program and its arguments.")
    cwd: FilePath | None = Field(None, description="The folder to start it in.")
    env: dict[str, str] = Field({}, description="Environment variables to add.")
    timeout_s: Seconds = Field(60, description="How long to wait for the window.")

    @field_validator("command", mode="before", json_schema_input_type=str | list[str])
    @classmethod
    def _split(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        words = shlex.shlex(value, posix=True)
        words.whitespace_split, words.commenters, words.escape = True, "", ""  # backslashes are Windows paths
        return list(words)

    @field_validator("command")
    @classmethod
    def _program(cls, command: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
        is_path = "/" in command[0] or "\\" in command[0]
        return (beside_config(command[0], info), *command[1:]) if is_path else command


class Hints(ConfigTable):
    independent_grounding: bool = Field(False, description="Click only if a second, independent look agrees.")
    layout: Name | None = Field(None, description="A name that require_independent can match.")


class Step(ConfigTable):
    """Something to do, or something for the Validator to check."""

    planned = frozenset({"if", "steps", "repeat", "until"})

    intent: (
        Annotated[Intent, PlainValidator(_intent, json_schema_input_type=str), PlainSerializer(str)] | None
    ) = Field(None, description='What to do, such as "click Options".')
    expect: Condition | None = Field(None, description="What shows that the intent worked.")
    check: Condition | None = Field(None, description="What must hold at this point.")
    timeout_s: Seconds = Field(
        STEP_TIMEOUT_S, description="How long to wait for the target, and for the result."
    )

    section: Name | None = Field(None, description="A name that require_independent can match.")
    hints: Hints = Hints()

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (self.intent is None) == (self.check is None):
            raise ValueError("give exactly one of intent and check.")
        if self.check and (stray := self.model_fields_set - {"check", "timeout_s"}):
            raise ValueError(f"'{min(stray)}' does not go with 'check'. Remove it.")
        return self

    def __str__(self) -> str:
        return str(self.intent) if self.intent else f"check {self.check}"


Steps = Annotated[tuple[Step, ...], BeforeValidator(_steps, json_schema_input_type=str | list[str | Step])]


class Task(ConfigTable):
    planned = frozenset({"stop_when", "progress"})

    goal: Words | None = Field(None, description="What the task is for, in plain words.")
    steps: Steps = ()
    done_when: Condition | None = Field(None, description="What must hold after the last step.")
    strict: bool = Field(False, description="Never back out: a step that fails ends the run.")
    launch: Launch | None = Field(None, description="Replaces the game's own [launch].")

    @model_validator(mode="after")
    def _has_a_purpose(self) -> Self:
        if not self.goal and not self.steps:
            raise ValueError("a task needs a goal or steps. Add one.")
        return self

    def conditions(self) -> Iterator[tuple[str, Condition]]:
        """Each with the field that it stands in."""
        for number, step in enumerate(self.steps, 1):
            if condition := step.expect or step.check:
                yield f"steps[{number}]", condition
        if self.done_when:
            yield "done_when", self.done_when
