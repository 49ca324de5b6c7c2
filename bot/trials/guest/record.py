"""A trial's black box: files that the trial writes as it goes, and that outlive its crash."""

from __future__ import annotations

import contextlib
import json
import mmap
import os
import struct
import tempfile
from typing import Any

DEPTH = 128
# Offsets in the shared page. The machine code in native.py relies on the first five.
TAKEN, SIGINFO, STACK_POINTER, FRAMES = 0, 8, 40, 48
THROWN = FRAMES + 8 * DEPTH
SITE = THROWN + 8 * DEPTH
SITE_FORMAT = struct.Struct("5q")  # line, column, end line, end column, visits
_SIZE = 4096
_LONGEST_TEXT = 1 << 20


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
        self.page = mmap.mmap(page_fd, _SIZE)

    @classmethod
    def create(cls) -> Record:
        return cls([scratch_file(content) for content in (b"", b"", bytes(_SIZE))])

    def close(self) -> None:
        self.page.close()
        for fd in self.fds:
            os.close(fd)

    def note(self, **facts: object) -> None:
        os.write(self._notes_fd, json.dumps(facts).encode() + b"\n")

    @property
    def signal(self) -> int:
        return int(struct.unpack_from("i", self.page, SIGINFO)[0])

    def read(self, maps: str) -> dict[str, Any]:
        """`maps` is the trial's /proc/PID/maps at the moment of its crash."""
        facts: dict[str, Any] = {}
        for line in os.pread(self._notes_fd, _LONGEST_TEXT, 0).split(b"\n")[:-1]:
            with contextlib.suppress(ValueError):  # cut short by a full disk
                facts.update(json.loads(line))
        facts["python_stack"] = os.pread(self.python_stack_fd, _LONGEST_TEXT, 0).decode(errors="replace")
        *facts["last_site"], facts["last_site_visits"] = SITE_FORMAT.unpack_from(self.page, SITE)
        if self.signal:
            _, _, code, address, stack_pointer = struct.unpack_from("iii4xQ8xQ", self.page, SIGINFO)
            facts["fault"] = {
                "code": code,
                "address": address,
                "stack_pointer": stack_pointer,
                "frames": self._locate(FRAMES, maps),
                "thrown": self._locate(THROWN, maps),
            }
        return facts

    def _locate(self, offset: int, maps: str) -> list[tuple[str, int]]:
        """Return addresses as a file and an offset in it. Generated code has no file."""
        regions = []
        for fields in (line.split(None, 5) for line in maps.splitlines()):
            if len(fields) == 6 and "x" in fields[1] and fields[5].startswith("/"):
                start, end = (int(edge, 16) for edge in fields[0].split("-"))
                regions.append((start, end, int(fields[2], 16), fields[5]))
        places = []
        for address in struct.unpack_from(f"{DEPTH}Q", self.page, offset):
            if not address:
                break
            found = (
                (path, address - start + base) for start, end, base, path in regions if start <= address < end
            )
            places.append(next(found, ("", 0)))
        return places
