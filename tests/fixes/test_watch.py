"""From a reproduced report to a closed one, and what the watch says afterwards."""

import shutil

import pytest

from bot.config.running import History
from bot.findings import Run, Verdict
from bot.jobs.runs.news import news_in
from bot.repro.lab import Lab
from bot.settings import ReproSettings
from tests.repro import toy
from tests.repro.toy import CRASHES, REFUSES
from tests.repro.toy_index import ToyIndex


def test_a_bugs_whole_life(project, repo, service, reprobot, github):
    repo.push(".github/bot_config.yml", "runtime: toy\n")
    project.nightly(-1, CRASHES)
    issue = service.report()
    assert "**Reproduced:**" in issue.bot_comments[0]

    pull = repo.open_pull("Refuse a negative size", ["toy.py"], body=f"Fixes #{issue.number}.")
    service.bot.settle()
    assert f"**#{issue.number}**" in pull.bot_comments[0] and "class RegressionTest" in pull.bot_comments[0]
    github.writes.clear()
    address = f"{repo.full_name}#{pull.number}"
    wrong = "def reshape(x):\n    if x < -1: raise ValueError\n    if x < 0: segfault()\n"
    assert reprobot("check-fix", "--wheel", project.build(wrong), address).code == 1
    assert reprobot("check-fix", "--wheel", project.build(REFUSES), address).code == 0
    assert github.writes == []

    service.close(issue)
    mended = project.nightly(1, REFUSES)
    service.watch()
    (comment,) = issue.bot_comments
    assert f"The fix is confirmed on nightly {mended}." in comment and "**Fixed in the nightly:**" in comment
    assert reprobot("check-release", "--wheel", project.build(REFUSES)).code == 0
    back = reprobot("check-release", "--wheel", project.build(CRASHES))
    assert back.code == 1 and f"acme/tensors#{issue.number}: Back." in back.out

    broken = project.nightly(2, CRASHES)
    service.watch()
    project.nightly(3, CRASHES)
    service.watch()
    _, news = issue.bot_comments
    assert "has come back" in news and broken in news and issue.state == "closed"


def test_a_closed_issue_that_still_fails_hears_so_once_and_only_of_a_build_that_can_hold_the_fix(
    project, service
):
    issue, unplanned = service.report(), service.report("toy.always()")
    service.close(issue)
    service.close(unplanned, "not_planned")
    counts = []
    for days in (0, 1, 2):
        project.nightly(days, CRASHES)
        service.watch()
        counts.append(len(issue.bot_comments))
    assert counts == [1, 2, 2] and "still fails" in issue.bot_comments[1]
    assert (len(unplanned.bot_comments), len(service.bot.runs(unplanned))) == (1, 1)


def test_a_fix_moves_into_a_release_quietly_and_a_candidate_can_bring_the_fault_back(project, service):
    project.publish("1.5.0.dev20200101", REFUSES)
    issue = service.report()
    assert service.bot.result(issue)["repro"]["fixed_in"] == "nightly"
    project.publish("1.5.0", REFUSES)
    service.watch()
    assert (service.bot.result(issue)["repro"]["fixed_in"], len(issue.bot_comments)) == ("release", 1)
    project.publish("1.7.0.dev20200301", REFUSES)
    for candidate in ("1.6.0rc0", "1.6.0rc1"):
        project.publish(candidate, CRASHES)
        service.watch()
    _, news = issue.bot_comments
    assert "fails again on 1.6.0rc0" in news and "regression" in issue.labels


def test_a_failure_that_an_older_release_lacks_is_labelled(project, repo, service):
    repo.push(".github/bot_config.yml", "runtime: toy\nrepro: {minimize: false}\n")
    project.publish("1.3.0", REFUSES)
    regression, old = service.report(), service.report("toy.always()")
    assert ("regression" in regression.labels, "regression" in old.labels) == (True, False)
    assert service.bot.result(regression)["repro"]["regressed_in"] == "1.4.0"


def test_a_pull_request_hears_of_a_later_verdict_and_of_no_security_report(repo, service):
    secret = repo.open_issue(
        "Security vulnerability: CVE-2026-1234", "```python\nimport toy\ntoy.always()\n```"
    )
    pull = repo.open_pull(
        "Check sizes", ["toy.py"], body=f"Fixes #{secret.number}, and fixes #{secret.number + 2}"
    )
    issue = service.report()
    assert service.bot.row(secret).security
    assert f"**#{issue.number}**" in pull.bot_comments[0] and f"#{secret.number}" not in pull.bot_comments[0]


def verdict_of(name, **results):
    def run(version, result):
        version = version[1:].replace("_", ".")
        reason = None if result in {"fails", "passes"} else result
        return Run(
            version=version, outcome="ok", failed=result == "fails", reason=reason, nightly="dev" in version
        )

    return Verdict(verdict=name, runs=[run(*item) for item in results.items()])


@pytest.mark.parametrize(
    ("before", "now"),
    [
        (
            verdict_of("fixed", v1="fails", v2="passes"),
            verdict_of("reproduced", v1="fails", v3="missing-api"),
        ),
        (
            verdict_of("fixed", v1="fails", v2_dev1="passes"),
            verdict_of("fixed", v1="fails", v1_1="fails", v2_dev2="passes"),
        ),
        (
            verdict_of("reproduced", v1="fails", v2="passes", v3_dev1="fails"),
            verdict_of("fixed", v1="fails", v2="passes", v3_dev2="install-failed"),
        ),
    ],
)
def test_a_build_that_was_not_judged_or_never_had_the_fix_is_no_news(before, now):
    assert news_in(now, before, after_closing=True) is None


@pytest.mark.parametrize(
    ("version", "lag", "day"),
    [
        ("1.5.0", 0, "2025-01-10"),
        ("1.5.1", 0, "2025-01-10"),
        ("1.6.0rc0", 0, "2025-04-10"),
        ("1.4.0", 0, None),
        ("1.6.0.dev20250520", 0, "2025-05-20"),
        ("1.6.0.dev20250520", 7, "2025-05-13"),
        ("1.6.0.dev202511", 0, "2025-08-10"),
    ],
)
def test_a_build_surely_holds_only_what_was_merged_before_it_can_have_left_the_main_branch(
    tmp_path, version, lag, day
):
    running = toy.PROFILE.running.model_copy(update={"history": History(nightly_lag_days=lag)})
    with ToyIndex(tmp_path / "index") as index, Lab(tmp_path, ReproSettings(index_url=index.url)) as lab:
        for release, month in {"1.4.0": 1, "1.5.0": 4, "1.5.1": 5, "1.6.0rc0": 7}.items():
            index.publish("toy", release, day=f"2025-0{month}-10")
        index.publish("toy_nightly", "1.6.0.dev202511", day="2025-08-10")
        found = lab.holds_main_of(toy.PROFILE.model_copy(update={"running": running}), version)
    assert (found and f"{found:%F}") == day


def test_a_fault_is_still_watched_once_the_only_build_that_showed_it_has_left_the_index(project, service):
    project.publish("1.4.0", REFUSES)
    first = project.nightly(-3, CRASHES)
    issue = service.report()
    project.nightly(-2, REFUSES)
    service.watch()
    next(project.wheels.glob(f"*{first}*")).unlink()
    shutil.rmtree(next(project.folder.glob(f"cache/environments/*{first}*")))
    project.nightly(-1, CRASHES)
    service.watch()
    assert "has come back" in issue.bot_comments[-1]
