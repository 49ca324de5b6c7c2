"""Reads a file that a user names, as text."""

import io
import json
from pathlib import Path

from bot.errors import InputError


def read_text(path: Path, most_bytes: int) -> str:
    """Takes UTF-8, and the UTF-16 that PowerShell writes. Any other encoding could only be guessed."""
    try:
        with path.open("rb") as file:
            size = path.stat().st_size  # a pipe has none
            content = b"" if size > most_bytes else file.read(size or most_bytes + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if max(size, len(content)) > most_bytes:
        raise InputError(f"{path} is larger than {most_bytes // 10**6:,} MB.")
    try:
        return io.TextIOWrapper(io.BytesIO(content), json.detect_encoding(content)).read()
    except UnicodeError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(f"{path}:{line}: this is not UTF-8 text. Save it as UTF-8.") from None
