"""Tasks and their steps, as a config writes them."""

import os
import re
import shlex
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Annotated, Any, Self

from pydantic import (
    BeforeValidator,
    Field,
    PlainSerializer,
    PlainValidator,
    SerializerFunctionWrapHandler,
    ValidationInfo,
    field_validator,
    model_serializer,
    model_validator,
)

from agentd.actuation.keys import parse_chord
from agentd.config.conditions import MAX_DEPTH, Condition
from agentd.config.fields import (
    FilePath,
    Name,
    Seconds,
    WordList,
    Words,
    as_list,
    beside_config,
    unescaped,
)
from agentd.config.intents import Intent, Verb, parse_intent
from agentd.tomlfile import Table

STEP_TIMEOUT_S = 5.0
_BEGINS_WITH_DRIVE = re.compile(r"(--?[\w-]+=)?[A-Za-z]:")
# Each kind of step, with the keys that may stand beside it, apart from `if` and `timeout_s`.
_KINDS = {
    "intent": {"expect", "section", "hints", "holding", "optional"},
    "check": set(),
    "steps": {"repeat", "until", "holding"},
}


def _intent(value: Any) -> Intent:
    if isinstance(value, Intent):
        return value
    if not isinstance(value, str):
        raise ValueError('write the intent as a string, such as "click Options".')
    return parse_intent(value)


def _is_key(name: str, controls: Collection[str]) -> bool:
    """A chord with one misspelt key is still meant as keys."""
    try:
        return name.casefold() in controls or bool(parse_chord(name.partition("+")[0] or name))
    except ValueError:
        return False


def _steps(value: Any) -> Any:
    steps = as_list(value)
    if not isinstance(steps, list | tuple):
        return steps
    return [{"intent": step} if isinstance(step, str) else step for step in steps]


Worded = Annotated[Intent, PlainValidator(_intent, json_schema_input_type=str), PlainSerializer(str)]


