"""The `file` condition: what the game has written during the run."""

import contextlib
import glob
from collections.abc import Iterable, Mapping
from pathlib import Path

from agentd.agent.config.conditions import Condition
from agentd.agent.processes import expand

_CHUNK_BYTES = 1 << 20


class WrittenFiles:
    """Knows what the files were before the run, so that an old one proves nothing."""

    def __init__(self, conditions: Iterable[Condition], env: Mapping[str, str]) -> None:
        self._env = {name: glob.escape(value) for name, value in env.items()}
        patterns = {leaf.file for condition in conditions for leaf in condition.leaves() if leaf.file}
        self._before = {path: stamp for pattern in patterns for path, stamp in self._stamps(pattern).items()}

    def any(self, pattern: str, contains: str | None) -> bool:
        written = (path for path, stamp in self._stamps(pattern).items() if self._before.get(path) != stamp)
        return any(not contains or _contains(path, contains) for path in written)

    def _stamps(self, pattern: str) -> dict[Path, tuple[int, int]]:
        stamps = {}
        for name in glob.iglob(expand(pattern, self._env), recursive=True, include_hidden=True):  # noqa: PTH207
            with contextlib.suppress(OSError):  # games rename and lock their files while saving
                if (path := Path(name)).is_file():
                    status = path.stat()
                    stamps[path] = status.st_mtime_ns, status.st_size
        return stamps


def _contains(path: Path, text: str) -> bool:
    with contextlib.suppress(OSError), path.open("rb") as file:
        forms = [text.encode(), text.replace("\n", "\r\n").encode(), text.encode("utf-16-le")]
        overlap, tail = max(map(len, forms)), b""
        while chunk := file.read(_CHUNK_BYTES):
            if any(form in tail + chunk for form in forms):
                return True
            tail = chunk[-overlap:]
    return False
