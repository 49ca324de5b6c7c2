"""What finding similar reports keeps: each issue's terms, an index of the telling ones, and its ranking."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from sqlalchemy import CompoundSelect, ForeignKey, bindparam, delete, event, insert, select, union_all
from sqlalchemy.orm import Mapped, Session, mapped_column

from bot.similar.fingerprint import Counts
from bot.similar.ranking import Vocabulary
from bot.store.columns import Table
from bot.store.database import take_lock
from bot.store.tables import IssueRow

TERMS_LOOKED_UP = 32
_ISSUES_FOR_A_TERM = 40  # the newest; this is what keeps a lookup's cost apart from the backlog's size


class FingerprintRow(Table):
    __tablename__ = "fingerprints"

    issue_id: Mapped[int] = mapped_column(ForeignKey("issues.id", ondelete="CASCADE"), primary_key=True)
    digest: Mapped[str]  # of what it was made from
    text: Mapped[bytes]
    title: Mapped[bytes]
    error: Mapped[str]
    model: Mapped[str | None]
    embedding: Mapped[bytes | None]
    matches: Mapped[list[dict[str, Any]]]  # earlier issues, best first


class PostingRow(Table):
    __tablename__ = "postings"
    __table_args__ = ({"sqlite_with_rowid": False},)

    repository_id: Mapped[int] = mapped_column(primary_key=True)
    term: Mapped[int] = mapped_column(primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    issue_id: Mapped[int] = mapped_column(ForeignKey("issues.id", ondelete="CASCADE"), index=True)


class VocabularyRow(Table):
    __tablename__ = "vocabularies"

    repository_id: Mapped[int] = mapped_column(
        ForeignKey("repositories.id", ondelete="CASCADE"), primary_key=True
    )
    issues: Mapped[int]
    frequencies: Mapped[bytes]


# Built once, since building a statement costs more than running it, and a sweep runs these for every issue.
_MATCHES = select(FingerprintRow.matches).filter_by(issue_id=bindparam("id"))
_DIGEST = select(FingerprintRow.digest).filter_by(issue_id=bindparam("id"))
_DELETE_POSTINGS = delete(PostingRow).filter_by(issue_id=bindparam("id"))
_CANDIDATES = (
    select(IssueRow.number, IssueRow.created_at, FingerprintRow.text, FingerprintRow.title)
    .add_columns(FingerprintRow.error, FingerprintRow.model, FingerprintRow.embedding)
    .join(FingerprintRow, FingerprintRow.issue_id == IssueRow.id)
    .where(IssueRow.id.in_(bindparam("ids", expanding=True)))
)


def vocabulary(session: Session, repository_id: int, *, to_change: bool = False) -> Vocabulary:
    """It takes a megabyte, so a transaction reads it once and, if it is to change, writes it once at its end."""
    held: dict[int, Vocabulary] = session.info.setdefault("vocabularies", {})
    if repository_id not in held:
        row = session.get(VocabularyRow, repository_id)
        held[repository_id] = (
            Vocabulary(row.issues, np.frombuffer(row.frequencies, np.int32).copy()) if row else Vocabulary()
        )
    if to_change and not session.info.get("saves vocabularies"):
        session.info["saves vocabularies"] = True
        event.listen(session, "before_commit", _save_vocabularies)
    return held[repository_id]


def _save_vocabularies(session: Session) -> None:
    for repository_id, one in session.info["vocabularies"].items():
        frequencies = one.frequencies.tobytes()
        session.merge(VocabularyRow(repository_id=repository_id, issues=one.issues, frequencies=frequencies))


def counts_of(stored: bytes) -> Counts:
    return np.frombuffer(stored, np.int32).reshape(2, -1)


def count_out(session: Session, issue: IssueRow) -> None:
    """Takes an issue's terms out of its repository's vocabulary."""
    if row := session.get(FingerprintRow, issue.id):
        take_lock(session, f"vocabulary {issue.repository_id}")
        vocabulary(session, issue.repository_id, to_change=True).count_out(counts_of(row.text))


def digest_of(session: Session, issue: IssueRow) -> str | None:
    return session.scalar(_DIGEST, {"id": issue.id})


def post(session: Session, issue: IssueRow, terms: Sequence[int]) -> None:
    session.connection().execute(_DELETE_POSTINGS, {"id": issue.id})
    place = {"repository_id": issue.repository_id, "number": issue.number, "issue_id": issue.id}
    if terms:
        session.connection().execute(insert(PostingRow), [place | {"term": term} for term in terms])


@cache
def _lookup() -> CompoundSelect[int, int]:
    newest = (
        select(PostingRow.term, PostingRow.issue_id)
        .filter_by(repository_id=bindparam("repository_id"), term=bindparam(f"term{place}"))
        .where(PostingRow.number < bindparam("number"))
        .order_by(PostingRow.number.desc())
        .limit(_ISSUES_FOR_A_TERM)
        for place in range(TERMS_LOOKED_UP)
    )
    return union_all(*(select(one.subquery()) for one in newest))


def earlier_sharing(session: Session, issue: IssueRow, terms: Sequence[int], most: int) -> Sequence[Any]:
    """The fingerprints of the earlier issues that share the most of these terms, a rare one counting more."""
    padded = [*terms, *[-1] * (TERMS_LOOKED_UP - len(terms))]
    values = {f"term{place}": term for place, term in enumerate(padded)}
    values |= {"repository_id": issue.repository_id, "number": issue.number}
    postings = session.connection().execute(_lookup(), values).all()
    spread = Counter(term for term, _ in postings)
    votes: dict[int, float] = {}
    for term, issue_id in postings:
        votes[issue_id] = votes.get(issue_id, 0) + spread[term] ** -0.5
    chosen = sorted(votes, key=lambda issue_id: (-round(votes[issue_id], 6), -issue_id))[:most]
    return session.execute(_CANDIDATES, {"ids": chosen}).all()


def matches_of(session: Session, issue: IssueRow) -> list[dict[str, Any]]:
    return session.scalar(_MATCHES, {"id": issue.id}) or []
