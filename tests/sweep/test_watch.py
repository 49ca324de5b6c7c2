"""Reruns on new releases, of a runtime whose releases the test decides, and which has no nightly."""

import pytest

from bot.findings import Run, Verdict
from bot.jobs.runs.release_watch import watch
from bot.repro.lab import Lab
from bot.store.tables import RunRow
from tests.support import samples
from tests.sweep.backlogs import toy_crash

BEFORE = Verdict(verdict="reproduced", runs=[Run(version="1.4.0", outcome="segfault", failed=True)])


@pytest.fixture
def bot(github, make_bot, toy_runtime):
    bot = make_bot(**github.app_settings())
    samples.add_worker(bot)
    return bot


@pytest.fixture
def lab(toy_runtime):
    with Lab(toy_runtime["cache"]) as lab:
        yield lab


@pytest.fixture
def watched(bot, github):
    """Opens a crash that was reproduced when 1.4.0 was the newest release."""
    repo = samples.add_repo(github, config="runtime: toy")

    def watched(code):
        issue = repo.open_issue(*toy_crash(code))
        bot.settle()
        bot.finish_run(issue, BEFORE)
        github.writes.clear()
        return issue

    return watched


def test_each_new_build_gets_one_rerun_which_is_silent_while_it_still_crashes(bot, github, lab, watched):
    issue = watched("toy.always()")
    watch(bot.context, lambda profile: ("1.4.0",))
    assert len(bot.runs(issue)) == 1
    for _ in range(2):
        watch(bot.context, lab.newest_builds)
        samples.work_off_runs(bot, lab)
    _, rerun = bot.runs(issue)
    assert (rerun.state, rerun.verdict["verdict"], github.writes) == ("done", "reproduced", [])


@pytest.mark.parametrize("second_run_agrees", [True, False])
def test_a_fix_is_announced_only_if_a_second_run_agrees(bot, lab, watched, monkeypatch, second_run_agrees):
    issue = watched("toy.reshape(-1)")
    really_reproduce, verdicts = lab.reproduce, []

    def reproduce(*arguments, **callbacks):
        flaky = verdicts and not second_run_agrees
        verdicts.append(BEFORE if flaky else really_reproduce(*arguments, **callbacks))
        return verdicts[-1]

    monkeypatch.setattr(lab, "reproduce", reproduce)
    watch(bot.context, lab.newest_builds)
    samples.work_off_runs(bot, lab)
    assert (verdicts[0].verdict, len(verdicts)) == ("fixed", 2)
    expected = ("fixed", 2) if second_run_agrees else ("reproduced", 1)
    assert (bot.row(issue).verdict, len(issue.bot_comments)) == expected


@pytest.mark.parametrize("damage", [{"work": {"runtime": "gone"}}, {"verdict": {"verdict": "nonsense"}}])
def test_one_issues_fault_does_not_end_the_pass(bot, lab, watched, damage):
    broken, sound = watched("toy.always(1)"), watched("toy.always(2)")
    with bot.database.writing() as session:
        run = session.get_one(RunRow, bot.runs(broken)[0].id)
        for name, value in damage.items():
            setattr(run, name, value)
    watch(bot.context, lab.newest_builds)
    assert [len(bot.runs(issue)) for issue in (broken, sound)] == [1, 2]
