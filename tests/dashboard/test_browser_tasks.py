"""What maintainers do in a day, in Chromium, where a page could mislead them or leave them stuck."""

import re
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from bot.findings import Change, Frame, RegressionTest, Run, SuiteRun, TestResult, Verdict
from bot.jobs.runs.repro_job import RunJob
from bot.web.pages import inbox
from bot.web.sign_in import one_time_link
from tests.dashboard.site import Site, settings
from tests.dashboard.window import window_on
from tests.support import samples
from tests.support.github_state import Delivery

CONFIG = ".github/bot_config.yml"


@pytest.fixture
def window(site, browser):
    with window_on(site, browser) as window:
        yield window


@pytest.fixture
def dry(github, make_bot, browser):
    with window_on(Site(make_bot(dry_run=True, **settings(github))), browser) as window:
        yield window


def opened(window, repo, *reports, by="ana"):
    issues = [repo.open_issue(*report) for report in reports]
    window.bot.settle()
    window.sign_in(by)
    return issues


def fail_for_good(bot, advance):
    for _ in range(5):
        bot.settle()
        advance(20)


def test_a_security_report_is_hidden_while_github_limits_our_rate(window, github, repo):
    reports = samples.vague_report(), samples.vague_report(), samples.crash_report()
    edited, reworded, corrupting = opened(window, repo, *reports, by="tia")
    assert sorted(window.listed("/")) == [1, 2, 3]
    github.fail("GET .*/issues/", status=429, headers={"Retry-After": "3600"})
    edited.edit(title="Security vulnerability in the parser")
    reworded.edit(title="Wrong rows")
    window.bot.settle()
    lab = SimpleNamespace(reproduce=lambda *_, **__: samples.verdict(memory_corruption=True))
    RunJob(window.bot.context, lab, window.bot.start_next_run()).carry_out()
    window.bot.settle()
    assert not any(window.bot.row(one).plan["security"] for one in (edited, corrupting))
    assert window.listed("/") == [2]
    assert len(window.page.request.get(f"{window.url}/export.csv").text().splitlines()) == 2
    assert [window.open(one) for one in (edited, reworded, corrupting)] == [404, 200, 404]
    window.sign_in("ana")
    assert window.listed("/?view=security") == [3, 1]


@pytest.mark.parametrize("then", ["a label while it is retried", "a comment while it is retried", "an edit"])
def test_an_apply_that_failed_writes_nothing_later(dry, github, repo, advance, then):
    (issue,) = opened(dry, repo, samples.vague_report())
    dry.open(issue)
    github.fail("POST /repos/", status=403, message="Resource not accessible", times=99)
    dry.press("Apply the Plan")
    fail_for_good(dry.bot, advance) if then == "an edit" else dry.bot.settle()
    github.faults.clear()
    dry.sign_in("tia")
    dry.open(issue)
    assert "ana asked to apply the Plan" in dry.text()
    if then == "an edit":
        issue.edit(title="Wrong rows")
    elif then.startswith("a comment"):
        advance(2)
        issue.comment("/label wontfix", "tia")
    else:
        dry.press("Label", Label_to_add="wontfix")
        assert "only once the Plan is applied" in dry.text("#status")
    dry.settle()
    assert github.writes == [] and "Plan not applied" in dry.text()


def test_a_verdict_of_an_earlier_script_says_so(window, repo):
    (issue,) = opened(window, repo, samples.crash_report())
    window.bot.finish_run(issue, samples.verdict())
    window.open(issue)
    assert window.text(".verdict h2") == "Reproduced"
    issue.edit(body=samples.crash_report("import tensorflow as tf\ntf.harmless()")[1])
    window.settle()
    window.press("Cancel run")
    window.settle()
    assert window.text(".verdict h2") == "Reproduced, before the report changed"
    assert "ResourceApplyMomentum" in window.text("#judged") and "harmless" in window.text("#original")
    assert "has changed since" in (window.open("/") and window.text(".row"))


