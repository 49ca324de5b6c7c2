"""Who is signed in, one-time links, and people's roles as GitHub last gave them. Secrets are stored hashed."""

import hashlib
import secrets
from collections.abc import Mapping
from datetime import datetime

from sqlalchemy import ForeignKey, delete, select, update
from sqlalchemy.orm import Mapped, Session, mapped_column

from bot import clock
from bot.store.columns import AnyText, Table
from bot.store.database import insert_into
from bot.triage.facts import Role

LINK_SECONDS = 3600  # for which a one-time link works
SESSION_SECONDS = 3 * 86_400  # from signing in


class LinkRow(Table):
    __tablename__ = "sign_in_links"

    digest: Mapped[str] = mapped_column(primary_key=True)
    expires_at: Mapped[datetime]


class SessionRow(Table):
    __tablename__ = "sessions"

    digest: Mapped[str] = mapped_column(primary_key=True)
    login: Mapped[str | None]  # None: the operator
    expires_at: Mapped[datetime]


class RoleRow(Table):
    __tablename__ = "roles"

    login: Mapped[str] = mapped_column(primary_key=True)  # lower case
    repository_id: Mapped[int] = mapped_column(
        ForeignKey("repositories.id", ondelete="CASCADE"), primary_key=True
    )
    role: Mapped[Role] = mapped_column(AnyText)
    owns_security: Mapped[bool]
    confirmed_at: Mapped[datetime]
    asked_at: Mapped[datetime]  # later than `confirmed_at` if GitHub gave no answer


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def new_link(session: Session) -> str:
    secret = secrets.token_urlsafe(32)
    session.execute(delete(LinkRow).where(LinkRow.expires_at < clock.now()))
    session.add(LinkRow(digest=_digest(secret), expires_at=clock.after(LINK_SECONDS)))
    return secret


def use_link(session: Session, secret: str) -> bool:
    """True for just one caller."""
    live = delete(LinkRow).filter_by(digest=_digest(secret)).where(LinkRow.expires_at > clock.now())
    return session.scalar(live.returning(LinkRow.digest)) is not None


def begin(session: Session, login: str | None) -> str:
    secret = secrets.token_urlsafe(32)
    session.execute(delete(SessionRow).where(SessionRow.expires_at < clock.now()))
    session.execute(delete(RoleRow).where(RoleRow.asked_at < clock.ago(SESSION_SECONDS)))
    session.add(SessionRow(digest=_digest(secret), login=login, expires_at=clock.after(SESSION_SECONDS)))
    return secret


def find(session: Session, secret: str) -> SessionRow | None:
    named = select(SessionRow).filter_by(digest=_digest(secret))
    return session.scalar(named.where(SessionRow.expires_at > clock.now()))


def end(session: Session, secret: str) -> None:
    session.execute(delete(SessionRow).filter_by(digest=_digest(secret)))


def roles_of(session: Session, login: str) -> dict[int, RoleRow]:
    return {row.repository_id: row for row in session.scalars(select(RoleRow).filter_by(login=login.lower()))}


def note_role(session: Session, login: str, repository_id: int, changes: Mapping[str, object]) -> None:
    now = clock.now()
    key = {"login": login.lower(), "repository_id": repository_id}
    unknown = {"role": "none", "owns_security": False, "confirmed_at": datetime.fromtimestamp(0, now.tzinfo)}
    values = {**changes, "asked_at": now}
    statement = insert_into(session, RoleRow).values(key | unknown | values)
    session.execute(statement.on_conflict_do_update(index_elements=list(key), set_=values))


def expire_roles(session: Session, repository_id: int) -> None:
    """Has everyone's role there asked for again, and with it whether they own security reports."""
    session.execute(update(RoleRow).filter_by(repository_id=repository_id).values(asked_at=clock.ago(3600)))
