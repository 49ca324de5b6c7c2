"""Each repository's learned model, as plain arrays that every worker reads."""

import hashlib
import threading
from collections.abc import Sequence
from datetime import datetime

from cachetools import LRUCache
from sqlalchemy import ForeignKey, bindparam, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from bot import clock
from bot.learning.model import FORMAT, Model
from bot.store.columns import Table
from bot.store.database import upsert
from bot.store.tables import GITHUB, RepositoryRow

_MODELS_HELD = 8  # a large one takes 40 MB


class ModelRow(Table):
    __tablename__ = "models"

    repository_id: Mapped[int] = mapped_column(
        ForeignKey("repositories.id", ondelete="CASCADE"), primary_key=True
    )
    due_at: Mapped[datetime]  # when the service learns again
    format: Mapped[int]
    digest: Mapped[str | None]  # None while there is too little history
    arrays: Mapped[bytes | None]


_DIGEST = select(ModelRow.digest).filter_by(repository_id=bindparam("id"), format=FORMAT)
_held: LRUCache[str, Model] = LRUCache(_MODELS_HELD)  # by digest
_holding = threading.Lock()


def digest_of(session: Session, repository_id: int) -> str | None:
    return session.scalar(_DIGEST, {"id": repository_id})


def load(session: Session, repository_id: int) -> Model | None:
    """Reads the arrays only when they have changed."""
    if (digest := digest_of(session, repository_id)) is None:
        return None
    with _holding:
        if digest not in _held:
            stored = select(ModelRow.arrays).filter_by(repository_id=repository_id)
            if arrays := session.scalar(stored):  # or it was learned again just now
                _held[digest] = Model.from_bytes(arrays)
        return _held.get(digest)


def save(session: Session, repository_id: int, arrays: bytes | None, due_at: datetime) -> None:
    digest = hashlib.sha256(arrays).hexdigest() if arrays else None
    upsert(
        session,
        ModelRow,
        {"repository_id": repository_id},
        format=FORMAT,
        due_at=due_at,
        digest=digest,
        arrays=arrays,
    )


def postpone(session: Session, repository_id: int, due_at: datetime) -> None:
    """Keeps the model that is there, unless this release cannot read it."""
    if digest_of(session, repository_id):
        upsert(session, ModelRow, {"repository_id": repository_id}, format=FORMAT, due_at=due_at)
    else:
        save(session, repository_id, None, due_at)


def due(session: Session) -> Sequence[RepositoryRow]:
    """Of the repositories that have the App or send webhooks, those with no model or an old one."""
    current = select(ModelRow.repository_id).where(ModelRow.due_at > clock.now(), ModelRow.format == FORMAT)
    is_served = RepositoryRow.caught_up_at.is_not(None) | RepositoryRow.installation_id.is_not(None)
    reachable = select(RepositoryRow).filter_by(source=GITHUB, active=True)
    return session.scalars(reachable.where(is_served, RepositoryRow.id.not_in(current))).all()