def test_a_pushed_config_counts_at_once(window, github):
    owned = "security: {owners: [tia]}\n"
    repo = samples.add_repo(github, config=owned)
    (issue,) = opened(window, repo, ("Security vulnerability in the parser", "Details."), by="tia")
    for text, shown, status in [
        ("security: [", "Has errors", 200),
        ("securty: {owners: [tia]}\n", "Did you mean 'security'?", 200),
        (owned + "other_bots_key: 1\n", "Has unknown keys", 200),
        ("security: {owners: [sam]}\n", "Valid", 404),
    ]:
        repo.push(CONFIG, text)
        window.bot.settle()
        if status == 200:
            assert shown in window.site.operator().get("/operations").text.replace("&#39;", "'")
        assert window.open(issue) == status, text
    repo.push(CONFIG, "repro: {timeout: soon}\n")
    window.bot.settle()
    window.sign_in("ana")
    window.open("/operations")
    assert "Has errors" in window.text() and "Security owners: sam" in window.text()


def test_filters_follow_back_and_the_keyboard(window, github, repo):
    samples.add_repo(github, "acme/other").open_issue("Elsewhere")
    issues = opened(
        window, repo, *(samples.crash_report(version=one) for one in ("2.0.0", "2.1.0", "2.13.0"))
    )
    window.bot.finish_run(issues[0], samples.verdict("fixed"))
    page = window.page

    def choose(label, value):
        with page.expect_navigation():
            page.get_by_label(label, exact=True).select_option(value)

    for path, undone, kept, query in [
        ("/", ("Verdict", "fixed"), ("Owner", "ana"), "owner=ana"),
        ("/crashes", ("State", "fixed"), ("Repository", "acme/other"), "repo=acme%2Fother"),
        ("/trends", ("Period", "7"), ("Repository", "acme/other"), "repo=acme%2Fother"),
    ]:
        window.open(path)
        choose(*undone)
        page.go_back()
        choose(*kept)
        assert page.url == f"{window.url}{path}?{query}"

    window.open("/")
    version = page.get_by_label("Version", exact=True)
    version.press("ArrowDown")
    assert window.text(".chip:has([name=version]) b") == "2.0"
    version.press("Escape")
    expect(version).to_have_value("")
    version.press_sequentially("2.13")
    with page.expect_navigation():
        version.press("Enter")
    assert (page.url, window.listed()) == (f"{window.url}/?version=2.13", [3])


def test_operations_shows_what_is_retried_while_github_is_down(window, github, repo):
    (issue,) = opened(window, repo, samples.vague_report())
    github.fail("GET .*/issues/", times=99)
    issue.edit(title="Wrong rows")
    issue.comment("Any news?", "reporter")
    window.bot.settle()
    window.open("/operations")
    assert "acme/tensors#1" in window.text("#retrying") and "GitHub answered 502" in window.text("#retrying")
    assert "Running 0 Retrying 1" in window.text() and "No job has failed" not in window.text()


def test_search_finds_what_a_row_shows_and_an_issue_by_its_name(window, github, repo):
    samples.add_repo(github, "acme/other").open_issue("Elsewhere")
    form = samples.form("conv3d_transpose is slow.", version="2.13.1") + "\n\n### GPU model and memory\n\nT4"
    closed, *_ = opened(window, repo, ("Old", ""), ("Slow", form), samples.crash_report())
    closed.edit(action="closed", state="closed")
    window.bot.settle()
    window.open("/")
    for query, expected in {
        "conv3d": [2],
        "2.13": [2],
        "crash": [3],
        "memory": [],
        "acme/tensors#3": [3],
        "https://github.com/acme/tensors/issues/3": [3],
        "acme/other#3": [],
        "no/such#1": [],
        "#1": [1, 1],
        "type:bug": [3, 2],
    }.items():
        window.page.get_by_label("Search").fill(query)
        with window.page.expect_navigation():
            window.page.keyboard.press("Enter")
        assert sorted(window.listed(), reverse=True) == expected, query


