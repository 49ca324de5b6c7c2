"""One verdict stands, from all of a report's runs, and every place shows that one."""

import random
import re

import pytest
from sqlalchemy import select

from bot.comments.verdict import title_of
from bot.findings import Verdict
from bot.jobs.runs.repro_job import RunJob
from bot.store.dashboard.cards import RESULTS, result_of
from bot.store.tables import RunRow
from tests.corrections.conftest import CRASH, MEAN, NEVER_MENDED, main_comment, report
from tests.dashboard.site import Parsed, path_of


def versions(service, issue):
    return [run["version"] for run in service.bot.result(issue)["repro"]["runs"]]


def cancel_runs(service, issue):
    service.bot.settle()
    for run in service.bot.runs(issue):
        if run.state == "queued":
            service.bot.order(issue, f"cancel {run.id}")


@pytest.fixture
def unrun(service):
    issue = service.repo.open_issue(*report(CRASH, "reshape segfaults"))
    cancel_runs(service, issue)
    return issue


def test_a_run_on_fewer_releases_adds_evidence_and_takes_none_away(service, unrun):
    for asked, wanted in (("1.0", "reproduced"), ("2.0", "fixed"), ("1.1", "fixed"), ("1.0", "fixed")):
        service.say(unrun, f"/repro {asked}")
        assert service.verdict(unrun) == wanted
    assert versions(service, unrun) == ["1.0", "1.1", "2.0"] and "A later run" not in main_comment(unrun)


def test_runs_that_overlap_are_judged_together(service, unrun):
    unrun.comment("/repro 1.0\n/repro 2.0", "ana")
    service.bot.settle()
    first, second, others = service.bot.start_next_run(), service.bot.start_next_run(), []

    def meanwhile(_):
        if not others:
            others.append(second)
            RunJob(service.bot.context, service.lab, second).carry_out()

    RunJob(service.bot.context, service.lab, first, on_progress=meanwhile).carry_out()
    service.work()
    assert (service.verdict(unrun), versions(service, unrun)) == ("fixed", ["1.0", "2.0"])


def test_a_verdict_with_no_records_has_its_releases_run_again(service, unrun):
    service.say(unrun, "/repro 1.0")
    with service.bot.database.writing() as session:
        run = session.scalars(select(RunRow).filter_by(state="done")).one()
        run.verdict = run.verdict | {"records": None}
    service.say(unrun, "/repro 2.0")
    assert (service.verdict(unrun), versions(service, unrun)) == ("fixed", ["1.0", "2.0"])


def test_a_newer_build_that_fails_undoes_a_fix(service):
    issue = service.repo.open_issue(*report())
    issue.comment("/expect prints 6.0", "ana")
    cancel_runs(service, issue)
    service.say(issue, "/repro 1.0 1.5")
    assert service.verdict(issue) == "fixed"
    service.say(issue, "/repro 2.0")
    operator = service.site.operator()
    assert operator.listed(result="reproduced") == [1] and "it still fails" in service.say(issue, "/close")


def test_a_version_that_does_not_exist_is_named_and_leaves_no_row(service):
    issue = service.open(CRASH, "reshape segfaults")
    service.say(issue, "/repro 1.1 1.55")
    page = service.site.operator().get(path_of(issue)).text
    assert "has no 1.55 for this machine, so nothing was run" in main_comment(issue)
    assert "The rerun was refused. The package index has no 1.55" in Parsed(page).text
    assert re.findall(r'<th scope="row">([\d.]+)', page) == ["1.0", "2.0"]


def test_a_caveat_goes_wherever_the_fix_does(service, github, reprobot, settings, tinycalc_folders):
    title, body = report("import tinycalc as tc\ntc.crop(3)\n", "crop segfaults")
    issue = service.repo.open_issue(
        title, f"{body}\nAlso:\n\n```python\nimport tinycalc as tc\ntc.total(open('x'))\n```"
    )
    service.work()
    assert service.verdict(issue) == "more-to-check"
    service.say(issue, "/expect runs")
    settings(**github.app_settings())
    wheel = next(tinycalc_folders["wheel_folder"].glob("*-2.0-*"))
    places = [service.site.operator().get(path).text for path in ("/digest", "/crashes")]
    places += [reprobot("check-fix", "acme/tensors#1", "--wheel", wheel).out, service.say(issue, "/close")]
    assert ["1 other script, not run" in " ".join(text.split()) for text in places] == [True] * 4


STEPS = (
    *(f"/repro {asked}" for asked in ("", "1.0", "1.1 1.5", "2.0", "1.55")),
    *(f"/expect {statement}" for statement in ("prints 4.0", "prints 6.0", "runs", "off")),
    *("/withdraw", "/withdraw off", "/adopt", "/adopt off", f"/repro\n```python\n{NEVER_MENDED}```"),
)


@pytest.mark.parametrize("seed", range(6))
def test_every_place_agrees_after_any_history(service, seed):
    chance, operator = random.Random(seed), service.site.operator()
    issue = service.repo.open_issue(*report())
    for _ in range(10):
        if chance.random() < 0.2:
            title, body = report(chance.choice([MEAN, CRASH]), chance.choice(["It segfaults", "It is off"]))
            issue.edit(title=title, body=body)
        else:
            issue.comment(chance.choice(STEPS), "ana")
        chance.choice([service.work] * 3 + [service.bot.settle, lambda: cancel_runs(service, issue)])()

        answer = operator.get(f"/api{path_of(issue)}").json()
        verdict = answer["repro"] and Verdict.model_validate(answer["repro"])
        result = verdict and result_of(verdict)
        assert [one["result"] for one in operator.get("/api/issues").json()["issues"]] == [result]
        assert [name for name in RESULTS if operator.listed(result=name)] == [result] * bool(verdict)
        shown = re.findall(
            r'<div class="verdict .*?<h2>([^<]*)', operator.get(path_of(issue)).text, re.DOTALL
        )
        assert [one.removesuffix(", before the report changed") for one in shown] == [
            RESULTS.get(result)
        ] * bool(verdict)
        told = re.findall(r"(?m)^\*\*(.+?):\*\*", main_comment(issue).partition("<details><summary>A ")[0])
        is_dull = not verdict or (verdict.verdict == "cannot-run" and not verdict.newest_failure)
        assert told == [verdict and title_of(verdict)] or (is_dull and told in ([], ["No verdict"]))
        news = re.findall(r'<p class="soft">(Reproduced|Fixed): ', operator.get("/digest").text)
        assert news == ([title_of(verdict)] if result in {"reproduced", "fixed"} else [])
        assert ("reproduced" in issue.labels) == (result == "reproduced")
        may_close = result == "fixed" and not answer["verdict_outdated"]
        assert (
            "Close as completed" in operator.get("/bulk", params={"issue": service.bot.row(issue).id}).text
        ) == may_close
    issue.comment("/close", "ana")
    service.bot.settle()
    assert (issue.state == "closed") == may_close
