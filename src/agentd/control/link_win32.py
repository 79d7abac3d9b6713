"""The channel on Windows: a named pipe for each session, which only its user can open, and only locally."""

# ruff: noqa: E402 - these imports exist only on Windows

import sys

assert sys.platform == "win32"

import _winapi
import ctypes
import os
import time
from contextlib import ExitStack, closing, suppress
from ctypes import byref, sizeof
from multiprocessing.connection import PipeConnection

from agentd.control.link import LONGEST_MESSAGE, NoDaemonError, already_running
from agentd.errors import AgentdError
from agentd.perception.windows.windll import BOOL, HANDLE, INT, POINTER, UINT, last_error, load

_WAIT_SECONDS = 5
_RETRY_SECONDS = 0.01
_BUFFER_BYTES = 65536
_REJECT_REMOTE_CLIENTS = 0x8
_NO_IMPERSONATION = 0x100000  # SECURITY_SQOS_PRESENT, at the anonymous level
_PROCESS_QUERY_LIMITED_INFORMATION = 0x1000
_TOKEN_QUERY = 0x8
_TOKEN_USER = 1

_KERNEL = {
    "GetNamedPipeClientProcessId": (BOOL, HANDLE, POINTER),
    "GetNamedPipeServerProcessId": (BOOL, HANDLE, POINTER),
    "LocalFree": (POINTER, POINTER),
    "ProcessIdToSessionId": (BOOL, UINT, POINTER),
}
_SECURITY = {
    "ConvertSidToStringSidW": (BOOL, POINTER, POINTER),
    "ConvertStringSecurityDescriptorToSecurityDescriptorW": (BOOL, ctypes.c_wchar_p, UINT, POINTER, POINTER),
    "GetTokenInformation": (BOOL, HANDLE, INT, POINTER, UINT, POINTER),
    "OpenProcessToken": (BOOL, HANDLE, UINT, POINTER),
}


class _SecurityAttributes(ctypes.Structure):
    _fields_ = (("length", UINT), ("descriptor", POINTER), ("inherit", BOOL))


class PipeLink:
    """Uses the connection for bytes alone: its `recv` would unpickle."""

    def __init__(self, handle: int, other_end: str) -> None:
        self._pipe: PipeConnection[bytes, bytes] = PipeConnection(handle)
        self._other_end = other_end

    @property
    def peer(self) -> int:
        pid, ask = UINT(), getattr(load("kernel32", _KERNEL), f"GetNamedPipe{self._other_end}ProcessId")
        _check(ask(self._pipe.fileno(), byref(pid)))
        return pid.value

    def send(self, message: bytes) -> None:
        self._pipe.send_bytes(message)

    def receive(self, seconds: float) -> bytes:
        if not self._pipe.poll(seconds):
            raise TimeoutError
        try:
            return self._pipe.recv_bytes(LONGEST_MESSAGE)
        except EOFError as error:
            raise ConnectionResetError from error

    def close(self) -> None:
        self._pipe.close()


