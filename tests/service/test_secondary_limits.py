"""GitHub's secondary rate limits."""

import time

import pytest

from bot import clock
from tests.support import samples

TOO_QUICKLY = {
    "message": "Validation Failed",
    "errors": [{"resource": "IssueComment", "code": "unprocessable", "message": "was submitted too quickly"}],
}


@pytest.mark.parametrize(
    ("status", "message"), [(403, "You have exceeded a secondary rate limit."), (422, TOO_QUICKLY)]
)
def test_the_wait_grows_and_no_reply_is_lost(bot, github, repo, advance, status, message):
    issue = repo.open_issue(*samples.vague_report())
    github.fail("POST .*/comments", status=status, message=message, times=5)
    minutes = []
    for _ in range(5):
        bot.settle()
        wait = (bot.unfinished()[0].retry_at - clock.now()).total_seconds()
        minutes.append(round(wait / 60))
        advance(wait + 1)
    bot.settle()
    assert (minutes, len(issue.bot_comments), bot.unfinished()) == ([1, 2, 4, 8, 16], 1, [])


def test_many_writes_are_a_second_apart(bot, github, repo, advance, monkeypatch):
    monkeypatch.setattr(time, "sleep", advance)
    sent = []
    github.random_fault = lambda one: (
        sent.append(clock.now()) if "/issues/" in one.path and one.method != "GET" else None
    )
    for _ in range(14):
        repo.open_issue(*samples.vague_report())
    bot.settle()
    assert len(sent) > 40 and (sent[40] - sent[30]).total_seconds() > 9
