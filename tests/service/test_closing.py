"""`/close`, from the comment to the state that GitHub holds."""

import pytest

from bot.findings import Run, Verdict
from tests.support import samples


def reported(bot, repo, verdict, report=None):
    issue = repo.open_issue(*report or samples.crash_report())
    bot.settle()
    bot.finish_run(issue, verdict)
    return issue


def answer_to(bot, issue, command, by="tia"):
    issue.comment(command, by)
    bot.settle()
    return issue.bot_comments[-1]


@pytest.mark.parametrize(
    "command", ["/close", "/Close as fixed.", "/close fixed in v2.22", "/close fixed 2.22.0"]
)
def test_a_fixed_report_is_closed_as_completed_with_its_evidence(bot, repo, command):
    issue = reported(bot, repo, samples.verdict("fixed"))
    assert issue.state == "open"
    answer = answer_to(bot, issue, command)
    assert (issue.state, issue.state_reason, bot.row(issue).open) == ("closed", "completed", False)
    assert "Closed as fixed in 2.22.0, at the request of `tia`" in answer
    assert "aborts on 2.17.0, but not on 2.22.0" in answer and "no release" not in answer
    assert bot.result(issue)["completed_at"]  # which keeps it in the release watch


def test_a_fix_that_is_only_in_the_nightly_is_called_that(bot, repo):
    nightly = Run(version="2.23.0.dev20260101", outcome="ok", nightly=True)
    issue = reported(bot, repo, Verdict(verdict="fixed", runs=[*samples.verdict().runs, nightly]))
    answer = answer_to(bot, issue, "/close")
    assert "fixed in nightly 2.23.0.dev20260101" in answer and "in no release yet" in answer


@pytest.mark.parametrize(
    ("verdict", "command", "by", "words"),
    [
        ("reproduced", "/close", "tia", "it still fails"),
        ("not-reproduced", "/close", "tia", "no run shows that it is fixed"),
        ("fixed", "/close fixed 2.21", "tia", "the fix in `2.22.0`, and not in `2.21`"),
        ("fixed", "/close", "reporter", "is for maintainers"),
        ("fixed", "/close once the release is out", "tia", "Write `/close`"),
        ("fixed", "/close duplicate #1", "tia", "Write `/close`"),
        ("fixed", "/close duplicate #99", "tia", "has no issue `99`"),
    ],
)
def test_nothing_closes_without_grounds(bot, repo, verdict, command, by, words):
    issue = reported(bot, repo, samples.verdict(verdict))
    assert words in answer_to(bot, issue, command, by)
    assert issue.state == "open"


@pytest.mark.parametrize(("version", "state"), [("2.22.1", "open"), ("2.13.0", "closed")])
def test_a_later_failure_on_a_mended_build_speaks_against_closing(bot, repo, version, state):
    issue = reported(bot, repo, samples.verdict("fixed"))
    answer_to(bot, issue, f"/repro {version}")
    bot.finish_run(
        issue, Verdict(verdict="reproduced", runs=[Run(version=version, outcome="abort", failed=True)])
    )
    answer_to(bot, issue, "/close")
    assert issue.state == state


def test_a_verdict_on_an_earlier_script_closes_nothing(bot, repo):
    issue = reported(bot, repo, samples.verdict("fixed"))
    issue.edit(body=samples.crash_report(samples.ABORTING_SCRIPT.replace("0.9", "0.5"))[1])
    assert "has changed since" in answer_to(bot, issue, "/close")
    assert issue.state == "open"


@pytest.mark.parametrize("command", ["/close duplicate of #1", "/close #1", "/duplicate #1\n/close"])
def test_a_duplicate_is_closed_as_one_and_names_its_original(bot, repo, command):
    first, second = (reported(bot, repo, samples.verdict()) for _ in range(2))
    answer = answer_to(bot, second, command)
    assert (first.state, second.state_reason, second.duplicate_of) == ("open", "duplicate", first)
    assert "Duplicate of #1" in answer and "fail in the same place" in answer


def test_a_security_report_is_closed_without_its_findings(bot, repo):
    issue = reported(bot, repo, samples.verdict("fixed", memory_corruption=True))
    assert "2.22" not in answer_to(bot, issue, "/close fixed 2.21")
    assert "2.22" not in answer_to(bot, issue, "/close") and issue.state == "closed"


def test_a_close_that_waits_for_the_budget_ends_with_one_note(bot, repo, advance):
    issue = reported(bot, repo, samples.verdict("fixed"))
    advance(100)
    bot.limit(writes_per_minute=1)
    bot.order(issue, "/close")
    assert issue.state == "closed" and len(issue.bot_comments) == 1
    for _ in range(3):
        advance(70)
        bot.settle()
    assert len(issue.bot_comments) == 2 and "Closed as fixed in 2.22.0" in issue.bot_comments[1]
    assert "closed already" in answer_to(bot, issue, "/close")


def test_what_a_person_reopens_stays_open(bot, repo, advance):
    issue = reported(bot, repo, samples.verdict("fixed"))
    advance(100)
    bot.limit(writes_per_minute=1)
    issue.comment("/close", "tia")
    bot.settle()
    issue.reopen("ana")  # before the command has been answered
    for _ in range(3):
        advance(70)
        bot.settle()
    assert issue.state == "open" and "has been reopened since" in issue.bot_comments[-1]


def test_a_dry_run_closes_nothing(github, make_bot, repo):
    bot = make_bot(dry_run=True, **github.app_settings())
    issue = reported(bot, repo, samples.verdict("fixed"))
    bot.order(issue, "/close")
    assert "close" in [action["kind"] for action in bot.result(issue)["actions"]]
    assert (issue.state, github.writes) == ("open", [])
