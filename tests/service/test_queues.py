"""The worker on real DBOS, in the test's process: turns, delays, periodic tasks and lost jobs."""

import time
from contextlib import contextmanager

from dbos import DBOS

from bot import clock
from bot.jobs.issue import issue_job
from bot.jobs.issue.apply import NotYet
from bot.jobs.issue.intake import sort_new_deliveries
from bot.jobs.service import capacity, recovery, worker
from bot.jobs.service.dispatch import RUN, TRIAGE, dispatch_issues, dispatch_runs
from bot.jobs.service.queues import Workflows
from bot.jobs.service.worker import Worker
from bot.store import inbox, run_queue, runs, workers
from bot.store.tables import RunRow, WorkerRow
from tests.support import samples
from tests.support.processes import wait_for


@contextmanager
def only_dbos(bot, slots=None, tasks=None):
    workflows = Workflows(bot.context, "only", slots or {}, tasks or {})
    try:
        yield workflows
    finally:
        workflows.close(0)


def order_served(bot, queue, task, dispatch):
    """The subjects of the jobs, as one worker with one slot takes them when all are waiting."""
    served = []
    tasks = {task: lambda job, _: served.append(job.subject)}
    with only_dbos(bot, {queue: 1}, tasks) as workflows:
        count = dispatch(workflows)
        wait_for(lambda: workflows.wake() or len(served) == count)
    return served


def flood_and_two_others(github, repo, report):
    flood = [repo.open_issue(*report, by="flooder") for _ in range(24)]
    neighbour = repo.open_issue(*report, by="rita")
    elsewhere = samples.add_repo(github, "acme/layers").open_issue(*report, by="flooder")
    return flood, neighbour, elsewhere


def test_a_flood_of_issues_starves_no_other_person_or_repository(bot, github, repo):
    _, neighbour, elsewhere = flood_and_two_others(github, repo, ("Spam",))
    bot.receive(github.take_outbox())
    sort_new_deliveries(bot.context)
    served = order_served(bot, "issues", TRIAGE, lambda workflows: dispatch_issues(bot.context, workflows))
    assert served.index(bot.row(neighbour).id) <= 3
    assert served.index(bot.row(elsewhere).id) < 22  # at each turn its chance is a half


def test_a_flood_of_runs_starves_no_other_person_or_repository(bot, github, repo):
    flood, neighbour, elsewhere = flood_and_two_others(github, repo, samples.crash_report())
    bot.settle()
    with bot.database.writing() as session:
        session.get_one(RunRow, unpublished := bot.runs(flood[0])[0].id).published = False
    served = order_served(bot, "cpu", RUN, lambda workflows: dispatch_runs(bot.context, workflows, "cpu"))
    assert served.index(bot.runs(neighbour)[0].id) <= 4
    assert min(served.index(run.id) for run in bot.runs(elsewhere)) < 22
    assert unpublished in served[-2:]


def test_a_run_that_started_lately_costs_its_asker_the_next_turn(bot, repo):
    first, second, other = (repo.open_issue(*samples.crash_report(), by=by) for by in ("rita", "rita", "sam"))
    bot.settle()
    with bot.database.writing() as session:
        for run in bot.runs(first):
            run_queue.begin(session, run.id, "cpu", "workflow").state = "cancelled"
        priorities = {run.id: run.priority for run in run_queue.unsent(session, "cpu", 10)}
    assert priorities[bot.runs(other)[0].id] < priorities[bot.runs(second)[0].id]


def test_the_smallest_worker_sets_how_many_runs_go_at_once(bot, monkeypatch):
    monkeypatch.setattr(capacity, "default_jobs", lambda _: 8)
    bot.limit(worker_timeout=3)
    with Worker(bot.context, ["cpu"]):
        assert DBOS.retrieve_queue("cpu").worker_concurrency == 8
        with bot.database.writing() as session:
            later = clock.after(60)
            session.add(WorkerRow(id="w", queues=["cpu"], slots={"cpu": 2}, started_at=later, seen_at=later))
        wait_for(lambda: DBOS.retrieve_queue("cpu").worker_concurrency == 2)


