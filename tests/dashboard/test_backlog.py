"""Bulk actions, batches and the digest."""

import json

import pytest

from bot import clock
from bot.cli import main
from bot.findings import Run, Verdict
from tests.dashboard.site import Parsed, Site, path_of, settings
from tests.support import samples

SIGNATURE = "ApplyMomentumOp::Compute"
NIGHTLY = Run(version="2.23.0.dev20260101", outcome="ok", nightly=True)
ONLY_IN_NIGHTLY = Verdict(verdict="fixed", runs=[*samples.verdict().runs, NIGHTLY])


def judged(site, repo, verdict, title=None, **details):
    usual, body = samples.crash_report()
    issue = repo.open_issue(title or usual, body, **details)
    site.bot.settle()
    finish(site, issue, verdict)
    return issue


def finish(site, issue, verdict):
    site.change_run(issue, state="done", verdict=verdict.model_dump(mode="json"), verdict_at=clock.now())
    site.bot.settle()


def preview(site, visitor, issues=(), **query):
    """The page's text, and the fields that its form would send."""
    page = visitor.get("/bulk", params={"issue": [site.bot.row(one).id for one in issues]} | query)
    assert page.status_code == 200
    parsed = Parsed(page.text)
    steps = [fields["value"] for _, fields in parsed.elements if fields.get("name") == "step"]
    hidden = {one["name"]: one["value"] for _, one in parsed.elements if one.get("type") == "hidden"}
    typed = {
        one["name"]: one["value"]
        for _, one in parsed.elements
        if one.get("name") == "value" or "checked" in one
    }
    return parsed.text, hidden | typed | {"step": steps}


def confirm(site, visitor, fields):
    answer = visitor.post("/bulk", data=fields)
    site.bot.settle()
    return answer


def test_closing_leaves_out_what_is_not_fixed_in_a_release(github, site, repo):
    issues = [
        judged(site, repo, one) for one in (samples.verdict("fixed"), ONLY_IN_NIGHTLY, samples.verdict())
    ]
    tia, writes = site.visitor("tia"), len(github.writes)
    text, fields = preview(site, tia, issues)
    assert "It is fixed only in the nightly." in text and "It still fails." in text
    assert len(github.writes) == writes
    progress = confirm(site, tia, fields).headers["location"]
    assert [one.state for one in issues] == ["closed", "open", "open"]
    assert "1 of 1 issue handled" in tia.get(progress).text and tia.listed() == [3, 2]
    assert confirm(site, tia, fields).headers["location"] == progress  # sent twice

    confirm(site, tia, preview(site, tia, issues, unreleased=True)[1])
    assert [one.state for one in issues] == ["closed", "closed", "open"]


def test_nothing_is_done_if_a_verdict_has_changed_since_the_preview(site, repo):
    issues = [judged(site, repo, samples.verdict("fixed")) for _ in range(2)]
    tia = site.visitor("tia")
    _, fields = preview(site, tia, issues)
    finish(site, issues[1], samples.verdict())
    answer = confirm(site, tia, fields)
    assert answer.status_code == 409 and "has changed since the preview" in answer.text
    assert {one.state for one in issues} == {"open"}


def test_a_whole_signature_is_labelled_assigned_rerun_marked_and_closed(site, repo):
    first, *later = alike = [judged(site, repo, samples.verdict()) for _ in range(3)]
    other = judged(site, repo, samples.verdict(signature="Other::Compute"))
    tia = site.visitor("tia")
    for action, value in (("label", "wontfix"), ("assign", "kim"), ("rerun", "2.21"), ("duplicate", "")):
        confirm(site, tia, preview(site, tia, signature=SIGNATURE, action=action, value=value)[1])
    assert all("wontfix" in one.labels and one.assignees == ["kim"] for one in alike)
    assert [len(site.bot.runs(one)) for one in (*alike, other)] == [2, 2, 2, 1]
    assert ["duplicate" in one.labels for one in alike] == [False, True, True]

    text, fields = preview(site, tia, signature=SIGNATURE, action="close-duplicate")
    confirm(site, tia, fields)
    assert [one.duplicate_of for one in later] == [first, first] and first.state == other.state == "open"
    assert " ".join(later[0].bot_comments[-1].split("\n", 1)[1].split()) in text


def test_a_number_never_names_the_original_in_two_repositories(github, site, repo):
    issues = [judged(site, one, samples.verdict()) for one in (repo, samples.add_repo(github, "acme/other"))]
    text, fields = preview(site, site.visitor("tia"), issues, action="duplicate", value="7")
    assert fields["step"] == [] and "must all be of one repository" in text


