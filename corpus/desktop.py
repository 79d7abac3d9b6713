"""A game on a screen of its own, with an empty home folder and, where permitted, no network."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import mss
import numpy as np
import structlog

from agentd.errors import AgentdError
from agentd.game.headless import private_display
from agentd.perception.geometry import Image
from corpus.labels import FOLDER
from corpus.routes import Run

TOOL_PACKAGES = ("xvfb", "openbox", "xdotool", "iproute2", "fonts-dejavu-core")
GAME_ENVIRONMENT = {
    "PATH": "/usr/games:/usr/bin:/bin:/usr/sbin:/sbin",
    "LANG": "C.UTF-8",
    "SDL_AUDIODRIVER": "dummy",
    "ALSOFT_DRIVERS": "null",
    "NO_AT_BRIDGE": "1",
    "GSETTINGS_BACKEND": "memory",
}
# The labels' boxes are those of DejaVu, which any other font on the machine might otherwise replace.
FONTS = """<fontconfig>
  <alias><family>sans-serif</family><prefer><family>DejaVu Sans</family></prefer></alias>
  <alias><family>serif</family><prefer><family>DejaVu Serif</family></prefer></alias>
</fontconfig>"""
# Some games talk to a server of their own, so loopback comes up inside the namespace.
OFFLINE = ("sh", "-c", 'ip link set lo up && exec "$@"', "offline")
MANAGER_TIMEOUT_S = 30.0
POLL_S = 0.1


@dataclass(frozen=True)
class Desktop:
    game: "subprocess.Popen[bytes]"
    environment: dict[str, str]
    screen: mss.MSS

    def grab(self) -> Image:
        return np.ascontiguousarray(np.asarray(self.screen.grab(self.screen.monitors[0]))[:, :, :3])

    def windows(self, title: str) -> list[str]:
        search = ["xdotool", "search", "--onlyvisible", "--name", title]
        return subprocess.run(search, env=self.environment, capture_output=True, text=True).stdout.split()

    def xdotool(self, *arguments: object) -> None:
        subprocess.run(["xdotool", *map(str, arguments)], env=self.environment, check=True)


@contextmanager
def launch(run: Run) -> Iterator[Desktop]:
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="corpus-")))
        for name, text in {".config/fontconfig/fonts.conf": FONTS, **run.files}.items():
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).write_text(text, encoding="utf-8")
        display = stack.enter_context(private_display(run.resolution, window_manager=False))
        access = {"DISPLAY": display, "XAUTHORITY": os.environ["XAUTHORITY"]}
        environment = {**GAME_ENVIRONMENT, **access, "HOME": str(home)}
        screen = stack.enter_context(mss.MSS(display=display))
        stack.enter_context(_window_manager(environment))
        game = stack.enter_context(_process([*_isolation(), "sh", "-c", run.command], environment))
        yield Desktop(game, environment, screen)


@contextmanager
def _window_manager(environment: dict[str, str]) -> Iterator[None]:
    ready = Path(environment["HOME"]) / ".openbox-ready"
    command = ["openbox", "--config-file", str(FOLDER / "openbox.xml"), "--startup", f"touch {ready}"]
    with _process(command, environment):
        deadline = time.perf_counter() + MANAGER_TIMEOUT_S
        while not ready.exists():
            if time.perf_counter() > deadline:
                raise AgentdError("openbox did not start. Check that it runs under Xvfb.")
            time.sleep(POLL_S)
        yield


@contextmanager
def _process(command: list[str], environment: dict[str, str]) -> Iterator["subprocess.Popen[bytes]"]:
    quiet = subprocess.DEVNULL
    with subprocess.Popen(
        command,
        env=environment,
        cwd=environment["HOME"],
        stdin=quiet,
        stdout=quiet,
        stderr=quiet,
        start_new_session=True,
    ) as process:
        try:
            yield process
        finally:
            # Games in play ignore SIGTERM, and nothing in the scratch home is worth saving.
            if sys.platform != "win32":
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)


def _isolation() -> list[str]:
    """Freeciv refuses to run as root, so every game gets an ordinary user id in its namespace."""
    ordinary = ["unshare", "--map-user=1000", "--map-group=1000"]
    prefix = ["unshare", "--net", "--map-root-user", *OFFLINE, *ordinary]
    if subprocess.run([*prefix, "true"], env=GAME_ENVIRONMENT, capture_output=True).returncode == 0:
        return prefix
    structlog.get_logger().warning("unshare is not permitted here, so the game can reach the network")
    return []
