"""A clock that is eight hours ahead of GitHub's, and is then set right."""

import threading
import time
from contextlib import contextmanager
from datetime import timedelta

import pytest

from bot import clock
from bot.jobs.service import queues
from bot.jobs.service.catch_up import catch_up
from bot.jobs.service.worker import Worker
from bot.store.tables import RepositoryRow
from tests.support import samples
from tests.support.processes import wait_for

HOURS = timedelta(hours=8)


@contextmanager
def ahead():
    """Moves our clock and DBOS's. The threads that answer for GitHub keep the true time."""
    now, seconds = clock.now, time.time

    def lead():
        return timedelta() if "process_request" in threading.current_thread().name else HOURS

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(clock, "now", lambda: now() + lead())
        patch.setattr(time, "time", lambda: seconds() + lead().total_seconds())
        yield


@pytest.fixture
def bot(github, make_bot):
    return make_bot(**github.token_settings("admin"))


def missed_issue(github, repo):
    issue = repo.open_issue(*samples.vague_report())
    github.outbox.clear()
    return issue


def look(bot):
    catch_up(bot.context, bot.context.account)
    bot.settle()


def test_no_issue_is_missed_while_it_is_ahead_or_afterwards(bot, github, repo, advance):
    repo.open_issue("The first that Reprobot hears of")
    missed = []
    for _ in range(3):
        with ahead():
            bot.settle()
            look(bot)
        advance(1800)
        missed.append(missed_issue(github, repo))
        advance(1800)
    look(bot)
    assert [len(issue.bot_comments) for issue in missed] == [1, 1, 1]


def test_a_last_look_that_is_dated_in_the_future_is_not_believed(bot, github, repo, advance):
    repo.open_issue("The first that Reprobot hears of")
    bot.settle()
    missed = missed_issue(github, repo)
    advance(3600)
    with bot.database.writing() as session:
        session.get_one(RepositoryRow, 1).caught_up_at = clock.now() + HOURS
    look(bot)
    assert len(missed.bot_comments) == 1


def test_a_worker_waits_for_nothing_that_was_dated_by_it(github, repo, make_bot, database_url, monkeypatch):
    monkeypatch.setattr(queues, "_POLL_SECONDS", 0.5)
    bot = make_bot(database_url=database_url, **github.token_settings("admin"))
    bot.limit(catch_up_seconds=1, worker_timeout=3, retry_seconds=0.01)
    repo.open_issue("The first that Reprobot hears of")
    bot.settle()
    delayed, refused = (repo.open_issue(*samples.vague_report(), by=by) for by in ("rita", "ravi"))
    opened = github.take_outbox()
    github.fail(f"GET {refused.path}$", status=400, times=999)
    github.fail("POST .*/comments", status=429, headers={"Retry-After": 600})
    with ahead():
        bot.receive(opened[1:])
        wait_for(lambda: bot.settle() or bot.unfinished()[0].state == "failed")
        bot.receive(opened[:1])
        with Worker(bot.context, ["issues"]):
            wait_for(lambda: "delayed" in [row.state for row in bot.unfinished()])
    github.faults.clear()
    with Worker(bot.context, ["issues"]):
        wait_for(lambda: delayed.comments and refused.comments, explain=bot.unfinished)
        missed = missed_issue(github, repo)
        wait_for(lambda: missed.comments)
