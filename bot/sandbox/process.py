"""One sandbox: started, watched against its caps, and killed with all that it holds."""

import json
import os
import select
import signal
import socket
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from io import FileIO
from pathlib import Path
from typing import Self

from bot.callbacks import IsCancelled, never
from bot.errors import Cancelled, SandboxUnavailable
from bot.sandbox import bubblewrap, covered_proc
from bot.sandbox.bubblewrap import NOBODY, View
from bot.sandbox.caps import CappedOutput, Caps, Limit, exceeded_cap, resident_memory
from bot.sandbox.cpu import CpuMeter
from bot.sandbox.seccomp import compiled_filter

POLL_SECONDS = 0.04  # memory can overshoot its cap by about 100 MB in this time
_CPU_POLL_SECONDS = 0.2
_NESTING_SECONDS = 120  # for a fork and a few mounts, on a machine that is swamped
_PIPE_CHUNK = 1 << 16
_LARGEST_PIPE = 1 << 20


class WatchedSandbox:
    """Its stdout and stderr are collected together, and its stdin is empty."""

    _pipe: FileIO

    def __init__(self, start: Callable[[ExitStack], tuple[str, int]], caps: Caps) -> None:
        """`start` returns the sandbox's /proc as seen from outside, and a pidfd of its first process."""
        self.limit: Limit | None = None  # the cap that it was killed for
        self._caps = caps
        self._output = CappedOutput(caps.output)
        self._lock = threading.Lock()
        self._init: int | None = None
        self._measuring = True
        started: Future[None] = Future()
        # A sandbox dies with the thread that started it, so that thread is the one that watches it to its end.
        self._thread = threading.Thread(target=self._live, args=(start, started), name="sandbox", daemon=True)
        self._thread.start()
        started.result()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def wait(self, seconds: float) -> bool:
        """Whether it has ended."""
        self._thread.join(seconds)
        return not self._thread.is_alive()

    def kill(self, limit: Limit | None = None) -> None:
        """Returns once no process of the sandbox is left."""
        self.limit = self.limit or limit
        with self._lock, suppress(ProcessLookupError):
            if self._init is not None:
                signal.pidfd_send_signal(self._init, signal.SIGKILL)
        self._thread.join()

    def memory(self) -> int:
        return resident_memory(self._proc)

    def stop_measuring(self) -> None:
        """For a sandbox that from now on only builds others, which are measured by themselves."""
        self._measuring = False

    def take_output(self) -> str:
        """What was written since the last call."""
        self._drain()
        with self._lock:
            return self._output.take()

    def _drain(self) -> None:
        with self._lock:
            for _ in range(_LARGEST_PIPE // _PIPE_CHUNK):
                chunk = None if self._pipe.closed else self._pipe.read(_PIPE_CHUNK)
                if not chunk:
                    return
                self._output.add(chunk)

    def _open_pipe(self, cleanup: ExitStack) -> FileIO:
        """Returns the end that the sandbox writes its output to."""
        self._pipe, theirs = _pipe()
        os.set_blocking(self._pipe.fileno(), False)
        cleanup.callback(self._close_pipe)
        return theirs

    def _close_pipe(self) -> None:
        self._drain()
        with self._lock:
            self._pipe.close()

    def _live(self, start: Callable[[ExitStack], tuple[str, int]], started: Future[None]) -> None:
        with ExitStack() as cleanup:
            try:
                self._proc, self._init = start(cleanup)
            except BaseException as error:
                started.set_exception(error)
                return
            self.cpu = CpuMeter(self._proc, self._caps.cores)
            started.set_result(None)
            try:
                with suppress(PermissionError):  # it is ending; and one that cannot be watched must end
                    self._watch(self._init)
            finally:
                with self._lock:
                    self._init = None

    def _watch(self, init: int) -> None:
        next_look = next_cpu_look = 0.0
        while not select_readable([init], 0):
            polling = self._measuring or self.cpu.paused
            select_readable([init, self._pipe.fileno()], POLL_SECONDS if polling else -1)
            self._drain()
            now = time.monotonic()
            if now >= next_cpu_look and polling:
                next_cpu_look = now + _CPU_POLL_SECONDS
                self.cpu.hold_cap()
                self.cpu.lower_sessions(self._caps.niceness)
            if now >= next_look and self._measuring:
                next_look = now + POLL_SECONDS
                if limit := exceeded_cap(self._proc, self._caps):
                    self.limit = limit
                    return


class NestedSandbox(WatchedSandbox):
    """One that a process builds inside a sandbox whose view has `nesting`.

    `builder` is sent two descriptors: the channel, and the pipe for output. Before it runs anything, the new
    sandbox answers on the channel with two: its /proc, and a pidfd of its first process. Its root folder would not
    do: as the sandbox ends, its /proc falls off and bares the builder's, with the builder and all its other sandboxes.
    """

    def __init__(
        self, builder: socket.socket, channel: tuple[socket.socket, socket.socket], caps: Caps
    ) -> None:
        super().__init__(partial(self._start, builder, *channel), caps)

    def _start(
        self, builder: socket.socket, ours: socket.socket, theirs: socket.socket, cleanup: ExitStack
    ) -> tuple[str, int]:
        fds: list[int] = []
        with suppress(OSError):
            with theirs, self._open_pipe(cleanup) as output:
                socket.send_fds(builder, [b"."], [theirs.fileno(), output.fileno()])
            if select_readable([ours.fileno()], _NESTING_SECONDS):
                fds = socket.recv_fds(ours, 1, 2)[1]
        if len(fds) != 2:
            raise _unavailable(self.take_output() or "the process that builds it is gone")
        proc, init = fds
        cleanup.callback(os.close, proc)
        cleanup.callback(_end, init)
        return f"/proc/self/fd/{proc}", init


class Sandbox(WatchedSandbox):
    """Runs a command under bubblewrap."""

    def __init__(self, command: Sequence[str], view: View, caps: Caps, pass_fds: Sequence[int] = ()) -> None:
        self.exit_code: int | None = None
        super().__init__(partial(self._start, command, view, pass_fds), caps)

    def _start(
        self, command: Sequence[str], view: View, fds: Sequence[int], cleanup: ExitStack
    ) -> tuple[str, int]:
        bwrap = bubblewrap.find_bwrap()
        as_nobody = bubblewrap.becomes_nobody()
        calls = compiled_filter(with_gpu=bool(view.devices), nesting=view.nesting)
        with ExitStack() as setup:
            info, their_info = (setup.enter_context(end) for end in _pipe())
            their_gate, gate = (setup.enter_context(end) for end in _pipe())
            passed = [their_info.fileno(), their_gate.fileno(), _data_fd(calls, setup)]
            flags = bubblewrap.isolation_flags(bwrap, view, self._caps)
            flags += ["--info-fd", str(passed[0]), "--seccomp", str(passed[2])]
            flags += ["--userns-block-fd" if as_nobody else "--block-fd", str(passed[1])]
            for path, content in bubblewrap.FILES.items():
                passed.append(_data_fd(content, setup))
                flags += ["--perms", "0644", "--file", str(passed[-1]), path]
            flags += ["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", bubblewrap.WORK_FOLDER]
            inside = [*bubblewrap.launch_words(view, self._caps), *command]
            process = subprocess.Popen(
                [*covered_proc.uncovering_words(), bwrap, *flags, "--", *inside],
                stdin=subprocess.DEVNULL,
                stdout=setup.enter_context(self._open_pipe(cleanup)),
                stderr=subprocess.STDOUT,
                pass_fds=[*passed, *fds],
                env={},
                start_new_session=True,  # Ctrl-C is ours to handle, and must not look like a crash
            )
            cleanup.callback(self._reap, process)
            their_info.close()
            try:
                pid = json.loads(info.read())["child-pid"]
                init = os.pidfd_open(pid)
                cleanup.callback(_end, init)
                if as_nobody:
                    for name in ("uid_map", "gid_map"):
                        Path(f"/proc/{pid}/{name}").write_text(f"0 0 1\n{NOBODY} {NOBODY} 1\n")
                # Should the machine run short of memory, the kernel takes the sandbox before the service.
                Path(f"/proc/{pid}/oom_score_adj").write_text("1000")
                os.setpriority(os.PRIO_PROCESS, pid, os.nice(0) + self._caps.niceness)
                gate.write(b"go")
                root = Path(f"/proc/{pid}/root")
                while not _is_built(root) and not select_readable([init], 0.002):
                    pass
            except (OSError, ValueError) as error:
                process.kill()
                process.wait()
                raise _unavailable(self.take_output() or str(error)) from None
        return f"{root}/proc", init

    def _reap(self, process: subprocess.Popen[bytes]) -> None:
        self.exit_code = process.wait()


def select_readable(fds: Sequence[int], seconds: float) -> bool:
    """A negative time is no limit."""
    poll = select.poll()
    for fd in fds:
        poll.register(fd, select.POLLIN)
    return bool(poll.poll(seconds * 1000))


def _is_built(root: Path) -> bool:
    """Until then the root is still the host's, whose processes and disks must not be charged to it."""
    with suppress(OSError):
        return not root.samefile("/") and Path(f"{root}{bubblewrap.WORK_FOLDER}").exists()
    return False


def _end(init: int) -> None:
    """The first process of a PID namespace takes all the others with it, and ends last."""
    with suppress(ProcessLookupError):
        signal.pidfd_send_signal(init, signal.SIGKILL)
    select_readable([init], 60)
    os.close(init)


def _pipe() -> tuple[FileIO, FileIO]:
    reader, writer = os.pipe()
    return FileIO(reader, "r"), FileIO(writer, "w")


def _data_fd(content: bytes, stack: ExitStack) -> int:
    file = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    file.write(content)  # unlike `os.write`, it raises if the disk takes only a part
    file.seek(0)
    return file.fileno()


def _unavailable(complaint: str) -> SandboxUnavailable:
    cure = ("mount proc" in complaint and covered_proc.how_to_uncover()) or bubblewrap.HOW_TO_ALLOW
    return SandboxUnavailable(f"The sandbox does not start ({complaint.strip()}). {cure}")


@dataclass(frozen=True)
class Completed:
    exit_code: int | None  # as a shell gives it: 128 and the number of a fatal signal
    output: str
    limit: Limit | None


def run_command(
    command: Sequence[str],
    view: View,
    caps: Caps,
    timeout: float,
    cancelled: IsCancelled = never,
    pass_fds: Sequence[int] = (),
) -> Completed:
    with Sandbox(command, view, caps, pass_fds) as sandbox:
        while not sandbox.wait(POLL_SECONDS):
            if cancelled():
                raise Cancelled
            if sandbox.cpu.clock() > timeout:
                sandbox.kill("time")
    return Completed(sandbox.exit_code, sandbox.take_output(), sandbox.limit)


def check_sandbox() -> None:
    """Raises `SandboxUnavailable`, with the cure, unless a command can be run."""
    done = run_command(["/bin/true"], View(), Caps(), timeout=60)
    if done.exit_code != 0:
        raise _unavailable(done.output)
