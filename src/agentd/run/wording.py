"""The run's events in plain words, so that the terminal, the report and the overlay say the same."""

import shlex
from typing import NamedTuple

from agentd.run.events import Event
from agentd.run.outcome import Cause
from agentd.run.stopwatch import Part

CAUSES: dict[str, str] = {
    Cause.GROUNDING: "the target was not found, or the wrong one was chosen",
    Cause.PERCEPTION: "the screen could not be read",
    Cause.PLAN: "the step does not do what the task needs",
    Cause.INPUT: "the input could not be sent",
    Cause.GAME: "the game did not react as expected",
}
TIMINGS: dict[str, str] = {
    "step": "whole step",
    Part.READING: "reading the screen",
    Part.GROUNDING: "finding the target",
    Part.POINTER: "moving the pointer",
    Part.WAITS: "waiting",
    Part.PRESS: "pressing",
    Part.VERIFICATION: "verifying",
}

_RUNGS = {
    "wait": "watching a little longer",
    "ground again": "looking for the target again",
    "reveal": "looking for a hidden target, or for the label's own control",
    "replan": "choosing another way",
    "back out": "going back to an earlier screen",
    "stop": "giving up",
}


class Sentence(NamedTuple):
    topic: str
    """A heading of a word or two, for the report."""
    text: str


def describe(event: Event) -> Sentence | None:
    """None for an event that has no wording here, or that lacks the fields for it."""
    match event:
        case {"event": "display", "name": name}:
            return Sentence("Display", f"Running headless on display {name}")
        case {"event": "waiting", "reason": reason}:
            return Sentence("Game", f"Waiting for {reason}")
        case {"event": "launched", "command": [*command]}:
            return Sentence("Game", f"Started with: {shlex.join(map(str, command))}")
        case {"event": "attached", "title": title}:
            return Sentence("Game", f"Playing in '{title}'")
        case {"event": "paused", "reason": reason}:
            return Sentence("Pause", f"Paused: {reason}")
        case {"event": "resumed"}:
            return Sentence("Pause", "Resumed")
        case {"event": "overlay_closed"}:
            return Sentence("Overlay", "The overlay was closed")
        case {"event": "plan", "text": str(text), "purpose": purpose}:
            return Sentence("Why", text.removeprefix(f"{purpose}: "))
        case {"event": "plan", "text": str(text)}:
            return Sentence("Plan", text)
        case {"event": "shortest_path", "text": str(text)}:
            return Sentence("Result", text)
        case {"event": "independent_check", "verdict": verdict, "reason": reason}:
            return Sentence("High-risk click", f"independent check {verdict}: {reason}")
        case {"event": "tooltip", "mark": mark, "text": text}:
            return Sentence("Tooltip", f"mark {mark} has the tooltip '{text}'")
        case {"event": "scrolled", "notches": int(notches)}:
            return Sentence("Input", f"scrolled a list {'down' if notches > 0 else 'up'} to find the target")
        case {"event": "stale"}:
            return Sentence("Model", "the screen changed before the model answered, so it is asked again")
        case {"event": "round", "round": _, "of": _}:
            return Sentence("Round", f"round {rounds_of(event)} finished")
        case {"event": "interrupt", "when": when}:
            return Sentence("Interrupt", f"taking an interrupt's steps, because {when} holds")
        case {"event": "reflex", "reflex": number, "intent": intent}:
            return Sentence("Reflex", f"reflex {number}: {intent}")
        case {"event": "ladder", "rung": rung, "action": str(action)}:
            return Sentence("Recovery", f"{_RUNGS.get(action, action)} (rung {rung}: {action})")
        case {"event": "progress"}:
            return Sentence("Recovery", "the run is making progress again")
        case {"event": "never_confirm", "when": when}:
            return Sentence("Safety", f"never_confirm allows only cancel or back, because {when} holds")
        case {"event": "asked", "condition": condition, "holds": truth}:
            return Sentence(
                "Question", f"{condition} is {'unknown' if truth is None else str(truth).lower()}"
            )
        case {"event": "covered"}:
            return Sentence("Game", "waiting, because another window covers the game")
    return None


def how_found(path: str, confidence: float, cached: bool = False) -> str:
    """For example: "found by marks, 82% sure"."""
    return f"{'remembered from' if cached else 'found by'} {path}, {confidence:.0%} sure"


def rounds_of(event: Event) -> str:
    return f"{event['round']} of {event['of']}" if event["of"] else str(event["round"])
