"""Reads a sandbox's /proc, where any entry may vanish at any time. It is read often, so without pathlib."""

import os


def numbered(folder: str) -> list[str]:
    """The paths of the processes or threads in a folder."""
    try:
        return [f"{folder}/{name}" for name in os.listdir(folder) if name.isdigit()]
    except OSError:
        return []


def read(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.readall()
    except OSError:
        return b""
