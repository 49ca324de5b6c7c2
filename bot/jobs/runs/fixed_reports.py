"""The stored reports that were seen to be fixed, ready to be run on a release candidate."""

from pathlib import Path

from bot.errors import InputError
from bot.findings import Verdict
from bot.jobs.context import Context
from bot.jobs.runs.build_check import Subject
from bot.jobs.runs.work import Work
from bot.repro.lab import ReproOptions
from bot.store import issues, runs


def fixed_reports(
    context: Context, repository: str | None, wheel: Path | None, python: Path | None
) -> list[Subject]:
    """Each is run beside the version that it failed on. One that has come back is still among them."""
    subjects = []
    with context.database.reading() as session:
        for issue in issues.with_a_failure(session):
            name, run = issue.repository.full_name, runs.standing(session, issue)
            if run is None or run.device != "cpu" or (repository and repository.lower() != name.lower()):
                continue
            verdict, work = Verdict.model_validate(run.verdict), Work.model_validate(run.work)
            if verdict.verdict == "fixed" or verdict.came_back:
                # Nightlies leave the index, so one that failed is run only if no release did.
                failed = max((one for one in verdict.runs if one.failed), key=lambda one: one.is_release)
                options = ReproOptions(
                    (failed.version,), "cpu", python, wheel, work.timeout, budget=work.budget, nightly=False
                )
                subjects.append(
                    Subject(f"{name}#{issue.number}", work.report, context.profile(work), options)
                )
    if not subjects:  # an empty database must not pass a release
        where = f" of {repository}" if repository else ""
        raise InputError(
            f"The database holds no fixed report{where}. Use the service's settings, or sweep first."
        )
    if len({subject.profile.name for subject in subjects}) > 1:
        raise InputError(
            "The fixed reports are of several runtimes. Choose one with --repository owner/name."
        )
    return subjects
