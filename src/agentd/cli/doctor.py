"""Tries each thing that a run needs. It downloads nothing, and sends no input to the user's windows."""

import os
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from pathlib import Path

from agentd.actuation.backends import open_backend
from agentd.actuation.keys import parse_chord, show_chord
from agentd.actuation.releaser import Releaser
from agentd.config.game import Input
from agentd.control.hotkeys import listen
from agentd.errors import AgentdError
from agentd.game.headless import private_display
from agentd.inference import checksums, hub, memory
from agentd.inference.fitting import shortage
from agentd.inference.model import Model, Question
from agentd.inference.presets import CAPABLE, TINY, Preset, load_preset
from agentd.inference.weights import weight_names
from agentd.installing import llama_wheel, pip, reinstall, reinstall_llama
from agentd.overlay.link import QT_REMEDY
from agentd.perception.windows import open_desktop

_CHILD_SECONDS = 60
_KEY_SECONDS = 5
_SAMPLE = "Options"
_SETUP = (
    r"powershell -ExecutionPolicy Bypass -File scripts\setup.ps1" if sys.platform == "win32" else "make demo"
)
_REINSTALL = f"Install agentd anew: delete .venv in its folder, and run there: {_SETUP}"
_COLOURS = {"red": (0, 0, 255), "green": (0, 200, 0), "blue": (255, 0, 0)}
_PULL = "agentd models pull"

# Qt and llama.cpp abort the process when a library or a driver is amiss, so each is tried in a child.
_TRY_QT = """
from PySide6 import QtCore, QtWidgets
application, window = QtWidgets.QApplication([]), QtWidgets.QWidget()
window.winId()
print("Qt", QtCore.qVersion())
"""
_TRY_LLAMA = """
import llama_cpp
llama_cpp.llama_backend_init()
print(llama_cpp.__version__, llama_cpp.llama_supports_gpu_offload())
"""


class Level(StrEnum):
    OK = "ok"
    WARNING = "warning"
    """A run works all the same."""
    PROBLEM = "problem"


@dataclass(frozen=True)
class Diagnosis:
    name: str
    level: Level
    detail: str
    remedy: str = ""


class _AmissError(Exception):
    """Its arguments are the detail and the remedy."""


class _NoteError(_AmissError):
    """Never more than a warning."""


def examine(model: str) -> Iterator[Diagnosis]:
    preset = load_preset(model)
    yield from _desktop()
    yield _try("text", _text)
    yield _try("provider", _provider)
    yield _try("embedder", _embedder)
    yield _try("sight", _sight)
    yield _try("model", partial(_model, model, preset))
    if not preset.server:
        yield _try("gpu", _gpu)


def _desktop() -> Iterator[Diagnosis]:
    """Where there is no desktop, what counts is whether a headless run can work."""
    linux = sys.platform == "linux"
    server = linux and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))
    yield (display := _try("display", _display, Level.WARNING if server else Level.PROBLEM))
    if display.level is Level.OK:
        yield _try("capture", _capture)
        if sys.platform == "win32":
            yield _try("hdr", _hdr, Level.WARNING)
        yield _try("input", _input)
        yield _try("stop key", _stop_key, Level.WARNING)
        yield _try("overlay", _overlay, Level.WARNING)
    if linux:
        yield _try("headless", _headless, Level.PROBLEM if server else Level.WARNING)


def _try(name: str, check: Callable[[], str], level: Level = Level.PROBLEM) -> Diagnosis:
    try:
        return Diagnosis(name, Level.OK, check())
    except _AmissError as amiss:
        return Diagnosis(name, Level.WARNING if isinstance(amiss, _NoteError) else level, *amiss.args)
    except AgentdError as error:
        cause, _, remedy = " ".join(str(error).split()).partition(". ")
        return Diagnosis(name, level, cause.removesuffix(".") + ".", remedy)
    except Exception as error:  # noqa: BLE001 - a broken library must not hide the other findings
        return Diagnosis(name, level, " ".join(f"{type(error).__name__}: {error}.".split()), _REINSTALL)


def _display() -> str:
    with closing(open_desktop()) as desktop:
        screen, count = desktop.screen(), len(desktop.windows())
    return f"{screen.width}x{screen.height} pixels; open windows: {count}."


