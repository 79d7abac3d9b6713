"""Writes the run folder: the events, the frames and the summary."""

import asyncio
import contextlib
import itertools
import json
import os
import re
import stat
import sys
import tempfile
from collections.abc import Callable, Iterable
from datetime import datetime
from pathlib import Path
from typing import Any

import cv2
import structlog

from agentd.errors import AgentdError, UsageError, is_disk_full
from agentd.folders import LOCK, private, runs_folder, sole_use, write_private
from agentd.perception.geometry import Image
from agentd.perception.grids import shown_marks
from agentd.perception.images import write_image
from agentd.perception.observation import Kind, Mark, Observation
from agentd.run.events import Event
from agentd.run.privacy import Privacy

log = structlog.get_logger()

FORMAT = 1
EVENTS, SUMMARY, LAST_FRAME, GAME_LOG, REPORT, FRAMES = (
    "events.jsonl",
    "summary.json",
    "last.png",
    "game.log",
    "report.html",
    "frames",
)
MAX_EVENT_BYTES = 500_000_000
MAX_GAME_LOG_BYTES = 100_000_000
# Given back at the end, so that the summary can be written even on a full disk.
_RESERVE, _RESERVE_BYTES = ".agentd-reserve", 65_536
_DRAFT = ".agentd-draft"
_HEAD_BYTES = 8_000_000
_FRAME_NAME = re.compile(rb'"image": "(frames/\d+\.jpg)"')
_WRITTEN_AFTER = {b'"event": "launched"': GAME_LOG, b'"event": "attached"': LAST_FRAME}
_JPEG_QUALITY = 85
_COVER = 128, 128, 128


def mark_json(mark: Mark) -> dict[str, Any]:
    fields: dict[str, Any] = {
        "id": mark.id,
        "box": list(mark.box),
        "text": mark.text,
        "kind": mark.kind.value,
    }
    if mark.kind is Kind.THING:
        fields |= {"part": mark.part, "track": [list(point) for point in mark.track]}
    return fields | {
        "state": mark.state,
        "symbol": mark.looks.symbol,
        "colour": mark.looks.colour,
        "confidence": round(float(mark.confidence), 3),
    }