def test_roles_security_and_forged_forms(site, repo):
    secret = judged(site, repo, samples.verdict("fixed", memory_corruption=True), title="A secret crash")
    tia, ana = site.visitor("tia"), site.visitor("ana")
    assert "secret" not in preview(site, tia, [secret], signature=SIGNATURE)[0]
    assert "secret" not in preview(site, tia, [secret])[0]
    assert "A secret" not in tia.get("/bulk/progress", params={"issue": site.bot.row(secret).id}).text
    _, fields = preview(site, ana, [secret])
    assert confirm(site, tia, fields | {"token": tia.token}).status_code == 409
    assert confirm(site, ana, fields | {"token": ""}).status_code == 403
    for path in ("/bulk", "/bulk/progress?issue=1", "/batches", "/digest"):
        assert site.stranger().get(path).headers["location"].startswith("/sign-in")
    assert secret.state == "open"


def test_a_dry_run_says_so_and_writes_nothing(github, make_bot, repo):
    site = Site(make_bot(dry_run=True, **settings(github)))
    issue, tia = judged(site, repo, samples.verdict("fixed")), site.visitor("tia")
    text, fields = preview(site, tia, [issue])
    progress = tia.get(confirm(site, tia, fields).headers["location"]).text
    assert "This is a dry run" in text and "not written to GitHub" in progress and github.writes == []


def test_one_accounts_reports_of_a_day_are_one_batch_by_signature(site, repo, advance):
    for signature in ("Rare", "Common", "Common", "Common", "Common"):
        judged(site, repo, samples.verdict(signature=signature), by="fuzzer")
    judged(site, repo, samples.verdict(signature="Hidden", memory_corruption=True), by="fuzzer")
    judged(site, repo, samples.verdict(signature="Common"), by="nina")
    advance(86_400)
    judged(site, repo, samples.verdict(signature="Tomorrow"), by="fuzzer")
    text = Parsed(site.visitor("tia").get("/batches").text).text
    assert "5 open reports" in text and text.index("Common4 reports") < text.index("Rare1 report")
    assert not any(word in text for word in ("Hidden", "Tomorrow", "nina"))


def test_the_digest_tells_the_periods_news_and_nothing_of_a_security_report(
    site, repo, advance, tmp_path, monkeypatch, capsys
):
    old = judged(site, repo, samples.verdict())
    advance(10 * 86_400)
    site.bot.order(old, "/repro")
    finish(site, old, samples.verdict())
    judged(site, repo, samples.verdict(), title="@everyone [click](https://example.org) `x`")
    for verdict in (samples.verdict("fixed"), ONLY_IN_NIGHTLY):
        judged(site, repo, verdict)
    for flag in ("came_back", "regression", "memory_corruption"):
        judged(site, repo, samples.verdict(**{flag: True}), title=f"A crash with {flag}")
    repo.open_issue(*samples.vague_report())
    site.bot.settle()

    monkeypatch.setenv("REPROBOT_HOME", str(tmp_path / "home"))
    with pytest.raises(SystemExit, match="0"):
        main(["digest", "ACME/tensors", "--json"])
    digest = json.loads(capsys.readouterr().out)
    news = {one["kind"]: [report["number"] for report in one["reports"]] for one in digest["news"]}
    assert news == {
        "reproduced": [2],
        "fixed": [3],
        "fixed-in-nightly": [4],
        "came-back": [5],
        "regressed": [6],
    }
    waits = {
        report["number"]: (one["who"], one["task"]) for one in digest["waiting"] for report in one["reports"]
    }
    assert waits[1] == (old.assignees[0], "to fix") and waits[3][1] == "to close"
    assert waits[8] == ("Reporters", "to answer") and 7 not in waits
    assert "`@everyone [click](https://example.org) 'x'`" in digest["markdown"]

    page = site.operator().get("/digest", params={"since": "30d"}).text
    assert "Reproduced (2)" in page and "A crash with came_back" in page and "memory_corruption" not in page
    assert site.operator().get("/digest?since=soon").status_code == 400


def test_a_fix_in_a_dependency_is_not_headed_as_a_release_of_the_library(site, repo):
    issue = judged(site, repo, samples.verdict("fixed", dependency="numpy"))
    assert "<h2>Fixed in a dependency</h2>" in site.visitor("tia").get(path_of(issue)).text