def _capture() -> str:
    import mss

    try:
        with mss.MSS() as grabber:
            began = time.perf_counter()
            shot = grabber.grab(grabber.monitors[0])
    except mss.ScreenShotError as error:
        remedy = (
            "Use a 24-bit display, and run: sudo apt-get install libxcb-randr0 libxcb-shm0 libxcb-xfixes0"
        )
        raise _AmissError(
            f"The screen cannot be captured ({error}).",
            "Keep the session unlocked and on screen." if sys.platform == "win32" else remedy,
        ) from error
    seconds = time.perf_counter() - began
    if not shot.rgb.strip(b"\0"):
        raise _NoteError("The captured screen is all black.", "Run the game in windowed or borderless mode.")
    return f"The whole screen took {seconds * 1000:.0f} ms."


def _hdr() -> str:
    from agentd.perception.windows.hdr import is_hdr_on

    if is_hdr_on():
        raise _NoteError(
            "HDR is on, so captures are washed out, and text and colours may be misread.",
            "Turn it off while agentd plays: press Win+Alt+B, or see Settings > System > Display.",
        )
    return "HDR is off."


def _input() -> str:
    with closing(open_backend()) as backend, closing(Releaser()):
        backend.modifiers_down()
    return "The back end opens and the key-release guard starts."


def _stop_key() -> str:
    stop, pause = Input().reserved
    with listen({stop: lambda: None, pause: lambda: None}):
        return f"Keys can be heard: by default {show_chord(stop)} stops and {show_chord(pause)} pauses."


def _overlay() -> str:
    version = _in_child(_TRY_QT, "Qt cannot open a window", f"{QT_REMEDY}, or run with --no-overlay.")
    return f"{version} can open a window."


def _headless() -> str:
    """This display is ours alone, so here a key really is pressed."""
    heard, chord = threading.Event(), parse_chord(Input().stop_key)
    with ExitStack() as stack:
        stack.enter_context(private_display())
        stack.enter_context(listen({chord: heard.set}))
        backend = stack.enter_context(closing(open_backend()))
        for down in (True, False):
            backend.send(backend.key(chord[0]), down)
        if not heard.wait(_KEY_SECONDS):
            raise _AmissError("A key sent to Xvfb did not arrive.", "Run: sudo apt-get reinstall xvfb")
    if not shutil.which("openbox"):
        raise _NoteError(
            "Xvfb works, but some games need a window manager.", "Run: sudo apt-get install openbox"
        )
    return "Xvfb starts, and a key sent there is heard."


def _text() -> str:
    import cv2
    import numpy as np

    from agentd.perception.observation import Frame
    from agentd.perception.perceiver import Perceiver

    picture = np.full((240, 480, 3), 40, np.uint8)
    cv2.putText(picture, _SAMPLE, (160, 130), cv2.FONT_HERSHEY_SIMPLEX, 1, (255, 255, 255), 2, cv2.LINE_AA)
    read = [mark.text for mark in Perceiver().observe(Frame.of(picture)).marks]
    if _SAMPLE not in read:
        raise _AmissError(f"A picture of '{_SAMPLE}' was read as {read}.", _REINSTALL)
    return "A test picture was read correctly."


def _provider() -> str:
    from agentd.networks import CUDA, has_card, listed_card

    if not (card := listed_card()):
        return "onnxruntime reads text on the processor."
    if not has_card():
        libraries = pip("install", '"onnxruntime-gpu[cuda,cudnn]"')
        command = libraries if card == CUDA else reinstall("onnxruntime-directml")
        raise _NoteError(
            f"onnxruntime lists {card}, but it does not work, so text is read on the processor.",
            f"Update the card's driver, and run: {command}",
        )
    return f"onnxruntime reads whole frames with {card}."


def _embedder() -> str:
    from agentd.inference import embeddings

    _require(embeddings.REPOSITORY, embeddings.FILES, embeddings.LICENCE, embeddings.SIZE_MB, _PULL)
    embeddings.Embedder().embed([_SAMPLE])
    return f"{embeddings.REPOSITORY} works."


def _sight() -> str:
    from agentd.grounding.sight.sight import load
    from agentd.inference.imagetext import files

    if files.is_switched_off():
        return "AGENTD_SIGHT has switched off the model that finds things by their look."
    if not files.is_here():
        return f"{files.REPOSITORY} ({files.SIZE_MB} MB, {files.LICENCE}) will be fetched on first need."
    _require(files.REPOSITORY, files.FILES, files.LICENCE, files.SIZE_MB, f"{_PULL} {files.NAME}")
    load().words.embed(_SAMPLE)
    return f"{files.REPOSITORY} works."


