"""Times each way of stopping, from the trigger until the X server has no key down. Linux only.

python benchmarks/release.py [--repeats N]

A real `agentd run`, overlay included, holds a key in the test game. No step holds a key while it asks the
model, so for "during a model call" a thread in the daemon keeps a real model busy with pictures.
"""

import argparse
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from agentd.actuation.backends import Backend, open_backend
from agentd.game.headless import private_display
from agentd.perception.windows.xconnection import XConnection

GAME = Path(__file__).parents[1] / "tests" / "support" / "game.py"
AGENTD = [sys.executable, "-m", "agentd"]
BUSY = "--busy-daemon"
RUN = ["run", "--wait", "--window", "Lantern Isle", "--goal", "hold right for 600 s", "--record-mb", "0"]
TRIGGERS = ("stop key", "agentd stop", "SIGINT", "SIGTERM", "SIGKILL")
STEADY_S, PATIENCE_S, POLL_S = 0.5, 120, 0.001


def busy_daemon() -> None:
    import numpy as np

    from agentd.cli import main
    from agentd.inference.local import open_model
    from agentd.inference.model import ModelCallError, Question

    model, chance = open_model("tiny"), np.random.default_rng(0)

    def ask_for_ever() -> None:
        with suppress(ModelCallError):
            while True:
                picture = chance.integers(0, 255, (540, 960, 3), np.uint8)
                model.ask(Question("Is this a menu?", 'root ::= "yes" | "no"', picture))

    threading.Thread(target=ask_for_ever, daemon=True).start()
    sys.argv.remove(BUSY)
    with closing(model):
        main()


@contextmanager
def running(command: list[str]) -> Iterator["subprocess.Popen[bytes]"]:
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


def timed(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


class Bench:
    def __init__(self, connection: XConnection, keyboard: Backend, folder: Path) -> None:
        self._connection, self._keyboard, self._folder = connection, keyboard, folder

    def release(self, trigger: str, busy: bool) -> float:
        command = [sys.executable, __file__, BUSY] if busy else AGENTD
        with running([*command, *RUN, "--out", tempfile.mkdtemp(dir=self._folder)]) as daemon:
            self._until(held=True, hopeless=lambda: daemon.poll() is not None)
            time.sleep(STEADY_S)
            began = time.perf_counter()
            with self._pulled(trigger, daemon.pid):
                self._until(held=False)
                seconds = time.perf_counter() - began
            if (code := daemon.wait(PATIENCE_S)) != (-signal.SIGKILL if trigger == "SIGKILL" else 130):
                sys.exit(f"After {trigger} the daemon's exit status was {code}.")
        return seconds

    def direct_release(self) -> float:
        """The floor: this process lets the key up itself."""
        key = self._keyboard.key("right")
        self._keyboard.send(key, True)
        return timed(lambda: (self._keyboard.send(key, False), self._until(held=False)))

    @contextmanager
    def _pulled(self, trigger: str, pid: int) -> Iterator[None]:
        if trigger == "agentd stop":
            with subprocess.Popen([*AGENTD, "stop"], stdout=subprocess.DEVNULL):
                yield
            return
        if trigger == "stop key":
            for down in (True, False):
                self._keyboard.send(self._keyboard.key("f12"), down)
        else:
            os.kill(pid, getattr(signal, trigger))
        yield

    def _until(self, held: bool, hopeless: Callable[[], bool] = lambda: False) -> None:
        deadline = time.perf_counter() + PATIENCE_S
        with self._connection.use() as display:
            while any(display.query_keymap()) != held:
                if hopeless() or time.perf_counter() > deadline:
                    sys.exit(f"The key was never {'pressed' if held else 'released'}.")
                time.sleep(POLL_S)


def figures(seconds: list[float]) -> str:
    return f"{statistics.median(seconds) * 1000:.1f} ({max(seconds) * 1000:.1f})"


def report(bench: Bench, repeats: int) -> None:
    print(f"Milliseconds to release: median (worst) of {repeats}, on {os.cpu_count()} cores")
    print(f"{'':<22}{'holding a key':>18}{'during a model call':>22}")
    for trigger in TRIGGERS:
        idle, busy = ([bench.release(trigger, busy) for _ in range(repeats)] for busy in (False, True))
        print(f"{trigger:<22}{figures(idle):>18}{figures(busy):>22}", flush=True)
        if trigger == "agentd stop":
            python = [timed(lambda: subprocess.run([sys.executable, "-c", ""])) for _ in range(9)]
            ratio = statistics.median(idle) / statistics.median(python)
            print(
                f"{'  bare Python start-up':<22}{figures(python):>18}   the command takes {ratio:.1f}x that"
            )
    print(f"{'a key-up sent directly':<22}{figures([bench.direct_release() for _ in range(9)]):>18}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    repeats = parser.parse_args().repeats
    with (
        tempfile.TemporaryDirectory() as folder,
        private_display(),
        running([sys.executable, str(GAME)]),
        closing(XConnection()) as connection,
        closing(open_backend()) as keyboard,
    ):
        report(Bench(connection, keyboard, Path(folder)), repeats)


if __name__ == "__main__":
    busy_daemon() if BUSY in sys.argv else main()
