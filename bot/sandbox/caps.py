"""The caps on a sandbox, and how its use is measured from outside."""

import os
import re
from dataclasses import dataclass
from typing import Literal, Self

from bot.sandbox import machine
from bot.sandbox.procfs import numbered, read
from bot.settings import ReproSettings

Limit = Literal["time", "memory", "process", "disk"]

SCRATCH_FOLDERS = ("/tmp", "/dev/shm")
_MOST_FILES = 50_000  # each costs kernel memory that no size counts
_MB = 1 << 20
_RESIDENT = re.compile(rb"^Rss(?:Anon|Shmem):\s+(\d+)", re.MULTILINE)
_PROPORTIONAL = re.compile(rb"^Pss_(?:Anon|Shmem):\s+(\d+)", re.MULTILINE)
_PID = re.compile(rb"^Tgid:\s+(\d+)", re.MULTILINE)
_PARENT = re.compile(rb"^PPid:\s+(\d+)", re.MULTILINE)
_ADDRESS_SPACE = re.compile(rb"^(?:Vm|Rss)\w+:.*", re.MULTILINE)
_MOST_BORROWERS = 2  # a script that imitates them gains no more than this
_THREADS = re.compile(rb"^Threads:\s+(\d+)", re.MULTILINE)


@dataclass(frozen=True)
class Caps:
    memory: int = 2048 * _MB
    processes: int = 1024
    disk: int = 512 * _MB
    output: int = 32 << 10
    cores: float = 1  # CPU seconds a second
    niceness: int = 0  # added to ours, so that it makes way for us

    @classmethod
    def from_settings(cls, settings: ReproSettings, niceness: int = 0) -> Self:
        return cls(
            memory=settings.sandbox_memory_mb * _MB,
            processes=settings.sandbox_processes,
            disk=settings.sandbox_disk_mb * _MB,
            output=settings.sandbox_output_kb << 10,
            cores=settings.sandbox_cores or max(machine.cores() / 2, 1),
            niceness=niceness,
        )


class CappedOutput:
    """Keeps the start and the end of a stream, since a crash is explained by its last lines."""

    def __init__(self, limit: int) -> None:
        self._head_size, self._tail_size = limit // 4, limit - limit // 4
        self._kept = bytearray()
        self._dropped = 0

    def add(self, chunk: bytes) -> None:
        self._kept += chunk
        excess = len(self._kept) - self._head_size - self._tail_size
        if excess > 0:
            del self._kept[self._head_size : self._head_size + excess]
            self._dropped += excess

    def take(self) -> str:
        gap = f"\n[... {self._dropped:,} bytes left out ...]\n".encode() if self._dropped else b""
        text = (self._kept[: self._head_size] + gap + self._kept[self._head_size :]).decode(errors="replace")
        self._kept, self._dropped = bytearray(), 0
        return text.replace("\0", "")


def _total(pattern: re.Pattern[bytes], text: bytes) -> int:
    return sum(map(int, pattern.findall(text)))


def _living_task(process: str) -> tuple[str, bytes]:
    """A process whose first thread has exited shows its memory only through the others."""
    status = read(f"{process}/status")
    if not _RESIDENT.search(status):
        for task in numbered(f"{process}/task"):
            if _RESIDENT.search(other := read(f"{task}/status")):
                return task, other
    return process, status


def resident_memory(proc: str) -> int:
    """The bytes that a sandbox's processes hold, apart from files that the kernel can read again."""
    return sum(_total(_RESIDENT, _living_task(process)[1]) << 10 for process in numbered(proc))


def _shared_memory_once(statuses: dict[str, bytes]) -> int:
    """Forks share pages, which this slower count does not charge twice."""
    spaces = {_total(_PID, status): _ADDRESS_SPACE.findall(status) for status in statuses.values()}
    # A child on its way to start a program borrows its parent's address space, and shows the same figures.
    borrowers = [
        task
        for task, status in statuses.items()
        if spaces[_total(_PID, status)]
        and spaces[_total(_PID, status)] == spaces.get(_total(_PARENT, status))
    ]
    shares = (
        _total(_PROPORTIONAL, read(f"{task}/smaps_rollup")) or _total(_RESIDENT, read(f"{task}/status"))
        for task in statuses.keys() - borrowers[:_MOST_BORROWERS]
    )
    return sum(shares) << 10


def _tasks(proc: str) -> dict[str, bytes]:
    return dict(map(_living_task, numbered(proc)))


def exceeded_cap(proc: str, caps: Caps) -> Limit | None:
    """Looks at a sandbox through its own /proc.

    Memory is polled because RLIMIT_AS and RLIMIT_DATA change what a runtime does, and cgroups need privileges.
    """
    try:
        tasks = _tasks(proc)
        disks = [os.statvfs(f"{proc}/..{folder}") for folder in SCRATCH_FOLDERS]
    except (FileNotFoundError, ProcessLookupError):  # the sandbox has just ended
        return None
    resident = sum(_total(_RESIDENT, status) for status in tasks.values()) << 10
    # Twice, since a child that started between the readings of two statuses is not known for a borrower.
    if resident > caps.memory and all(_shared_memory_once(_tasks(proc)) > caps.memory for _ in range(2)):
        return "memory"
    if sum(_total(_THREADS, status) for status in tasks.values()) >= caps.processes:
        return "process"
    used = sum((disk.f_blocks - disk.f_bfree) * disk.f_frsize for disk in disks)
    if used >= caps.disk or sum(disk.f_files - disk.f_ffree for disk in disks) > _MOST_FILES:
        return "disk"
    return None
