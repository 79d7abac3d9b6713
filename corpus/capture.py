"""Captures the corpus's frames and checks that the labels still fit: `python -m corpus.capture [GAME...]`."""

import argparse
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import cv2
import structlog

from agentd.errors import AgentdError, GameLostError, UsageError
from agentd.perception.geometry import Box, Image
from agentd.tomlfile import suggestion
from corpus.desktop import TOOL_PACKAGES, launch
from corpus.driver import Driver, OffRouteError
from corpus.labels import FOLDER, Label, load_labels, load_signatures, misfits, save_signatures, signature
from corpus.routes import Route, Run, load_routes

ATTEMPTS = 3


def require_packages(packages: Iterable[str]) -> None:
    if not shutil.which("dpkg-query"):
        raise UsageError("The routes need Debian 12's builds of the games. Capture in a Debian 12 container.")
    wanted = {*TOOL_PACKAGES, *packages}
    query = ["dpkg-query", "--show", "--showformat=${db:Status-Status} ${Package}\n", *wanted]
    found = subprocess.run(query, capture_output=True, text=True).stdout.splitlines()
    if missing := " ".join(sorted(package for package in wanted if f"installed {package}" not in found)):
        raise UsageError(f"Packages are missing. Run: sudo apt-get install --no-install-recommends {missing}")


def capture(game: str, run: Run, labels: list[Label], folder: Path) -> dict[str, str]:
    """Starts again when input was lost, as on a busy machine. Returns the signatures seen at the clicks."""
    save = partial(_save, folder / "frames" / game)
    for attempt in range(1, ATTEMPTS + 1):
        structlog.get_logger().info("capturing", game=game, frames=len(run.shots), attempt=attempt)
        with launch(run) as desktop:
            signatures = load_signatures(game, folder)
            driver = Driver(desktop, run, labels, signatures, save, strict=attempt < ATTEMPTS)
            try:
                driver.drive()
            except (OffRouteError, GameLostError) as error:
                structlog.get_logger().warning(str(error), game=game)
            else:
                return driver.patches
    raise GameLostError(f"{game} keeps ending early. Run `{run.command}` to see why.")


def check(game: str, labels: list[Label], folder: Path) -> list[Label]:
    """The labels that do not fit the frames on disk."""
    signatures = load_signatures(game, folder)
    wrong = []
    for image in dict.fromkeys(label.image for label in labels):
        own = [label for label in labels if label.image == image]
        frame = _load(folder / image)
        wrong += own if frame is None else misfits(frame, own, signatures)
    return wrong


def sign(game: str, labels: list[Label], patches: dict[str, str], folder: Path) -> None:
    """Adds the signatures that are missing. Those already there stay, so that no misfit is hidden."""
    signatures = patches | load_signatures(game, folder)
    for label in labels:
        if label.box and label.signed and label.key not in signatures:
            frame = _load(folder / label.image)
            if frame is None or not label.box.area or label.box.intersect(Box.of(frame)) != label.box:
                raise UsageError(f"{label.image} is missing, or '{label.target}' lies outside it. Fix that.")
            signatures[label.key] = signature(frame, label.box)
    save_signatures(game, signatures, folder)


def _save(frames: Path, name: str, frame: Image) -> None:
    """Replaces the file in one step, since a benchmark may be reading it."""
    frames.mkdir(parents=True, exist_ok=True)
    partly = frames / f"{name}.part"
    partly.write_bytes(cv2.imencode(".png", frame)[1].tobytes())
    partly.replace(frames / f"{name}.png")


def _load(path: Path) -> Image | None:
    frame = cv2.imread(str(path)) if path.exists() else None
    return None if frame is None else frame.astype("uint8", copy=False)


def _parse(arguments: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m corpus.capture", description=__doc__)
    parser.add_argument("games", nargs="*", metavar="GAME", help="all of them by default")
    parser.add_argument("--check", action="store_true", help="use the frames on disk; start no game")
    parser.add_argument("--sign", action="store_true", help="record signatures for new labels and clicks")
    return parser.parse_args(arguments)


def _choose(games: list[str], routes: dict[str, Route]) -> dict[str, Route]:
    for game in games:
        if game not in routes:
            hint = suggestion(game, routes) or f" The games are: {', '.join(routes)}."
            raise UsageError(f"There is no route for '{game}'.{hint}")
    return {game: routes[game] for game in games or routes}


def _process(game: str, route: Route, options: argparse.Namespace, folder: Path) -> bool:
    log = structlog.get_logger()
    labels = [label for label in load_labels(folder) if label.game == game]
    patches: dict[str, str] = {}
    if not options.check:
        for run in route.run:
            patches |= capture(game, run, labels, folder)
    if options.sign:
        sign(game, labels, patches, folder)
    wrong = check(game, labels, folder)
    for label in wrong:
        log.error("label does not fit", image=label.image, target=label.target, box=label.box)
    log.info("checked", game=game, labels=len(labels), misfits=len(wrong))
    return not wrong


def main(arguments: list[str] | None = None, folder: Path = FOLDER) -> int:
    options = _parse(arguments)
    try:
        routes = _choose(options.games, load_routes(folder))
        if not options.check:
            require_packages(package for route in routes.values() for package in route.packages)
        fitting = [_process(game, route, options, folder) for game, route in routes.items()]
    except AgentdError as error:
        sys.stderr.write(f"{error}\n")
        return error.exit_code
    return 0 if all(fitting) else 1


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the game is ended too
    sys.exit(main())
