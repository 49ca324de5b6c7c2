"""A sandbox's share of the processors, and a clock that leaves out its waiting for them."""

import os
import signal
import threading
import time
from contextlib import suppress

from bot.sandbox.procfs import numbered, read

_BURST_SECONDS = 2.0  # of CPU time above the cap, so that most scripts are never paused
_TICKS_A_SECOND = os.sysconf("SC_CLK_TCK")


class CpuMeter:
    """Measures from outside, and holds the cap by pausing, since control groups need privileges.

    Taking cores away instead would change how many threads a runtime starts, and hide its races.
    """

    def __init__(self, proc: str, cores: float) -> None:
        self._proc, self._cores = proc, cores
        self._lock = threading.Lock()
        self._looked_at = self._started_at = time.monotonic()
        self._total = 0.0  # CPU seconds of the processes that were there at the last look
        self._waits: dict[str, float] = {}  # for each thread, the seconds it has waited for a processor
        self._used = self._waited = self._asleep = 0.0
        self._credit, self.paused = _BURST_SECONDS, False
        self._lowered: set[str] = set()

    def restart_clock(self) -> None:
        with self._lock:
            self._look()
            self._started_at = self._looked_at
            self._used = self._waited = self._asleep = 0.0

    def clock(self) -> float:
        """The seconds that would have passed on an idle machine."""
        with self._lock:
            self._look()
            # The first misses the waits of threads that come and go. The second adds up those that run at once.
            seconds = min(self._looked_at - self._started_at - self._waited, self._used + self._asleep)
            # Threads that wait for each other, and not for the machine, still use up the sandbox's share.
            return max(seconds, self._used / self._cores)

    def hold_cap(self) -> None:
        """Pauses every process while they are over their share, and resumes them after."""
        with self._lock:
            self._look()
            over = self._credit < 0
            if over or self.paused:
                for process in numbered(self._proc):
                    _send(process, signal.SIGSTOP if over else signal.SIGCONT)
            self.paused = over

    def lower_sessions(self, niceness: int) -> None:
        """Outside a container the kernel shares out by session first, and each trial starts one of its own."""
        processes = set(numbered(self._proc)) if niceness else set()
        self._lowered &= processes
        for process in processes - self._lowered:
            # The folder is the sandbox's, so a link in it must not lead the write to a file of ours.
            flags = os.O_WRONLY | os.O_NOFOLLOW | os.O_NONBLOCK
            with suppress(OSError), open(os.open(f"{process}/autogroup", flags), "wb", buffering=0) as file:
                file.write(b"%d" % niceness)  # an ordinary user may do this only ten times a second
                self._lowered.add(process)

    def _look(self) -> None:
        now, processes = time.monotonic(), numbered(self._proc)
        threads = (thread for process in processes for thread in numbered(f"{process}/task"))
        waits = {thread: _seconds_waited(thread) for thread in threads}
        total = sum(map(_cpu_seconds, processes))
        used = max(total - self._total, 0)
        self._used += used
        self._waited += max([0, *(wait - self._waits.get(thread, 0) for thread, wait in waits.items())])
        if not any(_status(thread)[:1] == [b"R"] for thread in waits):
            self._asleep += now - self._looked_at
        self._credit = min(self._credit + (now - self._looked_at) * self._cores - used, _BURST_SECONDS)
        self._looked_at, self._total, self._waits = now, total, waits


def _status(task: str) -> list[bytes]:
    """The fields after its name, of which the first is R if it runs or wants to."""
    return read(f"{task}/stat").rpartition(b")")[2].split()


def _cpu_seconds(process: str) -> float:
    """Its own, and those of the children that it has waited for."""
    return sum(map(int, _status(process)[11:15])) / _TICKS_A_SECOND


def _seconds_waited(thread: str) -> float:
    return sum(map(int, read(f"{thread}/schedstat").split()[1:2])) / 1e9


def _send(process: str, number: signal.Signals) -> None:
    """By its folder, since its number means nothing outside the sandbox."""
    with suppress(OSError):
        fd = os.open(process, os.O_RDONLY)
        try:
            signal.pidfd_send_signal(fd, number)
        finally:
            os.close(fd)