def _model(name: str, preset: Preset) -> str:
    from agentd.inference.local import open_model
    from agentd.inference.server.client import NO_ODDS, WITHOUT_ODDS, ServerModel

    files, pull = preset.files, f"{_PULL} {name}"
    repository = None if preset.server else files.repository
    if preset.name != TINY and (reason := shortage(preset)):
        raise _NoteError(f"A run would fall back to '{TINY}'.", reason)
    if repository:
        _require(repository, weight_names(files), files.licence, files.size_mb, pull)
    with closing(open_model(name)) as model:
        began = time.perf_counter()
        model.ask(Question("Is the sky blue?", 'root ::= "yes" | "no"'))
        detail = f"'{model.preset.name}' answered a question in {time.perf_counter() - began:.2f} s."
        if isinstance(model, ServerModel):
            detail += f" It has room for {model.preset.context:,} tokens."
            detail += f" {_try_pictures(model, detail)}"
            if not model.gives_odds:
                raise _NoteError(f"{detail} {NO_ODDS}", WITHOUT_ODDS)
    if repository and checksums.unknown(hub.repository_folder(repository), weight_names(files)):
        raise _NoteError(f"{detail} Its files have no checksum, so damage would not show.", f"Run: {pull}")
    return detail


def _try_pictures(model: Model, detail: str) -> str:
    """Some servers drop a picture without a word, so the answers have to be right."""
    import numpy as np

    remedy = "Use a model that takes pictures; llama-server needs its projector, as --mmproj."
    if not model.preset.vision:
        raise _NoteError(f"{detail} It takes no pictures, and will get the screen's text alone.", remedy)
    grammar = "root ::= " + " | ".join(f'"{name}"' for name in _COLOURS)
    for name in ("green", "blue"):
        picture = np.full((256, 256, 3), _COLOURS[name], np.uint8)
        if (said := model.ask(Question("What colour is this picture?", grammar, picture)).text) != name:
            raise _AmissError(f"{detail} It took a {name} picture for {said}, so it cannot see.", remedy)
    return "It sees pictures."


def _require(repository: str, names: Sequence[str], licence: str, size_mb: int | None, pull: str) -> None:
    folder = hub.repository_folder(repository)
    if damaged := checksums.damaged(folder, names):
        raise _AmissError(f"Damaged in {folder}: {', '.join(damaged)}.", f"To repair it, run: {pull}")
    if all((folder / name).is_file() for name in names):
        return
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not _can_write(nearest):
        raise _AmissError(
            f"{repository} is not here, and {nearest} cannot be written to.",
            "Set AGENTD_CACHE to another folder.",
        )
    free = shutil.disk_usage(nearest).free / hub.MEGABYTE
    size = "" if size_mb is None else f"{size_mb:,} MB, "
    raise _NoteError(
        f"{repository} ({size}licence: {licence}) is not here yet.",
        f"The first run downloads it to {folder}, where {free:,.0f} MB are free.",
    )


def _can_write(folder: Path) -> bool:
    return folder.is_dir() and os.access(folder, os.W_OK)


def _gpu() -> str:
    version, offload = _in_child(
        _TRY_LLAMA, "llama.cpp cannot be loaded", f"Run: {reinstall_llama()}"
    ).split()
    if offload != "True":
        raise _NoteError(
            f"llama-cpp-python {version} uses no GPU, which only a tiny model can do without.",
            f"For a card of any make, run: {llama_wheel('vulkan')}",
        )
    if not (cards := ", ".join(card.name for card in memory.cards())):
        raise _NoteError(
            f"llama-cpp-python {version} finds no graphics card with memory of its own.",
            f"Update the card's driver, or try --model {CAPABLE} on the built-in graphics.",
        )
    return f"llama-cpp-python {version} can put {memory.video_room_mb():,} MB on {cards}, beside a game."


def _in_child(code: str, failure: str, remedy: str) -> str:
    """The last line that it prints."""
    try:
        child = subprocess.run(
            [sys.executable, "-P", "-c", code],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=_CHILD_SECONDS,
        )
    except subprocess.TimeoutExpired as error:
        raise _AmissError(f"{failure} (it hung for {_CHILD_SECONDS} s).", remedy) from error
    if child.returncode == 0:
        return child.stdout.strip().rpartition("\n")[2]
    said = child.stderr.strip().splitlines() or [f"exit status {child.returncode}"]
    cause = said[-1] if "Traceback" in child.stderr else said[0]
    raise _AmissError(f"{failure} ({cause.rstrip('.'):.200}).", remedy)
