"""What a folder of installed packages holds, by the installer's own lists."""

import json
import os
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version


def distributions_in(folder: Path) -> dict[str, str]:
    """Gives versions by name."""
    found: dict[str, str] = {}
    for path in folder.glob("*.dist-info"):
        name, _, version = path.stem.rpartition("-")
        with suppress(InvalidVersion, ValueError):
            found[canonicalize_name(name, validate=True)] = str(Version(version))
    return found


def count_files(folder: Path, memory: Path) -> tuple[int, int]:
    """Counts the files that are there, and those that were installed.

    Losing a file changes its folder's time, so the counts are kept in `memory` until one of those changes.
    """
    with suppress(OSError, ValueError, TypeError):
        present, installed, times = json.loads(memory.read_bytes())
        if times == _change_times(folder, times):
            return present, installed
    listed: dict[str, set[str]] = defaultdict(set)
    for record in folder.glob("*.dist-info/RECORD"):
        for row in record.read_text(encoding="utf-8", errors="replace").splitlines():
            parent, _, name = row.rsplit(",", 2)[0].strip('"').rpartition("/")
            if name and not name.endswith(".pyc"):
                listed[parent].add(name)
    present, installed, times = 0, sum(map(len, listed.values())), _change_times(folder, ["", *listed])
    for parent, names in listed.items():
        with suppress(OSError, ValueError):
            present += len(names.intersection(os.listdir(f"{folder}/{parent}")))
    with suppress(OSError):
        memory.write_text(json.dumps([present, installed, times]))
    return present, installed


def _change_times(folder: Path, names: Iterable[str]) -> dict[str, int]:
    times, start = {}, f"{folder}/"
    for name in names:
        with suppress(OSError, ValueError):
            times[name] = os.stat(start + name).st_mtime_ns
    return times
