from concurrent.futures import ThreadPoolExecutor

from sqlalchemy import select

from bot import clock
from bot.findings import SuiteRun
from bot.store import actions, inbox, runs, sign_ins
from bot.store.dashboard import crashes, jobs_seen, trends
from bot.store.dashboard.scope import Scope
from bot.store.tables import IssueRow
from bot.triage.facts import RunRequest
from bot.triage.plan import Action
from tests.store.rows import START, add_issue, add_repository
from tests.support.samples import verdict


def test_crashes_are_ranked_and_fixed_only_when_every_report_is(session):
    repository = add_repository(session)
    add_issue(session, repository, 1, verdict("fixed", "Mended"))
    add_issue(session, repository, 2, verdict("fixed", "Common"), open=False)
    add_issue(session, repository, 3, verdict("reproduced", "Common"))
    add_issue(session, repository, 4, verdict("reproduced", "Rare"))
    add_issue(session, repository, 5, verdict("reproduced", "Rare"), plan={"security": True})

    def ranked(scope, fixed=None):
        return [
            (one.signature, one.count, one.open, one.fixed)
            for one in crashes.ranked(session, scope, fixed, 0, 9)
        ]

    ordinary = Scope(frozenset([repository.id]))
    assert ranked(ordinary) == [("Common", 2, 1, False), ("Rare", 1, 1, False), ("Mended", 1, 1, True)]
    assert ranked(Scope(everything=True), fixed=False) == [("Rare", 2, 2, False), ("Common", 2, 1, False)]
    assert ranked(Scope()) == []


def test_trends_and_jobs_count_only_what_is_in_scope(session):
    repository = add_repository(session)
    for number, security in ((1, False), (30, False), (31, True)):
        issue = add_issue(session, repository, number, verdict(), {"security": security}, assignees=["Ana"])
        (row,) = actions.record(session, issue.id, [Action("add-label", "bug", "why", "labels")])
        actions.settle(session, row.id, "done", "ben" if number > 1 else None)
        runs.ask(session, issue, RunRequest("tests", "suite"), {})
        run = runs.of_issue(session, issue.id)[-1]
        run.state, run.suite = "failed", [SuiteRun(version=str(number)).model_dump()]
        inbox.wake(session, issue, "run")
    scope, first = Scope(frozenset([repository.id])), START.date()
    assert sorted(
        (row.day - first.toordinal(), row.total) for row in trends.opened(session, scope, first)
    ) == [(0, 1), (1, 1)]
    assert (trends.waits(session, scope, first), trends.loads(session, scope)) == ([1, 30], [("ana", 2)])
    assert trends.undoings(session, scope, first) == [("labels", 2, 1)]
    assert jobs_seen.backlog(session, scope) == {("cpu", "failed"): 2, ("issues", "queued"): 2}
    assert [failure.number for failure in jobs_seen.failures(session, scope)] == [30, 1]
    for issue in session.scalars(select(IssueRow).order_by(IssueRow.id)).all():
        inbox.wake(session, issue, "order")
        inbox.delay(
            session, [one.id for one in inbox.unfinished(session, issue.id)], "Down", issue.number, START
        )
    assert [(job.number, job.events) for job in jobs_seen.being_retried(session, scope)] == [(30, 2)]
    assert [(job.number, job.events) for job in jobs_seen.failures(session, scope) if job.kind != "runs"] == [
        (1, 2)
    ]
    inbox.end_delays(session)
    inbox.note_start(session, issue.id)
    counts = jobs_seen.backlog(session, Scope(everything=True))
    assert [counts["issues", state] for state in ("queued", "running", "retrying", "failed")] == [0, 1, 1, 1]
    assert trends.first_day(session, scope) == first
    assert [result.run.version for result in jobs_seen.suite_results(session, scope)] == ["30", "1"]


def test_of_those_who_race_for_a_link_one_gets_it(database):
    with database.writing() as session:
        secret = sign_ins.new_link(session)

    def use(_):
        with database.writing() as session:
            return sign_ins.use_link(session, secret)

    with ThreadPoolExecutor(6) as pool:
        assert sum(pool.map(use, range(6))) == 1


def test_a_role_keeps_its_last_answer_when_there_is_no_new_one(session, advance):
    repository, at = add_repository(session), clock.now()
    sign_ins.note_role(session, "Ana", repository.id, {"role": "write", "confirmed_at": at})
    advance(60)
    sign_ins.note_role(session, "ana", repository.id, {})
    row = sign_ins.roles_of(session, "ANA")[repository.id]
    assert (row.role, row.confirmed_at) == ("write", at) and row.asked_at > at
