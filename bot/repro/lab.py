"""The way in: from a report to a verdict."""

from collections.abc import Callable
from pathlib import Path
from typing import Self

from bot.config.profile import Profile
from bot.findings import Verdict
from bot.reports.model import Report
from bot.repro.errors import Cancelled, SandboxUnavailable
from bot.repro.options import IsCancelled, Progress, ReproOptions, ignore, never

__all__ = ["Cancelled", "Lab", "ReproOptions", "SandboxUnavailable"]


class Lab:
    def __init__(self, cache: Path) -> None:
        self._cache = cache

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def reproduce(
        self,
        report: Report,
        profile: Profile,
        options: ReproOptions,
        *,
        on_progress: Progress = ignore,
        on_verdict: Callable[[Verdict], None] = ignore,
        cancelled: IsCancelled = never,
    ) -> Verdict:
        raise NotImplementedError

    def keep_spare(self, profile: Profile) -> None:
        raise NotImplementedError

    def newest_builds(self, profile: Profile) -> tuple[str, ...]:
        raise NotImplementedError

    def close(self) -> None:
        pass