class RunRecord:
    def __init__(
        self,
        out: Path | None,
        name: str,
        frames_mb: float,
        on_failure: Callable[[AgentdError], None] | None = None,
        privacy: Privacy | None = None,
    ) -> None:
        self._privacy = privacy or Privacy()
        self._on_failure = on_failure
        self._room = frames_mb * 1_000_000
        self._latest: tuple[Observation, str | None] | None = None
        try:
            with contextlib.ExitStack() as stack:
                self.folder = out or _new_folder(name)
                self.folder.mkdir(stat.S_IRWXU, parents=True, exist_ok=True)
                stack.enter_context(sole_use(self.folder))
                clear(self.folder)
                _shut_others_out(self.folder)
                write_private(self.folder / _RESERVE, bytes(_RESERVE_BYTES))
                self._events = stack.enter_context(open(self.folder / EVENTS, "xb", 0, opener=private))
                self._held = stack.pop_all()
        except OSError as error:
            if is_disk_full(error):
                raise
            raise UsageError(f"Cannot write the run folder: {error}. Name another with --out.") from error
        self._frame_paths = (self.folder / FRAMES / f"{number:05}.jpg" for number in itertools.count(1))

    def write_event(self, event: Event) -> None:
        if self._events.closed:
            return
        if (size := self._events.tell()) > MAX_EVENT_BYTES:
            self._events.close()
            log.warning(f"No more events are recorded: they have reached {MAX_EVENT_BYTES // 10**6} MB.")
            return
        line = (json.dumps(event, default=str) + "\n").encode()
        try:
            while line:
                line = line[self._events.write(line) :]
        except OSError as error:
            with contextlib.suppress(OSError):
                self._events.truncate(size)  # half a line would spoil the file
            self._events.close()
            if self._on_failure is None:
                raise
            self._on_failure(
                AgentdError(f"Cannot write {self.folder / EVENTS}: {error.strerror}. Free some space.")
            )

    def keep_private(self, texts: Iterable[str]) -> None:
        self._privacy.expect(texts)

    def conceal_again(self) -> None:
        """Rewrites the summary and the events so far, once more of their text is known to be private."""
        with contextlib.suppress(OSError, ValueError):  # a full disk is reported by the next event
            self.write_summary(json.loads((self.folder / SUMMARY).read_bytes()))
            lines = (self.folder / EVENTS).read_bytes().splitlines()
            self._events.truncate(self._events.seek(0))
            for line in lines:
                self.write_event(self._privacy.conceal(json.loads(line)))

    async def view(self, seen: Observation | None) -> dict[str, Any] | None:
        """An observation as an event holds it. `image` is None once the frames have used up their room."""
        if seen is None:
            return None
        if self._latest is None or self._latest[0].frame.pixels is not seen.frame.pixels:
            self._latest = seen, await asyncio.to_thread(self._store, seen)
        height, width = seen.frame.pixels.shape[:2]
        marks = [mark_json(mark) for mark in shown_marks(seen)]
        return {"image": self._latest[1], "size": [width, height], "scene": seen.scene.value, "marks": marks}

    def trim_game_log(self) -> None:
        """Cuts a long log down to its end. Not on Windows, where the game would keep its old offset."""
        with contextlib.suppress(OSError):
            path = self.folder / GAME_LOG
            if sys.platform != "win32" and path.stat().st_size > MAX_GAME_LOG_BYTES:
                with path.open("r+b") as file:
                    file.seek(-(MAX_GAME_LOG_BYTES // 100), os.SEEK_END)
                    end = file.read(MAX_GAME_LOG_BYTES // 100)
                    file.seek(0)
                    file.write(b"[agentd dropped the earlier output]\n" + end)
                    file.truncate()

    def write_summary(self, summary: dict[str, Any]) -> None:
        (draft := self.folder / _DRAFT).unlink(missing_ok=True)
        write_private(
            draft,
            (json.dumps({"format": FORMAT, **self._privacy.conceal(summary)}, indent=2) + "\n").encode(),
        )
        draft.replace(self.folder / SUMMARY)

    def finish(
        self, summary: dict[str, Any], last_frame: Image | None, seen: Observation | None = None
    ) -> None:
        """`seen` is the latest reading of the screen."""
        self._events.close()
        try:
            (self.folder / _RESERVE).unlink(missing_ok=True)
            self.write_summary(summary)
            if last_frame is not None:
                (self.folder / LAST_FRAME).touch(0o600)
                write_image(self.folder / LAST_FRAME, self._covered(last_frame, seen))
            self._blank_game_log()
        except OSError as error:
            with contextlib.suppress(OSError):
                (self.folder / LAST_FRAME).unlink()  # half a picture opens nowhere
            log.warning(f"The run folder is incomplete: {error}. Free some space.")
        finally:
            self.close()

    def close(self) -> None:
        """Frees the folder for another run."""
        self._held.close()

    def _covered(self, pixels: Image, seen: Observation | None) -> Image:
        """The picture, with the labels that show typed text painted over."""
        boxes = [mark.box for mark in seen.marks if self._privacy.echoes(mark.text)] if seen else []
        pixels = pixels.copy() if boxes else pixels
        for x0, y0, x1, y1 in boxes:
            cv2.rectangle(pixels, (x0, y0), (x1, y1), _COVER, cv2.FILLED)
        return pixels

    def _blank_game_log(self) -> None:
        with contextlib.suppress(OSError), (self.folder / GAME_LOG).open("r+b") as file:
            while lines := b"".join(file.readlines(_HEAD_BYTES)):
                if (blanked := self._privacy.blank(lines)) != lines:
                    file.seek(-len(lines), os.SEEK_CUR)
                    file.write(blanked)

    def _store(self, seen: Observation) -> str | None:
        if self._room <= 0:
            return None
        pixels = self._covered(seen.frame.pixels, seen)
        data = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])[1].tobytes()
        self._room -= len(data)
        if self._room < 0:
            log.warning("No more frames are recorded: they have reached their limit. --record-mb raises it.")
            return None
        path = next(path for path in self._frame_paths if not os.path.lexists(path))
        log.debug("frame", image=f"{FRAMES}/{path.name}")  # so it is known as ours, even if we are killed now
        try:
            path.parent.mkdir(stat.S_IRWXU, exist_ok=True)
            write_private(path, data)
        except OSError as error:
            self._room = 0
            with contextlib.suppress(OSError):
                path.unlink()
            log.warning(f"No more frames are recorded: {error.strerror}.")
            return None
        return f"{FRAMES}/{path.name}"


def _new_folder(name: str) -> Path:
    runs_folder().mkdir(parents=True, exist_ok=True)
    safe = "".join(character if character.isalnum() else "-" for character in name)[:40]
    return Path(tempfile.mkdtemp(prefix=f"{datetime.now():%Y%m%d-%H%M%S}-{safe}-", dir=runs_folder()))


def clear(folder: Path) -> None:
    """Deletes the run that was recorded there, and nothing else. Refuses where other files are in the way."""
    ours = _files_of_run(folder)
    for name in (EVENTS, SUMMARY, LAST_FRAME, GAME_LOG, REPORT):
        if (folder / name).is_symlink() or ((folder / name).exists() and name not in ours):
            raise UsageError(
                f"{folder / name} is not from a run, and would be overwritten. "
                "Name another folder with --out."
            )
    for name in (*sorted(ours, key=lambda name: name in (EVENTS, SUMMARY)), _RESERVE, _DRAFT):
        (folder / name).unlink(missing_ok=True)  # those two last, as they tell whose the rest is
    with contextlib.suppress(OSError):
        if any(name.startswith(FRAMES) for name in ours):
            (folder / FRAMES).rmdir()


def is_report(path: Path) -> bool:
    """Whether `agentd report` wrote this file."""
    with contextlib.suppress(OSError), path.open("rb") as file:
        return " · agentd</title>".encode() in file.read(_HEAD_BYTES)
    return False


def _files_of_run(folder: Path) -> set[str]:
    """The files that a run wrote here. They are known by their content, since their names are common."""
    ours = {REPORT} if is_report(folder / REPORT) else set()
    if {"format", "outcome", "reason", "game", "model"} <= _first_object(folder / SUMMARY, whole=True).keys():
        ours.add(SUMMARY)
    first = _first_object(folder / EVENTS)
    started = first.get("event") == "run_started" and {"format", "game", "model"} <= first.keys()
    if (started or SUMMARY in ours) and {"event", "level", "time"} <= first.keys():
        ours.add(EVENTS)
        with (folder / EVENTS).open("rb") as lines:
            for line in lines:
                ours.update(name.decode() for name in _FRAME_NAME.findall(line))
                ours.update(name for event, name in _WRITTEN_AFTER.items() if event in line)
    if ours - {REPORT} or (folder / _RESERVE).exists():  # it ended before anything went into them
        ours |= {n for n in (EVENTS, GAME_LOG) if (folder / n).is_file() and not (folder / n).stat().st_size}
    return ours


def _first_object(path: Path, whole: bool = False) -> dict[str, Any]:
    if path.is_file():
        with contextlib.suppress(ValueError, RecursionError), path.open("rb") as file:
            value = json.loads(file.read(_HEAD_BYTES) if whole else file.readline(_HEAD_BYTES))
            return value if isinstance(value, dict) else {}
    return {}


def _shut_others_out(folder: Path) -> None:
    """Makes an empty folder private. One with other things in it keeps the user's own permissions."""
    with contextlib.suppress(OSError):
        if all(path.name == LOCK for path in folder.iterdir()) and not folder.stat().st_mode & stat.S_ISVTX:
            folder.chmod(folder.stat().st_mode & stat.S_IRWXU)
