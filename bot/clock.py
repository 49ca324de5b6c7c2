"""The one source of the time, so that tests can move it."""

from datetime import UTC, datetime, timedelta


def now() -> datetime:
    return datetime.now(UTC)


def after(seconds: float) -> datetime:
    return now() + timedelta(seconds=seconds)


def ago(seconds: float) -> datetime:
    return after(-seconds)