class PipeDoor:
    def __init__(self) -> None:
        self._name = pipe_name()
        _refuse_a_second()  # Wine ignores the flag below, which decides between two that start together
        try:
            self._waiting = self._instance(_winapi.FILE_FLAG_FIRST_PIPE_INSTANCE)
        except OSError as error:
            _refuse_a_second()
            raise AgentdError(
                f"Cannot open the control channel {self._name} ({error}). End any other agentd and try again."
            ) from error

    def accept(self, seconds: float) -> PipeLink | None:
        if not self._has_client(seconds):
            return None
        # The next instance comes first: without any, the name would be free for a second daemon.
        connected, self._waiting = self._waiting, self._instance()
        return PipeLink(connected, "Client")

    def close(self) -> None:
        _winapi.CloseHandle(self._waiting)

    def _has_client(self, seconds: float) -> bool:
        try:
            pending = _winapi.ConnectNamedPipe(self._waiting, overlapped=True)
        except OSError as error:
            if error.winerror == _winapi.ERROR_NO_DATA:  # it has come and gone
                return True
            raise
        if _winapi.WaitForSingleObject(pending.event, round(seconds * 1000)) == _winapi.WAIT_OBJECT_0:
            return True
        pending.cancel()
        return pending.GetOverlappedResult(True)[1] == 0

    def _instance(self, flags: int = 0) -> int:
        attributes, descriptor = _SecurityAttributes(sizeof(_SecurityAttributes)), POINTER()
        convert = load("advapi32", _SECURITY).ConvertStringSecurityDescriptorToSecurityDescriptorW
        _check(convert(f"D:P(A;;GA;;;{user_of(os.getpid())})", 1, byref(descriptor), None))
        attributes.descriptor = descriptor
        try:
            return _winapi.CreateNamedPipe(
                self._name,
                _winapi.PIPE_ACCESS_DUPLEX | _winapi.FILE_FLAG_OVERLAPPED | flags,
                _winapi.PIPE_TYPE_MESSAGE | _winapi.PIPE_READMODE_MESSAGE | _REJECT_REMOTE_CLIENTS,
                _winapi.PIPE_UNLIMITED_INSTANCES,
                _BUFFER_BYTES,
                _BUFFER_BYTES,
                0,
                ctypes.addressof(attributes),
            )
        finally:
            load("kernel32", _KERNEL).LocalFree(descriptor)


def pipe_name() -> str:
    session = UINT()
    _check(load("kernel32", _KERNEL).ProcessIdToSessionId(os.getpid(), byref(session)))
    return rf"\\.\pipe\agentd-{user_of(os.getpid())}-{session.value}"


def connect() -> PipeLink:
    handle = _open(pipe_name())
    with ExitStack() as on_failure:
        link = on_failure.enter_context(closing(PipeLink(handle, "Server")))
        _winapi.SetNamedPipeHandleState(handle, _winapi.PIPE_READMODE_MESSAGE, None, None)
        # An elevated daemon may hide its owner. A request holds no secret, so that is no reason to give up.
        with suppress(PermissionError):
            if user_of(link.peer) != user_of(os.getpid()):
                raise AgentdError(f"Another user's process (pid {link.peer}) holds agentd's pipe. End it.")
        on_failure.pop_all()
    return link


def user_of(pid: int) -> str:
    """The SID."""
    security, token, text = load("advapi32", _SECURITY), HANDLE(), ctypes.c_wchar_p()
    with ExitStack() as handles:
        process = _winapi.OpenProcess(_PROCESS_QUERY_LIMITED_INFORMATION, False, pid)
        handles.callback(_winapi.CloseHandle, process)
        _check(security.OpenProcessToken(process, _TOKEN_QUERY, byref(token)))
        handles.callback(_winapi.CloseHandle, token.value or 0)
        user = (POINTER * 32)()  # starts with a pointer to the SID, which follows
        _check(security.GetTokenInformation(token, _TOKEN_USER, user, sizeof(user), byref(UINT())))
        _check(security.ConvertSidToStringSidW(user[0], byref(text)))
        handles.callback(load("kernel32", _KERNEL).LocalFree, text)
        return text.value or ""


def _refuse_a_second() -> None:
    with suppress(OSError, NoDaemonError), closing(connect()) as link:
        raise already_running(link.peer, "on this desktop")


def _open(name: str) -> int:
    access, deadline = _winapi.GENERIC_READ | _winapi.GENERIC_WRITE, time.perf_counter() + _WAIT_SECONDS
    flags = _winapi.FILE_FLAG_OVERLAPPED | _NO_IMPERSONATION
    while True:
        try:
            return _winapi.CreateFile(name, access, 0, _winapi.NULL, _winapi.OPEN_EXISTING, flags, 0)
        except FileNotFoundError as error:
            raise NoDaemonError(
                "No agentd is running on this desktop. Start one with `agentd run`."
            ) from error
        except OSError as error:
            if error.winerror != _winapi.ERROR_PIPE_BUSY or time.perf_counter() > deadline:
                raise
        time.sleep(_RETRY_SECONDS)


def _check(succeeded: int) -> None:
    if not succeeded:
        raise ctypes.WinError(last_error())
