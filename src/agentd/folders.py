"""Where agentd keeps things on this computer."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

from agentd.errors import UsageError

LOCK = ".agentd-lock"


def cache_folder() -> Path:
    """Models and whatever else can be fetched again."""
    return Path(os.environ.get("AGENTD_CACHE") or platformdirs.user_cache_dir("agentd", appauthor=False))


def config_folder() -> Path:
    """The user's own game configs and calibrations."""
    return Path(os.environ.get("AGENTD_CONFIG") or platformdirs.user_config_dir("agentd", appauthor=False))


def runs_folder() -> Path:
    """Run folders, where `--out` names no other place."""
    return platformdirs.user_state_path("agentd", appauthor=False) / "runs"


def private(path: str, flags: int) -> int:
    """An `opener` whose new files only the user can read."""
    return os.open(path, flags, 0o600)


def write_private(path: Path, data: bytes) -> None:
    """Raises FileExistsError rather than replace a file."""
    with open(path, "xb", opener=private) as file:
        file.write(data)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft to write, which then takes the path's place. No reader ever finds half a file."""
    draft = path.with_name(f".agentd-{os.getpid()}-{path.name}")
    try:
        draft.unlink(missing_ok=True)  # a killed process may have had our number
        yield draft
        draft.replace(path)
    finally:
        with suppress(OSError):
            draft.unlink()


@contextmanager
def sole_use(folder: Path) -> Iterator[None]:
    """Refuses a folder that a living agentd is writing to. The system frees that of a killed one."""
    import filelock

    lock = filelock.FileLock(folder / LOCK, timeout=0, mode=0o600, thread_local=False)
    try:
        lock.acquire()
    except filelock.Timeout as error:
        raise UsageError(
            f"Another run or benchmark is using {folder}. Wait for it, or name another folder with --out."
        ) from error
    try:
        yield
    finally:
        with suppress(OSError):  # first, or it could be the next holder's; on Windows the release does it
            (folder / LOCK).unlink()
        lock.release()
