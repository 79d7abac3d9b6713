"""The whole of a game's config."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from agentd.actuation.keys import SCAN_CODES, Chord, barred, parse_chord
from agentd.config.conditions import MAX_DEPTH, Condition, Sensor
from agentd.config.fields import Key, Names, WordList, Words, any_case, as_list, beside_config
from agentd.config.intents import WAITS, Verb
from agentd.config.models import Models
from agentd.config.realtime import Grid, Interrupt, Reflex
from agentd.config.tasks import Launch, Step, Task, conditions_of, walk
from agentd.config.things import Things, thing_named
from agentd.inference.recognisers import code_of, is_file, why_unread
from agentd.perception.grids import parse_cell
from agentd.tomlfile import Table, suggestion

FORMAT = 1
_Side = Annotated[int, Field(ge=16, le=16_384)]


class Window(Table):
    """Which window is the game's. All that is given must match."""

    title: Words | None = Field(None, description="Part of the title, in any case.")
    window_class: Words | None = Field(None, alias="class", description="The window's class.")
    process: Words | None = Field(None, description="The program's name.")
    size: tuple[_Side, _Side] | None = Field(None, description="Resize the window to this width and height.")

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if not (self.title or self.window_class or self.process):
            raise ValueError("give a title, a class or a process.")
        return self

    def __str__(self) -> str:
        fields = self.model_dump(by_alias=True, exclude_none=True, exclude={"size"})
        return " and ".join(f"{key} '{value}'" for key, value in fields.items())


class Grounding(Table):
    require_independent: WordList = Field(
        (), description="Layouts, sections and verbs whose clicks are high-risk."
    )

    def is_high_risk(self, step: Step) -> bool:
        names = {step.hints.layout, step.section, step.intent.verb.value if step.intent else None}
        names |= {Verb.CLICK.value} if step.intent and step.intent.verb is Verb.SET else set()  # it clicks
        return step.hints.independent_grounding or any(
            name.casefold() in names for name in self.require_independent
        )


class Input(Table):
    hold_ms: int = Field(100, ge=1, le=5000, description="How long a key or button stays down.")
    steer: Annotated[Literal["keys", "mouse"] | None, BeforeValidator(any_case)] = Field(
        None, description="What steering uses. By default the keys, and the pointer if they move nothing."
    )
    stop_key: Key = Field("f12", description="Stops the run, whichever window is in front.")
    pause_key: Key = Field("f8", description="Pauses and resumes the run.")

    @model_validator(mode="after")
    def _two_keys(self) -> Self:
        if self.stop_key == self.pause_key:
            raise ValueError(f"stop_key and pause_key are both '{self.stop_key}'. Change one.")
        return self

    @property
    def reserved(self) -> tuple[Chord, Chord]:
        return parse_chord(self.stop_key), parse_chord(self.pause_key)


def _as_conditions(value: Any) -> Any:
    entries = as_list(value)
    if not isinstance(entries, list | tuple):
        return entries
    return [{"text": entry} if isinstance(entry, str) else entry for entry in entries]


class Safety(Table):
    never_click: WordList = Field((), description="Labels that are never clicked.")
    never_confirm: Annotated[
        tuple[Condition, ...],
        BeforeValidator(_as_conditions, json_schema_input_type=str | Condition | list[str | Condition]),
    ] = Field((), description="Text or conditions. While one holds, only cancel or back may be used.")


