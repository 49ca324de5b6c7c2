"""One bubblewrap sandbox: started, watched against its caps, and killed with all that it holds."""

import json
import os
import select
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from io import FileIO
from pathlib import Path
from typing import Self

from bot.callbacks import IsCancelled, never
from bot.errors import Cancelled, SandboxUnavailable
from bot.sandbox import bubblewrap
from bot.sandbox.bubblewrap import NOBODY, View
from bot.sandbox.caps import CappedOutput, Caps, Limit, exceeded_cap
from bot.sandbox.seccomp import compiled_filter

POLL_SECONDS = 0.04  # memory can overshoot its cap by about 100 MB in this time
_PIPE_CHUNK = 1 << 16
_LARGEST_PIPE = 1 << 20


class Sandbox:
    """Runs a command. Its stdout and stderr are collected together, and its stdin is empty."""

    def __init__(self, command: Sequence[str], view: View, caps: Caps, pass_fds: Sequence[int] = ()) -> None:
        self.limit: Limit | None = None  # the cap that it was killed for
        self.exit_code: int | None = None
        self._caps = caps
        self._output = CappedOutput(caps.output)
        self._reading = threading.Lock()
        self._stop = threading.Event()
        started: Future[None] = Future()
        # A sandbox dies with the thread that started it, so that thread is the one that watches it to its end.
        self._thread = threading.Thread(
            target=self._live, args=(command, view, pass_fds, started), name="sandbox", daemon=True
        )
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
        self._stop.set()
        self._thread.join()

    def take_output(self) -> str:
        """What was written since the last call."""
        self._drain()
        with self._reading:
            return self._output.take()

    def _drain(self) -> None:
        with self._reading:
            for _ in range(_LARGEST_PIPE // _PIPE_CHUNK):
                chunk = None if self._pipe.closed else self._pipe.read(_PIPE_CHUNK)
                if not chunk:
                    return
                self._output.add(chunk)

    def _live(self, command: Sequence[str], view: View, fds: Sequence[int], started: Future[None]) -> None:
        with ExitStack() as cleanup:
            try:
                root, init = self._start(command, view, fds, cleanup)
            except BaseException as error:
                started.set_exception(error)
                return
            started.set_result(None)
            with suppress(PermissionError):  # it is ending; and one that cannot be watched must end
                self._watch(root, init)

    def _watch(self, root: Path, init: int) -> None:
        next_look = 0.0
        while not self._stop.is_set() and not select_readable([init], 0):
            select_readable([init, self._pipe.fileno()], POLL_SECONDS)
            self._drain()
            if time.monotonic() >= next_look:
                next_look = time.monotonic() + POLL_SECONDS
                if limit := exceeded_cap(root, self._caps):
                    self.limit = limit
                    return

    def _start(
        self, command: Sequence[str], view: View, fds: Sequence[int], cleanup: ExitStack
    ) -> tuple[Path, int]:
        """Returns the sandbox's root folder as seen from outside, and a pidfd of its first process."""
        bwrap = bubblewrap.find_bwrap()
        as_nobody = bubblewrap.becomes_nobody()
        calls = compiled_filter(with_gpu=bool(view.devices))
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
            process = subprocess.Popen(
                [bwrap, *flags, "--", *bubblewrap.launch_words(view, self._caps), *command],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                pass_fds=[*passed, *fds],
                env={},
                bufsize=0,
                start_new_session=True,  # Ctrl-C is ours to handle, and must not look like a crash
            )
            assert process.stdout is not None
            self._pipe = process.stdout
            os.set_blocking(self._pipe.fileno(), False)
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
                gate.write(b"go")
                root = Path(f"/proc/{pid}/root")
                while not _is_built(root) and not select_readable([init], 0.002):
                    pass
            except (OSError, ValueError) as error:
                process.kill()
                process.wait()
                raise _unavailable(self.take_output() or str(error)) from None
        return root, init

    def _reap(self, process: subprocess.Popen[bytes]) -> None:
        self.exit_code = process.wait()
        self._drain()
        with self._reading:
            self._pipe.close()


def select_readable(fds: Sequence[int], seconds: float) -> bool:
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
    os.pwrite(file.fileno(), content, 0)
    return file.fileno()


def _unavailable(complaint: str) -> SandboxUnavailable:
    return SandboxUnavailable(f"The sandbox does not start ({complaint.strip()}). {bubblewrap.HOW_TO_ALLOW}")


@dataclass(frozen=True)
class Completed:
    exit_code: int | None  # as a shell gives it: 128 and the number of a fatal signal
    output: str
    limit: Limit | None


def run_command(
    command: Sequence[str], view: View, caps: Caps, timeout: float, cancelled: IsCancelled = never
) -> Completed:
    deadline = time.monotonic() + timeout
    with Sandbox(command, view, caps) as sandbox:
        while not sandbox.wait(POLL_SECONDS):
            if cancelled():
                raise Cancelled("The run was cancelled.")
            if time.monotonic() > deadline:
                sandbox.kill("time")
    return Completed(sandbox.exit_code, sandbox.take_output(), sandbox.limit)


def check_sandbox() -> None:
    """Raises `SandboxUnavailable`, with the cure, unless a command can be run."""
    done = run_command(["/bin/true"], View(), Caps(), timeout=60)
    if done.exit_code != 0:
        raise _unavailable(done.output)
