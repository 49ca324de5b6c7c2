"""Keeps an issue's listing up to date: where it stands in the inbox, and what finds it."""

import re
from collections.abc import Sequence
from datetime import datetime
from enum import IntEnum
from typing import Any

from sqlalchemy import delete, select
from sqlalchemy.orm import Session, defer

from bot.findings import DECIDED_BY_A_STATEMENT, Verdict
from bot.reports.forms import slug
from bot.store.dashboard.cards import Card, card_of, result_of
from bot.store.dashboard.listing_tables import ChoiceRow, ListingRow
from bot.store.dashboard.scope import audience
from bot.store.dashboard.terms import Match, matching, tag, words_offered
from bot.store.database import Database, insert_into
from bot.store.run_records import standing_verdict, unresolved_failures
from bot.store.tables import IssueRow, RunRow
from bot.triage.plan import Plan

FORMAT = 4  # raise it when a listing gains or changes anything, and `rebuild` makes the stored ones anew
# A place is, from its top: 4 bits of attention, 32 of seconds, and 27 of the id to part equals.
ATTENTION_SHIFT = 59
_ID_BITS = 27
_LONGEST_SIGNATURE = 500  # PostgreSQL cannot index a long one
_REBUILD_BATCH = 50  # on SQLite the webhook waits while a batch is written
_HINT = re.compile(r"\([^()\n]{0,200}\)")
_QUESTION = re.compile(rf"^(?:[^:(\n]|{_HINT.pattern}){{1,120}}", re.MULTILINE)  # a line, up to a colon


class Attention(IntEnum):
    """How much an issue needs a person. These numbers are stored."""

    CLOSED = 0
    WAITING = 1
    OWNED = 2
    UNASSIGNED = 3
    FIXED = 4
    REPRODUCED = 5
    RUN_FAILED = 6
    APPROVAL = 7
    SECURITY = 8


IS_OPEN = ListingRow.by_attention >= Attention.WAITING << ATTENTION_SHIFT


def signature_tag(signature: str) -> str:
    """Unlike other tags, it tells `MSE` from `mse`."""
    return tag("signature", signature[:_LONGEST_SIGNATURE].encode(errors="replace").hex())


def _place(issue: IssueRow, at: datetime) -> int:
    return min(max(int(at.timestamp()), 0), 2**32 - 1) << _ID_BITS | issue.id % (1 << _ID_BITS)


def _attention(issue: IssueRow, plan: Plan, card: Card, runs: Sequence[RunRow]) -> Attention:
    result = [] if plan.verdict_outdated else card.filters["result"]
    reasons = (
        (not issue.open, Attention.CLOSED),
        (issue.security, Attention.SECURITY),
        (any(run.state == "awaiting-approval" for run in runs), Attention.APPROVAL),
        (unresolved_failures(runs), Attention.RUN_FAILED),
        (plan.duplicate_of or plan.awaiting_reporter or issue.draft, Attention.WAITING),
        (result == ["reproduced"], Attention.REPRODUCED),
        (result == ["fixed"], Attention.FIXED),
        (result and issue.verdict == "fixed", Attention.WAITING),  # for a release
        (not card.filters["owner"], Attention.UNASSIGNED),
    )
    return next((attention for applies, attention in reasons if applies), Attention.OWNED)


def _answers(issue: IssueRow, plan: Plan) -> str:
    """The body without its form's own words, which every report has."""

    def unless_asked(found: re.Match[str]) -> str:
        is_asked = slug(found[0]) in plan.fields or slug(_HINT.sub("", found[0])) in plan.fields
        return "" if is_asked or found[0].strip() == "_No response_" else found[0]

    return _QUESTION.sub(unless_asked, issue.body)


