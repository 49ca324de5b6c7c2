"""Triages a backlog with the service's own code."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from importlib.metadata import version

from bot import clock
from bot.config.schema import Config
from bot.jobs.context import Context
from bot.jobs.driver import Driver
from bot.jobs.issue import similar
from bot.jobs.issue.converge import Triaged
from bot.jobs.retry import wait_until
from bot.jobs.sweep.backlog import Backlog, Entry, batches
from bot.jobs.sweep.watcher import Watcher, going_on_after_faults
from bot.reports.model import Report
from bot.store import models, sweeps
from bot.store.database import OneTransaction
from bot.store.tables import GITHUB, IssueRow, QuotaRow, RepositoryRow
from bot.triage.plan import Plan
from bot.triage.results import digest
from bot.triage.rules.automatic_runs import why_run

_QUOTA_LEFT_TO_A_SERVICE = 0.2
_BATCH = 20  # on SQLite a service's webhook waits while a batch is triaged


def triage_backlog(
    context: Context,
    backlog: Backlog,
    config: Config,
    watcher: Watcher,
    on_done: Callable[[list[Entry]], None],
    *,
    will_run: bool,
    again: bool,
) -> dict[Entry, tuple[Plan, Report]]:
    """Oldest first, so each is ranked against all before it. Returns the reports that may be run; the rest are done."""
    with context.database.reading() as session:
        swept = sweeps.digests(session, backlog.repository.id)
        model = context.model or models.load(session, backlog.repository.id)
    rules = digest(
        model and model.summary.model_dump_json(),
        config.model_dump(),
        context.profile(config).reading.model_dump(),
        backlog.repository.files | {"pushed_at": None},
        context.limits.embedding_model,
        version("reprobot"),
    )
    scripts: dict[Entry, tuple[Plan, Report]] = {}
    has_grown = False
    entries = [one for one in backlog.entries if not one.is_the_services]
    steps = _in_batches(
        context, backlog, entries, lambda batch: on_done([one for one in batch if one not in scripts])
    )
    for entry, together in watcher.track("Triaging", steps, len(entries)):
        with going_on_after_faults(watcher, entry.number):
            made_from, before = digest(entry.digest, rules), swept.get(entry.issue_id)
            has_grown |= before is None
            if before:
                with together.database.reading() as session:
                    issue = session.get_one(IssueRow, entry.issue_id)
                if has_grown:
                    similar.rank_again(together, issue)
                plan = issue.plan or {}
                may_run = will_run and plan.get("script") and why_run(plan["kind"], plan["symptoms"], config)
                if before == made_from and not (again or may_run):
                    continue
            if seen := triage_entry(together, backlog.repository, entry, watcher):
                if will_run and seen.plan.script and why_run(seen.plan.kind, seen.plan.symptoms, config):
                    scripts[entry] = seen.plan, seen.case.report
                with together.database.writing() as session:
                    sweeps.note(session, entry.issue_id, made_from)
    return scripts


def _in_batches(
    context: Context, backlog: Backlog, entries: list[Entry], on_stored: Callable[[list[Entry]], None]
) -> Iterator[tuple[Entry, Context]]:
    """An export's issues share transactions. A repository's cannot, since each waits for GitHub."""
    is_export = backlog.repository.source != GITHUB
    for batch in batches(entries, _BATCH if is_export else 1):
        if is_export:
            with context.database.writing() as session:
                together = replace(context, database=OneTransaction(context.database, session))
                yield from ((entry, together) for entry in batch)
        else:
            yield batch[0], context
        on_stored(batch)


def triage_entry(
    context: Context, repository: RepositoryRow, entry: Entry, watcher: Watcher
) -> Triaged | None:
    """None for an issue that is no longer there."""
    leave_quota_to_a_service(context, repository, watcher)
    return Driver(context, watcher.say).triage(entry.issue_id)


def leave_quota_to_a_service(context: Context, repository: RepositoryRow, watcher: Watcher) -> None:
    if context.account is None or repository.source != GITHUB:
        return
    with context.database.reading() as session:
        quota = session.get(QuotaRow, context.budget_name(repository))
    if not (quota and quota.resets_at and quota.resets_at > clock.now() and context.live_workers()):
        return
    if (quota.remaining or 0) < (quota.limit or 0) * _QUOTA_LEFT_TO_A_SERVICE:
        wait_until(quota.resets_at, "The rest of this hour's requests are left to the service", watcher.say)
