"""Prints the run in the terminal: its steps and results on stdout, and warnings on stderr."""

import json
import sys
from typing import TextIO

from agentd.config.intents import HIDDEN
from agentd.errors import is_disk_full
from agentd.run.events import Event
from agentd.run.wording import describe, how_found

_UNSAID = ("event", "level", "time", "notice", "before", "after", "traceback")
_ONLY_IN_THE_REPORT = ("launched", "overlay_closed", "scrolled", "stale", "progress")
_ABOUT_THE_WHOLE_RUN = ("display", "waiting", "attached", "paused", "resumed")
_UNDER_THE_STEP = " " * 5


def say(text: str, stream: TextIO | None = None) -> None:
    """Prints a line. It may quote the game's screen, so control characters are replaced by spaces."""
    shown = "".join(c if c.isprintable() or c == "\n" else " " for c in text)
    try:
        print(shown, file=stream or sys.stdout, flush=True)
    except OSError as error:
        # A result that is lost to a full disk is an error. A closed pipe (EINVAL on Windows) is not.
        if stream is None and is_disk_full(error):
            raise


def tell(text: str) -> None:
    """Like `say`, but ignores a full disk. The run folder has these lines too, so the run can go on."""
    say(text, sys.stdout)


def warn(event: Event, verbose: bool = False) -> None:
    """Prints warnings, and events marked as a `notice`, such as a download. `verbose` prints every event."""
    fields = {key: value for key, value in event.items() if key not in _UNSAID}
    if verbose:
        dump = (f" {k}={json.dumps(v, default=str, ensure_ascii=False)}" for k, v in fields.items())
        say(f"{event['level']}: {event['event']}{''.join(dump)}", sys.stderr)
    elif event["level"] in ("warning", "error") or event.get("notice"):
        details = "; ".join(
            str(v) if k == "reason" else f"{k.replace('_', ' ')}: {v}" for k, v in fields.items() if v != ""
        )
        say(f"{event['level']}: {event['event']}{f' ({details})' if details else ''}", sys.stderr)


def reading_text(value: float | None) -> str:
    return "unknown" if value is None else f"{value:,.3f}".rstrip("0").rstrip(".")


def narrate(event: Event) -> None:
    if line := _line(event):
        tell(line)


def _line(event: Event) -> str | None:
    match event["event"]:
        case "run_started":
            return f"Goal: {event['goal']}"
        case "step":
            return f"{event['step']:>3}. {event['intent']}"
        case "shortest_path":
            hint = f"Put your text in place of {HIDDEN}.\n" if HIDDEN in event["text"] else ""
            return f"\n{event['text']}{hint}"
        case "aimed":
            what = f"mark {event['mark']} '{event['label']}'" if event["mark"] else "a point"
            x, y = event["point"]
            how = how_found(event["path"], event["confidence"], event["cached"])
            return f"{_UNDER_THE_STEP}{what} at ({x}, {y}), {how}"
        case "verdict" | "judgement":
            verdict = event.get("answer", event["verdict"])
            return f"{_UNDER_THE_STEP}{verdict}: {event['reason']} ({event['seconds']:.1f} s)"
    if event["event"] in _ONLY_IN_THE_REPORT or (sentence := describe(event)) is None:
        return None
    if event["event"] in _ABOUT_THE_WHOLE_RUN:
        return sentence.text
    return f"{_UNDER_THE_STEP}{'why: ' if 'purpose' in event else ''}{sentence.text}"
