"""Starts a game's process, and learns how one ended even when it is not our child."""

import contextlib
import ctypes
import os
import re
import secrets
import shutil
import struct
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

import psutil

from agentd.config.tasks import Launch
from agentd.errors import GameLostError, is_disk_full
from agentd.folders import private

# Debian keeps games here, and leaves these off root's PATH.
_GAME_FOLDERS = ("/usr/games", "/usr/local/games")
_PR_SET_CHILD_SUBREAPER = 36
_PIDFD_GET_INFO, _PIDFD_INFO_EXIT, _PIDFD_INFO_SIZE = 0xC040FF0B, 8, 64
_TERM_GRACE_S = 2
_OURSELVES = "agentd"  # as a command: this very installation, which need not be on the PATH
MARK = "AGENTD_LAUNCH"
"""A variable by which a launch's processes are known, however they part from their parent."""
OURS = secrets.token_hex(8)


def expand(text: str, env: Mapping[str, str]) -> str:
    """Fills in ~, $NAME, ${NAME} and %NAME% from that environment. Unknown names stay."""
    if text == "~" or text.startswith(("~/", "~\\")):
        text = env.get("USERPROFILE" if sys.platform == "win32" else "HOME", str(Path.home())) + text[1:]

    def value(found: re.Match[str]) -> str:
        name = found[1] or found[2] or found[3]
        return env.get(name, env.get(name.upper(), found[0]))

    return re.sub(r"\$(\w+)|\$\{(\w+)\}|%(\w+)%", value, text)


def environment(launch: Launch | None) -> dict[str, str]:
    added = launch.env if launch else {}
    return {**os.environ, **{name: expand(value, os.environ) for name, value in added.items()}}


def program_folders(env: Mapping[str, str]) -> list[str]:
    return [*env.get("PATH", os.defpath).split(os.pathsep), *_GAME_FOLDERS]


def find_program(launch: Launch) -> str:
    if launch.command[0] == _OURSELVES:
        return sys.executable
    env = environment(launch)
    name = expand(launch.command[0], env)
    program = shutil.which(name, path=os.pathsep.join(program_folders(env)))
    if program is None:
        raise GameLostError(
            f"Cannot start the game: there is no program '{name}'. "
            "Install it, correct launch.command, or start the game yourself."
        )
    return program


def start_folder(launch: Launch, as_explorer: bool) -> str | Path | None:
    """Explorer starts a program in its own folder, and many games look for their files there."""
    env = environment(launch)
    if launch.cwd:
        return expand(launch.cwd, env)
    program = Path(expand(launch.command[0], env))
    relative = (word for word in launch.command[1:] if not Path(word).is_absolute())
    needs_ours = any(map(os.path.exists, relative))  # as an interpreter does, for its script
    return program.parent if as_explorer and program.is_absolute() and not needs_ours else None


def start(launch: Launch, log_path: Path) -> subprocess.Popen[bytes]:
    """In a session of its own, so that Ctrl+C and our exit leave the game alone."""
    env, flags = environment(launch) | {MARK: OURS}, 0
    module = ["-P", "-m", _OURSELVES] if launch.command[0] == _OURSELVES else []
    if sys.platform == "linux":
        # What a launcher leaves behind becomes our child, so we see how it ends.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    elif sys.platform == "win32":
        flags = subprocess.CREATE_NEW_PROCESS_GROUP
    try:
        with open(log_path, "ab", opener=private) as output:
            return subprocess.Popen(
                [find_program(launch), *module, *launch.command[1:]],
                cwd=start_folder(launch, sys.platform == "win32"),
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
                creationflags=flags,
            )
    except OSError as error:
        if is_disk_full(error):
            raise
        raise GameLostError(f"Cannot start the game: {error}. Correct [launch] in the config.") from error


def family(pid: int) -> list[psutil.Process]:
    """The living processes that a launch led to."""
    members: list[psutil.Process] = []
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error, OSError):
            related = process.pid == pid or pid in (parent.pid for parent in process.parents())
            if sys.platform != "win32":
                related = related or os.getsid(process.pid) == pid
            if related and process.status() != psutil.STATUS_ZOMBIE:
                members.append(process)
    return members


def end(processes: list[psutil.Process]) -> None:
    for process in processes:
        with contextlib.suppress(psutil.Error):
            process.terminate()
    for process in psutil.wait_procs(processes, timeout=_TERM_GRACE_S)[1]:
        with contextlib.suppress(psutil.Error):
            process.kill()


class Watched:
    """Any process. A handle keeps its exit status readable, where the system allows."""

    def __init__(self, pid: int) -> None:
        self.pid = pid
        self.status: int | None = None
        self._handle: int | None = None
        self._process: psutil.Process | None = None
        with contextlib.suppress(psutil.Error, OSError):
            self._process = psutil.Process(pid)
            if sys.platform == "win32":
                import _winapi

                self._handle = _winapi.OpenProcess(0x1000, False, pid)  # query limited information
            elif sys.platform == "linux":
                self._handle = os.pidfd_open(pid)

    def alive(self) -> bool:
        with contextlib.suppress(psutil.Error):
            if (
                self._process
                and self._process.is_running()
                and self._process.status() != psutil.STATUS_ZOMBIE
            ):
                return True
        if self.status is None and self._process:
            self.status = self._read_status()
        return False

    def close(self) -> None:
        handle, self._handle = self._handle, None
        if handle is None:
            return
        if sys.platform == "win32":
            import _winapi

            _winapi.CloseHandle(handle)
        else:
            os.close(handle)

    def _read_status(self) -> int | None:
        if sys.platform == "win32":
            import _winapi

            return None if self._handle is None else _winapi.GetExitCodeProcess(self._handle)
        import fcntl

        with contextlib.suppress(OSError, ValueError):  # a zombie still shows its status
            return os.waitstatus_to_exitcode(int(Path(f"/proc/{self.pid}/stat").read_bytes().split()[-1]))
        if self._handle is not None:
            with contextlib.suppress(OSError):  # from Linux 6.15 on, a reaped process does too
                info = bytearray(struct.pack("Q", _PIDFD_INFO_EXIT).ljust(_PIDFD_INFO_SIZE, b"\0"))
                fcntl.ioctl(self._handle, _PIDFD_GET_INFO, info)
                known, status = struct.unpack("Q52xi", info)
                return os.waitstatus_to_exitcode(status) if known & _PIDFD_INFO_EXIT else None
        return None
