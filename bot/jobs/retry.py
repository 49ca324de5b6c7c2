"""Waiting out GitHub's limits and outages, for a command that has no queue to put its work back in."""

import time
from collections.abc import Callable
from datetime import datetime
from typing import TypeVar

from bot import clock
from bot.callbacks import Progress
from bot.github.faults import Missing, RateLimited, Unavailable
from bot.jobs.context import Context
from bot.jobs.issue.apply import NotYet

Result = TypeVar("Result")

_TRIES_IN_AN_OUTAGE = 5
_TRIES_AFTER_A_404 = 3
_WORTH_SAYING_SECONDS = 5


def retrying(context: Context, step: Callable[[], Result], say: Progress) -> Result:
    """`step` must be safe to repeat."""
    failures = 0
    while True:
        try:
            return step()
        except (NotYet, RateLimited) as wait:
            wait_until(wait.until, str(wait), say)
        except (Unavailable, Missing) as fault:
            failures += 1
            if failures >= (_TRIES_AFTER_A_404 if isinstance(fault, Missing) else _TRIES_IN_AN_OUTAGE):
                raise
            wait_until(clock.after(context.limits.pause_after(failures - 1)), str(fault), say)


def wait_until(until: datetime, why: str, say: Progress) -> None:
    seconds = (until - clock.now()).total_seconds()
    if seconds >= _WORTH_SAYING_SECONDS:
        say(f"{why.rstrip('.')}. Going on at {until.astimezone():%H:%M:%S}.")
    time.sleep(max(seconds, 0.1))