def test_what_is_only_planned_can_be_taken_back(dry, repo):
    repo.labels.remove("stat:awaiting response")  # so that the Plan would create it
    _, _, issue = opened(dry, repo, ("One", ""), ("Two", ""), samples.vague_report())
    plan = dry.bot.result(issue)
    waiting = next(label for label in plan["labels"] if "await" in label)
    dry.open(issue)
    dry.press("Mark as a duplicate", Number_of_the_original_issue="9999")
    assert "has no issue #9999" in dry.text()
    expect(dry.page.get_by_label("Number of the original issue")).to_have_value("9999")
    for button, typed in [
        ("Remove the label type:bug", {}),
        (f"Remove the label {waiting}", {}),
        (f"Unassign {plan['assignees'][0]}", {}),
        ("Mark as a duplicate", {"Number_of_the_original_issue": "1"}),
        ("Take back the duplicate mark", {}),
        ("Mark as a duplicate", {"Number_of_the_original_issue": "1"}),
        ("Mark as a duplicate", {"Number_of_the_original_issue": "2"}),
        ("Apply the Plan", {}),
    ]:
        dry.press(button, **typed)
        dry.settle()
        assert ("Duplicate of" in dry.text("#heading")) == (bool(typed) or "Apply" in button)
    assert not issue.assignees and not {"type:bug", waiting} & set(issue.labels)
    assert re.findall(r"Duplicate of #(\d+)", str(issue.bot_comments)) == ["2"]


def test_a_rerun_that_crashes_is_shown_in_full_and_one_that_failed_stays_in_sight(window, repo):
    (issue,) = opened(window, repo, samples.crash_report())
    window.bot.finish_run(
        issue, Verdict(verdict="not-reproduced", runs=[Run(version="2.22.0", outcome="ok")])
    )
    window.open(issue)
    window.press("Rerun", Versions_to_rerun_on="2.12")
    window.settle()
    window.site.change_run(issue, state="failed", error="The disk is full.")
    window.press("Rerun", Versions_to_rerun_on="2.13")
    assert "Run asked for" in window.text("#status")
    window.bot.settle()
    expect(window.page.locator("#status")).not_to_contain_text("Run asked for")
    assert "The disk is full." in window.text("#status")
    test = RegressionTest(case={"script": "tf.shortest()"}, fails_on="2.13.0")
    frames = [Frame(function="OldOp::Compute")]
    crash = Run(version="2.13.0", outcome="abort", failed=True, signature="OldOp::Compute", frames=frames)
    window.bot.finish_run(
        issue, Verdict(verdict="reproduced", runs=[crash], minimized="tf.shortest()\n", test=test)
    )
    window.page.reload()
    assert window.text(".verdict h2") == "Reproduced"
    assert "OldOp::Compute" in window.text(".stack") and "The disk is full." in window.text("#status")
    for name in ("Minimised script", "Regression test"):
        with window.page.expect_download() as download:
            window.page.get_by_role("link", name=name).click()
        assert "tf.shortest()" in download.value.path().read_text()
    assert window.listed("/?view=reproduced") == [1]


def test_a_report_that_was_not_run_or_not_judged_says_why_and_what_next(window, repo):
    script = "import tensorflow as tf\nprint(tf.ones(2))"
    wish = "Add an example", samples.form("It would be nice.", script).replace("Bug", "Documentation Bug")
    reports = samples.vague_report(), wish, ("Odd", samples.form("Look at this.", script))
    samples.add_worker(window.bot)
    vague, wished, unchecked = opened(window, repo, *reports)
    run = Run(version="2.22.0", outcome="ok", reason="nothing-to-check", output="[1. 1.]")
    window.bot.finish_run(
        unchecked, Verdict(verdict="cannot-run", reason=run.reason, runs=[run], evidence="None.")
    )
    assert unchecked.bot_comments == []
    for issue, *phrases in [
        (vague, "Not run. The report has no script.", "The reporter was asked", "a short script that shows"),
        (wished, "Not run. It was read as a docs report", "Press Rerun"),
        (
            unchecked,
            "Ran, but not judged",
            "no error, output or assert",
            "state what it should be",
            "[1. 1.]",
        ),
    ]:
        window.open(issue)
        assert [phrase for phrase in phrases if phrase not in window.text()] == []


