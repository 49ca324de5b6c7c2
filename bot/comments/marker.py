"""The hidden first line by which Reprobot knows its own comments again."""

import re

_MARKER = re.compile(r"<!-- reprobot:([\w:.+/-]{1,200}) -->\r?\n")


def mark(key: str, body: str) -> str:
    return f"<!-- reprobot:{key} -->\n{body}"


def unmark(text: str) -> tuple[str | None, str]:
    """The key and the body. Anyone can type a marker, so ask only about comments by our own account."""
    found = _MARKER.match(text)
    return (found[1], text[found.end() :].replace("\r\n", "\n").strip()) if found else (None, text)
