"""What maintainers' commands and security reports leave behind, when the thread changes under them."""

import pytest

from tests.support import samples

CLAIM = "An attacker can read memory. This is a vulnerability."


@pytest.fixture
def issue(bot, repo):
    issue = repo.open_issue(*samples.vague_report())
    bot.settle()
    return issue


def say(bot, issue, text, by):
    comment = issue.comment(text, by)
    bot.settle()
    return comment


@pytest.mark.parametrize("change", ["edited", "deleted", "role lost"])
def test_an_answered_command_stands(bot, github, repo, issue, change):
    comment = say(bot, issue, "/label wontfix\n/quiet", "tia")
    if change == "edited":
        comment["body"] = "We will not do this."
    elif change == "deleted":
        issue.delete_comment(comment, "tia")
    else:
        del repo.roles["tia"]
    github.writes.clear()
    issue.edit(title="It segfaults")
    say(bot, issue, "Any news?", "passerby")
    assert "wontfix" in issue.labels and not github.writes


def test_a_strangers_deleted_command_decides_nothing(bot, issue, advance):
    issue.delete_comment(say(bot, issue, "/help", "stranger"), "stranger")
    advance(5)
    say(bot, issue, "Here are the details.", "reporter")
    assert "stat:awaiting response" not in issue.labels


def test_no_reply_claims_a_write_that_github_did_not_take(bot, github, repo, issue, advance):
    before = list(issue.assignees)
    repo.silently_dropped.add("kim")
    say(bot, issue, "/assign @kim", "admin")
    advance(60)
    bot.settle()
    assert issue.assignees == before and "cannot be assigned" in issue.bot_comments[-1]

    github.fail("POST .*/labels", status=403, message="Resource not accessible")
    say(bot, issue, "/label wontfix", "admin")
    assert "wontfix" not in issue.bot_comments[-1]
    advance(60)
    bot.settle()
    assert "wontfix" in issue.labels and "Added `wontfix`" in issue.bot_comments[-1]


def test_a_duplicate_marked_in_the_dashboard_is_named_on_github(bot, repo, issue):
    later = repo.open_issue(*samples.install_report())
    bot.settle()
    bot.order(later, "/duplicate #1")
    assert later.bot_comments[-1].strip().endswith("Duplicate of #1")


@pytest.mark.parametrize(
    "text", ["Same:\n```\n/usr/lib/x.py:3: UserWarning\n```", "/usr/bin/python dies", "/help"]
)
def test_a_remark_does_not_start_triage_of_an_old_issue(bot, github, repo, text):
    old = repo.open_issue(*samples.crash_report(), created_at="2019-01-01T00:00:00Z")
    github.take_outbox()
    say(bot, old, text, "stranger")
    assert (old.labels, old.assignees, bot.runs(old)) == ([], [], [])
    assert len(old.bot_comments) == (text == "/help")


@pytest.mark.parametrize(
    ("text", "by", "adopts"),
    [
        ("/repro", "stranger", False),
        ("/retriage", "reporter", False),
        ("/help", "ana", False),
        ("/repro", "reporter", True),
        ("/retriage", "ana", True),
    ],
)
def test_only_a_command_that_is_allowed_starts_triage_of_an_old_issue(bot, github, repo, text, by, adopts):
    old = repo.open_issue(*samples.crash_report(), created_at="2019-01-01T00:00:00Z")
    github.take_outbox()
    say(bot, old, text, by)
    assert [bool(one) for one in (old.labels, old.assignees, bot.runs(old))] == [adopts] * 3
    assert old.bot_comments and bot.row(old).adopted == adopts


def test_an_edit_that_makes_a_security_report_tells_its_owners_once(bot, issue):
    say(bot, issue, "/assign @nobody-here", "admin")
    issue.edit(body=samples.form(CLAIM))
    say(bot, issue, "Any news?", "passerby")
    assert issue.assignees == ["sam"]
    assert ["cc @sam" in comment for comment in issue.bot_comments] == [True, False, True]


def test_a_security_report_stays_one_with_no_comment_to_say_so(github, repo, make_bot):
    bot = make_bot(dry_run=True, **github.app_settings())
    issue = repo.open_issue("Bad read", samples.form(CLAIM))
    bot.settle()
    issue.edit(body="Sent by mail.")
    bot.settle()
    assert bot.row(issue).security
    bot.order(issue, "/retriage")
    assert not bot.row(issue).security


def test_a_private_repository_is_not_called_public(bot, github):
    issue = samples.add_repo(github, private=True).open_issue("Bad read", samples.form(CLAIM), by="ana")
    bot.settle()
    assert "cc @sam" in issue.bot_comments[0] and "public" not in issue.bot_comments[0]
