"""Restricts an issue as soon as its text is a security report, without waiting for its job or for GitHub."""

from dataclasses import replace

from bot.config.patterns import compile_paths
from bot.config.schema import Config
from bot.jobs.context import Context
from bot.jobs.issue import payload_facts
from bot.reports.keywords import Text
from bot.reports.layout import plain_spaces, split_lines
from bot.reports.model import Line
from bot.reports.paths import source_paths
from bot.store import inbox, issues, restriction
from bot.store.database import Session
from bot.store.tables import IssueRow, RepositoryRow
from bot.triage.case import open_case
from bot.triage.draft import Draft
from bot.triage.facts import Comment
from bot.triage.results import digest
from bot.triage.rules import security


def screen(
    context: Context,
    session: Session,
    issue: IssueRow,
    config: Config,
    text: tuple[str, str] | None = None,
    reply: Comment | None = None,
) -> None:
    """`text` is a title and a body that the issue has had, if not the stored ones. Nothing is lifted here."""
    title, body = text or (issue.title, issue.body)
    if issue.is_pull_request or not _may_match(
        context, config, f"{title}\n{body}\n{reply.body if reply else ''}"
    ):
        return
    facts, draft = payload_facts.facts_of(issue), Draft()
    facts = replace(
        facts, issue=replace(facts.issue, title=title, body=body), comments=(reply,) if reply else ()
    )
    security.apply(open_case(facts, config, context.profile(config)), draft)
    if draft.is_security_report:
        restriction.restrict(session, issue, by_its_text=True)


def screen_all(context: Context, repository: RepositoryRow, config: Config) -> None:
    """For the stored issues, once for each change of what the config counts as a security report."""
    rules = digest(config.security.items, config.security_paths)
    if repository.screened_for == rules:
        return
    with context.database.reading() as session:
        texts = issues.unrestricted_texts(session, repository.id)
        suspects = [
            issue_id for issue_id, title, body in texts if _may_match(context, config, f"{title}\n{body}")
        ]
    for issue_id in suspects:  # a transaction each, so that the webhook need not wait for them all
        with context.database.writing() as session:
            if issue := issues.locked(session, issue_id):
                screen(context, session, issue, config)
                if issue.restricted_at and issue.plan and repository.caught_up_at:
                    inbox.wake(session, issue, "restricted")  # so that its owners are told
    with context.database.writing() as session:
        session.get_one(RepositoryRow, repository.id).screened_for = repository.screened_for = rules


def _may_match(context: Context, config: Config, text: str) -> bool:
    """Far quicker than reading the report."""
    rows, paths = split_lines(plain_spaces(text)), compile_paths(config.security_paths)
    return Text(Line(0, row, "log") for row in rows).may_hold(config.security) or any(
        map(paths.matching, source_paths(rows, context.profile(config)))
    )
