"""Imports the runtime once, then forks a trial for each request: one line of JSON in, one line out.

It must never use the runtime itself, since the children of a process that has started its threads hang.
"""

from __future__ import annotations

import contextlib
import ctypes
import gc
import json
import os
import shutil
import signal
import socket
import sys
import threading
import time
import traceback
from typing import Any, NoReturn

from . import trial
from .native import throw_slots
from .record import Record, scratch_file
from .tracing import SCRIPT

_PR_SET_DUMPABLE, _PR_SET_CHILD_SUBREAPER = 4, 36
_GRACE_SECONDS = 3  # for a dying trial to write its stacks
_libc = ctypes.CDLL(None)


def _become_trial(record: Record, request: dict[str, Any], after_fork: str) -> NoReturn:
    exit_code = 1
    try:
        os.setsid()
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGCHLD])
        _libc.prctl(_PR_SET_DUMPABLE, 1)
        if request["fresh"]:
            arguments = [json.dumps(record.fds), str(scratch_file(json.dumps(request).encode()))]
            os.environ.update(request.get("variables", {}))
            os.execv(sys.executable, [sys.executable, "-m", trial.__name__, *arguments])
        exec(after_fork, {})
        exit_code = trial.run(record, request)
        threading._shutdown()  # type: ignore[attr-defined]
        sys.stdout.flush()
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(exit_code)


def _await_end(pid: int, record: Record, timeout: float) -> dict[str, Any]:
    deadline, maps, timed_out = time.monotonic() + timeout, "", False
    while True:
        done, status = os.waitpid(pid, os.WNOHANG | os.WUNTRACED)
        if done and not os.WIFSTOPPED(status):
            break
        if done and record.signal:
            with contextlib.suppress(OSError), open(f"/proc/{pid}/maps", errors="replace") as file:
                maps = file.read()
            os.kill(pid, signal.SIGCONT)
            deadline = time.monotonic() + _GRACE_SECONDS
        elif time.monotonic() < deadline:
            signal.sigtimedwait([signal.SIGCHLD], 0.02)
        else:
            # An abort first, to learn where it hangs.
            dying = record.signal  # read before our own signal can set it
            os.kill(pid, signal.SIGKILL if timed_out or dying else signal.SIGABRT)
            timed_out = timed_out or not dying
            deadline = time.monotonic() + _GRACE_SECONDS
    signalled = os.WIFSIGNALED(status)
    return {
        **record.read(maps),
        "timed_out": timed_out,
        "disk_full": any(os.statvfs(folder).f_bfree == 0 for folder in ("/tmp", "/dev/shm")),
        "signal": (record.signal or os.WTERMSIG(status)) if signalled else None,
        "exit_code": None if signalled else os.WEXITSTATUS(status),
    }


def _clean_up(kept: set[str]) -> None:
    """Leaves the next trial no process and no file of this one."""
    with contextlib.suppress(ProcessLookupError):
        os.kill(-1, signal.SIGKILL)
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()
    for path in _scratch_entries() - kept:
        with contextlib.suppress(OSError):
            shutil.rmtree(path) if os.path.isdir(path) and not os.path.islink(path) else os.unlink(path)


def _scratch_entries() -> set[str]:
    folders = (os.path.dirname(SCRIPT), "/tmp", "/dev/shm")
    os.makedirs(folders[0], exist_ok=True)  # the script may have removed it
    os.chdir(folders[0])
    return {os.path.join(folder, name) for folder in folders for name in os.listdir(folder)}


def serve(channel: socket.socket, preload: str, after_fork: str) -> None:
    # Undumpable, this process cannot be reached through /proc by the trials, which run as the same user.
    _libc.prctl(_PR_SET_DUMPABLE, 0)
    _libc.prctl(_PR_SET_CHILD_SUBREAPER, 1)
    channel.set_inheritable(False)
    gc.disable()
    exec(preload, {})
    throw_slots()
    gc.freeze()  # or each fork would copy the pages that the collector touches
    gc.enable()
    kept = _scratch_entries()  # what the import made, and a runtime that is mounted under /tmp
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])
    channel.sendall(b"{}\n")
    requests = channel.makefile("rb")
    for line in requests:
        request = json.loads(line)
        with open(SCRIPT, "w", encoding="utf-8", errors="replace") as file:
            file.write(request.pop("source"))
        record = Record.create()
        pid = os.fork()
        if pid == 0:
            requests.close()
            channel.close()
            _become_trial(record, request, after_fork)
        answer = _await_end(pid, record, request["timeout"])
        record.close()
        _clean_up(kept)
        channel.sendall(json.dumps(answer).encode() + b"\n")


if __name__ == "__main__":
    this_module = sys.modules[__name__]  # must outlive its replacement by the script, in each fork
    serve(socket.socket(fileno=int(sys.argv[1])), sys.argv[2], sys.argv[3])
