import threading

import pytest
from rich.console import Console

from bot.cli._sweep_view import seconds_left, show_summary
from bot.jobs.sweep.summary import Item, Summary
from bot.repro.lab import Lab
from tests.repro import toy
from tests.support.processes import Process, wait_for
from tests.sweep.backlogs import OTHERS, issue, numbered, toy_crash

pytestmark = pytest.mark.usefixtures("toy_runtime")


@pytest.fixture
def ran(monkeypatch):
    """The titles of the reports that were run. One called Stop is interrupted the first time."""
    titles, reproduce = [], Lab.reproduce

    def spy(lab, report, *given, **more):
        titles.append(report.title)
        if titles.count("Stop") == 1 and report.title == "Stop":
            raise KeyboardInterrupt
        return reproduce(lab, report, *given, **more)

    monkeypatch.setattr(Lab, "reproduce", spy)
    return titles


def test_a_sweep_resumes_and_ends_with_what_to_do(reprobot, export, ran):
    reports = numbered(
        toy_crash("toy.always()", "First"),
        toy_crash("toy.reshape(-1)", "Stop"),
        toy_crash("toy.always(1, 2)", "Again"),
        toy_crash("open('weights.bin')", "Loading"),
        ("Segmentation fault at times", "No idea why."),
        OTHERS[0],
    )
    path = export([*reports, issue(7, *toy_crash("toy.always()", "Closed"), state="closed")])
    stopped = reprobot("sweep", path, "--runtime", "toy", "--jobs", 1)
    assert stopped.code == 130 and "same command" in stopped.err

    summary = " ".join(reprobot("sweep", path, "--runtime", "toy", "--jobs", 1).out.split())
    assert sorted(ran) == ["Again", "First", "Loading", "Stop", "Stop"]
    for line in (
        "Still failing: 2",
        "#1 First (segfaults on 1.5.0) #3 Again",
        "Fixed, and ready to close: 1 #2 Stop (fails on 1.4.0, not on 1.5.0)",
        "#3 Again (the same crash as #1)",
        "not in the report): #4",
        "has no script): #5",
    ):
        assert line in summary

    rows = reprobot("sweep", path, "--runtime", "toy", "--json").rows
    assert len(ran) == 5
    verdicts = [row["repro"] and row["repro"]["verdict"] for _, row in sorted(rows.items())]
    assert verdicts == ["reproduced", "fixed", "reproduced", "cannot-run", None, None, None]
    assert rows[3]["similar"][0] == 1 and "#1" in rows[3]["comment"]


def test_each_releases_reports_are_run_together(reprobot, export, ran):
    reports = [toy_crash("toy.add(1, 2)", f"Crash {at}") for at in range(3)]
    reports[1] = (reports[1][0], reports[1][1].replace("1.4.0", "1.0.0"))
    path = export(numbered(*reports))
    rows = reprobot("sweep", path, "--runtime", "toy", "--versions", "1.4", "--limit", 1, "--json").rows
    assert [run["version"] for run in rows[3]["repro"]["runs"]] == ["1.4.0"]
    ran.clear()
    assert reprobot("sweep", path, "--runtime", "toy", "--again", "--jobs", 1).code == 0
    assert (sorted(ran[:2]), ran[2]) == (["Crash 0", "Crash 2"], "Crash 1")


def test_an_own_build_is_run_every_time_and_never_stored(reprobot, export, tmp_path):
    path = export(numbered(toy_crash("toy.reshape(-1)")))
    for source, verdict in ((toy.CRASHES, "reproduced"), (toy.REFUSES, "fixed")):
        wheel = toy.build_wheel(tmp_path, "toy", "1.4.0", toy.COMMON + source)
        flags = ("--runtime", "toy", "--wheel", wheel, "--versions", "1.4.0", "--json")
        assert reprobot("sweep", path, *flags).rows[1]["repro"]["verdict"] == verdict
    assert reprobot("sweep", path, "--runtime", "toy", "--no-run", "--json").rows[1]["repro"] is None


def test_several_jobs_run_at_once_and_find_the_same(reprobot, export, monkeypatch):
    path = export(numbered(toy_crash("toy.always()", "First"), toy_crash("toy.reshape(-1)", "Second")))
    one = reprobot("sweep", path, "--runtime", "toy", "--jobs", 1, "--json").rows
    both_started, reproduce = threading.Barrier(2, timeout=30), Lab.reproduce

    def together(*given, **more):
        both_started.wait()
        return reproduce(*given, **more)

    monkeypatch.setattr(Lab, "reproduce", together)
    two = reprobot("sweep", path, "--runtime", "toy", "--jobs", 2, "--again", "--json").rows
    assert [two[number]["comment"] for number in one] == [row["comment"] for row in one.values()]
    assert [(row["repro"]["verdict"], len(row["jobs"])) for _, row in sorted(two.items())] == [
        ("reproduced", 1),
        ("fixed", 1),
    ]


def test_where_workers_share_the_database_they_do_the_runs(reprobot, export, ran, toy_runtime, tmp_path):
    path = export(numbered(toy_crash("toy.always()"), toy_crash("toy.reshape(-1)")))
    with Process(tmp_path / "home", "worker", "--queue", "cpu", **toy_runtime) as worker:
        wait_for(lambda: "worker started" in worker.log)
        rows = reprobot("sweep", path, "--runtime", "toy", "--json").rows
        assert (worker.log.count("run started"), ran) == (2, [])
    assert [(row["repro"]["verdict"], row["settled"]) for row in (rows[1], rows[2])] == [
        ("reproduced", True),
        ("fixed", True),
    ]


def test_a_version_that_does_not_exist_stops_the_sweep_at_once(reprobot, export, ran):
    outcome = reprobot(
        "sweep", export(numbered(toy_crash("toy.always()"))), "--runtime", "toy", "--versions", "9.9"
    )
    assert (outcome.code, ran) == (2, []) and "9.9" in outcome.err


def test_an_unchanged_issue_is_listed_with_its_title(capsys):
    show_summary(Console(), Summary(unchanged=[Item(7, "Odd sums")]), "acme/toy", ran=True)
    assert "Unchanged since the reported release: 1\n  #7  Odd sums" in capsys.readouterr().out


def test_the_time_left_does_not_count_the_first_install_again():
    assert seconds_left([0, 300, 302, 304, 306], total=14) == 20
