"""A restriction is one stored fact. Orders keep what was shown and how they ended, and deliveries their next try.

A repository keeps the library that was found in it.
"""

import sqlalchemy as sa
from alembic import op

from bot.store.columns import Int64

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("issues", sa.Column("restricted_at", sa.DateTime()))
    op.add_column("repositories", sa.Column("screened_for", sa.Text()))
    op.add_column("repositories", sa.Column("project", sa.Text()))
    op.add_column("orders", sa.Column("shown", sa.JSON(none_as_null=True)))
    op.add_column("orders", sa.Column("not_done", sa.Text()))
    op.add_column("deliveries", sa.Column("retry_at", sa.DateTime()))
    op.create_table(
        "restriction_traces",
        sa.Column("key", sa.Text(), primary_key=True),
        sa.Column("repository_id", Int64, nullable=False),
    )
    names = ("id", "security", "updated_at", "restricted_at")
    issues = sa.table("issues", sa.column("plan", sa.JSON()), *map(sa.column, names))
    for issue_id, plan in (
        op.get_bind().execute(sa.select(issues.c.id, issues.c.plan).where(issues.c.security)).all()
    ):
        # One that is hidden ahead of its Plan counts too. Only a run's finding is no word of the reporter's.
        if not plan or plan.get("security_report") or not plan.get("security"):
            op.execute(
                issues.update().where(issues.c.id == issue_id).values(restricted_at=issues.c.updated_at)
            )
