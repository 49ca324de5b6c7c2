"""Where the runtime's test suite meets the service and the store."""

from bot.callbacks import IsCancelled, Progress
from bot.config.profile import Profile
from bot.findings import SuiteRun, TestResult
from bot.reports.model import Report
from bot.repro.lab import Lab
from bot.store import issues
from bot.store.database import Session
from bot.store.run_records import standing_verdict
from bot.suite.regressions import Regression, regression_of
from bot.suite.runner import SuiteOptions, SuiteRunner
from bot.triage.facts import RunRequest


def areas_of(profile: Profile) -> tuple[str, ...]:
    """Not the regressions: their results would show other issues' crashes in public."""
    return tuple(profile.suite.areas)


def run_suite_request(
    lab: Lab,
    profile: Profile,
    request: RunRequest,
    report: Report,
    on_progress: Progress,
    cancelled: IsCancelled,
) -> list[SuiteRun]:
    """Raises `InputError` for an area or a version that does not exist, `SandboxUnavailable` and `Cancelled`."""
    begun: set[str] = set()

    def note_area(run: SuiteRun, result: TestResult) -> None:
        message = f"Testing {result.area} on {run.version}"
        if message not in begun:  # each message is a write to the database
            begun.add(message)
            on_progress(message)

    options = SuiteOptions(request.areas, request.versions, request.device)
    return SuiteRunner(lab.pool, profile, options, on_progress, cancelled).run(report, note_area)


def stored_regressions(session: Session, profile: Profile) -> list[Regression]:
    """The minimised crash of each issue's standing verdict, oldest issue first."""
    found = (
        regression_of(f"{issue.repository.full_name}#{issue.number}", verdict, issue_is_open=issue.open)
        for issue in issues.with_any_signature(session, profile.name)
        if (verdict := standing_verdict(session, issue))
    )
    return [regression for regression in found if regression]
