"""The channel on Linux. Each test has a folder of its own, so that it cannot reach a real daemon."""

import json
import os
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from agentd.cli import control
from agentd.control import client, link_unix
from agentd.control.channel import serve
from agentd.control.client import ask
from agentd.control.link import NoDaemonError
from agentd.errors import AgentdError, UsageError
from agentd.run.state import Pause, RunState
from agentd.run.status import Status, StatusBoard


@pytest.fixture(autouse=True)
def folder(monkeypatch):
    with tempfile.TemporaryDirectory(dir="/tmp") as parent:
        Path(parent).chmod(0o755)
        monkeypatch.setattr(link_unix, "folder", lambda: Path(parent, "agentd"))
        monkeypatch.setenv("DISPLAY", ":1")
        yield link_unix.folder()


@pytest.fixture
def state():
    state = RunState()
    with serve(state, StatusBoard(state, Status(state="running", game="Игра")).read):
        yield state


def test_commands_change_the_state(state):
    assert ask("status")["game"] == "Игра"
    assert ask("pause")["state"] == "paused"
    state.set_pause(Pause.MOUSE)
    assert ask("resume")["state"] == "running"
    ask("stop")
    assert state.stop_reason == "Stopped by `agentd stop`."


def test_resume_says_what_still_pauses_the_run(state, capsys):
    state.set_pause(Pause.FOCUS)
    control.resume()
    assert "the game is not in front" in capsys.readouterr().out


def test_stop_says_when_the_daemon_has_not_ended(state, monkeypatch):
    monkeypatch.setattr(client, "_END_SECONDS", 0.1)
    with pytest.raises(AgentdError, match=f"has not ended.*{os.getpid()}"):
        control.stop()


def test_silent_and_broken_clients_stall_nothing(state, folder):
    junk = [b"", b'{"command"', b"\xff\xfe\n", b"[]\n", b'{"command": ["stop"]}\n', b"[" * 50_000 + b"\n"]
    with ExitStack() as stack:
        for message in junk:
            caller = stack.enter_context(socket.socket(socket.AF_UNIX))
            caller.connect(str(folder / ":1.sock"))
            caller.sendall(message)
            if message.endswith(b"\n"):
                assert "error" in json.loads(caller.recv(1000))
        assert ask("status")["state"] == "running"
    assert state.running


@pytest.mark.parametrize("name", [":1", ":1.0", "unix:1"])
def test_a_display_has_one_daemon_under_any_name(state, monkeypatch, name):
    monkeypatch.setenv("DISPLAY", name)
    with pytest.raises(UsageError, match=f"pid {os.getpid()}"), serve(RunState(), Status):
        pass
    assert ask("status")["game"] == "Игра"


def test_without_a_display_only_a_sole_daemon_is_addressed(state, monkeypatch):
    monkeypatch.setenv("DISPLAY", ":10")
    with pytest.raises(NoDaemonError, match="DISPLAY=:1 agentd"):
        ask("stop")
    with serve(RunState(), Status):
        monkeypatch.delenv("DISPLAY")
        with pytest.raises(UsageError, match="several displays"):
            ask("stop")
    assert state.running
    assert ask("status")["game"] == "Игра"


def test_a_killed_daemon_frees_the_display_though_its_child_lives(folder):
    daemon = f"""
import os, pathlib, subprocess
from agentd.control import link_unix
link_unix.folder = lambda: pathlib.Path({str(folder)!r})
door = link_unix.SocketDoor()
subprocess.Popen(["cat"], close_fds=False)
os.kill(os.getpid(), 9)
"""
    with subprocess.Popen([sys.executable, "-c", daemon], stdin=subprocess.PIPE) as process:
        assert process.wait() == -9
        assert (folder / ":1.sock").exists()
        with pytest.raises(NoDaemonError):
            ask("status")
        with serve(RunState(), Status):
            assert ask("status")["pid"] == os.getpid()


@pytest.mark.parametrize("fault", ["open", "link", "owner"])
def test_a_folder_that_is_not_ours_alone_is_refused(folder, tmp_path, fault):
    if fault == "link":
        folder.symlink_to(tmp_path)
    else:
        folder.mkdir(0o755 if fault == "open" else 0o700)
    if fault == "owner":
        if os.geteuid():
            pytest.skip("only root can give a folder away")
        os.chown(folder, 65534, -1)
    with pytest.raises(AgentdError, match="yours alone"), serve(RunState(), Status):
        pass
    with pytest.raises(AgentdError, match="yours alone"):
        ask("status")


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")
def test_another_user_cannot_connect(state, folder):
    stranger = f"""
import encodings.idna, os, socket
os.setgroups([]), os.setgid(65534), os.setuid(65534)
socket.socket(socket.AF_UNIX).connect({str(folder / ":1.sock")!r})
"""
    refused = subprocess.run([sys.executable, "-c", stranger], capture_output=True, text=True)
    assert "PermissionError: [Errno 13]" in refused.stderr


def command(folder, code, *arguments):
    """Its exit code, and the slow libraries that it loaded."""
    prologue = f"""
import atexit, pathlib, sys
from agentd.control import client
from agentd.control import link_unix
link_unix.folder = lambda: pathlib.Path({str(folder)!r})
slow = {{"numpy", "cv2", "filelock", "pydantic", "typer", "structlog"}}
atexit.register(lambda: print(*slow & set(sys.modules)))
"""
    result = subprocess.run(
        [sys.executable, "-c", prologue + code, *arguments], capture_output=True, text=True
    )
    return result.returncode, set(result.stdout.splitlines()[-1].split())


def test_the_commands_load_no_more_than_the_command_line_needs(state, folder):
    code, loaded = command(folder, "from agentd.cli import main; main()", "status")
    assert code == 0
    assert loaded <= {"typer", "structlog", "pydantic"}  # typer itself loads pydantic


def test_the_shortcut_loads_nothing_slow(state, folder, monkeypatch):
    shortcut = "client.shortcut(sys.argv[1:])"
    assert command(folder, shortcut, "stop", "--help") == (0, set())
    assert state.running
    assert command(folder, shortcut, "pause") == (0, set())
    assert state.pauses == [Pause.USER]
    monkeypatch.setenv("DISPLAY", ":2")
    assert command(folder, shortcut, "stop") == (4, set())
