"""The channel and the display's hold on Windows. The key and mouse tests are those of X11."""

import ctypes
import json
import os
import subprocess
import sys
from contextlib import ExitStack, closing

import pytest

if sys.platform != "win32":
    pytest.skip("these need Windows, or Wine", allow_module_level=True)

from agentd.actuation.keys import SCAN_CODES
from agentd.control import link_win32
from agentd.control.awake import display_awake
from agentd.control.channel import serve
from agentd.control.client import ask
from agentd.control.hotkeys_win32 import virtual_key
from agentd.control.link import NoDaemonError, connect
from agentd.errors import UsageError
from agentd.perception.windows.windll import BOOL, HANDLE, INT, POINTER, UINT, load
from agentd.run.state import RunState
from agentd.run.status import Status, StatusBoard
from tests.control.conftest import screen  # noqa: F401
from tests.control.test_hotkeys import *  # noqa: F403
from tests.control.test_takeover import *  # noqa: F403
from tests.support.probe import Probe
from tests.support.runs import agentd

DAEMON = """
import os, time
from agentd.control.channel import serve
from agentd.run.state import RunState
from agentd.run.status import Status
state = RunState()
with serve(state, Status):
    print(os.getpid(), flush=True)
    while not state.stop_reason:
        time.sleep(0.02)
"""


@pytest.fixture
def state():
    state = RunState()
    with serve(state, StatusBoard(state, Status(state="running", game="Игра")).read):
        yield state


@pytest.fixture
def daemon():
    with subprocess.Popen([sys.executable, "-c", DAEMON], stdout=subprocess.PIPE) as process:
        try:
            yield process, int(process.stdout.readline())
        finally:
            process.kill()


def test_commands_change_the_state_despite_silent_and_broken_clients(state):
    with ExitStack() as stack:
        connect().close()
        stack.enter_context(closing(connect()))
        broken = stack.enter_context(closing(connect()))
        broken.send(b"\xff\xfe")
        assert "error" in json.loads(broken.receive(10))
        for _ in range(20):
            assert ask("pause")["state"] == "paused"
            assert ask("resume")["state"] == "running"
    assert ask("stop")["game"] == "Игра"
    assert state.stop_reason


def test_the_pipe_admits_only_its_user(state):
    security = load(
        "advapi32",
        {
            "GetSecurityInfo": (UINT, HANDLE, INT, UINT, *[POINTER] * 5),
            "GetAce": (BOOL, POINTER, UINT, POINTER),
            "ConvertSidToStringSidW": (BOOL, POINTER, POINTER),
        },
    )
    rules, descriptor, rule, sid, admitted = POINTER(), POINTER(), POINTER(), ctypes.c_wchar_p(), []
    with closing(connect()) as link:
        places = None, None, ctypes.byref(rules), None, ctypes.byref(descriptor)
        assert security.GetSecurityInfo(link._pipe.fileno(), 6, 4, *places) == 0  # a kernel object's DACL
    while security.GetAce(rules, len(admitted), ctypes.byref(rule)):
        assert security.ConvertSidToStringSidW(rule.value + 8, ctypes.byref(sid))
        admitted.append(sid.value)
    assert admitted == [link_win32.user_of(os.getpid())]


def test_a_second_daemon_is_refused_until_the_first_is_killed(daemon):
    process, pid = daemon
    with pytest.raises(UsageError, match=f"pid {pid}"), serve(RunState(), Status):
        pass
    process.kill()
    process.wait()
    with pytest.raises(NoDaemonError):
        ask("status")
    with serve(RunState(), Status):
        assert ask("status")["pid"] == os.getpid()


def test_the_stop_command_waits_for_the_end(daemon):
    assert agentd("stop", input="").returncode == 0
    assert daemon[0].poll() == 0
    assert agentd("status", input="").returncode == 4


def test_every_key_can_be_a_stop_key():
    names = {virtual_key(name): name for name in reversed(SCAN_CODES)}
    twins = {name: twin for name in SCAN_CODES if (twin := names[virtual_key(name)]) != name}
    assert twins == {"numenter": "enter"}


def test_the_display_is_required_only_meanwhile():
    continuous, display_required = 0x80000000, 0x2
    exchange = load("kernel32", {"SetThreadExecutionState": (UINT, UINT)}).SetThreadExecutionState
    with display_awake():
        assert exchange(continuous | display_required) & display_required
    assert not exchange(continuous) & display_required


def test_init_and_doctor_see_the_desktop(tmp_path):
    environment = {**os.environ, "AGENTD_CONFIG": str(tmp_path), "AGENTD_CACHE": str(tmp_path)}
    with closing(Probe("Гонки 2.1")):
        assert agentd("init", "--window", "Гонки 2", env=environment, input="").returncode == 0
        report = json.loads(agentd("doctor", "--json", env=environment, input="").stdout)
    assert 'title = "Гонки"\n' in (tmp_path / "games" / "гонки.toml").read_text(encoding="utf-8")
    working = {check["name"] for check in report["checks"] if check["level"] == "ok"}
    assert working >= {"display", "capture", "input", "stop key", "overlay", "text"}, report
