import asyncio
import threading
from datetime import UTC, datetime

import pytest
from sqlalchemy import select

from bot import clock
from bot.store import inbox
from bot.store.inbox import Arrival
from bot.store.tables import DeliveryRow
from bot.web.group_commit import GroupCommit


def test_a_large_group_is_stored_in_order_and_its_repeats_once(session, monkeypatch):
    moment = datetime(2026, 3, 1, 12, 0, 0, tzinfo=UTC)
    monkeypatch.setattr(clock, "now", lambda: moment)
    arrivals = [Arrival(f"guid-{number}", "issues", b"'%s?\0" + b"%d" % number) for number in range(20_000)]
    inbox.add(session, [arrivals[0], *arrivals, *arrivals[:3]])
    columns = select(DeliveryRow.guid, DeliveryRow.event, DeliveryRow.payload).order_by(DeliveryRow.id)
    assert [Arrival(*row) for row in session.execute(columns)] == arrivals
    assert len(session.scalars(select(DeliveryRow.id).filter_by(received_at=moment)).all()) == len(arrivals)
    (first,) = inbox.oldest_new(session, 1)
    assert (first.received_at, first.failures) == (moment, 0)


def test_a_request_that_gave_up_does_not_keep_its_group_waiting(database):
    async def commit_two():
        commits = GroupCommit(database, lambda: None)
        impatient, patient = (
            asyncio.create_task(commits.commit(Arrival(guid, "ping", b"{}"))) for guid in ("a", "b")
        )
        await asyncio.sleep(0)
        impatient.cancel()
        await asyncio.wait_for(patient, 30)
        with pytest.raises(asyncio.CancelledError):
            await impatient

    asyncio.run(commit_two())
    with database.reading() as session:
        assert inbox.has_guid(session, "b")


def test_behind_a_stuck_write_every_request_is_refused_in_time_and_later_ones_pass(database, monkeypatch):
    unstuck, add = threading.Event(), inbox.add
    monkeypatch.setattr(inbox, "add", lambda *arguments: unstuck.wait(30) and add(*arguments))

    async def commit_in_turn():
        stored = threading.Event()
        commits = GroupCommit(database, stored.set, seconds=0.05)
        for guid in ("stuck", "behind", "further behind"):
            with pytest.raises(TimeoutError):
                await commits.commit(Arrival(guid, "ping", b"{}"))
        unstuck.set()
        assert await asyncio.to_thread(stored.wait, 30)
        commits._seconds = 30
        await commits.commit(Arrival("later", "ping", b"{}"))

    asyncio.run(commit_in_turn())
    with database.reading() as session:
        assert inbox.has_guid(session, "later")
