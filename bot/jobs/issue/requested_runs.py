"""Queues a run that a program asks for. It needs the run's id at once, so this does not wait for a triage."""

import uuid
from dataclasses import replace

from bot.claims.statement import read_statement
from bot.config.schema import Config
from bot.errors import InputError
from bot.findings import Device
from bot.jobs.context import Context
from bot.jobs.issue import payload_facts
from bot.jobs.issue.repository_state import config_in_force
from bot.jobs.runs.work import Work
from bot.reports.model import Report
from bot.store import runs
from bot.store.tables import IssueRow
from bot.triage.case import open_case
from bot.triage.facts import RunRequest
from bot.triage.results import script_key
from bot.triage.supplied_script import with_script

MAX_UNFINISHED = 10  # runs of one issue


class TooManyRuns(InputError):
    pass


def require_runner(context: Context, config: Config, device: Device) -> None:
    """Raises `InputError` if a run on this device would never be taken."""
    if device == "gpu" and config.repro.gpu == "never":
        raise InputError("This repository's config turns GPU runs off (repro.gpu).")
    alive = context.live_workers()
    if any(one.fault for one in alive) and not any("cpu" in one.queues for one in alive):
        raise InputError("No worker here can start a sandbox. `reprobot doctor` says why.")


def request_run(
    context: Context,
    issue: IssueRow,
    by: str,
    versions: tuple[str, ...],
    device: Device,
    supplied: str | None,
    expected: str | None = None,
) -> int:
    """Returns the run's id. The caller has checked the role. Raises `InputError`."""
    if issue.is_pull_request:
        raise InputError("This is a pull request. Run the issue that it fixes.")
    if supplied is None and not (issue.plan or {}).get("script"):
        raise InputError("This report has no script. Give one as `script`.")
    config = config_in_force(context, issue.repository)
    require_runner(context, config, device)
    expected = None if expected is None else str(read_statement(expected))
    statement = expected or (issue.plan or {}).get("statement")
    report = replace(_stored_report(context, issue, config), statement=statement)
    key = f"api:{uuid.uuid4().hex}"
    request = RunRequest(
        key,
        versions=tuple(dict.fromkeys(versions)),
        device=device,
        requested_by=by,
        reason=f"a request by {by}",
        origin="command",
        script=None if supplied or expected else script_key(report),
        command=key,
        supplied=supplied,
        expected=expected,
    )
    work = Work.of(with_script(report, supplied, config, context.profile(config)), config)
    with context.database.writing(lock="runs") as session:
        if sum(run.state in runs.UNFINISHED for run in runs.of_issue(session, issue.id)) >= MAX_UNFINISHED:
            raise TooManyRuns(f"This issue has {MAX_UNFINISHED} unfinished runs. Wait for one to end.")
        return runs.ask(
            session, session.get_one(IssueRow, issue.id), request, work.model_dump(mode="json")
        ).id


def _stored_report(context: Context, issue: IssueRow, config: Config) -> Report:
    """The report as it was last triaged. Replies are not stored, but an earlier run has what they said."""
    source = (issue.plan or {}).get("script")

    def is_current(report: Report) -> bool:
        return report.body == issue.body and (report.script.source if report.script else None) == source

    with context.database.reading() as session:
        earlier = [run for run in runs.of_issue(session, issue.id) if not run.request.get("supplied")]
    for run in reversed(earlier):
        if is_current(report := Work.model_validate(run.work).report):
            return report
    profile = context.profile(config)
    report = open_case(payload_facts.facts_of(issue), config, profile).report
    return report if is_current(report) else with_script(report, source, config, profile)