def listing_of(
    issue: IssueRow, plan: Plan, verdict: Verdict | None, runs: Sequence[RunRow], like: int | None = None
) -> dict[str, Any]:
    """The columns of a `ListingRow`. `runs` are the published ones, and `like` a likely original's number."""
    card = card_of(issue, plan, verdict, like)
    flags = {
        "open" if issue.open else "closed": True,
        "pull" if issue.is_pull_request else "issue": True,
        "security": issue.security,
        "unassigned": not card.filters["owner"],
        "approval": any(run.state == "awaiting-approval" for run in runs),
        "reporter": plan.awaiting_reporter,
        "regression": card.filters["regressed"],
        "unjudged": card.filters["reason"],
        "decidable": verdict and verdict.reason in DECIDED_BY_A_STATEMENT and not plan.statement,
        "duplicate": card.like,
    }
    tags = {audience(issue.repository_id, issue.security), tag("number", issue.number)}
    tags |= {tag("is", flag) for flag, is_so in flags.items() if is_so}
    tags |= {tag(name, value) for name, values in card.filters.items() for value in values}
    signature = issue.signature and issue.signature[:_LONGEST_SIGNATURE]
    if signature:
        tags.add(signature_tag(signature))
    texts = (
        *(issue.title, str(issue.number), issue.author, signature, card.source_path, card.version, card.note),
        *(value for name in ("symptom", "route", "gpu", "owner") for value in card.filters[name]),
        *(*issue.labels, *plan.labels, "security" * issue.security, card.claim),
        _answers(issue, plan),
    )
    waits = (run.verdict_at - run.created_at for run in runs if run.verdict_at)
    wait, created = next(waits, None), _place(issue, issue.created_at)
    return {
        "issue_id": issue.id,
        "format": FORMAT,
        "repository_id": issue.repository_id,
        "security": issue.security,
        "is_pull_request": issue.is_pull_request,
        "day": issue.created_at.toordinal(),
        "verdict": issue.verdict,
        "result": verdict and result_of(verdict),
        "wait": None if wait is None else round(wait.total_seconds()),
        "signature": signature,
        "by_attention": _attention(issue, plan, card, runs) << ATTENTION_SHIFT | created,
        "by_created": created,
        "by_updated": _place(issue, issue.updated_at),
        "card": vars(card),
        "tags": sorted(tags),
        "words": words_offered("\n".join(filter(None, texts))),
    }


def save(session: Session, issue: IssueRow, plan: Plan, verdict: Verdict | None) -> None:
    published = select(RunRow).filter_by(issue_id=issue.id, published=True).options(defer(RunRow.work))
    runs = session.scalars(published.order_by(RunRow.id)).all()
    alike = _public_reports_of(session, issue)
    like = alike[0] if alike and alike[0] < issue.number else plan.likely_duplicate_of
    values = listing_of(issue, plan, verdict, runs, like)
    row = session.get(ListingRow, issue.id) or ListingRow()
    before, has_new_signature = _choices(row) if row.card else set(), row.signature != values["signature"]
    for name, value in values.items():
        setattr(row, name, value)
    session.add(row)
    session.flush()
    _update_choices(session, issue.repository_id, before, _choices(row))
    if has_new_signature and alike[:1] == [issue.number] and alike[1:]:  # runs end in any order
        former_first = select(IssueRow).filter_by(repository_id=issue.repository_id, number=alike[1])
        refresh(session, session.scalars(former_first).one())


def _public_reports_of(session: Session, issue: IssueRow) -> list[int]:
    """The numbers of those with its signature, in order. Sorted in SQL, SQLite would walk all issues."""
    if not issue.signature:
        return []
    same = select(IssueRow.number).filter_by(repository_id=issue.repository_id, signature=issue.signature)
    return sorted(session.scalars(same.filter_by(security=False)))


def refresh(session: Session, issue: IssueRow) -> None:
    """For when a run has changed and the Plan has not."""
    if issue.plan:
        save(session, issue, Plan.from_json(issue.plan), standing_verdict(session, issue))


def rebuild(database: Database) -> None:
    """Makes the listings of an earlier format anew, a few at a time."""
    stale = select(ListingRow.issue_id).where(ListingRow.format < FORMAT).limit(_REBUILD_BATCH)
    while True:
        with database.writing() as session:
            chosen = select(IssueRow).where(IssueRow.id.in_(session.scalars(stale).all()))
            issues = session.scalars(chosen.with_for_update(of=IssueRow)).all()
            for issue in issues:
                refresh(session, issue)
        if len(issues) < _REBUILD_BATCH:
            return


def remove(session: Session, issue: IssueRow) -> None:
    if row := session.get(ListingRow, issue.id):
        session.delete(row)
        session.flush()
        _update_choices(session, issue.repository_id, _choices(row), set())


def _choices(row: ListingRow) -> set[tuple[bool, str, str]]:
    return {(row.security, name, value) for name, values in row.card["filters"].items() for value in values}


def _update_choices(
    session: Session, repository_id: int, before: set[tuple[bool, str, str]], now: set[tuple[bool, str, str]]
) -> None:
    added = []
    for security, name, value in sorted(before ^ now):
        key = {"repository_id": repository_id, "security": security, "name": name, "value": value}
        if (security, name, value) in now:
            added.append(key)
            continue
        others, _ = matching(
            session, Match([audience(repository_id, security), tag(name, value)]), "by_created"
        )
        if session.scalar(others.limit(1)) is None:
            session.execute(delete(ChoiceRow).filter_by(**key))
    if added:
        session.connection().execute(insert_into(session, ChoiceRow).on_conflict_do_nothing(), added)
