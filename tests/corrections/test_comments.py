"""`/expect`, `/adopt` and `/withdraw` from comments, through the service's own jobs."""

import json

import pytest

from bot.jobs.runs.fixed_reports import fixed_reports
from bot.jobs.runs.release_watch import watch
from bot.jobs.runs.work import Work
from bot.triage.corrections import hidden
from bot.triage.facts import LONG_AGO, Correction
from tests.corrections.conftest import CRASH, MEAN, NEVER_MENDED, main_comment, report

BROKEN = "import tinycalc as tc\ntc.reshape(size)\n"


def supplying(script, then=""):
    return f"/repro\n```python\n{script}```\n{then}"


def test_one_line_decides_a_report_and_lasts_until_it_is_undone(service):
    issue = service.open()
    assert service.verdict(issue) == "output-changed"
    assert service.bot.result(issue)["repro"]["likely_statements"] == ["prints 4.0"]
    said = issue.comment("/expect prints 4.0", "ana")
    service.work()
    assert (service.verdict(issue), service.bot.result(issue)["repro"]["claim_source"]) == ("fixed", "stated")
    assert "`ana` stated when the fault is gone: `prints 4.0`" in main_comment(issue)

    issue.delete_comment(said, "ana")
    issue.edit(body=report(f"{MEAN}print('done')\n")[1])
    service.work()
    assert service.verdict(issue) == "fixed" and not service.bot.result(issue)["verdict_outdated"]
    assert [one.report.statement for one in fixed_reports(service.bot.context, None, None, None)] == [
        "prints 4.0"
    ]

    assert "took the statement back" in service.say(issue, "/expect off")
    assert service.verdict(issue) == "output-changed" and "stated" not in main_comment(issue)


def test_the_watch_goes_by_the_statement(service):
    issue = service.open()
    service.say(issue, "/expect prints 9.0")
    assert service.verdict(issue) == "reproduced" and "reproduced" in issue.labels
    watch(service.bot.context, lambda _: ("2.1",))
    assert Work.model_validate(service.bot.runs(issue)[-1].work).report.statement == "prints 9.0"


@pytest.mark.parametrize("text", ["", "it works", "raises", "assert 1; import os", "prints " + "4" * 400])
def test_a_statement_that_cannot_be_read_is_refused_with_those_that_can(service, text):
    issue = service.open()
    answer = service.say(issue, f"/expect {text}")
    assert "nothing was changed" in answer and "| `/expect raises ValueError` |" in answer
    assert len(service.bot.runs(issue)) == 1 and not service.bot.result(issue)["corrections"]


def test_what_looks_like_a_tag_stays_in_the_statement(service):
    issue = service.open("import tinycalc as tc\na, b, c = tc.mean([2, 4, 6]), 5, 5\n")
    service.say(issue, "/expect assert a<b and c>a")
    assert (service.bot.result(issue)["statement"], service.verdict(issue)) == ("assert a<b and c>a", "fixed")


def test_a_stranger_changes_nothing(service):
    issue = service.open(NEVER_MENDED, "pool segfaults")
    forged = hidden([Correction("comment:1:x", "withdraw", "", "ana", LONG_AGO)])
    issue.comment(f"<!-- reprobot:reply:1 -->\n{forged}", "passer-by")
    for text, by in (
        ("/expect runs", "passer-by"),
        ("/withdraw", "reporter"),
        (supplying(CRASH, "/adopt"), "eve"),
    ):
        assert "is for maintainers" in service.say(issue, text, by)
    assert service.verdict(issue) == "reproduced" and not service.bot.result(issue)["corrections"]


def test_a_script_is_adopted_only_once_it_has_failed(service):
    issue = service.open(BROKEN, "reshape segfaults")
    assert service.verdict(issue) == "script-error" and not issue.bot_comments
    assert "no script to adopt" in service.say(issue, "/adopt")
    service.say(issue, supplying(MEAN))
    assert "has not been seen to fail" in service.say(issue, "/adopt")

    assert "made a supplied script the report's" in service.say(issue, supplying(CRASH, "/adopt"))
    issue.edit(body=report(f"{BROKEN}print(1)\n")[1])
    service.work()
    assert (service.verdict(issue), service.bot.result(issue)["script"]) == ("fixed", CRASH)
    assert "`ana` made it the report's" in main_comment(issue)
    service.say(issue, "/adopt off")
    assert service.verdict(issue) == "script-error"


def test_a_withdrawn_verdict_takes_its_labels_along_and_stays_away(service):
    issue = service.open(NEVER_MENDED, "pool segfaults")
    labels = set(issue.labels)
    service.say(issue, "/withdraw")
    issue.edit(body=report(f"{NEVER_MENDED}print(1)\n")[1])
    service.work()
    assert service.verdict(issue) is None and len(service.bot.runs(issue)) == 1
    assert "reproduced" in labels - set(issue.labels)
    assert "`ana` has withdrawn it" in main_comment(issue) and "Reproduced" not in main_comment(issue)
    service.say(issue, "/withdraw off")
    assert service.verdict(issue) == "reproduced" and set(issue.labels) == labels


def test_a_correction_from_the_api_reaches_a_sweep_and_check_fix(
    service, github, reprobot, settings, tinycalc_folders, tmp_path
):
    issue = service.open()
    body = {"name": "expect", "value": "Prints `4.0`"}
    assert (
        service.site.operator().post("/api/issues/acme/tensors/1/corrections", json=body).status_code == 202
    )
    service.work()
    assert service.verdict(issue) == "fixed"

    settings(home=tmp_path / "elsewhere", **github.app_settings())
    assert reprobot("sweep", "acme/tensors", "--json").rows[1]["repro"]["verdict"] == "fixed"
    wheel = next(tinycalc_folders["wheel_folder"].glob("*-1.5-*"))
    assert reprobot("check-fix", "acme/tensors#1", "--wheel", wheel).code == 1
    assert reprobot("check-fix", "acme/tensors#1", "--wheel", wheel, "--expect", "prints 6.0").code == 0
    service.say(issue, "/withdraw")
    assert reprobot("check-fix", "acme/tensors#1", "--wheel", wheel).code == 125


def test_a_security_report_tells_nobody_of_a_correction_on_the_dashboard(service):
    issue = service.open(MEAN, "Security vulnerability in mean")
    service.bot.order(issue, "/expect prints 4.0")
    service.work()
    assert service.verdict(issue) == "fixed" and len(issue.bot_comments) == 1
    assert "4.0" not in issue.bot_comments[0]


def test_corrections_last_in_the_action(github, repo, reprobot, settings, tmp_path):
    settings(**github.token_settings("github-actions[bot]"))

    def handle():
        (tmp_path / "event.json").write_text(json.dumps(github.take_outbox()[-1].payload))
        done = reprobot("handle", tmp_path / "event.json")
        assert done.code == 0, done.err
        return main_comment(issue)

    def say(text):
        issue.comment(text, "ana")
        return handle()

    issue = repo.open_issue(*report())
    assert "**Output changed" in handle()
    assert "**Reproduced" in say("/expect prints 9.0") and "reproduced" in issue.labels
    assert "has withdrawn it" in say("/withdraw") and "reproduced" not in issue.labels
    issue.edit(title="Something is still off")
    assert "has withdrawn it" in handle()
    assert "**Fixed" in say("/expect prints 4.0")
    say(supplying("import tinycalc as tc\nprint(tc.mean([1, 1]))\n"))
    assert "**Reproduced" in say("/adopt")
    issue.edit(body=report(BROKEN)[1])
    assert "**Reproduced" in handle() and "tc.mean([1, 1])" in main_comment(issue)
