"""A run's stored input. Runs that an older release queued are read through it, so new fields need defaults."""

from pydantic import BaseModel

from bot.config.schema import Config
from bot.reports.model import Report


class Work(BaseModel):
    report: Report
    runtime: str
    timeout: int
    budget: int
    minimize: bool
    bisect: bool
    nightly: bool

    @classmethod
    def of(cls, report: Report, config: Config) -> "Work":
        limits = config.repro.model_dump(include={"timeout", "budget", "minimize", "bisect", "nightly"})
        return cls(report=report, runtime=config.runtime, **limits)
