"""What maintainers ask for from the dashboard. The issue's own job carries it out."""

from collections.abc import Iterable, Sequence

from bot.store import inbox, runs
from bot.store.database import Session
from bot.store.orders import close as close
from bot.store.orders import open_orders as open_orders
from bot.store.tables import IssueRow, OrderRow, RunRow
from bot.triage.facts import Role

APPLY = "apply"  # the stored Plan, in spite of a dry run
APPROVE = "approve"  # and a run's id
CANCEL = "cancel"  # and a run's id
UNMARK = "unmark"  # takes back a `/duplicate` that is still only planned
WITHDRAWN = "withdrawn"  # and the text of an order that was never carried out


def place(session: Session, issue: IssueRow, by: str, role: Role, text: str) -> None:
    """`text` is a command, such as `/label bug`, or one of the words above. The caller has checked the role."""
    order = OrderRow(issue_id=issue.id, by=by, role=role, text=text, done=text == UNMARK)
    _withdraw(one for one in open_orders(session, issue.id) if _replaces(order, one))
    session.add(order)
    inbox.wake(session, issue, "order")


def _replaces(new: OrderRow, waiting: OrderRow) -> bool:
    if waiting.text == APPLY:  # it was given for the Plan as it then stood
        return is_command(new) and not is_for_a_run(new)
    if waiting.text.startswith("/duplicate "):
        return new.text.startswith(("/duplicate ", UNMARK))
    return new.text.lower() == waiting.text.lower().replace("/assign ", "/unassign ") != waiting.text.lower()


def withdraw_apply(session: Session, issue_id: int) -> None:
    """For when the job has given up. Left open, the order would write whatever a later event adds to the Plan."""
    _withdraw(one for one in open_orders(session, issue_id) if one.text == APPLY)


def _withdraw(orders: Iterable[OrderRow]) -> None:
    for order in orders:
        order.text, order.done = f"{WITHDRAWN} {order.text}", True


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
