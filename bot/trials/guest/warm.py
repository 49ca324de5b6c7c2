"""The warm process: imports the runtime once, then forks a supervisor in a sandbox of its own for each request.

A request is two descriptors and no data, so this process never holds a script or its output.
"""

from __future__ import annotations

import ctypes
import json
import os
import socket
import struct
import sys
import threading
import traceback
from typing import Any, NoReturn

from . import isolation, supervisor

_PIDFD_OPEN = 434
_TWO_FDS = struct.Struct("2i")


def _become_supervisor(fds: tuple[int, ...], after_fork: str, limits: dict[str, Any]) -> NoReturn:
    try:
        channel = socket.socket(fileno=fds[0])
        for theirs, standard in ((os.open(os.devnull, os.O_RDWR), (0,)), (fds[1], (1, 2))):
            for number in standard:
                os.dup2(theirs, number)
            os.close(theirs)
        isolation.leave_namespaces()
        if os.fork() == 0:
            isolation.confine(limits)
            _use_up_process_number()
            _introduce(channel)
            supervisor.serve(channel, after_fork)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(0)


def _use_up_process_number() -> None:
    """The next one is the warm process's outside, and a library may tell a fork by its number having changed."""
    thread = threading.Thread()
    thread.start()
    thread.join()


def _introduce(channel: socket.socket) -> None:
    """Hands the watchdog this sandbox's /proc, and the means to kill it."""
    fds = (os.open("/proc", os.O_PATH), ctypes.CDLL(None).syscall(_PIDFD_OPEN, os.getpid(), 0))
    channel.sendmsg([b"."], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, _TWO_FDS.pack(*fds))])
    for fd in fds:
        os.close(fd)


def serve(requests: socket.socket, preload: str, after_fork: str, limits: dict[str, Any]) -> None:
    os.closerange(3, requests.fileno())  # what bubblewrap left open
    os.closerange(requests.fileno() + 1, 1 << 20)
    supervisor.import_runtime(preload)
    if shared := isolation.shared_with_forks({0, 1, 2, requests.fileno()}):
        sys.exit(f"Its forks would share {', '.join(shared)}")
    requests.sendall(b"{}\n")
    while attached := requests.recvmsg(1, socket.CMSG_SPACE(_TWO_FDS.size))[1]:
        fds = _TWO_FDS.unpack(attached[0][2])
        pid = os.fork()
        if pid == 0:
            requests.close()
            _become_supervisor(fds, after_fork, limits)
        for fd in fds:
            os.close(fd)
        os.waitpid(pid, 0)


if __name__ == "__main__":
    this_module = sys.modules[__name__]  # must outlive its replacement by the script, in each fork
    serve(socket.socket(fileno=int(sys.argv[1])), sys.argv[2], sys.argv[3], json.loads(sys.argv[4]))
