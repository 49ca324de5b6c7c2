"""A run's stored input. Runs that an older release queued are read through it, so new fields need defaults."""

from typing import Self

from bot.config.schema import Config, RuntimeChoice
from bot.reports.model import Report
from bot.repro.options import ReproOptions
from bot.triage.facts import RunRequest


class Work(RuntimeChoice):
    report: Report
    timeout: int
    budget: int
    minimize: bool
    bisect: bool
    nightly: bool
    switches: bool = False
    bisect_nightlies: bool = False
    after_closing: bool = False  # the watch runs it on a build that can hold the fix for which it was closed

    @classmethod
    def of(cls, report: Report, config: Config) -> Self:
        choice = {key: getattr(config, key) for key in RuntimeChoice.model_fields}
        return cls(report=report, **choice, **config.repro.model_dump(include={*cls.model_fields}))

    def options(self, request: RunRequest) -> ReproOptions:
        """The regression test goes with minimising: a quick run, such as a sweep's, wants neither."""
        steps = self.model_dump(exclude={"report", "after_closing", *RuntimeChoice.model_fields})
        return ReproOptions(request.versions, request.device, regression_test=self.minimize, **steps)
