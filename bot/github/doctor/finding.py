"""The result of one check."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    name: str
    status: Literal["ok", "note", "failed"]
    detail: str  # unless it is "ok", what to do about it
