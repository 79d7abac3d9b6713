"""Fetches model files from the Hugging Face hub, once. A download resumes, and is checked before use."""

import contextlib
import errno
import hashlib
import os
import re
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import filelock
import structlog

from agentd.errors import ModelError
from agentd.folders import cache_folder
from agentd.inference import checksums

CONNECT_TIMEOUT_S = 30
LOGGED_BAR_INTERVAL_S = 5
MEGABYTE = 1_000_000
REFUSALS = (401, 403, 404)
NOT_FOUND = 404
LISTED_FILES = 30
PART_FORMAT = 1


class _Remote(NamedTuple):
    name: str
    url: str
    size: int | None
    tag: str
    """Changes with the content. For a large file, it is the SHA-256."""

    def part(self, folder: Path) -> Path:
        """Where it grows. Named after the tag, so that the halves of two versions are never joined."""
        return folder / f"{self.name}.{hashlib.sha256(self.tag.encode()).hexdigest()[:8]}.part{PART_FORMAT}"


def repository_folder(repository: str) -> Path:
    return cache_folder() / "models" / repository.replace("/", "--")


def fetch(repository: str, names: Sequence[str], licence: str, repair: bool = False) -> list[Path]:
    folder = repository_folder(repository)
    return provide(folder, names, lambda wanted: download(repository, wanted, licence, folder), repair)


def provide(
    folder: Path, names: Sequence[str], make: Callable[[list[str]], None], repair: bool
) -> list[Path]:
    """The files' paths. Has those made that are missing and, to `repair`, those not known to be sound."""
    damaged = checksums.damaged(folder, names) if repair else []
    unknown = checksums.unknown(folder, names) if repair else []
    for name in damaged:
        structlog.get_logger().warning("replacing a damaged file", file=str(folder / name))
    if damaged or _missing(folder, names):
        with writing(folder):
            if wanted := damaged + _missing(folder, names):  # another process may have made them meanwhile
                make(wanted)
    try:
        if unknown := checksums.unknown(folder, unknown):
            with writing(folder):
                make(unknown)
    except ModelError as error:
        structlog.get_logger().warning("files without a checksum stay unchecked", reason=str(error))
    return [folder / name for name in names]


def _missing(folder: Path, names: Sequence[str]) -> list[str]:
    return [name for name in names if not (folder / name).is_file()]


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
    """A file that is there stays until a sound one has arrived. Call it while `writing`."""
    # The library reads these when it is first imported.
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    os.environ.setdefault("HF_HUB_VERBOSITY", "critical")
    import huggingface_hub as hub

    endpoint = os.environ.get("HF_ENDPOINT", "").rstrip("/") or None
    remotes = []
    for name in names:
        # This fails at once when offline, where a download would retry for half a minute.
        with _explained(repository, name):
            url = hub.hf_hub_url(repository, name, endpoint=endpoint)
            facts = hub.get_hf_file_metadata(url, timeout=CONNECT_TIMEOUT_S, endpoint=endpoint)
        remote = _Remote(name, url, facts.size, facts.etag or "")
        if checksums.matches(folder / name, remote.tag):
            checksums.record(folder, name, remote.tag)
            continue
        remotes.append(remote)
        for part in parts(folder / name):
            if part != remote.part(folder) or not remote.tag or part.stat().st_size > (remote.size or 0):
                part.unlink()
    if not remotes:
        return
    size = sum(remote.size or 0 for remote in remotes)
    here = sum(part.stat().st_size for remote in remotes for part in parts(folder / remote.name))
    require_space(folder, size - here)
    structlog.get_logger().info(
        "downloading a model",
        model=repository,
        size=f"{size / MEGABYTE:,.0f} MB",
        licence=licence,
        **({"resuming_from": f"{here / MEGABYTE:,.0f} MB"} if here else {}),
        notice=True,
    )
    for remote in remotes:
        with _explained(repository, remote.name):
            _receive(remote, remote.part(folder))
        checksums.record(folder, remote.name, _verified(repository, remote, remote.part(folder)))
        remote.part(folder).replace(folder / remote.name)


def parts(file: Path) -> list[Path]:
    """What interrupted downloads have left of this file."""
    pattern = re.compile(re.escape(file.name) + r"\.[0-9a-f]{8}\.part\d+")
    return [path for path in file.parent.glob("*.part*") if pattern.fullmatch(path.name)]


def _receive(remote: _Remote, part: Path) -> None:
    # The library's own `hf_hub_download` starts again from nothing in each process.
    from huggingface_hub.file_download import http_get
    from huggingface_hub.utils._headers import build_hf_headers

    part.parent.mkdir(parents=True, exist_ok=True)
    with part.open("ab") as file:
        if file.tell() != remote.size:
            http_get(
                remote.url,
                file,
                resume_size=file.tell(),
                headers=build_hf_headers(),
                expected_size=remote.size,
                displayed_filename=remote.name,
                tqdm_class=_bar(),
            )


def _verified(repository: str, remote: _Remote, part: Path) -> str:
    """Its checksum."""
    checksum = checksums.digest(part)
    sound = checksum == remote.tag or not re.fullmatch("[0-9a-f]{64}", remote.tag)
    if not sound or remote.size not in (None, part.stat().st_size):
        part.unlink()
        raise ModelError(
            f"{remote.name} from {repository} arrived damaged: its size or checksum is not the hub's. "
            "It has been deleted; run again to fetch it anew."
        )
    return checksum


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
        raise ModelError(f"Cannot download {name} from {repository}: {_cause(error, repository)}") from error


def _cause(error: Exception, repository: str) -> str:
    from huggingface_hub.errors import OfflineModeIsEnabled

    if isinstance(error, OfflineModeIsEnabled):
        return "HF_HUB_OFFLINE is set. Unset it for one run."
    status = getattr(getattr(error, "response", None), "status_code", None)
    if status == NOT_FOUND and (there := _gguf_files(repository)):
        return f"the hub has no such file. Name one of these in a preset file: {', '.join(there)}."
    if status in REFUSALS:
        return (
            f"the hub has no such file, or keeps it from you (HTTP {status}). "
            "Check the names in the preset; for a gated model, run `hf auth login`."
        )
    detail = f"HTTP {status}" if status else str(error).partition("\n")[0][:120] or type(error).__name__
    return f"the connection failed ({detail}). Check your internet connection and proxy, and try again."


def _gguf_files(repository: str) -> list[str]:
    from huggingface_hub import HfApi

    try:
        names = HfApi(os.environ.get("HF_ENDPOINT", "").rstrip("/") or None).list_repo_files(repository)
    except Exception:  # noqa: BLE001 - the listing only improves a message
        return []
    return [name for name in names if name.endswith(".gguf")][:LISTED_FILES]
