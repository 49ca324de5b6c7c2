"""What the dashboard lists and searches. All of it is derived from an issue, its Plan and its runs."""

from typing import Any

from sqlalchemy import ARRAY, Dialect, ForeignKey, Index, Text, TypeDecorator
from sqlalchemy.orm import Mapped, mapped_column
from sqlalchemy.types import TypeEngine

from bot.store.columns import Table


class Terms(TypeDecorator[list[str]]):
    """An array for PostgreSQL's GIN, and text with spaces for SQLite's FTS5. The migration makes both indexes."""

    impl = Text
    cache_ok = True

    def load_dialect_impl(self, dialect: Dialect) -> TypeEngine[Any]:
        return Text() if dialect.name == "sqlite" else dialect.type_descriptor(ARRAY(Text))

    def process_bind_param(self, value: list[str] | None, dialect: Dialect) -> Any:
        return " ".join(value or ()) if dialect.name == "sqlite" else value

    def process_result_value(self, value: Any, dialect: Dialect) -> list[str]:
        return value.split() if isinstance(value, str) else list(value)


class ListingRow(Table):
    __tablename__ = "listings"
    __table_args__ = (
        # These two cover the crashes and the trends, which so never read the wide rows.
        Index("ix_listings_crashes", "signature", "repository_id", "security", "result", "by_attention"),
        Index("ix_listings_days", "day", "repository_id", "security", "is_pull_request", "result", "wait"),
    )

    issue_id: Mapped[int] = mapped_column(ForeignKey("issues.id", ondelete="CASCADE"), primary_key=True)
    repository_id: Mapped[int]
    security: Mapped[bool]
    is_pull_request: Mapped[bool]
    day: Mapped[int]  # the ordinal of the day that it was opened, in UTC
    format: Mapped[int] = mapped_column(index=True)  # `listings.FORMAT` when it was made
    verdict: Mapped[str | None]
    result: Mapped[str | None]  # a key of `cards.RESULTS`
    wait: Mapped[int | None]  # seconds from asking for its first run to the first verdict
    signature: Mapped[str | None]
    # Its place in each order. One number is all that FTS5 can sort by, and makes a page's cursor.
    by_attention: Mapped[int] = mapped_column(unique=True)
    by_created: Mapped[int] = mapped_column(unique=True)
    by_updated: Mapped[int] = mapped_column(unique=True)
    card: Mapped[dict[str, Any]]
    tags: Mapped[list[str]] = mapped_column(Terms)
    words: Mapped[list[str]] = mapped_column(Terms)


class ChoiceRow(Table):
    """A value that some issue has for a filter."""

    __tablename__ = "choices"

    repository_id: Mapped[int] = mapped_column(
        ForeignKey("repositories.id", ondelete="CASCADE"), primary_key=True
    )
    security: Mapped[bool] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[str] = mapped_column(primary_key=True)
