"""A private X server for `--headless`, which ends with us however we end."""

import os
import secrets
import select
import shutil
import socket
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

import structlog

from agentd.errors import AgentdError

_START_SECONDS = 30
_ATTEMPTS = 3
_NUMBERS = range(100, 30_000)
_FAMILY_LOCAL, _FAMILY_WILD = 256, 65535

# Runs a program until our end of its stdin closes, which SIGKILL does too, and then removes the folder.
_WATCHER = """
folder=$1; shift
"$@" & child=$!
exec >/dev/null 2>&1
read _
kill $child; (sleep 3; kill -9 $child) & wait $child
[ -z "$folder" ] || rm -rf "$folder"
kill 0
"""

# No key bindings, and no mouse bindings that would take a click from the game.
_OPENBOX_CONFIG = """<openbox_config xmlns="http://openbox.org/3.4/rc">
<desktops><number>1</number></desktops>
<theme><keepBorder>no</keepBorder><animateIconify>no</animateIconify></theme>
<keyboard/>
<mouse><context name="Client"><mousebind button="Left" action="Press">
<action name="Focus"/><action name="Raise"/></mousebind></context></mouse>
<applications><application class="*"><decor>no</decor></application></applications>
</openbox_config>
"""


@contextmanager
def private_display(size: tuple[int, int] = (1920, 1080), *, window_manager: bool = True) -> Iterator[str]:
    """Points this process and its children at a new Xvfb, with openbox if that is installed."""
    if not sys.platform.startswith("linux"):
        raise AgentdError("--headless needs Linux and Xvfb. Here, leave it out and run the game in a window.")
    if shutil.which("Xvfb") is None:
        raise AgentdError("--headless needs Xvfb, which is not installed. Run: sudo apt-get install xvfb")
    with ExitStack() as stack:
        display, folder = _start_server(stack, size)
        changes = {"DISPLAY": display, "XAUTHORITY": str(folder / "cookie")}
        stack.enter_context(_environment({**changes, "WAYLAND_DISPLAY": None, "XDG_SESSION_TYPE": None}))
        if window_manager and shutil.which("openbox"):
            _start_openbox(stack, folder)
        yield display


def _start_server(stack: ExitStack, size: tuple[int, int]) -> tuple[str, Path]:
    complaint = ""
    for _ in range(_ATTEMPTS):
        number, folder = _free_number(), Path(tempfile.mkdtemp(prefix="agentd-display-"))
        _write_cookie(folder / "cookie", number)
        command = ["Xvfb", f":{number}", "-displayfd", "1", "-auth", str(folder / "cookie")]
        command += ["-screen", "0", f"{size[0]}x{size[1]}x24", "-nolisten", "tcp", "-noreset", "-s", "0"]
        with ExitStack() as attempt:
            if attempt.enter_context(_running(command, folder / "xvfb.log", remove=folder)):
                stack.push(attempt.pop_all())
                return f":{number}", folder
            complaint = " ".join((folder / "xvfb.log").read_text(errors="replace").split())[-300:]
    raise AgentdError(f"Xvfb did not start ({complaint}). Check that /tmp is writable, or reinstall xvfb.")


def _free_number() -> int:
    # Left to choose, an Xvfb without our network namespace would take :0 and replace the desktop's socket.
    while True:
        number = secrets.choice(_NUMBERS)
        if not Path(f"/tmp/.X11-unix/X{number}").exists():
            return number


def _write_cookie(path: Path, number: int) -> None:
    fields = (socket.gethostname().encode(), b"%d" % number, b"MIT-MAGIC-COOKIE-1", secrets.token_bytes(16))
    entry = b"".join(struct.pack(">H", len(field)) + field for field in fields)
    path.write_bytes(b"".join(struct.pack(">H", family) + entry for family in (_FAMILY_LOCAL, _FAMILY_WILD)))


def _start_openbox(stack: ExitStack, folder: Path) -> None:
    config = folder / "openbox.xml"
    config.write_text(_OPENBOX_CONFIG)
    command = ["env", f"XDG_CACHE_HOME={folder}", "openbox", "--sm-disable", "--config-file", str(config)]
    if not stack.enter_context(_running([*command, "--startup", "echo ready"], folder / "openbox.log")):
        structlog.get_logger().warning("openbox did not start; going on without a window manager")


@contextmanager
def _running(command: list[str], log: Path, remove: Path | None = None) -> Iterator[bool]:
    """Yields whether the program came up, which it says with a line on stdout."""
    with (
        log.open("wb") as errors,
        subprocess.Popen(
            ["sh", "-c", _WATCHER, "agentd-display", str(remove or ""), *command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            start_new_session=True,  # Ctrl+C must leave the server up until the keys are released
        ) as watcher,
    ):
        assert watcher.stdout is not None
        yield bool(select.select([watcher.stdout], [], [], _START_SECONDS)[0] and watcher.stdout.readline())


@contextmanager
def _environment(changes: Mapping[str, str | None]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in changes}
    _set_environment(changes)
    try:
        yield
    finally:
        _set_environment(before)


def _set_environment(values: Mapping[str, str | None]) -> None:
    for name, value in values.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value
