"""Whose run goes next, and what becomes of runs nobody wants any more."""

import pytest

from bot import clock
from bot.findings import Run, Verdict
from bot.jobs.runs.repro_job import RunJob
from bot.repro.lab import Lab
from bot.store import run_queue, runs
from bot.store.tables import RunRow, WorkerRow
from tests.support import samples


@pytest.fixture
def lab(bot):
    with Lab(bot.context.settings.cache) as lab:
        yield lab


def repro_runs(bot, issue):
    return [run for run in bot.runs(issue) if run.kind == "repro"]


def next_repro(bot):
    while (run := bot.start_next_run()) and run.kind != "repro":
        with bot.database.writing() as session:
            runs.cancel(session.get_one(RunRow, run.id), None)
    return run


def test_rapid_edits_collapse_into_one_run(bot, repo):
    issue = repo.open_issue(*samples.crash_report())
    for number in (1, 2, 1):
        bot.settle()
        issue.edit(body=samples.crash_report(f"{samples.ABORTING_SCRIPT}print({number})")[1])
    bot.settle()
    (run,) = repro_runs(bot, issue)
    assert run.work["report"]["script"]["source"].strip().endswith("print(1)")


def test_editing_a_running_script_wins_no_turn_and_no_further_run(bot, repo):
    issue = repo.open_issue(*samples.crash_report())
    for number in range(6):
        bot.settle()
        next_repro(bot)
        issue.edit(body=samples.crash_report(f"{samples.ABORTING_SCRIPT}print({number})")[1])
    bot.settle()
    assert [run.state for run in repro_runs(bot, issue) if run.started_at] == [*["cancelled"] * 3, "running"]
    assert len(repro_runs(bot, issue)) == 4


def test_a_verdict_on_an_earlier_script_says_so(bot, github):
    issue = samples.add_repo(github, config="repro: {reruns: 0}").open_issue(*samples.crash_report())
    bot.settle()
    bot.finish_run(issue, samples.verdict())
    assert "changed since" not in issue.bot_comments[0]
    issue.edit(body=samples.crash_report("import tensorflow as tf\nprint(tf.add(1, 2))")[1])
    bot.settle()
    assert "changed since this run" in issue.bot_comments[0]


def test_what_a_cancelled_run_had_found_does_not_stand(bot, repo):
    issue = repo.open_issue(*samples.crash_report())
    bot.settle()
    run = next_repro(bot)
    with bot.database.writing() as session:
        session.get_one(RunRow, run.id).verdict = samples.verdict(pending=["bisecting"]).model_dump(
            mode="json"
        )
    bot.order(issue, f"cancel {run.id}")
    assert bot.result(issue)["repro"] is None and not any("Reproduced" in one for one in issue.bot_comments)


def test_in_a_dry_run_an_order_for_a_run_is_carried_out_once(github, repo, make_bot):
    bot = make_bot(dry_run=True, **github.app_settings())
    issue = repo.open_issue(*samples.crash_report())
    bot.settle()
    bot.finish_run(issue, Verdict(verdict="cannot-run", reason="needs-gpu"))
    bot.order(issue, "/repro gpu")
    bot.finish_run(issue, samples.verdict())
    assert [(run.device, run.state) for run in repro_runs(bot, issue)] == [("cpu", "done"), ("gpu", "done")]


def test_with_no_sandbox_anywhere_nothing_is_queued(bot, repo):
    with bot.database.writing() as session:
        now = clock.now()
        session.add(WorkerRow(id="w", queues=["issues"], fault="no sandbox", started_at=now, seen_at=now))
    issue = repo.open_issue(*samples.crash_report())
    bot.settle()
    assert issue.labels and not bot.runs(issue) and bot.result(issue)["settled"]


def test_a_run_that_keeps_killing_its_worker_is_set_aside_and_can_be_retried(bot, repo, lab):
    issue = repo.open_issue(*samples.crash_report())
    bot.settle()
    run = next_repro(bot)
    for _ in range(10):  # as when DBOS recovers the same workflow
        with bot.database.writing() as session:
            run = run_queue.begin(session, run.id, "cpu", run.workflow_id)
    RunJob(bot.context, lab, run).carry_out()
    assert [(run.state, "10 times" in run.error) for run in repro_runs(bot, issue)] == [("failed", True)]
    with bot.database.writing() as session:
        assert runs.retry(session, run.id)
    assert next_repro(bot).starts == 1


def test_a_start_that_our_own_outage_cut_short_does_not_count(bot, repo):
    repo.open_issue(*samples.crash_report())
    bot.settle()
    for _ in range(12):
        run = next_repro(bot)
        with bot.database.writing() as session:
            run_queue.take_back(session, {run.id: run.workflow_id})
    assert next_repro(bot).starts == 1


def test_a_cancelled_run_stops_and_stays_cancelled(bot, repo, lab):
    issue = repo.open_issue(*samples.crash_report())
    bot.settle()
    run = next_repro(bot)
    bot.order(issue, f"cancel {run.id}", by="ana")
    RunJob(bot.context, lab, run).carry_out()
    assert [(run.state, run.decided_by, run.verdict) for run in repro_runs(bot, issue)] == [
        ("cancelled", "ana", None)
    ]


def test_a_gpu_run_waits_for_a_maintainer_and_then_for_a_worker(bot, repo):
    issue = repo.open_issue(*samples.crash_report())
    bot.settle()
    on_cpu = [Run(version="2.17.0", outcome="ok")]
    bot.finish_run(issue, Verdict(verdict="cannot-run", reason="needs-gpu", runs=on_cpu))
    assert bot.start_next_run("gpu") is None
    bot.order(issue, f"approve {repro_runs(bot, issue)[-1].id}")
    assert "waiting" in issue.bot_comments[0].lower()
    assert bot.start_next_run("gpu").decided_by == "admin"
