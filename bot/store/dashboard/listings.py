"""Keeps an issue's listing up to date: where it stands in the inbox, and what finds it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import IntEnum
from typing import Any

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from bot.findings import Verdict
from bot.store.dashboard.listing_tables import ChoiceRow, ListingRow
from bot.store.dashboard.scope import audience
from bot.store.dashboard.terms import Match, matching, tag, words_offered
from bot.store.database import insert_into
from bot.store.tables import IssueRow, RunRow
from bot.triage.plan import Plan

# A place is, from its top: 4 bits of attention, 32 of seconds, and 27 of the id to part equals.
ATTENTION_SHIFT = 59
_ID_BITS = 27
_LONGEST_CHOICE = 100
_LONGEST_SIGNATURE = 500  # PostgreSQL cannot index a long one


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


@dataclass(frozen=True)
class Card:
    """What a row of the inbox or of the crashes shows, beyond the issue's own columns."""

    filters: dict[str, list[str]] = field(default_factory=dict)  # each filter's values
    planned: list[str] = field(default_factory=list)  # owners that only a Plan not yet applied names
    version: str | None = None
    note: str | None = None  # why it waits, or could not run
    outcome: str | None = None
    source_path: str | None = None
    failing: list[str] = field(default_factory=list)  # versions
    passing: list[str] = field(default_factory=list)


def series(version: str) -> str:
    """2.17 for 2.17.1."""
    found = re.match(r"v?(\d+\.\d+)", version)
    return found[1] if found else version


def signature_tag(signature: str) -> str:
    return tag("signature", signature[:_LONGEST_SIGNATURE])


def _place(issue: IssueRow, at: datetime) -> int:
    return min(max(int(at.timestamp()), 0), 2**32 - 1) << _ID_BITS | issue.id % (1 << _ID_BITS)


def _card(issue: IssueRow, plan: Plan, verdict: Verdict | None) -> Card:
    failure = verdict.newest_failure if verdict else None
    judged = [run for run in verdict.runs if not run.reason] if verdict else []
    environment = plan.environment
    changes = plan.actions if issue.plan_pending else ()
    planned = [action.value.lower() for action in changes if action.kind in {"assign", "request-review"}]
    owners = [login.lower() for login in (*issue.assignees, *plan.reviewers)] + planned
    filters: dict[str, Sequence[str | None]] = {
        "route": plan.routes,
        "symptom": plan.symptoms,
        "verdict": [issue.verdict],
        "version": [environment.version and series(environment.version), "nightly" * environment.nightly],
        "cuda": [environment.cuda],
        "gpu": [environment.gpu_model],
        "owner": owners,
    }
    notes = (
        plan.duplicate_of and f"duplicate of #{plan.duplicate_of}",
        plan.awaiting_reporter and "awaiting the reporter",
        issue.draft and "draft",
        verdict and verdict.reason and verdict.reason.replace("-", " "),
        plan.diagnosis and plan.diagnosis.replace("-", " "),
    )
    return Card(
        filters={
            name: list(dict.fromkeys(value[:_LONGEST_CHOICE] for value in values if value))
            for name, values in filters.items()
        },
        planned=planned,
        version=environment.version or ("nightly" if environment.nightly else None),
        note=next((note for note in notes if isinstance(note, str) and note), None),
        outcome=failure.outcome if failure else None,
        source_path=failure.source_path if failure else None,
        failing=["nightly" if run.nightly else run.version for run in judged if run.failed],
        passing=["nightly" if run.nightly else run.version for run in judged if not run.failed],
    )


def _attention(issue: IssueRow, plan: Plan, card: Card, states: Sequence[str]) -> Attention:
    reasons = (
        (not issue.open, Attention.CLOSED),
        (plan.security, Attention.SECURITY),
        ("awaiting-approval" in states, Attention.APPROVAL),
        (states[-1:] == ["failed"], Attention.RUN_FAILED),
        (plan.duplicate_of or plan.awaiting_reporter or issue.draft, Attention.WAITING),
        (issue.verdict == "reproduced", Attention.REPRODUCED),
        (issue.verdict == "fixed", Attention.FIXED),
        (not card.filters["owner"], Attention.UNASSIGNED),
    )
    return next((attention for applies, attention in reasons if applies), Attention.OWNED)


def listing_of(issue: IssueRow, plan: Plan, verdict: Verdict | None, runs: Sequence[Any]) -> dict[str, Any]:
    """The columns of a `ListingRow`. Of the runs, only `state`, `created_at` and `verdict_at` are read."""
    card, states = _card(issue, plan, verdict), [run.state for run in runs]
    flags = {
        "open" if issue.open else "closed": True,
        "pull" if issue.is_pull_request else "issue": True,
        "security": plan.security,
        "unassigned": not card.filters["owner"],
        "approval": "awaiting-approval" in states,
        "reporter": plan.awaiting_reporter,
    }
    tags = {audience(issue.repository_id, plan.security), tag("number", issue.number)}
    tags |= {tag("is", flag) for flag, is_so in flags.items() if is_so}
    tags |= {tag(name, value) for name, values in card.filters.items() for value in values}
    signature = issue.signature and issue.signature[:_LONGEST_SIGNATURE]
    if signature:
        tags.add(signature_tag(signature))
    texts = (
        issue.title,
        str(issue.number),
        issue.author,
        signature,
        card.source_path,
        *issue.labels,
        issue.body,
    )
    waits = (run.verdict_at - run.created_at for run in runs if run.verdict_at)
    wait, created = next(waits, None), _place(issue, issue.created_at)
    return {
        "issue_id": issue.id,
        "repository_id": issue.repository_id,
        "security": plan.security,
        "is_pull_request": issue.is_pull_request,
        "day": issue.created_at.toordinal(),
        "verdict": issue.verdict,
        "wait": None if wait is None else round(wait.total_seconds()),
        "signature": signature,
        "by_attention": _attention(issue, plan, card, states) << ATTENTION_SHIFT | created,
        "by_created": created,
        "by_updated": _place(issue, issue.updated_at),
        "card": vars(card),
        "tags": sorted(tags),
        "words": words_offered("\n".join(filter(None, texts))),
    }


def save(session: Session, issue: IssueRow, plan: Plan, verdict: Verdict | None) -> None:
    published = select(RunRow.state, RunRow.created_at, RunRow.verdict_at).filter_by(
        issue_id=issue.id, published=True
    )
    values = listing_of(issue, plan, verdict, session.execute(published.order_by(RunRow.id)).all())
    row = session.get(ListingRow, issue.id) or ListingRow()
    before = _choices(row) if row.card else set()
    for name, value in values.items():
        setattr(row, name, value)
    session.add(row)
    session.flush()
    _update_choices(session, issue.repository_id, before, _choices(row))


def refresh(session: Session, issue: IssueRow) -> None:
    """For when a run has changed and the Plan has not."""
    if issue.plan:
        found = session.scalar(select(RunRow.verdict).filter_by(issue_id=issue.id, key=issue.verdict_key))
        save(session, issue, Plan.from_json(issue.plan), Verdict.model_validate(found) if found else None)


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