def test_a_failed_job_is_tried_again_after_its_delay(github, repo, make_bot, database_url):
    bot = make_bot(database_url=database_url, **github.app_settings())
    bot.limit(retry_seconds=0.1)
    issue = repo.open_issue(*samples.vague_report())
    github.fail("POST .*/labels", times=2)
    bot.receive(github.take_outbox())
    with Worker(bot.context, ["issues"]):
        wait_for(lambda: issue.bot_comments and not bot.unfinished(), 30)


def test_a_new_delivery_does_not_wait_for_an_earlier_ones_delay(bot, github, repo):
    bot.limit(retry_seconds=600)
    issue = repo.open_issue(*samples.vague_report())
    github.fail("POST .*/labels")
    bot.receive(github.take_outbox())
    with Worker(bot.context, ["issues"]):
        wait_for(lambda: [row.state for row in bot.unfinished()] == ["delayed"])
        issue.edit(title="Another title")
        bot.receive(github.take_outbox())
        wait_for(lambda: issue.bot_comments and not bot.unfinished(), 30)


def test_a_delay_of_hours_is_not_cut_short(bot, github, repo, monkeypatch):
    tries = []

    def wait_for_a_gist(*_):
        tries.append(clock.now())
        raise NotYet("GitHub did not hand over a linked script.", clock.after(4 * 3600))

    monkeypatch.setattr(issue_job, "converge", wait_for_a_gist)
    bot.limit(worker_timeout=1.2)
    repo.open_issue(*samples.vague_report())
    bot.receive(github.take_outbox())
    with Worker(bot.context, ["issues"]):
        wait_for(lambda: tries)
        time.sleep(4)
    assert len(tries) == 1


def test_a_periodic_task_repeats_and_a_restart_does_not_bring_it_forward(bot, monkeypatch):
    done = []
    monkeypatch.setattr(worker, "watch", lambda *_: done.append("watch"))
    monkeypatch.setattr(worker, "catch_up", lambda *_: done.append("catch-up"))
    bot.limit(catch_up_seconds=0.1, worker_timeout=1.2)
    for times in (2, 3):
        with Worker(bot.context, ["issues"]):
            wait_for(lambda times=times: done.count("catch-up") >= times)
    assert done.count("watch") == 1


def test_jobs_that_dbos_has_no_record_of_are_done_as_after_a_restore(bot, github, repo):
    issue = repo.open_issue(*samples.vague_report())
    bot.receive(github.take_outbox())
    sort_new_deliveries(bot.context)
    with bot.database.writing() as session:
        inbox.mark_queued(session, [row.id for row in bot.unfinished()])
    with Worker(bot.context, ["issues"]):
        wait_for(lambda: issue.bot_comments, 30)


def test_a_run_whose_job_is_lost_is_queued_again_but_not_one_that_a_command_does(bot, repo):
    lost, own = (repo.open_issue(*samples.crash_report()) for _ in range(2))
    bot.settle()
    with bot.database.writing() as session:
        for issue, workflow_id in ((lost, "gone"), (own, None)):
            runs.start(session.get_one(RunRow, bot.runs(issue)[0].id), workflow_id)
    with only_dbos(bot) as workflows:
        recovery.resend_lost_jobs(bot.context, workflows)
    assert [bot.runs(issue)[0].state for issue in (lost, own)] == ["queued", "running"]


def test_when_the_last_worker_has_stayed_away_the_issues_that_wait_for_it_are_woken(bot, repo, advance):
    issue = repo.open_issue(*samples.crash_report())
    bot.settle()
    with bot.database.writing() as session:
        session.add(WorkerRow(id="w", queues=["cpu"], started_at=clock.now(), seen_at=clock.now()))
        session.flush()
        workers.sign_off(session, "w", 60)
    woken = []
    with only_dbos(bot) as workflows:
        for seconds in (30, 40):
            advance(seconds)
            recovery.take_over_from_the_dead(bot.context, workflows)
            woken.append([row.issue_id for row in bot.unfinished()])
    assert woken == [[], [bot.row(issue).id]]
