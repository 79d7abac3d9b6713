"""The run folder."""

import asyncio
import contextlib
import json
import os
import sys
import tempfile
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any

import cv2
import structlog

from agentd.agent.events import Event
from agentd.errors import AgentdError, UsageError, is_disk_full
from agentd.folders import runs_folder
from agentd.perception.geometry import Image
from agentd.perception.grids import shown_marks
from agentd.perception.images import write_image
from agentd.perception.observation import Mark, Observation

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
_RESERVE, _RESERVE_BYTES = ".reserve", 65_536
_JPEG_QUALITY = 85


def mark_json(mark: Mark) -> dict[str, Any]:
    fields = {"id": mark.id, "box": list(mark.box), "text": mark.text, "kind": mark.kind.value}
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
    ) -> None:
        self._on_failure = on_failure
        self._room = frames_mb * 1_000_000
        self._pictures = 0
        self._latest: tuple[Observation, str | None] | None = None
        try:
            self.folder = _cleared(out) if out else _new_folder(name)
            (self.folder / _RESERVE).write_bytes(bytes(_RESERVE_BYTES))
            self._events = (self.folder / EVENTS).open("wb", buffering=0)
        except OSError as error:
            if is_disk_full(error):
                raise
            raise UsageError(f"Cannot write the run folder: {error}. Name another with --out.") from error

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

    async def view(self, seen: Observation | None) -> dict[str, Any] | None:
        """An observation as an event holds it. `image` is None once the frames have used up their room."""
        if seen is None:
            return None
        if self._latest is None or self._latest[0].frame.pixels is not seen.frame.pixels:
            self._latest = seen, await asyncio.to_thread(self._store, seen.frame.pixels)
        height, width = seen.frame.pixels.shape[:2]
        marks = [mark_json(mark) for mark in shown_marks(seen)]
        return {"image": self._latest[1], "size": [width, height], "scene": seen.scene.value, "marks": marks}

    def trim_game_log(self) -> None:
        """Keeps the end, which tells of a crash. On Windows the game would write on at its old offset."""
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
        draft = self.folder / f"{SUMMARY}.part"
        draft.write_text(json.dumps({"format": FORMAT, **summary}, indent=2) + "\n", encoding="utf-8")
        draft.replace(self.folder / SUMMARY)

    def finish(self, summary: dict[str, Any], last_frame: Image | None) -> None:
        self._events.close()
        try:
            (self.folder / _RESERVE).unlink(missing_ok=True)
            self.write_summary(summary)
            if last_frame is not None:
                write_image(self.folder / LAST_FRAME, last_frame)
        except OSError as error:
            with contextlib.suppress(OSError):
                (self.folder / LAST_FRAME).unlink()  # half a picture opens nowhere
            log.warning(f"The run folder is incomplete: {error}. Free some space.")

    def _store(self, pixels: Image) -> str | None:
        if self._room <= 0:
            return None
        data = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])[1].tobytes()
        self._room -= len(data)
        if self._room < 0:
            log.warning("No more frames are recorded: they have reached their limit. --record-mb raises it.")
            return None
        self._pictures += 1
        path = self.folder / FRAMES / f"{self._pictures:05}.jpg"
        try:
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(data)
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


def _cleared(folder: Path) -> Path:
    """An earlier run in that folder is replaced. Nothing else there is touched."""
    folder.mkdir(parents=True, exist_ok=True)
    ours = [folder / name for name in (EVENTS, SUMMARY, LAST_FRAME, GAME_LOG, REPORT)]
    frames = sorted((folder / FRAMES).glob("[0-9]" * 5 + ".jpg"))
    if not (folder / EVENTS).exists() and (clash := [path for path in ours + frames if path.exists()]):
        raise UsageError(
            f"{clash[0]} is not from a run, and would be overwritten. Name another folder with --out."
        )
    for path in ours + frames:
        path.unlink(missing_ok=True)
    return folder