def test_a_sweeps_lists_are_in_the_inbox_and_trends_reach_any_age(window, repo):
    repo.open_issue("Segmentation fault long ago", "It segfaults.", created_at="2019-03-01T00:00:00Z")
    first, second, third = opened(window, repo, *[samples.crash_report()] * 3)
    for issue in (second, first):  # runs end in any order
        window.bot.finish_run(issue, samples.verdict())
    window.bot.finish_run(third, Verdict(verdict="cannot-run", reason="needs-file"))
    page = window.page
    page.get_by_role("link", name="Likely duplicates").click()
    expect(page.locator("[data-row][href$='/3']")).to_contain_text("like #2")
    assert 2 not in window.listed()
    assert sorted(window.listed("/?view=unjudged")) == [1, 4]
    with page.expect_navigation():
        page.get_by_label("Why not judged").select_option("no-script")
    assert window.listed() == [1]
    window.open("/trends")
    with page.expect_navigation():
        page.get_by_label("Period").select_option("All time")
    assert "Incoming 4" in window.text() and "each quarter" in window.text()


def test_signing_in_works_right_after_installing(window, github, repo):
    listed = {key: repo.json()[key] for key in ("id", "full_name", "private")}
    github.outbox.append(
        Delivery(
            "installation",
            {"action": "created", "installation": {"id": github.installation_id}, "repositories": [listed]},
        )
    )
    window.bot.settle()
    github.fail("/permission")
    window.sign_in("admin")
    assert "did not say what your roles are" in window.text()
    window.page.get_by_role("link", name="Continue with GitHub").click()
    expect(window.page.get_by_role("heading", name="Inbox")).to_be_visible()

    window.press("Sign out")
    window.open("/trends?days=7")
    window.page.goto(one_time_link(window.bot.database, window.url))
    assert window.page.url == f"{window.url}/trends?days=7"


def test_a_failed_job_has_one_row_and_can_be_retried_or_dismissed(window, github, repo, advance):
    issues = opened(window, repo, *[samples.vague_report()] * 4)
    github.fail("GET .*/issues/", status=422, message="No thanks", times=999)
    for issue in issues * 2:
        issue.comment("Any news?", "reporter")
    fail_for_good(window.bot, advance)
    github.faults.clear()
    window.open("/operations")
    rows = window.page.locator("#failed .item form")
    expect(rows).to_have_count(2 * 4)
    with window.page.expect_navigation():
        window.page.get_by_role("button", name="Retry", exact=True).first.dblclick()
    assert "Nothing here" not in window.text()
    window.site.visitor("ben").submit(rows.first.get_attribute("action"))
    window.press("Retry")
    assert "already retried or dismissed" in window.text()
    window.press("Retry all 2")
    github.fail("GET .*/issues/1$", status=422, times=999)
    fail_for_good(window.bot, advance)
    window.page.reload()
    window.press("Dismiss")
    assert "No job has failed" in window.text() and window.bot.unfinished() == []


