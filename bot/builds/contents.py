"""What a folder of installed packages holds, and whether that has changed."""

import json
import os
import time
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from bot.builds.shared_files import write_whole

# A report asks many times, and looking at every file of a large build takes a fifth of a second.
_MANY_FILES, _TRUSTED_SECONDS = 2000, 60
_sound_until: dict[Path, float] = {}
_BYTECODE = "__pycache__/"  # which fills after the install


def distributions_in(folder: Path) -> dict[str, str]:
    """Gives versions by name."""
    found: dict[str, str] = {}
    for path in folder.glob("*.dist-info"):
        name, _, version = path.stem.rpartition("-")
        with suppress(InvalidVersion, ValueError):
            found[canonicalize_name(name, validate=True)] = str(Version(version))
    return found


def bytes_in(folder: Path) -> int:
    """Counts a file with several names once. The folder may be changing."""
    sizes = {}
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):
                status = os.lstat(os.path.join(parent, name))
                sizes[status.st_ino] = status.st_size
    return sum(sizes.values())


def note_contents(folder: Path, memory: Path) -> None:
    """Writes down the checksum of every file, for `is_unchanged`."""
    files = dict(_files_in(folder))
    _remember(memory, files, {name: _checksum(folder / name) for name in files})


def is_unchanged(folder: Path, memory: Path) -> bool:
    """Any write moves a file's change time, so only files with a new one are read. A copy moves them all, once."""
    if (start := time.monotonic()) < _sound_until.get(memory, 0):
        return True
    try:
        known, files = json.loads(memory.read_bytes()), dict(_files_in(folder))
        touched = [name for name, (at, _) in known.items() if files[name] != at]
        added = files.keys() - known.keys()
        if not all(name.endswith(".pyc") and _BYTECODE in name for name in added):
            return False
        known |= {name: (files[name], _checksum(folder / name)) for name in added}
        if any(_checksum(folder / name) != known[name][1] for name in touched):
            return False
    except (OSError, ValueError, KeyError):
        return False
    if touched or added:
        with suppress(OSError):
            _remember(memory, files, {name: checksum for name, (_, checksum) in known.items()})
    if not touched and len(files) > _MANY_FILES:
        _sound_until[memory] = start + _TRUSTED_SECONDS
    return True


def _files_in(folder: Path | str, inside: str = "") -> Iterator[tuple[str, int]]:
    """Each name, with its change time."""
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                yield from _files_in(entry.path, f"{inside}{entry.name}/")
            elif inside.endswith(_BYTECODE) and not entry.name.endswith(".pyc"):
                continue  # it is being written, and is about to get its name
            elif entry.is_file(follow_symlinks=False):
                yield inside + entry.name, entry.stat().st_ctime_ns


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while chunk := file.read(1 << 20):
            checksum = zlib.crc32(chunk, checksum)
    return checksum


def _remember(memory: Path, times: dict[str, int], checksums: dict[str, int]) -> None:
    write_whole(memory, json.dumps({name: (at, checksums[name]) for name, at in times.items()}).encode())
