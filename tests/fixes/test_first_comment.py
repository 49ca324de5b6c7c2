"""A fault that was seen is told at once, and its details are added to the same comment."""

import pytest

from bot.errors import Outage
from bot.jobs.driver import Driver
from bot.jobs.runs.repro_job import RunJob
from tests.repro.toy import REFUSES
from tests.sweep.backlogs import toy_crash

SCRIPT = "unused = toy.add(1, 2)\ntoy.reshape(-1)"
GOES_ON = "The run goes on"


@pytest.fixture
def issue(repo, service):
    repo.push(".github/bot_config.yml", "runtime: toy\n")
    issue = repo.open_issue(*toy_crash(SCRIPT))
    service.bot.settle()
    return issue


def run_and_when_minimising(service, then):
    def on_progress(message):
        if message == "Minimising":
            service.bot.settle()
            then()

    bot = service.bot
    RunJob(bot.context, service.lab, bot.start_next_run(), on_progress=on_progress).carry_out()
    bot.settle()


def test_the_verdict_comes_first_and_the_details_follow(service, issue):
    early = []
    run_and_when_minimising(service, lambda: early.extend(issue.bot_comments))
    (first,), (last,) = early, issue.bot_comments
    assert "**Reproduced:**" in first and GOES_ON in first
    assert "toy.reshape" not in first, "a later step may find that they must stay private"
    assert "Minimised script" in last and GOES_ON not in last


def test_an_all_clear_waits_for_every_step(project, service, issue):
    project.publish("1.5.0", REFUSES)
    early = [None]
    run_and_when_minimising(service, lambda: early.__setitem__(0, list(issue.bot_comments)))
    assert early == [[]] and "**Fixed:**" in issue.bot_comments[0]


@pytest.mark.parametrize("how", ["cancelled", "edited", "set back"])
def test_what_was_told_stands_when_its_run_ends_early(service, issue, how):
    def end():
        if how == "cancelled":
            service.bot.order(issue, f"cancel {service.bot.runs(issue)[0].id}")
        elif how == "edited":
            issue.edit(body=toy_crash("toy.reshape(-2)")[1])
            service.bot.settle()
        else:
            raise Outage("The disk is full.")

    run_and_when_minimising(service, end)
    assert service.bot.runs(issue)[0].state == ("queued" if how == "set back" else "cancelled")
    (comment,) = issue.bot_comments
    assert "**Reproduced:**" in comment and (GOES_ON in comment) == (how != "cancelled")


def test_a_command_tells_the_verdict_first_too(service, issue, monkeypatch):
    monkeypatch.setattr("bot.jobs.driver.count_workers", lambda _: 0)
    early = []

    def on_progress(message):
        early.extend(issue.bot_comments if message == "Minimising" else ())

    Driver(service.bot.context, print, on_progress).settle(service.bot.row(issue).id, service.lab)
    assert ["**Reproduced:**" in one and GOES_ON in one for one in early] == [True]
