"""Runs wait out an outage. Issues remember a delivery that said they are gone, and a comment that got lost."""

import sqlalchemy as sa
from alembic import op

from bot.store.columns import Int64

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("runs", sa.Column("failures", Int64, nullable=False, server_default="0"))
    op.add_column("runs", sa.Column("retry_at", sa.DateTime()))
    op.add_column("issues", sa.Column("said_gone", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column(
        "issues", sa.Column("lost_comment", sa.Boolean(), nullable=False, server_default=sa.false())
    )
