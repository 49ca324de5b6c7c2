import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from bot.findings import RegressionTest, Run, Verdict
from bot.web.api import issues as issues_api
from tests.support import samples
from tests.support.processes import API_TOKEN

RUNS = "/api/issues/acme/tensors/1/runs"
SCRIPT = "import tensorflow as tf\n\ntf.raw_ops.Abs(x=[1.0])\n"
CLEAN = Verdict(verdict="not-reproduced", runs=[Run(version="2.22.0", outcome="ok", output="\udc80")])


@pytest.fixture
def issue(site, repo):
    issue = repo.open_issue(*samples.crash_report())
    site.bot.settle()
    site.bot.finish_run(
        issue, samples.verdict(test=RegressionTest(case={"script": SCRIPT}, fails_on="2.22.0"))
    )
    return issue


def test_issues_are_listed_by_the_inboxs_parameters_a_page_at_a_time(site, repo, issue, monkeypatch):
    monkeypatch.setattr(issues_api, "_PAGE_SIZE", 2)
    for _ in range(2):
        repo.open_issue(*samples.vague_report())
    site.bot.settle()
    api = site.operator()
    first = api.get("/api/issues?sort=oldest").json()
    last = api.get("/api/issues", params={"sort": "oldest", "after": first["next"]}).json()
    assert ([one["number"] for one in first["issues"] + last["issues"]], last["next"]) == ([1, 2, 3], None)
    (found,) = api.get("/api/issues?verdict=reproduced").json()["issues"]
    assert (found["repository"], found["signature"]) == ("acme/tensors", "ApplyMomentumOp::Compute")


def test_a_run_is_started_and_read_and_a_rerun_of_the_report_stands(site, issue):
    api = site.operator()
    started = api.post(RUNS)
    path = f"/api/runs/{started.json()['id']}"
    assert (started.status_code, started.headers["location"]) == (202, path)
    assert (api.get(path).json()["state"], api.get(path).json()["repro"]) == ("queued", None)
    site.bot.finish_run(issue, samples.verdict("fixed"))
    run = api.get(path).json()
    assert (run["state"], run["repro"]["verdict"], run["script_origin"]) == ("done", "fixed", "report")
    assert site.bot.row(issue).verdict == "fixed" and "changed since" not in issue.bot_comments[0]


@pytest.mark.parametrize("through", ["the API", "a comment"])
@pytest.mark.parametrize("has_script", [True, False])
def test_a_clean_run_of_a_supplied_script_is_no_all_clear(site, repo, through, has_script):
    issue = repo.open_issue(*samples.crash_report(samples.ABORTING_SCRIPT if has_script else ""))
    site.bot.settle()
    if has_script:
        site.bot.finish_run(issue, samples.verdict())
    if through == "the API":
        assert site.visitor("tia").post(RUNS, json={"script": SCRIPT}).status_code == 202
    else:
        issue.comment(f"Try this.\r\n/repro\r\n```python\r\n{SCRIPT}```", "tia")
    site.bot.settle()
    site.bot.finish_run(issue, CLEAN)
    run = site.operator().get(f"/api/runs/{site.bot.runs(issue)[-1].id}").json()
    assert (run["script_origin"], run["script"].strip(), run["requested_by"]) == (
        "supplied",
        SCRIPT.strip(),
        "tia",
    )
    assert site.bot.row(issue).verdict == ("reproduced" if has_script else None)
    assert any("supplied by `tia`, and is not the report's own" in body for body in issue.bot_comments)


def test_a_stranger_cannot_supply_a_script(site, issue):
    issue.comment(f"/repro\n```python\n{SCRIPT}```", "passer-by")
    site.bot.settle()
    assert len(site.bot.runs(issue)) == 1


def test_roles_and_security_hold_on_every_route(site, repo, issue):
    run, test = f"/api/runs/{site.bot.runs(issue)[0].id}", "/api/issues/acme/tensors/1/regression-test"
    stranger, tia, ana = site.stranger(), site.visitor("tia"), site.visitor("ana")
    assert {stranger.get(path).status_code for path in ("/api/issues", run, test)} == {401}
    assert stranger.post(RUNS, json={}).status_code == 401
    assert tia.post(RUNS).status_code == 403  # as a form on another site could send it
    assert tia.post(RUNS, json={}, headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403
    assert tia.get(run).status_code == 200

    issue.edit(title="Security vulnerability: heap buffer overflow, exploitable")
    site.bot.settle()
    assert tia.get("/api/issues").json()["issues"] == [] and ana.get("/api/issues").json()["issues"]
    assert {tia.get(run).status_code, tia.get(test).status_code, tia.post(RUNS, json={}).status_code} == {404}
    assert ana.get(run).status_code == 200


def test_bad_requests_are_refused_with_their_cause(site, repo, issue):
    api = site.operator()
    repo.open_issue(*samples.vague_report())
    site.bot.settle()
    for body in ({"versions": ["../x"]}, {"script": " "}, {"script": "x" * 70_000}, {"version": "2.17"}):
        assert api.post(RUNS, json=body).status_code == 400
    assert "has no script" in api.post(RUNS.replace("/1/", "/2/")).json()["detail"]
    codes = [api.post(RUNS, json={"script": SCRIPT + "# padding\n" * 4000}).status_code for _ in range(11)]
    assert codes == [202] * 10 + [429]


def test_schemathesis_finds_no_server_error_and_no_undescribed_answer(site, issue):
    """With values that fit the description. The test above sends bad ones."""
    schema = schemathesis.openapi.from_asgi("/api/openapi.json", site.app)
    operations = [found.ok() for found in schema.get_all_operations()]
    real = {"owner": "acme", "repo": "tensors", "number": 1, "id": 1}
    succeeded = set()

    @settings(max_examples=150, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
    @given(st.one_of(one.as_strategy() for one in operations), st.booleans())
    def call(case, is_real):
        if is_real and case.path_parameters:  # or nothing would get past the 404
            case.path_parameters = {name: real[name] for name in case.path_parameters}
        if case.path.endswith("/corrections") and is_real and case.operation.label not in succeeded:
            case.body = {"name": "expect", "value": "runs"}  # chance hardly ever gives one that is taken
        checks = [not_a_server_error, status_code_conformance, response_schema_conformance]
        answer = case.call_and_validate(headers={"Authorization": f"Bearer {API_TOKEN}"}, checks=checks)
        if answer.status_code < 300:
            succeeded.add(case.operation.label)

    call()
    assert len(operations) == len(succeeded) == 6
