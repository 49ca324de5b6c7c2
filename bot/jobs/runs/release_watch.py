"""Reruns open reproduced crashes when a new release or nightly appears."""

from collections.abc import Callable
from functools import cache

from sqlalchemy import select

from bot.config.profile import Profile
from bot.findings import Verdict
from bot.jobs.context import Context
from bot.jobs.issue.repository_state import config_in_force
from bot.store import runs
from bot.store.tables import IssueRow
from bot.triage.facts import RunRequest
from bot.triage.results import WATCH


def watch(context: Context, newest_builds: Callable[[Profile], tuple[str, ...]]) -> None:
    builds_of = cache(lambda runtime: newest_builds(context.profile(runtime)))
    with context.database.reading() as session:
        watched = session.scalars(
            select(IssueRow.id).filter_by(open=True, adopted=True, verdict="reproduced")
        ).all()
    for issue_id in watched:
        with context.database.reading() as session:
            issue = session.get(IssueRow, issue_id)
            last = runs.standing(session, issue) if issue else None
            busy = any(run.state in runs.UNFINISHED for run in runs.of_issue(session, issue_id))
        if issue is None or last is None or busy or not issue.repository.active:
            continue
        config = config_in_force(context, issue.repository).repro
        # A GPU run was approved once, and not for every night.
        if not config.watch or last.device != "cpu":
            continue
        verdict = Verdict.model_validate(last.verdict)
        builds = [build for build in builds_of(last.work["runtime"]) if config.nightly or "dev" not in build]
        # The version that failed is run again too: a fix counts only while that one still fails.
        failed = next((run.version for run in verdict.runs if run.failed), None)
        if failed and not set(builds) <= {run.version for run in verdict.runs}:
            versions = (failed, "latest", "nightly") if config.nightly else (failed, "latest")
            request = RunRequest(
                f"{WATCH}{'+'.join(builds)}", versions=versions, reason="A new build appeared."
            )
            with context.database.writing() as session:
                runs.drop_unpublished(session, issue_id, but=request.key)
                runs.ask(session, issue, request, last.work, published=False)
