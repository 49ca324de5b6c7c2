"""The result of one of `reprobot doctor`'s checks."""

from typing import Literal, NamedTuple


class Check(NamedTuple):
    name: str
    status: Literal["ok", "note", "failed"]
    detail: str  # unless it is "ok", what to do about it
