"""A command's end of the channel. It imports next to nothing, since a stop is waiting for it."""

import json
import sys
import time
from contextlib import closing, suppress
from typing import Any

from agentd.control.link import NoDaemonError, connect
from agentd.errors import AgentdError

FORMAT = 1
_ANSWER_SECONDS = 5
_END_SECONDS = 15
_POLL_SECONDS = 0.02


def ask(command: str) -> dict[str, Any]:
    """The daemon's status once it has obeyed, with its `pid`."""
    who = "agentd"
    try:
        with closing(connect()) as link:
            who = f"agentd (pid {link.peer})"
            link.send(json.dumps({"command": command}).encode())
            reply: dict[str, Any] = json.loads(link.receive(_ANSWER_SECONDS))
    except ConnectionError as error:
        raise NoDaemonError(f"{who} has just ended. Start another with `agentd run`.") from error
    except (OSError, ValueError) as error:
        raise AgentdError(
            f"{who} does not answer ({str(error) or 'timed out'}). "
            "Kill that process; the keys that it holds are released even so."
        ) from error
    if reply.get("format") != FORMAT or "error" in reply:
        raise AgentdError(f"{who} is another version. Use the `agentd` command that started it.")
    return reply


def stop() -> str:
    """Returns once the daemon has ended."""
    pid = ask("stop")["pid"]
    if not _ends(pid, _END_SECONDS):
        raise AgentdError(
            f"The daemon has released its keys and sends no more, but has not ended after {_END_SECONDS} s. "
            f"If it stays, kill process {pid}."
        )
    return "Stopped."


def shortcut(arguments: list[str]) -> None:
    """For the entry point: gets the keys up before typer and structlog load, which takes far longer."""
    if arguments == ["pause"]:
        with suppress(AgentdError):  # the command proper asks again, and reports
            ask("pause")
    elif arguments == ["stop"]:
        try:
            stream, words, code = sys.stdout, stop(), 0
        except AgentdError as error:
            stream, words, code = sys.stderr, f"agentd: {error}", error.exit_code
        with suppress(OSError):  # the reader has gone
            stream.write(f"{words}\n")
        sys.exit(code)


def _ends(pid: int, seconds: float) -> bool:
    import psutil  # only after the request has gone out

    deadline = time.perf_counter() + seconds
    try:
        process = psutil.Process(pid)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            if time.perf_counter() > deadline:
                return False
            time.sleep(_POLL_SECONDS)
    except psutil.NoSuchProcess:
        pass
    return True
