"""The dashboard's listings with their search indexes, and signing in."""

import sqlalchemy as sa
from alembic import op

from bot.store.columns import Int64

revision = "0002"
down_revision = "0001"

_ORDERS = ("by_attention", "by_created", "by_updated")


def _key(name: str, table: str) -> sa.Column[int]:
    return sa.Column(name, Int64, sa.ForeignKey(f"{table}.id", ondelete="CASCADE"), primary_key=True)


def upgrade() -> None:
    is_sqlite = op.get_bind().dialect.name == "sqlite"
    terms = sa.Text().with_variant(sa.ARRAY(sa.Text()), "postgresql")
    op.create_table(
        "listings",
        _key("issue_id", "issues"),
        sa.Column("repository_id", Int64, nullable=False),
        sa.Column("security", sa.Boolean(), nullable=False),
        sa.Column("is_pull_request", sa.Boolean(), nullable=False),
        sa.Column("day", Int64, nullable=False),
        sa.Column("verdict", sa.Text()),
        sa.Column("wait", Int64),
        sa.Column("signature", sa.Text()),
        *(sa.Column(order, Int64, nullable=False) for order in _ORDERS),
        sa.Column("card", sa.JSON(), nullable=False),
        sa.Column("tags", terms, nullable=False),
        sa.Column("words", terms, nullable=False),
        *(sa.UniqueConstraint(order, name=f"uq_listings_{order}") for order in _ORDERS),
    )
    op.create_index(
        "ix_listings_crashes",
        "listings",
        ["signature", "repository_id", "security", "verdict", "by_attention"],
    )
    op.create_index(
        "ix_listings_days",
        "listings",
        ["day", "repository_id", "security", "is_pull_request", "verdict", "wait"],
    )
    if is_sqlite:
        for order in _ORDERS:
            _add_full_text_index(order)
    else:
        for column in ("tags", "words"):
            op.execute(
                f"CREATE INDEX search_{column} ON listings USING gin ({column}) WITH (fastupdate = off)"
            )
    op.drop_index("ix_issues_repository_id_signature", "issues")
    op.create_index(
        "ix_issues_repository_id_signature_number", "issues", ["repository_id", "signature", "number"]
    )
    op.create_index("ix_runs_kind_id", "runs", ["kind", "id"])
    op.create_table(
        "choices",
        _key("repository_id", "repositories"),
        sa.Column("security", sa.Boolean(), primary_key=True),
        sa.Column("name", sa.Text(), primary_key=True),
        sa.Column("value", sa.Text(), primary_key=True),
    )
    op.create_table(
        "sign_in_links",
        sa.Column("digest", sa.Text(), primary_key=True),
        sa.Column("expires_at", sa.DateTime(), nullable=False),
    )
    op.create_table(
        "sessions",
        sa.Column("digest", sa.Text(), primary_key=True),
        sa.Column("login", sa.Text()),
        sa.Column("expires_at", sa.DateTime(), nullable=False),
    )
    op.create_table(
        "roles",
        sa.Column("login", sa.Text(), primary_key=True),
        _key("repository_id", "repositories"),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("owns_security", sa.Boolean(), nullable=False),
        sa.Column("confirmed_at", sa.DateTime(), nullable=False),
        sa.Column("asked_at", sa.DateTime(), nullable=False),
    )


def _add_full_text_index(order: str) -> None:
    """FTS5 gives its matches in the order of their row ids, so each order has an index of its own."""
    index = f"search_{order}"
    op.execute(
        f"CREATE VIRTUAL TABLE {index} USING fts5(tags, words, content=listings, content_rowid={order},"
        """ detail=none, columnsize=0, tokenize="ascii tokenchars '_#'")"""
    )
    add = f"INSERT INTO {index} (rowid, tags, words) VALUES (new.{order}, new.tags, new.words);"
    remove = (
        f"INSERT INTO {index} ({index}, rowid, tags, words)"
        f" VALUES ('delete', old.{order}, old.tags, old.words);"
    )
    for name, event, body in (
        ("insert", "INSERT", add),
        ("delete", "DELETE", remove),
        ("update", f"UPDATE OF {order}, tags, words", remove + add),
    ):
        op.execute(f"CREATE TRIGGER {index}_{name} AFTER {event} ON listings BEGIN {body} END")
