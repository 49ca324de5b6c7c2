"""Reruns reproduced and fixed reports when a new release, release candidate or nightly appears."""

from collections.abc import Callable
from datetime import datetime
from functools import cache

from packaging.version import Version

from bot.config.profile import Profile
from bot.errors import ReprobotError
from bot.findings import Verdict
from bot.jobs.context import Context
from bot.jobs.issue.repository_state import config_in_force
from bot.logs import log
from bot.store import issues, runs
from bot.store.run_records import request_of
from bot.store.tables import IssueRow
from bot.triage.facts import LONG_AGO, RunRequest
from bot.triage.plan import Plan


def watch(
    context: Context,
    newest_builds: Callable[[Profile], tuple[str, ...]],
    holds_main_of: Callable[[Profile, str], datetime | None] = lambda *_: None,
) -> None:
    """Queues the reruns. Call it where issues are triaged, since only there is the operator's config known."""

    @cache
    def builds_of(runtime: str) -> tuple[str, ...]:
        try:
            return newest_builds(context.profile(runtime))
        except ReprobotError as error:
            log.warning("no new builds are known", extra={"runtime": runtime, "cause": str(error)})
            return ()

    @cache
    def merged_until(runtime: str, version: str) -> datetime:
        return holds_main_of(context.profile(runtime), version) or LONG_AGO

    with context.database.reading() as session:
        watched = issues.watched(session)
    for issue_id in watched:
        try:
            _rerun_if_due(context, issue_id, builds_of, merged_until)
        except Exception:  # one issue's fault must not cost the others their rerun
            log.exception("issue could not be watched", extra={"issue_id": issue_id})


def _rerun_if_due(
    context: Context,
    issue_id: int,
    builds_of: Callable[[str], tuple[str, ...]],
    merged_until: Callable[[str, str], datetime],
) -> None:
    with context.database.reading() as session:
        issue = session.get(IssueRow, issue_id)
        last = runs.standing(session, issue) if issue else None
        busy = any(
            run.state in runs.UNFINISHED
            for run in runs.of_issue(session, issue_id)
            if request_of(run).origin != "sweep"
        )
    if issue is None or last is None or busy or not issue.repository.active:
        return
    config = config_in_force(context, issue.repository).repro
    completed_at = Plan.from_json(issue.plan).completed_at if issue.plan and not issue.open else None
    # A GPU run was approved once, and not for every night.
    if not config.watch or last.device != "cpu" or not (issue.open or completed_at):
        return
    verdict, runtime = Verdict.model_validate(last.verdict), last.work["runtime"]
    builds = [build for build in builds_of(runtime) if config.nightly or not Version(build).is_devrelease]
    # The version that failed is run again too: a fix counts only while that one still fails.
    failed = next((run.version for run in verdict.runs if run.failed), None)
    if failed is None or set(builds) <= {run.version for run in verdict.runs}:
        return
    # Once a run has answered the closing, the issue is watched like any other.
    after_closing = bool(
        completed_at
        and last.created_at < completed_at
        and merged_until(runtime, max(builds, key=Version)) > completed_at
    )
    request = RunRequest(
        f"watch:{'+'.join(builds)}",
        versions=(failed, *builds),
        reason="A new build appeared.",
        origin="watch",
        script=request_of(last).script,
    )
    with context.database.writing() as session:
        runs.drop_unpublished(session, issue_id, but=request.key)
        runs.ask(session, issue, request, last.work | {"after_closing": after_closing}, published=False)
