"""`agentd status`, `pause`, `resume` and `stop`, for the daemon on this display."""

import json
from typing import Any

from agentd.cli.configs import Json
from agentd.control import client
from agentd.run.narrator import reading_text, say


def status(as_json: Json = False) -> None:
    """Show what the daemon on this display is doing."""
    now = client.ask("status")
    say(json.dumps(now) if as_json else "\n".join(f"{name:<8} {text}" for name, text in _rows(now) if text))


def pause() -> None:
    """Release every key, and send nothing until resumed."""
    now = client.ask("pause")
    say("Paused. Go on with `agentd resume`." if _live(now) else _state(now))


def resume() -> None:
    """Go on after a pause."""
    now = client.ask("resume")
    if now["state"] == "paused":
        say(f"Resumed, but {now['detail']}. The run goes on once you bring the game to the front.")
    else:
        say("Resumed." if _live(now) else _state(now))


def stop() -> None:
    """Release every key and end the run."""
    say(client.stop())


def _live(now: dict[str, Any]) -> bool:
    return bool(now["state"] != "ended")


def _state(now: dict[str, Any]) -> str:
    joint = " for " if now["state"] == "waiting" else ": "
    return joint.join(filter(None, (now["state"], now["detail"])))


def _rows(now: dict[str, Any]) -> list[tuple[str, str]]:
    step, steps = now["step"], dict(enumerate(now["steps"], now.get("first_step", 1)))
    stop_key, pause_key = now["stop_key"].title(), now["pause_key"].title()
    doing = f"{step} of {max(steps)}: {steps[step]}" if step in steps else "checking the result"
    why = {name: f" ({reason})" for name, reason in now.get("sensor_reasons", {}).items()}
    return [
        ("state", _state(now)),
        ("game", now["game"]),
        ("goal", now["goal"]),
        ("step", doing if step else ""),
        ("rounds", now.get("rounds", "")),
        ("sensors", ", ".join(f"{n} {reading_text(v)}{why.get(n, '')}" for n, v in now["sensors"].items())),
        ("verdict", f"{now['verdict']}: {now['reason']}" if now["verdict"] else ""),
        ("ladder", f"rung {now['rung']}" if now["rung"] else ""),
        ("model", f"{now['model']}, {now['model_calls']} calls"),
        ("time", f"{now['seconds']:.0f} s, {now['tick_hz']:.0f} frames a second"),
        ("keys", f"{stop_key} stops, {pause_key} pauses and resumes" if stop_key else ""),
        ("pid", str(now["pid"])),
    ]
