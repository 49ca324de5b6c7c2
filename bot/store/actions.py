"""The log of our writes to GitHub."""

from collections.abc import Sequence

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from bot.store.tables import ActionRow, ActionState, IssueRow
from bot.triage.plan import COMMAND_RULE, Action


def of_issue(session: Session, issue_id: int) -> Sequence[ActionRow]:
    return session.scalars(select(ActionRow).filter_by(issue_id=issue_id).order_by(ActionRow.id)).all()


def record(session: Session, issue_id: int, actions: Sequence[Action]) -> list[ActionRow]:
    rows = [
        ActionRow(
            issue_id=issue_id, kind=action.kind, value=action.value, rule=action.rule, reason=action.reason
        )
        for action in actions
    ]
    session.add_all(rows)
    session.flush()
    return rows


def settle(session: Session, action_id: int, state: ActionState, undone_by: str | None = None) -> None:
    session.execute(update(ActionRow).filter_by(id=action_id).values(state=state, undone_by=undone_by))


def erase(session: Session, rows: Sequence[ActionRow]) -> None:
    """For writes that are known not to have happened."""
    session.execute(delete(ActionRow).where(ActionRow.id.in_([row.id for row in rows])))


def note_lost_write(session: Session, issue_id: int) -> None:
    """For a write that got no answer. It can land at any time."""
    session.execute(update(IssueRow).filter_by(id=issue_id).values(lost_write=True))


def unasked_additions(session: Session, repository_id: int) -> Sequence[tuple[int, ActionRow]]:
    """The labels and assignees that Reprobot chose itself, each with its issue's number."""
    found = session.execute(
        select(IssueRow.number, ActionRow)
        .join(ActionRow, ActionRow.issue_id == IssueRow.id)
        .where(IssueRow.repository_id == repository_id, ActionRow.kind.in_(["add-label", "assign"]))
        .where(ActionRow.rule != COMMAND_RULE, ActionRow.state != "dropped")
    )
    return [(number, action) for number, action in found]
