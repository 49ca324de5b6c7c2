"""Listings get a finer result than the verdict, and a format. Deliveries say when their job started."""

import sqlalchemy as sa
from alembic import op

from bot.store.columns import Int64

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("deliveries", sa.Column("started_at", sa.DateTime()))
    # A worker rebuilds the listings of an earlier format. They serve as they are until then.
    op.add_column("listings", sa.Column("format", Int64, nullable=False, server_default="0"))
    op.add_column("listings", sa.Column("result", sa.Text()))
    op.execute("UPDATE listings SET result = verdict WHERE verdict IS NOT NULL")
    op.create_index("ix_listings_format", "listings", ["format"])
    for name, columns in {
        "ix_listings_crashes": ["signature", "repository_id", "security", "result", "by_attention"],
        "ix_listings_days": ["day", "repository_id", "security", "is_pull_request", "result", "wait"],
    }.items():
        op.drop_index(name, "listings")
        op.create_index(name, "listings", columns)
