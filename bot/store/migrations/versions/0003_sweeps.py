"""Similar reports, and what a sweep has done."""

import sqlalchemy as sa
from alembic import op

from bot.store.columns import Int64

revision = "0003"
down_revision = "0002"


def _reference(name: str, table: str, *, primary_key: bool = True) -> sa.Column[int]:
    key = sa.ForeignKey(f"{table}.id", ondelete="CASCADE")
    return sa.Column(name, Int64, key, primary_key=primary_key, nullable=False)


def upgrade() -> None:
    op.create_table(
        "fingerprints",
        _reference("issue_id", "issues"),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("text", sa.LargeBinary(), nullable=False),
        sa.Column("title", sa.LargeBinary(), nullable=False),
        sa.Column("error", sa.Text(), nullable=False),
        sa.Column("model", sa.Text()),
        sa.Column("embedding", sa.LargeBinary()),
        sa.Column("matches", sa.JSON(), nullable=False),
    )
    op.create_table(
        "postings",
        sa.Column("repository_id", Int64, primary_key=True),
        sa.Column("term", Int64, primary_key=True),
        sa.Column("number", Int64, primary_key=True),
        _reference("issue_id", "issues", primary_key=False),
        sqlite_with_rowid=False,
    )
    op.create_index("ix_postings_issue_id", "postings", ["issue_id"])
    op.create_table(
        "vocabularies",
        _reference("repository_id", "repositories"),
        sa.Column("issues", Int64, nullable=False),
        sa.Column("frequencies", sa.LargeBinary(), nullable=False),
    )
    op.create_table("swept", _reference("issue_id", "issues"), sa.Column("digest", sa.Text(), nullable=False))
