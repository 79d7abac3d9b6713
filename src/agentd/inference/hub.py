"""Fetches model files from the Hugging Face hub, once."""

import contextlib
import errno
import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import filelock
import structlog

from agentd.errors import ModelError
from agentd.folders import cache_folder

CONNECT_TIMEOUT_S = 30
LOGGED_BAR_INTERVAL_S = 5
MEGABYTE = 1_000_000
REFUSALS = (401, 403, 404)


def repository_folder(repository: str) -> Path:
    return cache_folder() / "models" / repository.replace("/", "--")


def fetch(repository: str, names: Sequence[str], licence: str) -> list[Path]:
    """The files' paths. Opens no connection when they are all there."""
    folder = repository_folder(repository)
    if not all((folder / name).is_file() for name in names):
        with writing(folder):
            download(repository, names, licence, folder)
    return [folder / name for name in names]


@contextlib.contextmanager
def writing(folder: Path) -> Iterator[None]:
    """Makes this process the folder's only writer, and explains a disk's refusal."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(folder / "writing.lock")
        try:
            lock.acquire(timeout=0)
        except filelock.Timeout:
            structlog.get_logger().info(
                "waiting for another agentd to fetch the model", folder=str(folder), notice=True
            )
            lock.acquire()
        try:
            yield
        finally:
            lock.release()
    except OSError as error:
        raise ModelError(
            f"Cannot write model files to {folder}: {error.strerror or error}. "
            "Make room there, or set AGENTD_CACHE to another folder."
        ) from error


def download(repository: str, names: Sequence[str], licence: str, folder: Path) -> None:
    """Fetches those files that the folder lacks. Call it while `writing`."""
    missing = [name for name in names if not (folder / name).is_file()]
    if not missing:
        return
    # The library reads these when it is first imported.
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    os.environ.setdefault("HF_HUB_VERBOSITY", "critical")
    import huggingface_hub as hub

    for abandoned in folder.rglob("*.incomplete"):
        abandoned.unlink()
    endpoint = os.environ.get("HF_ENDPOINT", "").rstrip("/") or None
    size = 0
    for name in missing:
        # This fails at once when offline, where a download would retry for half a minute.
        with _explained(repository, name):
            url = hub.hf_hub_url(repository, name, endpoint=endpoint)
            size += hub.get_hf_file_metadata(url, timeout=CONNECT_TIMEOUT_S, endpoint=endpoint).size or 0
    require_space(folder, size)
    structlog.get_logger().info(
        "downloading a model",
        model=repository,
        size=f"{size / MEGABYTE:,.0f} MB",
        licence=licence,
        notice=True,
    )
    for name in missing:
        with _explained(repository, name):
            hub.hf_hub_download(repository, name, local_dir=folder, endpoint=endpoint, tqdm_class=_bar())


def _bar() -> Any:
    """The library's progress bar, which would hide itself when stderr is not a terminal."""
    from huggingface_hub.utils.tqdm import tqdm

    class Bar(tqdm):
        def __init__(self, **settings: Any) -> None:
            if not sys.stderr.isatty():
                settings |= {"disable": False, "mininterval": LOGGED_BAR_INTERVAL_S}
            super().__init__(**settings)  # type: ignore[no-untyped-call]

    return Bar


def require_space(folder: Path, size: int) -> None:
    if (free := shutil.disk_usage(folder).free) < size:
        raise OSError(
            errno.ENOSPC, f"{size / MEGABYTE:,.0f} MB are needed and {free / MEGABYTE:,.0f} are free"
        )


@contextlib.contextmanager
def _explained(repository: str, name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The hub's HTTP client, and so its errors, differ between versions.
        if isinstance(error, OSError) and error.errno in (
            errno.ENOSPC,
            errno.EFBIG,
            errno.EACCES,
            errno.EROFS,
        ):
            raise
        raise ModelError(f"Cannot download {name} from {repository}: {_cause(error)}") from error


def _cause(error: Exception) -> str:
    from huggingface_hub.errors import OfflineModeIsEnabled

    if isinstance(error, OfflineModeIsEnabled):
        return "HF_HUB_OFFLINE is set. Unset it for one run."
    status = getattr(getattr(error, "response", None), "status_code", None)
    if status in REFUSALS:
        return (
            f"the hub has no such file, or keeps it from you (HTTP {status}). "
            "Check the names in the preset; for a gated model, run `hf auth login`."
        )
    detail = f"HTTP {status}" if status else str(error).partition("\n")[0][:120] or type(error).__name__
    return f"the connection failed ({detail}). Check your internet connection and proxy, and try again."
