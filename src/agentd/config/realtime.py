"""What goes on beside a task's steps: boards, reflexes and interrupts."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from agentd.config.conditions import Condition
from agentd.config.fields import Colour, Names, Region, any_case
from agentd.config.intents import Verb
from agentd.config.tasks import Steps, Worded
from agentd.tomlfile import Table

_Count = Annotated[int, Field(ge=1, le=64)]


class Grid(Table):
    """A board of equal cells, each named as in "board column 1 row 6"."""

    region: Region
    columns: _Count
    rows: _Count
    states: Annotated[dict[str, Colour], Names] = Field(
        {}, description="A cell shows the first of these names whose colour is in it."
    )
    when: Condition | None = Field(None, description="Outside this condition the board is not there.")

    @model_validator(mode="after")
    def _stands_alone(self) -> Self:
        if self.when and any(leaf.cell for leaf in self.when.leaves()):
            raise ValueError("a grid's when cannot ask about a cell. Use another condition.")
        return self


class Reflex(Table):
    """Answers a condition on the tick."""

    when: Condition
    intent: Worded = Field(description="A press, a hold or a look.")
    cooldown_ms: int = Field(200, ge=0, le=86_400_000, description="The least time between two firings.")
    mode: Annotated[Literal["once", "repeat", "sustain"], BeforeValidator(any_case)] = Field(
        "once",
        description="Fire on becoming true; again while it stays true; or keep the key down meanwhile.",
    )

    @model_validator(mode="after")
    def _keys_and_looks(self) -> Self:
        if self.intent.verb not in (Verb.PRESS, Verb.HOLD, Verb.LOOK):
            raise ValueError(
                f"a reflex can only press, hold or look. For '{self.intent}', write an interrupt instead."
            )
        if self.mode == "sustain" and self.intent.verb is Verb.HOLD:
            raise ValueError("a sustained key is down for as long as its condition holds. Write: press KEY.")
        return self


class Interrupt(Table):
    """Deals with something that comes between, after which the task goes on."""

    when: Condition
    steps: Steps = Field(min_length=1)
