"""Each repository has a model, learned from its past issues."""

import sqlalchemy as sa
from alembic import op

from bot.store.columns import Int64

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "models",
        sa.Column(
            "repository_id",
            Int64,
            sa.ForeignKey("repositories.id", ondelete="CASCADE"),
            primary_key=True,
        ),
        sa.Column("due_at", sa.DateTime(), nullable=False),
        sa.Column("format", Int64, nullable=False),
        sa.Column("digest", sa.Text()),
        sa.Column("arrays", sa.LargeBinary()),
    )
