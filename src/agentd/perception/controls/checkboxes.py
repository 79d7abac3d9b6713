"""The state of a checkbox, by its label."""

from agentd.perception.observation import Kind, Observation
from agentd.perception.words import has_phrase


def is_checked(label: str, seen: Observation) -> bool | None:
    """None unless exactly one checkbox has that label, and its state is sure.

    The label must be whole: "Fullscreen" is not "Fullscreen on start", whose state would be a false answer.
    """
    states = [
        mark.state
        for mark in seen.labels
        if mark.kind is Kind.CHECKBOX and has_phrase(mark.text, label) and has_phrase(label, mark.text)
    ]
    return states[0] == "on" if len(states) == 1 and states[0] else None
