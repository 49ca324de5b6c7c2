"""Quotes untrusted text so that it cannot mention, link, or leave its quotes."""

import re
from collections.abc import Iterable

_CONTROLS = re.compile(
    r"\x1b\[[0-9;]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)


def _tidy(text: str, limit: int) -> str:
    clean = _CONTROLS.sub("", text).replace("<!--", "<! --")
    return clean if len(clean) <= limit else clean[: limit - 1] + "…"


def code(text: object, limit: int = 200) -> str:
    """One line as a code span, which is also safe in a table's cell."""
    line = " ".join(_tidy(str(text), limit).split()).replace("`", "'").replace("|", "¦")
    return f"`{line}`" if line else ""


def listed(names: Iterable[str]) -> str:
    return ", ".join(map(code, names))


def fence(text: str, language: str = "text", limit: int = 4000) -> str:
    """A fenced block. It must start at the first column."""
    body = _tidy(text, limit).strip("\n")
    ticks = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", body))])
    return f"{ticks}{language}\n{body}\n{ticks}"
