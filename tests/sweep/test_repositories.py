import time
from datetime import timedelta

import pytest

from bot import clock
from bot.jobs.issue import orders
from bot.store.tables import QuotaRow, WorkerRow
from tests.support import samples
from tests.support.github_state import APP_LOGIN
from tests.sweep.backlogs import TOY_CONFIG, toy_crash

SWEEP = ("sweep", "acme/tensors")


@pytest.fixture(autouse=True)
def _token(github, settings):
    settings(**github.token_settings("admin"))


@pytest.fixture
def old_issues(github, repo, advance):
    opened = [repo.open_issue(*samples.install_report()), repo.open_issue(*samples.vague_report())]
    repo.open_issue("Done").edit(state="closed")
    repo.open_pull("A change", ["README.md"])
    github.take_outbox()
    advance(3600)
    return opened


@pytest.fixture
def sleeps(monkeypatch, advance):
    """Waiting moves the clock."""
    slept = []
    monkeypatch.setattr(time, "sleep", lambda seconds: seconds and (slept.append(seconds), advance(seconds)))
    return slept


def register_service(bot):
    with bot.database.writing() as session:
        session.add(WorkerRow(id="service", queues=["issues"], started_at=clock.now(), seen_at=clock.now()))


def test_without_apply_nothing_is_written_and_a_second_sweep_reads_only_what_changed(
    github, old_issues, reprobot
):
    first = reprobot(*SWEEP, "--no-run", "--json")
    assert [row["diagnosis"] for row in first.rows.values()] == ["dll-load-failed", "missing-info"]
    assert "Nothing was written" in first.err and not github.writes

    old_issues[1].edit(title="Wrong rows")
    github.requests.clear()
    assert reprobot(*SWEEP, "--no-run", "--json").rows[1] == first.rows[1]
    assert [line for line in github.requests if line.endswith("/events")] == [
        f"GET {old_issues[1].path}/events"
    ]


def test_a_service_on_the_same_database_writes_nothing_after_a_sweep(
    github, toy_runtime, make_bot, reprobot, advance
):
    repo = samples.add_repo(github, config=TOY_CONFIG)
    old = repo.open_issue(*toy_crash("toy.always()"))
    github.take_outbox()
    advance(3600)
    service = make_bot(runtimes=toy_runtime["runtimes"], **github.app_settings())
    new = repo.open_issue("Hello")
    service.settle()
    unseen = repo.open_issue("Its webhook is on its way")
    old.comment("/help", "reporter")
    github.take_outbox()
    with service.database.writing() as session:
        session.get(type(service.row(new)), service.row(new).id).signature = "unchanged"
    github.writes.clear()

    rows = reprobot(*SWEEP, "--json").rows
    assert rows[1]["repro"]["verdict"] == "reproduced" and unseen.number not in rows
    assert service.row(new).signature == "unchanged"
    assert not service.unfinished() and [run.state for run in service.runs(old)] == ["done"]
    service.settle()
    assert not github.writes and not service.row(old).adopted


def test_a_waiting_order_to_apply_is_not_a_sweeps_to_carry_out(github, old_issues, reprobot, bot):
    reprobot(*SWEEP, "--no-run")
    with bot.database.writing() as session:
        orders.place(session, bot.row(old_issues[0]), "admin", "admin", orders.APPLY)
    assert reprobot(*SWEEP, "--no-run", "--again").code == 0
    assert not github.writes


def test_apply_counts_first_keeps_the_limit_and_writes_once(github, old_issues, reprobot, settings, sleeps):
    settings(writes_per_minute=4)
    outcome = reprobot(*SWEEP, "--no-run", "--apply")
    assert "About to make 6 writes to 2 issues" in outcome.out and "Wrote to 2 of 2" in outcome.out
    assert len(github.writes) == 6 and 50 < sum(sleeps) < 70
    assert sorted(issue.assignees for issue in old_issues) == [["ana"], ["ben"]]
    assert "Visual C++" in old_issues[0].bot_comments[0]

    assert "nothing to write" in reprobot(*SWEEP, "--no-run", "--apply").out
    assert len(github.writes) == 6


def test_at_a_terminal_apply_asks(github, old_issues, reprobot, monkeypatch):
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    monkeypatch.setattr("typer.confirm", lambda *_, **__: False)
    assert "About to make" in reprobot(*SWEEP, "--no-run", "--apply").out
    assert not github.writes


def test_a_running_service_does_the_writing(old_issues, reprobot, bot, monkeypatch):
    register_service(bot)
    assert reprobot(*SWEEP, "--apply", "--runtime", "jax").code == 2
    monkeypatch.setattr(time, "sleep", lambda seconds: seconds and bot.settle())
    assert "Wrote to 2 of 2" in reprobot(*SWEEP, "--no-run", "--apply").out
    assert [comment["user"]["login"] for issue in old_issues for comment in issue.comments] == [APP_LOGIN] * 2


def test_githubs_limits_and_outages_are_waited_out(github, old_issues, reprobot, sleeps):
    github.fail("GET .*/issues$", status=429, headers={"Retry-After": "120"})
    github.fail("GET .*/2/events", times=2)
    github.fail("POST .*/1/comments", after_write=True)
    outcome = reprobot(*SWEEP, "--no-run", "--apply")
    assert outcome.code == 0 and "Going on at" in outcome.err and max(sleeps) > 110
    assert [len(issue.bot_comments) for issue in old_issues] == [1, 1]


def test_the_last_requests_of_the_hour_are_left_to_a_service(old_issues, reprobot, bot, sleeps):
    register_service(bot)
    with bot.database.writing() as session:
        session.add(
            QuotaRow(account="token", remaining=900, limit=5000, resets_at=clock.now() + timedelta(minutes=9))
        )
    assert "left to the service" in reprobot(*SWEEP, "--no-run").err
    assert sum(sleeps) > 500


def test_a_token_that_cannot_write_stops_at_the_first_issue(github, old_issues, reprobot):
    github.fail("POST ", status=403, message="Resource not accessible", times=99)
    outcome = reprobot(*SWEEP, "--no-run", "--apply")
    assert outcome.code == 1 and "Resource not accessible" in outcome.err
    assert not any(line.startswith(f"POST {old_issues[1].path}") for line in github.requests)


def test_a_broken_config_is_not_swept_with(github, reprobot):
    samples.add_repo(github, config="assignees: [ana\n")
    outcome = reprobot(*SWEEP, "--no-run")
    assert outcome.code == 2 and "bot_config.yml" in outcome.err
