"""What maintainers have asked for outside the thread."""

from collections.abc import Sequence

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from bot.store.tables import OrderRow


def orders_of(session: Session, issue_id: int) -> Sequence[OrderRow]:
    return session.scalars(select(OrderRow).filter_by(issue_id=issue_id).order_by(OrderRow.id)).all()


def open_orders(session: Session, issue_id: int) -> list[OrderRow]:
    return [order for order in orders_of(session, issue_id) if not order.done]


def close_orders(session: Session, orders: Sequence[OrderRow], not_done: str | None = None) -> None:
    """One that has ended already keeps its end."""
    if orders:
        still_open = update(OrderRow).where(OrderRow.id.in_([one.id for one in orders]), ~OrderRow.done)
        session.execute(still_open.values(done=True, not_done=not_done))
