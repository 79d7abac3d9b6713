"""Tells the run in the terminal: its course on stdout, warnings on stderr."""

import json
import sys
from typing import TextIO

from agentd.config.intents import HIDDEN
from agentd.errors import is_disk_full
from agentd.run.events import Event

_UNSAID = ("event", "level", "time", "notice", "before", "after", "traceback")


def say(text: str, stream: TextIO | None = None) -> None:
    """Screen text ends up here, so control characters are kept from the terminal."""
    shown = "".join(c if c.isprintable() or c == "\n" else " " for c in text)
    try:
        print(shown, file=stream or sys.stdout, flush=True)
    except OSError as error:
        # A result must not be lost in silence. A closed pipe, which is EINVAL on Windows, wants no more.
        if stream is None and is_disk_full(error):
            raise


def tell(text: str) -> None:
    """For the course of a run, which the run folder has too: a full disk is no reason to abandon the game."""
    say(text, sys.stdout)


def warn(event: Event, verbose: bool = False) -> None:
    """Warnings, and what is marked as a `notice` because the user has to wait for it."""
    if verbose or event["level"] in ("warning", "error") or event.get("notice"):
        fields = (
            f" {key}={json.dumps(event[key], default=str, ensure_ascii=False)}"
            for key in event
            if key not in _UNSAID
        )
        say(f"{event['level']}: {event['event']}{''.join(fields)}", sys.stderr)


def rounds_of(event: Event) -> str:
    return f"{event['round']} of {event['of']}" if event["of"] else str(event["round"])


def reading_text(value: float | None) -> str:
    return "unknown" if value is None else f"{value:,.3f}".rstrip("0").rstrip(".")


def narrate(event: Event) -> None:
    if line := _line(event):
        tell(line)


def _line(event: Event) -> str | None:
    match event["event"]:
        case "run_started":
            return f"Goal: {event['goal']}"
        case "display":
            return f"Running headless on display {event['name']}"
        case "waiting":
            return f"Waiting for {event['reason']}"
        case "attached":
            return f"Playing in '{event['title']}'"
        case "step":
            return f"{event['step']:>3}. {event['intent']}"
        case "plan":
            return f"     {event['text']}"
        case "shortest_path":
            hint = f"Put your text in place of {HIDDEN}.\n" if HIDDEN in event["text"] else ""
            return f"\n{event['text']}{hint}"
        case "aimed":
            what = f"mark {event['mark']} '{event['label']}'" if event["mark"] else "a point"
            x, y = event["point"]
            how = f"by {event['path']}{', cached' if event['cached'] else ''}"
            return f"     {what} at ({x}, {y}), {how}, confidence {event['confidence']:.2f}"
        case "independent_check":
            return f"     independent check {event['verdict']}: {event['reason']}"
        case "tooltip":
            return f"     mark {event['mark']} has the tooltip '{event['text']}'"
        case "verdict" | "judgement":
            return (
                f"     {event.get('answer', event['verdict'])}: {event['reason']} ({event['seconds']:.1f} s)"
            )
        case "round":
            return f"     round {rounds_of(event)} finished"
        case "interrupt":
            return f"     interrupt, as {event['when']} holds"
        case "reflex":
            return f"     reflex {event['reflex']}: {event['intent']}"
        case "ladder":
            return f"     ladder, rung {event['rung']}: {event['action']}"
        case "never_confirm":
            return f"     only cancel or back, as {event['when']} holds"
        case "covered":
            return "     waiting, as another window covers the game"
        case "paused":
            return f"Paused: {event['reason']}"
        case "resumed":
            return "Resumed"
    return None
