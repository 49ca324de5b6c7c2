"""What maintainers ask for from the dashboard. The issue's own job carries it out."""

from collections.abc import Sequence

from bot.store import inbox, runs
from bot.store.database import Session
from bot.store.orders import close as close
from bot.store.orders import open_orders as open_orders
from bot.store.tables import IssueRow, OrderRow, RunRow
from bot.triage.facts import Role

APPLY = "apply"  # the stored Plan, in spite of a dry run
APPROVE = "approve"  # and a run's id
CANCEL = "cancel"  # and a run's id


def place(session: Session, issue: IssueRow, by: str, role: Role, text: str) -> None:
    """`text` is a command, such as `/label bug`, or one of the words above. The caller has checked the role."""
    session.add(OrderRow(issue_id=issue.id, by=by, role=role, text=text))
    inbox.wake(session, issue, "order")


def is_command(order: OrderRow) -> bool:
    return order.text.startswith("/")


def is_for_a_run(order: OrderRow) -> bool:
    return order.text.partition(" ")[0] in {"/repro", "/test"}


def settle_runs(session: Session, orders: Sequence[OrderRow]) -> None:
    """Carries out the orders that approve or cancel a run."""
    for order in orders:
        word, _, number = order.text.partition(" ")
        if word in {APPROVE, CANCEL}:
            run = session.get(RunRow, int(number))
            if run is not None and run.issue_id == order.issue_id:
                (runs.approve if word == APPROVE else runs.cancel)(run, order.by)
            order.done = True
