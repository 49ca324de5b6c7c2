"""What a sweep keeps, so that it can resume, and the repositories that stand for exports."""

import itertools

from sqlalchemy import ForeignKey, select, text
from sqlalchemy.orm import Mapped, Session, mapped_column

from bot.store import issues
from bot.store.columns import Table
from bot.store.tables import IssueRow, RepositoryRow

EXPORTS_OWNER = "_exports"  # no login on GitHub starts with an underscore


class SweptRow(Table):
    """An issue that a sweep has triaged."""

    __tablename__ = "swept"

    issue_id: Mapped[int] = mapped_column(ForeignKey("issues.id", ondelete="CASCADE"), primary_key=True)
    digest: Mapped[str]  # of all that its Plan was made from


# Both databases take this as it is, and SQLAlchemy would compile its own form of it anew for every issue.
_NOTE = text(
    "INSERT INTO swept (issue_id, digest) VALUES (:issue_id, :digest) "
    "ON CONFLICT (issue_id) DO UPDATE SET digest = excluded.digest"
)


def digests(session: Session, repository_id: int) -> dict[int, str]:
    """What each issue's Plan was made from, by issue id."""
    swept = select(SweptRow.issue_id, SweptRow.digest).join(IssueRow).filter_by(repository_id=repository_id)
    return dict(session.execute(swept).all())


def note(session: Session, issue_id: int, digest: str) -> None:
    session.connection().execute(_NOTE, {"issue_id": issue_id, "digest": digest})


def export_name(session: Session, source: str, wanted: str) -> str:
    """The name that this export has, or else one that no other has."""
    if known := session.scalar(select(RepositoryRow.full_name).filter_by(source=source)):
        return known
    names = (f"{EXPORTS_OWNER}/{wanted}{f'-{count}' if count > 1 else ''}" for count in itertools.count(1))
    return next(name for name in names if issues.repository_by_name(session, name) is None)
