"""What a folder of installed packages holds, by the installer's own lists."""

import json
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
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
    for row in _listed_rows(folder):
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


def count_truncated(folder: Path) -> int:
    """Counts the modules and libraries that are shorter than they were installed.

    No folder's time shows that, so each is looked at. Headers and data, which are most files, are left out.
    """
    sizes: dict[str, list[int]] = defaultdict(list)  # packages overwrite each other's files
    for row in _listed_rows(folder):
        if (".py," in row or ".so" in row) and (size := row.rpartition(",")[2]).isdecimal():
            sizes[row.rsplit(",", 2)[0].strip('"')].append(int(size))
    count = 0
    for name, listed in sizes.items():
        with suppress(OSError, ValueError):
            count += os.stat(f"{folder}/{name}").st_size < min(listed)
    return count


def _listed_rows(folder: Path) -> Iterator[str]:
    """Yields a `path,hash,size` for each file that was installed."""
    for record in folder.glob("*.dist-info/RECORD"):
        yield from record.read_text(encoding="utf-8", errors="replace").splitlines()


def _change_times(folder: Path, names: Iterable[str]) -> dict[str, int]:
    times, start = {}, f"{folder}/"
    for name in names:
        with suppress(OSError, ValueError):
            times[name] = os.stat(start + name).st_mtime_ns
    return times
