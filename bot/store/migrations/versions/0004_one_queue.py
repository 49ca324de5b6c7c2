"""DBOS holds delays and periodic tasks, workers state their slots, and issues keep their linked texts."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.drop_table("chores")
    op.drop_column("deliveries", "due_at")
    op.drop_column("deliveries", "round")
    op.add_column("workers", sa.Column("slots", sa.JSON(), nullable=False, server_default="{}"))
    op.add_column("issues", sa.Column("linked", sa.JSON(), nullable=False, server_default="{}"))
    # The earlier workflows are not resumed, so what they held is dispatched again.
    op.execute("UPDATE deliveries SET state = 'waiting' WHERE state = 'queued'")
    op.execute(
        "UPDATE runs SET state = 'queued', workflow_id = NULL, progress = NULL "
        "WHERE state IN ('queued', 'running') AND workflow_id IS NOT NULL"
    )
