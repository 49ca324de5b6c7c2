"""A trial's black box: files that the trial writes as it goes, and that outlive its crash."""

from __future__ import annotations

import contextlib
import json
import mmap
import os
import re
import struct
import subprocess
import tempfile
from typing import Any, Mapping

DEPTH = 128
# Offsets in the shared memory. native.s relies on these names.
TAKEN, PID, SIGINFO, STACK_POINTER, FRAMES = 0, 4, 8, 40, 48
THROWN = FRAMES + 8 * DEPTH
SITE = THROWN + 8 * DEPTH
SITE_FORMAT = struct.Struct("5q")  # line, column, end line, end column, visits
MAPS, SIZE = 4096, 1 << 22  # the crashed process's /proc/self/maps takes disk only once it is written
_ADDRESS = "REPROBOT_RECORD"
_LONGEST_TEXT = 1 << 20
_LONGEST_NOTES = 3 << 20


def scratch_file(content: bytes = b"") -> int:
    """A descriptor, which a new program inherits, of a file that has no name."""
    with tempfile.TemporaryFile(dir="/tmp", buffering=0) as file:
        os.pwrite(file.fileno(), content, 0)
        fd = os.dup(file.fileno())
    os.set_inheritable(fd, True)
    return fd


class Record:
    def __init__(self, fds: list[int]) -> None:
        self.fds = fds
        self.python_stack_fd, self._notes_fd, page_fd = fds
        self.page = mmap.mmap(page_fd, SIZE)

    @classmethod
    def create(cls) -> Record:
        fds = [scratch_file(content) for content in (b"", b"", bytes(MAPS))]
        os.ftruncate(fds[-1], SIZE)
        return cls(fds)

    def publish(self) -> None:
        """Tells the programs that this process starts where the record is, since they lose its descriptors."""
        os.environ[_ADDRESS] = json.dumps([os.getpid(), self.fds])
        ours = {name: os.environ[name] for name in (_ADDRESS, "PYTHONPATH")}
        start: Any = subprocess.Popen.__init__

        def start_with_ours(*given: Any, env: Mapping[str, str] | None = None, **named: Any) -> None:
            if env is not None:
                paths = filter(None, [env.get("PYTHONPATH"), ours["PYTHONPATH"]])
                env = {**env, **ours, "PYTHONPATH": ":".join(paths)}
            start(*given, env=env, **named)

        subprocess.Popen.__init__ = start_with_ours  # type: ignore[assignment,method-assign]

    @classmethod
    def published(cls) -> tuple[Record, int] | None:
        """The record of the trial that started this program, if any, and that trial's process."""
        with contextlib.suppress(KeyError, OSError, ValueError):
            pid, fds = json.loads(os.environ[_ADDRESS])
            return cls([os.open(f"/proc/{pid}/fd/{fd}", os.O_RDWR) for fd in fds]), pid
        return None

    def close(self) -> None:
        self.page.close()
        for fd in self.fds:
            os.close(fd)

    def note(self, **facts: object) -> None:
        """A list is added to the earlier ones of its name. Any other value replaces the earlier one."""
        with contextlib.suppress(OSError):  # the script has filled the disk
            os.write(self._notes_fd, json.dumps(facts).encode() + b"\n")

    @property
    def signal(self) -> int:
        return int(struct.unpack_from("i", self.page, SIGINFO)[0])

    @property
    def crashed_process(self) -> int:
        """The first of the trial's processes to get a fatal signal, or 0."""
        return int(struct.unpack_from("i", self.page, PID)[0])

    def read(self) -> dict[str, Any]:
        facts: dict[str, Any] = {}
        for line in os.pread(self._notes_fd, _LONGEST_NOTES, 0).split(b"\n")[:-1]:
            with contextlib.suppress(ValueError):  # cut short by a full disk
                for name, value in json.loads(line).items():
                    facts[name] = facts.get(name, []) + value if isinstance(value, list) else value
        facts["python_stack"] = os.pread(self.python_stack_fd, _LONGEST_TEXT, 0).decode(errors="replace")
        *facts["last_site"], facts["last_site_visits"] = SITE_FORMAT.unpack_from(self.page, SITE)
        if self.signal:
            regions = self._regions()
            _, _, code, address, stack_pointer = struct.unpack_from("iii4xQ8xQ", self.page, SIGINFO)
            facts["fault"] = {
                "code": code,
                "address": address,
                "stack_pointer": stack_pointer,
                "frames": self._locate(FRAMES, regions),
                "thrown": self._locate(THROWN, regions),
            }
        return facts

    def _regions(self) -> list[tuple[int, int, int, str]]:
        """The start, end, offset and file of the code that the crashed process had mapped."""
        maps = os.pread(self.fds[-1], SIZE - MAPS, MAPS).partition(b"\0")[0].decode(errors="replace")
        found = re.findall(r"(?m)^([0-9a-f]+)-([0-9a-f]+) ..x. ([0-9a-f]+) \S+ \d+ +(/.*)$", maps)
        return [(int(start, 16), int(end, 16), int(base, 16), path) for start, end, base, path in found]

    def _locate(self, offset: int, regions: list[tuple[int, int, int, str]]) -> list[tuple[str, int]]:
        """Return addresses as a file and an offset in it. Generated code has no file."""
        places = []
        for address in struct.unpack_from(f"{DEPTH}Q", self.page, offset):
            if not address:
                break
            found = (
                (path, address - start + base) for start, end, base, path in regions if start <= address < end
            )
            places.append(next(found, ("", 0)))
        return places