class Launch(Table):
    """How to start the game when no window matches."""

    command: tuple[str, ...] = Field(min_length=1, description="The program and its arguments.")
    cwd: FilePath | None = Field(None, description="The folder to start it in.")
    env: dict[str, str] = Field({}, description="Environment variables to add.")
    timeout_s: Seconds = Field(60, description="How long to wait for the window.")

    @field_validator("command", mode="before", json_schema_input_type=str | list[str])
    @classmethod
    def _split(cls, value: Any, info: ValidationInfo) -> Any:
        if not isinstance(value, str):
            return value
        if os.path.isfile(beside_config(value, info)):  # noqa: PTH113 - a long line is no error here
            return [value]  # spaces and all
        words = shlex.shlex(value, posix=True)
        words.whitespace_split, words.commenters, words.escape = True, "", ""  # backslashes are Windows paths
        return list(words)

    @field_validator("command")
    @classmethod
    def _program(cls, command: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
        for word in (command[0], *filter(_BEGINS_WITH_DRIVE.match, command)):
            unescaped(word)
        is_path = "/" in command[0] or "\\" in command[0]
        return (beside_config(command[0], info), *command[1:]) if is_path else command


class Hints(Table):
    independent_grounding: bool = Field(False, description="Click only if a second, independent look agrees.")
    layout: Name | None = Field(None, description="A name that require_independent can match.")


class Step(Table):
    """Something to do, something for the Validator to check, or a group of steps."""

    intent: Worded | None = Field(None, description='What to do, such as "click Options".')
    expect: Condition | None = Field(None, description="What shows that the intent worked.")
    check: Condition | None = Field(None, description="What must hold at this point.")
    steps: Annotated[tuple["Step", ...], BeforeValidator(_steps)] = Field((), description="A group's steps.")
    repeat: int | None = Field(None, ge=1, strict=True, description="The most rounds of the group to play.")
    until: Condition | None = Field(None, description="No further round begins once this holds.")
    only_if: Condition | None = Field(None, alias="if", description="Unless this holds, it is skipped.")
    holding: WordList = Field((), description="Keys that stay down meanwhile.")
    optional: bool = Field(False, strict=True, description="A missing target, or no effect, is no failure.")
    timeout_s: Seconds = Field(
        STEP_TIMEOUT_S, description="How long to wait for the target, and for the result."
    )

    section: Name | None = Field(None, description="A name that require_independent can match.")
    hints: Hints = Hints()

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        kinds = [kind for kind in _KINDS if getattr(self, kind)]
        if len(kinds) != 1:
            raise ValueError("give exactly one of intent, check and steps.")
        if stray := self.model_fields_set - _KINDS[kinds[0]] - {kinds[0], "only_if", "timeout_s"}:
            raise ValueError(f"'{min(stray)}' does not go with '{kinds[0]}'. Remove it.")
        if self.depth() > MAX_DEPTH:
            raise ValueError(f"groups nest at most {MAX_DEPTH} deep. Flatten them.")
        return self

    @model_serializer(mode="wrap")
    def _as_written(self, handler: SerializerFunctionWrapHandler) -> dict[str, Any]:
        fields = {key: value for key, value in handler(self).items() if value not in ((), [])}
        return {"if" if key == "only_if" else key: value for key, value in fields.items()}

    @classmethod
    def __get_pydantic_json_schema__(cls, schema: Any, handler: Any) -> Any:
        described = handler(schema)
        inner = handler.resolve_ref_schema(described)["properties"]["steps"]
        if "items" in inner and "anyOf" not in inner["items"]:  # a bare intent is a step too
            inner["items"] = {"anyOf": [{"type": "string"}, inner["items"]]}
        return described

    @property
    def repeats(self) -> bool:
        return self.repeat is not None or self.until is not None

    def with_long_presses(self, controls: Collection[str]) -> "Step":
        """What `hold` names is a target unless it is a key or a control. The step is then a slow click."""
        if self.steps:
            return self.model_copy(update={"steps": tuple(s.with_long_presses(controls) for s in self.steps)})
        if not self.intent or self.intent.verb is not Verb.HOLD or _is_key(self.intent.text, controls):
            return self
        click = replace(parse_intent(f"{Verb.CLICK} {self.intent.text}"), seconds=self.intent.seconds)
        return self.model_copy(update={"intent": click})

    def depth(self) -> int:
        return 1 + max((step.depth() for step in self.steps), default=0)

    def __str__(self) -> str:
        if not self.steps:
            return str(self.intent) if self.intent else f"check {self.check}"
        count = sum(1 for _ in walk(self.steps))
        words = f"{'repeat' if self.repeats else 'take'} the next {f'{count} steps' if count > 1 else 'step'}"
        times = f" {'up to ' if self.until else ''}{self.repeat} times" if self.repeat else ""
        return words + times + (f" until {self.until}" if self.until else "")


Steps = Annotated[tuple[Step, ...], BeforeValidator(_steps, json_schema_input_type=str | list[str | Step])]


def walk(steps: tuple[Step, ...], prefix: str = "") -> Iterator[tuple[str, Step]]:
    """Every step in the order of writing, each group before its own steps, with the field that it is."""
    for number, step in enumerate(steps, 1):
        yield (field := f"{prefix}steps[{number}]"), step
        yield from walk(step.steps, f"{field}.")


def conditions_of(steps: tuple[Step, ...]) -> Iterator[tuple[str, Condition]]:
    for field, step in walk(steps):
        for condition in filter(None, (step.only_if, step.until, step.expect, step.check)):
            yield field, condition


class Task(Table):
    goal: Words | None = Field(None, description="What the task is for, in plain words.")
    steps: Steps = ()
    done_when: Condition | None = Field(None, description="What must hold after the last step.")
    stop_when: Condition | None = Field(None, description="Ends the run as failed, at any moment.")
    progress: Name | None = Field(None, description="A sensor that rises while the task gets on.")
    stall_s: Seconds = Field(30, description="How long rounds may go by without a rise in progress.")
    strict: bool = Field(False, description="Never back out: a step that fails ends the run.")
    launch: Launch | None = Field(None, description="Replaces the game's own [launch].")

    @model_validator(mode="after")
    def _has_a_purpose(self) -> Self:
        if not self.goal and not self.steps:
            raise ValueError("a task needs a goal or steps. Add one.")
        return self

    def judged_conditions(self) -> list[Condition]:
        """Those that can make it a success."""
        checks = (step.check for _, step in walk(self.steps))
        return [condition for condition in (*checks, self.done_when) if condition]

    def conditions(self) -> Iterator[tuple[str, Condition]]:
        """Each with the field that it stands in."""
        yield from conditions_of(self.steps)
        for field, condition in (("done_when", self.done_when), ("stop_when", self.stop_when)):
            if condition:
                yield field, condition
