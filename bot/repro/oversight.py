"""How a caller follows one reproduction, stops it, and limits its time."""

import time
from dataclasses import dataclass

from bot.callbacks import IsCancelled, Progress


@dataclass(frozen=True)
class Oversight:
    say: Progress
    cancelled: IsCancelled
    deadline: float  # after which no further step starts

    def in_time(self) -> bool:
        return time.monotonic() < self.deadline