class GameConfig(Table):
    """An agentd game config."""

    format: int = FORMAT
    notes: str = Field("", description="How the game is played, in plain words.")
    language: Words | None = Field(
        None, description="The game's language, such as ru or ko, or the .onnx file of a text recogniser."
    )
    window: Window
    launch: Launch | None = None
    models: Models = Models()
    input: Input = Input()
    controls: Annotated[dict[str, Key], Names] = Field(
        {}, description="Names for keys; back leaves a screen."
    )
    safety: Safety = Safety()
    grounding: Grounding = Grounding()
    things: Things = Field({}, description="Names for use in any intent; me is what the player controls.")
    sensors: Annotated[dict[str, Sensor], Names] = {}
    grids: Annotated[dict[str, Grid], Names] = {}
    reflexes: Annotated[tuple[Reflex, ...], BeforeValidator(as_list)] = ()
    interrupts: Annotated[tuple[Interrupt, ...], BeforeValidator(as_list)] = ()
    tasks: Annotated[dict[str, Task], Names] = {}

    @field_validator("format")
    @classmethod
    def _known_format(cls, number: int) -> int:
        if number != FORMAT:
            raise ValueError(
                f"this agentd reads format {FORMAT}, not {number}. Upgrade it, or correct the number."
            )
        return number

    @field_validator("language")
    @classmethod
    def _known_language(cls, language: str | None, info: ValidationInfo) -> str | None:
        return language and (beside_config(language, info) if is_file(language) else code_of(language))

    @field_validator("tasks", "interrupts")
    @classmethod
    def _long_presses(cls, entries: Any, info: ValidationInfo) -> Any:
        def settled(entry: Task | Interrupt) -> Task | Interrupt:
            steps = tuple(step.with_long_presses(info.data.get("controls", ())) for step in entry.steps)
            return entry.model_copy(update={"steps": steps}) if steps else entry

        if isinstance(entries, dict):
            return {name: settled(task) for name, task in entries.items()}
        return tuple(map(settled, entries))

    @model_validator(mode="after")
    def _keys_can_be_sent(self) -> Self:
        for field, key in self._keys():
            try:
                reason = barred(self.chord(key), self.input.reserved)
            except ValueError as error:
                hint = suggestion(key, self.controls)
                raise ValueError(
                    f"{field}: '{key}' is no key, and not in [controls].{hint or f' {error}'}"
                ) from error
            if reason:
                raise ValueError(f"{field}: '{key}' can never be sent: {reason}")
        return self

    @model_validator(mode="after")
    def _can_steer(self) -> Self:
        if self.input.steer == "keys" and self.controls.keys() & {"left", "right", "up", "down", "fire"} == {
            "fire"
        }:
            raise ValueError("controls: steering by keys needs one of left, right, up and down. Add it.")
        return self

    @model_validator(mode="after")
    def _sensors_exist(self) -> Self:
        for field, name in self._sensor_names():
            if name not in self.sensors:
                hint = suggestion(name, self.sensors) or " Add it to [sensors]."
                raise ValueError(f"{field}: there is no sensor '{name}'.{hint}")
        for name, sensor in self.sensors.items():
            if sensor.near and not self.sensors[sensor.near].finds:
                raise ValueError(f"sensors.{name}.near: '{sensor.near}' reads no position. Give it one.")
        self._refuse_long_chains()
        return self

    @model_validator(mode="after")
    def _names_mean_one_target(self) -> Self:
        for name, sensor in self.sensors.items():
            if sensor.finds and thing_named(name, self.things):
                raise ValueError(f"things.{name}: a position sensor has that name too. Rename one.")
        return self

    @model_validator(mode="after")
    def _changes_follow_an_action(self) -> Self:
        acted = {id(s.expect) for _, s in self._steps() if s.intent and s.intent.verb not in WAITS}
        for field, condition in self.conditions():
            if condition.is_relative and id(condition) not in acted:
                raise ValueError(f"{field}: rises and falls are for an action's expect. Use above or below.")
        return self

    @model_validator(mode="after")
    def _cells_exist(self) -> Self:
        for field, step in self._steps():
            for target in step.intent.targets if step.intent else ():
                if parse_cell(target, self.grids):
                    self._check_cell(field, target)
        for field, condition in self.conditions():
            for cell in (leaf.cell for leaf in condition.leaves() if leaf.cell):
                self._check_cell(field, cell)
        return self

    def doubts(self) -> Iterator[str]:
        """What is valid, but will not do what its author may expect."""
        yield from self._unread_words()
        names = {
            *map(str, Verb),
            *(name for _, step in self._steps() for name in (step.section, step.hints.layout) if name),
        }
        for entry in self.grounding.require_independent:
            if entry.casefold() not in names:
                hint = suggestion(entry, names)
                yield f"require_independent: '{entry}' matches no layout, section or verb.{hint}"
        for field, step in self._steps():
            if step.hints.independent_grounding and step.intent and not step.intent.targets:
                yield f"{field} has no target for independent_grounding to check."
            held = step.intent.targets[0] if step.intent and step.intent.is_long_press else ""
            if held.islower() and (hint := suggestion(held, [*self.controls, *SCAN_CODES])):
                yield f"{field}: '{held}' is no key or control, so it is looked for on the screen.{hint}"

    def _unread_words(self) -> Iterator[str]:
        texts = [("safety.never_click", entry) for entry in self.safety.never_click]
        texts += [(field, " ".join(step.intent.targets)) for field, step in self._steps() if step.intent]
        for field, condition in self.conditions():
            words = (
                leaf.text or leaf.no_text or leaf.checked or leaf.unchecked for leaf in condition.leaves()
            )
            texts += [(field, text) for text in words if text]
        firsts = {why: field for field, text in reversed(texts) if (why := why_unread(text, self.language))}
        return (f"{field}: {why}." for why, field in firsts.items())

    def chord(self, name: str) -> Chord:
        """The keys of a control, or of a key's own name."""
        return parse_chord(self.controls.get(name.casefold(), name))

    @property
    def back_keys(self) -> list[Chord]:
        """The keys that `never_confirm` lets through."""
        return [self.chord(name) for name in ("back", "cancel") if name in self.controls]

    def conditions(self) -> Iterator[tuple[str, Condition]]:
        """Each with the field that it stands in."""
        for table, entries in (("sensors", self.sensors), ("grids", self.grids)):
            yield from ((f"{table}.{name}.when", entry.when) for name, entry in entries.items() if entry.when)
        for number, entry in enumerate(self.safety.never_confirm, 1):
            yield f"safety.never_confirm[{number}]", entry
        for number, reflex in enumerate(self.reflexes, 1):
            yield f"reflexes[{number}].when", reflex.when
        for number, interrupt in enumerate(self.interrupts, 1):
            for field, condition in [("when", interrupt.when), *conditions_of(interrupt.steps)]:
                yield f"interrupts[{number}].{field}", condition
        for name, task in self.tasks.items():
            for field, condition in task.conditions():
                yield f"tasks.{name}.{field}", condition

    def _steps(self) -> Iterator[tuple[str, Step]]:
        for number, interrupt in enumerate(self.interrupts, 1):
            yield from walk(interrupt.steps, f"interrupts[{number}].")
        for name, task in self.tasks.items():
            yield from walk(task.steps, f"tasks.{name}.")

    def _keys(self) -> Iterator[tuple[str, str]]:
        for name in self.controls:
            yield f"controls.{name}", name
        for number, reflex in enumerate(self.reflexes, 1):
            if reflex.intent.verb is not Verb.LOOK:
                yield f"reflexes[{number}]", reflex.intent.text
        for field, step in self._steps():
            yield from ((f"{field}.holding", key) for key in step.holding)
            if step.intent and step.intent.verb in (Verb.PRESS, Verb.HOLD):
                yield field, step.intent.text

    def _sensor_names(self) -> Iterator[tuple[str, str]]:
        for field, condition in self.conditions():
            yield from ((field, leaf.sensor) for leaf in condition.leaves() if leaf.sensor)
        yield from ((f"sensors.{name}.near", s.near) for name, s in self.sensors.items() if s.near)
        yield from ((f"tasks.{name}.progress", t.progress) for name, t in self.tasks.items() if t.progress)

    def _check_cell(self, field: str, words: str) -> None:
        if (cell := parse_cell(words, self.grids)) is None:
            raise ValueError(
                f"{field}: '{words}' names no cell. Write a name from [grids], then: column N row N."
            )
        grid = self.grids[cell.grid]
        if not (1 <= cell.column <= grid.columns and 1 <= cell.row <= grid.rows):
            raise ValueError(
                f"{field}: '{words}' is off the board. Count columns from 1 to {grid.columns}, "
                f"and rows from 1 to {grid.rows}."
            )

    def _refuse_long_chains(self) -> None:
        """Peels off the sensors whose sources are all known, a layer at a time."""
        waiting = {name: sensor.sources() for name, sensor in self.sensors.items()}
        for _ in range(MAX_DEPTH):
            waiting = {name: needs for name, needs in waiting.items() if any(n in waiting for n in needs)}
        if waiting:
            raise ValueError(
                f"sensors.{next(iter(waiting))} depends on its own reading, or on a chain of more than "
                f"{MAX_DEPTH} sensors. Change its when or its near."
            )
