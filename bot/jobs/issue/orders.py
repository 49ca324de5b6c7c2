"""What maintainers ask for from the dashboard. The issue's own job carries it out.

Each order ends as done, or as not done with the reason.
"""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from bot.store import inbox, runs
from bot.store.database import Session
from bot.store.orders import close_orders, open_orders, orders_of
from bot.store.tables import IssueRow, OrderRow, RunRow
from bot.triage.facts import Role
from bot.triage.plan import Plan
from bot.triage.results import digest

APPLY = "apply"  # the stored Plan, in spite of a dry run
APPROVE = "approve"  # and a run's id
CANCEL = "cancel"  # and a run's id
UNMARK = "unmark"  # takes back a `/duplicate` that is still only planned
WITHDRAWN = "withdrawn"  # and the text of an order that a later one took back

PLAN_CHANGED = "The Plan changed after it was shown. Look at the new one."
JOB_FAILED = "The issue's job failed. A retry under Operations carries it out."
JOB_DISMISSED = "The issue's job failed, and was dismissed."
NOT_TAKEN = "GitHub did not take it."


def place(
    session: Session, issue: IssueRow, by: str, role: Role, text: str, shown: list[str] | None = None
) -> None:
    """`text` is a command, such as `/label bug`, or one of the words above. The caller has checked the role.

    `shown` names what was on the screen: an Apply's writes, or the confirmation of a bulk action.
    """
    order = OrderRow(issue_id=issue.id, by=by, role=role, text=text, shown=shown, done=text == UNMARK)
    for waiting in open_orders(session, issue.id):
        if _replaces(order, waiting):
            waiting.text, waiting.done = f"{WITHDRAWN} {waiting.text}", True
    session.add(order)
    inbox.wake(session, issue, "order")


def writes_of(plan: Plan) -> list[str]:
    return [digest(one.kind, one.value, one.body, one.original) for one in plan.actions]


def covers(order: OrderRow, plan: Plan) -> bool:
    """Whether an Apply was given for all of these writes. An earlier try may have made some. A sweep's names none."""
    return order.shown is None or set(writes_of(plan)) <= set(order.shown)


def _replaces(new: OrderRow, waiting: OrderRow) -> bool:
    if waiting.text == APPLY:  # it was given for the Plan as it then stood
        return is_command(new) and not is_for_a_run(new)
    if waiting.text.startswith("/duplicate "):
        return new.text.startswith(("/duplicate ", UNMARK))
    return new.text.lower() == waiting.text.lower().replace("/assign ", "/unassign ") != waiting.text.lower()


def lapse(session: Session, issue_id: int, since: datetime) -> None:
    """For when the job has given up. Left open, an order would be carried out by whatever event comes next."""
    since -= timedelta(seconds=1)  # an order is stored just before its delivery
    close_orders(session, [one for one in open_orders(session, issue_id) if one.at >= since], JOB_FAILED)


def settle_lapsed(session: Session, issue_id: int, *, retried: bool) -> None:
    for order in orders_of(session, issue_id):
        if order.not_done == JOB_FAILED:
            order.done, order.not_done = not retried, None if retried else JOB_DISMISSED


def is_command(order: OrderRow) -> bool:
    return order.text.startswith("/")


def is_for_a_run(order: OrderRow) -> bool:
    return order.text.partition(" ")[0] in {"/repro", "/test"}


def settle_runs(session: Session, orders: Iterable[OrderRow]) -> None:
    """Carries out the orders that approve or cancel a run."""
    for order in orders:
        word, _, number = order.text.partition(" ")
        if word in {APPROVE, CANCEL}:
            run = session.get(RunRow, int(number))
            before = run and run.state
            if run is not None and run.issue_id == order.issue_id:
                (runs.approve if word == APPROVE else runs.cancel)(run, order.by)
            order.done = True
            order.not_done = "The run had moved on." if before == (run and run.state) else None


def refuse(session: Session, orders: Sequence[OrderRow], plan: Plan) -> None:
    """Ends those that the Plan does not carry out, or was not shown to."""
    for order in orders:
        is_stale = order.text == APPLY and not covers(order, plan)
        if reason := PLAN_CHANGED if is_stale else plan.refusals.get(f"order:{order.id}"):
            close_orders(session, [order], reason)
