import pytest

from bot.findings import Run, Verdict
from bot.jobs.issue.orders import writes_of
from bot.triage.plan import Plan
from bot.triage.results import digest
from tests.dashboard.site import Parsed, Site, path_of, settings
from tests.support import samples


@pytest.fixture
def issue(site, repo):
    issue = repo.open_issue(*samples.crash_report())
    site.bot.settle()
    return issue


def carry_out(site, visitor, issue, action, **fields):
    """The text of the page that the form leads to, once the issue's job has run."""
    answer = visitor.order(issue, action, **fields)
    assert answer.status_code == 303, Parsed(answer.text).text
    site.bot.settle()
    return Parsed(visitor.get(answer.headers["location"]).text).text


def test_assigning_labelling_and_marking_reach_github_and_say_who_asked(site, repo, issue):
    tia = site.visitor("tia")
    carry_out(site, tia, issue, "assign", value=" @kim ")
    carry_out(site, tia, issue, "label", value="Stat: awaiting tensorflower")
    carry_out(site, tia, issue, "label", value="-type:bug")
    repo.open_issue("The original")
    page = carry_out(site, tia, issue, "duplicate", value="#2")
    assert issue.assignees == ["kim"] and "type:bug" not in issue.labels
    assert {"stat:awaiting tensorflower", "duplicate"} <= set(issue.labels)
    assert "tia asked for /assign @kim" in page and "Duplicate of #2" in page
    carry_out(site, tia, issue, "unassign", value="kim")
    assert (issue.assignees, tia.listed(view="unassigned", q="#1")) == ([], [1])


def test_a_rerun_takes_its_versions_and_device_and_can_be_cancelled(site, issue):
    ana = site.visitor("ana")
    page = carry_out(site, ana, issue, "rerun", value="2.21, Nightly", device="gpu")
    run = site.bot.runs(issue)[-1]
    assert (run.request["versions"], run.device, run.asker) == (["2.21", "nightly"], "gpu", "ana")
    assert "reprobot worker --queue gpu" in page
    assert "Cancelled by ana" in carry_out(site, ana, issue, "cancel", value=run.id)
    carry_out(site, ana, issue, "test", area="dlpack")
    assert site.bot.runs(issue)[-1].request["areas"] == ["dlpack"]


def test_a_rerun_that_does_not_replace_the_verdict_is_shown_beside_it(site, issue):
    site.bot.finish_run(issue, samples.verdict())
    ana = site.visitor("ana")
    carry_out(site, ana, issue, "rerun", value="2.21")
    site.bot.finish_run(issue, Verdict(verdict="not-reproduced", runs=[Run(version="2.21.0", outcome="ok")]))
    page = Parsed(ana.get(path_of(issue)).text).text
    assert "on 2.21, CPU: Not reproduced" in page and "aborts on 2.17.0 and 2.22.0" in page


def test_a_gpu_run_waits_in_its_view_until_it_is_approved(site, issue):
    site.bot.finish_run(issue, Verdict(verdict="cannot-run", reason="needs-gpu"))
    ana = site.visitor("ana")
    assert ana.listed(view="approval") == [1]
    waiting = next(run for run in site.bot.runs(issue) if run.state == "awaiting-approval")
    assert "Approved by ana" in carry_out(site, ana, issue, "approve", value=waiting.id)
    assert ana.listed(view="approval") == []


def test_a_bad_value_is_explained_and_orders_nothing(site, repo, issue):
    repo.labels.append("+1")
    other = repo.open_issue(*samples.vague_report())
    repo.push("README.md", "")
    site.bot.settle()
    ana, run = site.visitor("ana"), site.bot.runs(issue)[0]
    for where, action, fields, cause in [
        (issue, "rerun", {"value": "2.17\n/quiet"}, "Name up to 5 versions"),
        (issue, "rerun", {"value": "2.17 gpu"}, "Name up to 5 versions"),
        (issue, "rerun", {"device": "tpu"}, "device"),
        (other, "rerun", {}, "no script"),
        (issue, "test", {"area": "smoke gpu"}, "Choose one of"),
        (issue, "assign", {"value": "ana @ben"}, "Name one person"),
        (issue, "assign", {"value": "nobody"}, "does not let nobody be assigned"),
        (issue, "label", {"value": "wontfix\n/quiet"}, "no such label"),
        (issue, "label", {"value": "+1"}, "cannot spell"),
        (issue, "duplicate", {"value": "1"}, "another issue"),
        (issue, "approve", {"value": run.id}, "no such run"),
        (other, "cancel", {"value": run.id}, "no such run"),
        (issue, "cancel", {"value": "9" * 30}, "no such run"),
        (issue, "apply", {}, "nothing left to apply"),
        (issue, "close", {}, "action"),
    ]:
        answer = ana.order(where, action, **fields)
        assert answer.status_code == 400 and cause in answer.text, (action, fields)
    assert site.bot.unfinished() == []


def test_a_dry_run_writes_only_when_someone_with_write_access_applies_the_plan(github, repo, make_bot):
    site = Site(make_bot(dry_run=True, **settings(github)))
    issue = repo.open_issue(*samples.vague_report())
    site.bot.settle()
    tia, ana = site.visitor("tia"), site.visitor("ana")
    page = carry_out(site, tia, issue, "label", value="wontfix")
    assert "only once the Plan is applied" in page and "Add the label wontfix" in page
    assert (tia.order(issue, "apply").status_code, github.writes) == (403, [])
    page = carry_out(
        site, ana, issue, "apply", value=digest(writes_of(Plan.from_json(site.bot.row(issue).plan)))
    )
    assert "wontfix" in issue.labels and issue.bot_comments and "not applied" not in page


def test_without_credentials_the_page_says_that_github_does_not_change(repo, make_bot):
    site = Site(make_bot(api_token=settings(repo.github)["api_token"]))
    issue = repo.open_issue(*samples.vague_report())
    site.bot.settle()
    page = carry_out(site, site.operator(), issue, "assign", value="kim")
    assert "Nothing changes on GitHub" in page and "the operator asked for /assign @kim" in page
    assert "cannot be applied" in site.operator().order(issue, "apply").text
    assert "reprobot sign-in" in site.stranger().get("/sign-in").text and repo.github.requests == []


def test_a_failed_job_can_be_retried_and_a_broken_config_is_shown(site, github, repo, issue):
    repo.push(".github/bot_config.yml", "repro: {timeout: soon}\n")
    github.fail("POST .*/labels", status=422, message="No thanks", times=4)
    site.bot.limit(retry_seconds=1e-6)
    refused = repo.open_issue(*samples.vague_report())
    site.bot.settle()
    ana = site.visitor("ana")
    page = ana.get("/operations").text
    assert all(words in page for words in ("No thanks", "4,321 of 5,000", "repro.timeout", "filesystem_path"))
    assert "job failed" in ana.get(path_of(refused)).text
    retry = next(one["action"] for _, one in Parsed(page).elements if "/retry" in one.get("action", ""))
    assert [ana.submit(retry).headers["location"][-1] for _ in range(2)] == ["1", "0"]
    site.bot.settle()
    assert refused.labels