def test_a_wrong_result_is_shown_beside_the_reports_but_a_cpus_is_not_beside_a_gpus(window, repo):
    wrong, on_gpu = opened(window, repo, *[samples.crash_report()] * 2)
    old = Run(version="2.20.0", outcome="ok", output="size 2\nsum 4.0")
    new = Run(
        version="2.21.0",
        outcome="ok",
        output="size 2\nsum 3.0",
        failed=True,
        claim="wrong-result",
        evidence="prints the reported values",
        variant="with XLA",
    )
    told = {"claim": "wrong-result", "quoted_output": "size 2\nsum 3.0", "evidence": "What decided it."}
    window.bot.finish_run(
        wrong,
        Verdict(verdict="reproduced", runs=[old, new], regression=True, switch_title="the remapper", **told),
    )
    elsewhere = old.model_copy(update={"reason": "needs-gpu"})
    window.bot.finish_run(on_gpu, Verdict(verdict="cannot-run", reason="needs-gpu", runs=[elsewhere], **told))
    window.open(wrong)
    for words in (
        "A result is wrong",
        "What decided it.",
        "Goes away without the remapper",
        "(with XLA)",
        "It came with 2.21",
    ):
        assert words in window.text()
    assert window.page.locator("#outputs :is(del, ins)").all_inner_texts() == ["sum 3.0", "sum 4.0"]
    assert window.page.locator("#outputs mark").all_inner_texts() == ["3.0", "4.0"]
    assert window.open("/?q=%231") == 200 and window.text(".tags") == "wrong result"
    window.open(on_gpu)
    assert window.page.locator("#outputs").count() == 0 and "sum 4.0" not in window.text()
    window.page.get_by_text("2.20.0, CPU").click()
    assert "says nothing of a GPU's values. size 2 sum 4.0" in window.text()


def test_regressions_and_unreleased_fixes_are_told_apart(window, repo):
    issues = opened(window, repo, *[samples.crash_report()] * 3)
    released, unreleased = samples.verdict("fixed", "A"), samples.verdict("fixed", "B")
    unreleased.runs[-1] = Run(version="2.23.0.dev1", outcome="ok", nightly=True)
    regression = samples.verdict(
        signature="C", regression=True, introduced=Change(before="2.16.1", after="2.17.0")
    )
    regression.runs.insert(0, Run(version="2.16.1", outcome="ok"))
    for issue, verdict in zip(issues, (released, unreleased, regression), strict=True):
        window.bot.finish_run(issue, verdict)
    for path, expected in {
        "/?result=fixed": [1],
        "/?result=fixed-in-nightly": [2],
        "/?verdict=fixed&sort=oldest": [1, 2],
        "/?view=regressions&regressed=2.17": [3],
        "/?view=regressions&regressed=2.16": [],
        "/crashes?state=released": [1],
        "/crashes?state=unreleased": [2],
    }.items():
        assert window.listed(path) == expected, path
    assert "ready to close" not in (window.open("/?q=%232") and window.text())
    assert "1 fixed in a release, 1 only in the nightly" in (window.open("/trends") and window.text())


def test_a_phone_shows_the_filters_in_force_and_the_pager_says_where_it_is(window, repo, monkeypatch):
    monkeypatch.setattr(inbox, "PAGE_SIZE", 2)
    spellings = ("T4", "Tesla T4", "NVIDIA T4")
    reports = (
        ("Aborted (core dumped)", f"### GPU model and memory\n\n{gpu}\n\n{samples.form('It dies.')}")
        for gpu in spellings
    )
    opened(window, repo, *reports)
    window.page.set_viewport_size({"width": 360, "height": 700})
    window.open("/?gpu=T4&symptom=crash")
    assert window.page.locator("[name=gpu] option").all_inner_texts() == ["Any", "T4"]
    expect(window.page.locator(".chip:has([name=gpu])")).to_be_in_viewport(ratio=1)
    assert window.text(".pager").startswith("1\u20132 of 3")
    window.page.get_by_role("link", name="Next").click()
    expect(window.page.locator(".pager")).to_contain_text("3\u20133 of 3")


def test_the_suite_runs_on_named_versions_and_a_known_bug_is_not_green(window, repo):
    (issue,) = opened(window, repo, samples.crash_report())
    window.open(issue)
    window.press("Test", Versions_to_test_on="2.21")
    window.bot.settle()
    assert window.bot.runs(issue)[-1].request["versions"] == ["2.21"]
    good = TestResult(id="good", area="smoke", device="cpu", outcome="passed")
    known = good.model_copy(update={"outcome": "skipped", "known_bug": "It aborts."})
    window.site.change_run(
        issue, "suite", state="done", suite=[SuiteRun(version="2.21.0", tests=[good, known]).model_dump()]
    )
    window.open("/runtime")
    assert window.text(".cell.warn") == "1 known bug 1 passed"
