"""Forks a trial for each request of one report: one line of JSON in, one line out.

An empty line says that the trial's time is up.
It must never use the runtime itself, since the children of a process that has started its threads hang.
"""

from __future__ import annotations

import contextlib
import ctypes
import gc
import json
import math
import os
import select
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
_GRACE_SECONDS = 10  # for a dying process to write its stacks, on a busy machine
_PARENT_SECONDS = 0.3  # for a script to react to its child's crash; many would wait for ever
_LARGEST_COPY = 1 << 20
_libc = ctypes.CDLL(None)


def _become_trial(record: Record, request: dict[str, Any], after_fork: str) -> NoReturn:
    exit_code = 1
    try:
        os.setsid()
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGCHLD])
        _libc.prctl(_PR_SET_DUMPABLE, 1)
        if request["fresh"]:
            arguments = [json.dumps(record.fds), str(scratch_file(json.dumps(request).encode()))]
            os.environ.update(request["variables"])
            os.execv(sys.executable, [sys.executable, "-m", trial.__name__, *arguments])
        if "numpy.random" in sys.modules:  # Python reseeds its own generator
            sys.modules["numpy.random"].seed()
        exec(after_fork, {})
        exit_code = trial.run(record, request)
        threading._shutdown()  # type: ignore[attr-defined]
        if "multiprocessing.util" in sys.modules:  # waits for children, as the interpreter's exit would
            sys.modules["multiprocessing.util"]._exit_function()
        sys.stdout.flush()
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(exit_code)


def _has_exited(child: int) -> bool:
    return os.waitid(os.P_PID, child, os.WEXITED | os.WNOHANG | os.WNOWAIT) is not None


def _has_ended(pid: int) -> bool:
    """For a process that is not our own child."""
    with contextlib.suppress(OSError), open(f"/proc/{pid}/stat", "rb") as file:
        return file.read().rpartition(b") ")[2].startswith(b"Z")
    return True


def _await_end(pid: int, record: Record, channel: socket.socket) -> dict[str, Any]:
    deadline, timed_out = math.inf, False
    while not _has_exited(pid) or (record.crashed_process and not _has_ended(record.crashed_process)):
        now, crashed = time.monotonic(), record.crashed_process
        if now > deadline:
            os.kill(pid, signal.SIGKILL)
            break
        if crashed:
            deadline = min(deadline, now + (_PARENT_SECONDS if _has_ended(crashed) else _GRACE_SECONDS))
        elif not timed_out and select.select([channel], [], [], 0)[0]:
            os.kill(pid, signal.SIGABRT)  # first, to learn where it hangs
            deadline, timed_out = now + _GRACE_SECONDS, True
        signal.sigtimedwait([signal.SIGCHLD], 0.02)
    status = os.waitpid(pid, 0)[1]
    in_child = record.crashed_process not in (0, pid)
    signalled = in_child or os.WIFSIGNALED(status)
    return {
        **record.read(),
        "timed_out": timed_out and not in_child,
        "in_child": in_child,
        "disk_full": any(os.statvfs(folder).f_bfree == 0 for folder in ("/tmp", "/dev/shm")),
        "signal": (record.signal or os.WTERMSIG(status)) if signalled else None,
        "exit_code": None if signalled else os.WEXITSTATUS(status),
    }


def _copy_or_link(source: str, target: str) -> None:
    """Small files are copied, since a lock or an index must be writable. Large ones would fill the disk."""
    with contextlib.suppress(FileExistsError):
        (shutil.copyfile if os.path.getsize(source) < _LARGEST_COPY else os.symlink)(source, target)


def _lay_out(warm_files: str) -> None:
    for folder, _, names in os.walk(warm_files):
        target = os.path.join("/tmp", os.path.relpath(folder, warm_files))
        os.makedirs(target, exist_ok=True)
        for name in names:
            _copy_or_link(os.path.join(folder, name), os.path.join(target, name))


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


def import_runtime(preload: str) -> None:
    gc.disable()
    if preload:
        exec(preload, {})
        throw_slots()
    gc.freeze()  # or each fork would copy the pages that the collector touches
    gc.enable()


def serve(channel: socket.socket, after_fork: str) -> None:
    # Undumpable, this process cannot be reached through /proc by the trials, which run as the same user.
    _libc.prctl(_PR_SET_DUMPABLE, 0)
    _libc.prctl(_PR_SET_CHILD_SUBREAPER, 1)
    channel.set_inheritable(False)
    kept = _scratch_entries()  # what the import made, and a runtime that is mounted under /tmp
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])
    channel.sendall(b"{}\n")
    requests = channel.makefile("rb")
    for line in filter(bytes.strip, requests):
        request = json.loads(line)
        with open(SCRIPT, "w", encoding="utf-8", errors="replace") as file:
            file.write(request.pop("source"))
        if request["warm_files"]:
            _lay_out(request["warm_files"])
        record = Record.create()
        pid = os.fork()
        if pid == 0:
            requests.close()
            channel.close()
            _become_trial(record, request, after_fork)
        answer = _await_end(pid, record, channel)
        record.close()
        _clean_up(kept)
        channel.sendall(json.dumps(answer).encode() + b"\n")


if __name__ == "__main__":
    this_module = sys.modules[__name__]  # must outlive its replacement by the script, in each fork
    import_runtime(sys.argv[2])
    serve(socket.socket(fileno=int(sys.argv[1])), sys.argv[3])
