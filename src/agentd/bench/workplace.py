"""A benchmark's --out folder, in which it replaces only what it made itself."""

import json
import os
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from agentd.errors import UsageError
from agentd.folders import runs_folder, sole_use

RESULTS = "results.json"
_MADE = ".agentd-made"
"""Lists the names that each benchmark has taken."""


@contextmanager
def workplace(folder: Path, benchmark: str, names: Collection[str]) -> Iterator[None]:
    """`names` are the files and folders that the benchmark is about to write there."""
    with ExitStack() as stack:
        with writing(folder):
            folder.mkdir(parents=True, exist_ok=True)
            stack.enter_context(sole_use(folder))
            _take(folder, benchmark, names)
        yield


@contextmanager
def writing(folder: Path) -> Iterator[None]:
    """Explains a disk's refusal."""
    try:
        yield
    except OSError as error:
        raise UsageError(
            f"Cannot write {error.filename or folder}: {error.strerror}. "
            "Free some disk, or name another folder with --out."
        ) from error


def write_results(folder: Path, results: object) -> None:
    with writing(folder):
        (folder / RESULTS).write_text(json.dumps(results, indent=1), encoding="utf-8")


def _take(folder: Path, benchmark: str, names: Collection[str]) -> None:
    listing = folder / _MADE
    taken = listing.read_text("utf-8").splitlines() if listing.exists() else []
    new = [name for name in names if f"{benchmark} {name}" not in taken]
    default = folder.resolve() == runs_folder().with_name("bench").resolve() / benchmark
    if not default and (clash := [name for name in new if os.path.lexists(folder / name)]):
        raise UsageError(
            f"{folder / clash[0]} is not known to be from this benchmark, and would be overwritten. "
            "Move it, or name another folder with --out."
        )
    with listing.open("a", encoding="utf-8") as file:
        file.writelines(f"{benchmark} {name}\n" for name in new)
