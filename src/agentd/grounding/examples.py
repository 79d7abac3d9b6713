"""Finds a thing that the config gives by example pictures."""

from collections.abc import Iterable, Sequence

from agentd.grounding.result import Grounding
from agentd.perception.geometry import Box
from agentd.perception.observation import Frame
from agentd.perception.templates import Template


def locate_example(examples: Iterable[Template], frame: Frame, avoid: Sequence[Box], path: str) -> Grounding:
    """Any copy of any example will do, but nothing that is merely like one."""
    # To search for one that is not there takes longest.
    for example in sorted(examples, key=lambda example: not example.find(frame.pixels, avoid)):
        if box := example.search(frame.pixels, avoid):
            return Grounding(box.centre, box, None, path, 1.0, literal=True)
    what = "nothing else" if avoid else "nothing"
    return Grounding(
        path=path, reason=f"{what} on the screen matches its pictures, at half to twice their size"
    )
