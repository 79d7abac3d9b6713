"""agentd's own helper processes: the model's, the overlay's and the key-release guard."""

import os
import subprocess
import sys
from collections.abc import Mapping
from typing import IO

_LAST_WORDS_BYTES = 2000


def module_command(module: str, *arguments: str) -> list[str]:
    """With -P, nothing is imported from the current folder."""
    return [sys.executable, "-P", "-m", module, *arguments]


def start_child(
    command: list[str], stderr: IO[bytes] | int, env: Mapping[str, str] | None = None, bufsize: int = -1
) -> subprocess.Popen[bytes]:
    """On two pipes, and out of reach of Ctrl+C and of a kill aimed at our process group."""
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
    return subprocess.Popen(
        command,
        bufsize,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=stderr,
        env=env,
        start_new_session=True,
        creationflags=flags,
    )


def last_words(stderr: IO[bytes]) -> str:
    """The last line in a child's file of errors."""
    stderr.seek(max(0, stderr.seek(0, os.SEEK_END) - _LAST_WORDS_BYTES))
    return "".join(stderr.read().decode(errors="replace").strip().splitlines()[-1:])
