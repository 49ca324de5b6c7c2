"""What was shown is what is written, once, and each order says how it ended. In Chromium."""

import pytest

from bot.store import sign_ins
from tests.dashboard.site import Site, settings
from tests.dashboard.test_backlog import judged
from tests.dashboard.test_browser_tasks import dry, fail_for_good, opened, window  # noqa: F401 (fixtures)
from tests.dashboard.window import window_on
from tests.support import samples

# ruff: noqa: F811


def bulk(window, issues, action, value=""):
    ids = "".join(f"&issue={window.bot.row(one).id}" for one in issues)
    window.open(f"/bulk?action={action}&value={value}{ids}")


def crashes(window, repo, *verdicts):
    issues = [judged(window.site, repo, verdict) for verdict in verdicts]
    window.sign_in("ana")
    return issues


@pytest.mark.parametrize("is_stored", [True, False])
def test_a_plan_that_has_changed_is_not_applied(dry, github, repo, is_stored):
    (issue,) = opened(dry, repo, samples.vague_report())
    dry.open(issue)
    dry.page.route("**/pulse", lambda route: route.abort())
    issue.edit(body=samples.install_report()[1])
    if is_stored:
        dry.bot.settle()
    dry.press("Apply the Plan")
    dry.bot.settle()
    if not is_stored:
        dry.page.reload()
    assert github.writes == [] and "The Plan changed after it was shown" in dry.text()


def test_a_changed_field_is_previewed_again_and_a_confirmation_acts_once(window, repo):
    issues = opened(window, repo, samples.vague_report(), samples.install_report())
    bulk(window, issues, "assign", "sam")
    window.press("Assign: 2", GitHub_login="kim")
    window.bot.settle()
    assert "nothing was done" in window.text() and not any("sam" in one.assignees for one in issues)
    fields = window.page.locator("[data-confirm]").evaluate(
        "form => new URLSearchParams(new FormData(form)) + ''"
    )
    window.press("Assign: 2")
    window.bot.settle()
    headers = {"Content-Type": "application/x-www-form-urlencoded"}
    again = window.page.request.post(f"{window.url}/bulk", data=fields, headers=headers)
    assert [one.assignees for one in issues] == [["kim"]] * 2 and "2 of 2 issues handled" in again.text()


@pytest.mark.parametrize(("button", "state"), [("Dismiss", "open"), ("Retry", "closed"), (None, "open")])
def test_an_order_lapses_with_its_job_until_that_is_retried(window, github, repo, advance, button, state):
    (issue,) = crashes(window, repo, samples.verdict("fixed"))
    bulk(window, [issue], "close")
    github.fail("PATCH .*/issues/1$", status=422, times=100)
    window.press("Close as fixed: 1")
    fail_for_good(window.bot, advance)
    window.page.get_by_text("1 not done").wait_for()  # the page reloads by itself
    assert "job failed" in window.text()
    github.faults.clear()
    if button:
        window.open("/operations")
        window.press(button)
    issue.comment("Any news?", "reporter")
    window.bot.settle()
    assert issue.state == state


def test_retrying_a_failed_apply_writes_it(dry, github, repo, advance):
    (issue,) = opened(dry, repo, samples.vague_report())
    dry.open(issue)
    github.fail("POST .*/issues/", status=422, times=100)
    dry.press("Apply the Plan")
    fail_for_good(dry.bot, advance)
    github.faults.clear()
    dry.open("/operations")
    dry.press("Retry")
    dry.bot.settle()
    assert issue.labels and issue.bot_comments


def test_what_could_not_be_done_is_not_called_handled(window, repo, advance):
    locked, other = crashes(window, repo, samples.verdict("fixed"), samples.verdict("fixed"))
    bulk(window, [locked, other], "close")
    window.press("Close as fixed: 2")
    locked.locked = True
    window.settle()
    assert "1 of 2 issues handled, and 1 not done" in window.text() and "it is locked" in window.text()

    bulk(window, [other], "assign", "kim")
    window.press("Assign: 1")
    del repo.roles["kim"]
    for _ in range(2):
        advance(20)
        window.settle()
    assert "Not done kim cannot be assigned" in window.text()


def test_after_a_dry_run_a_plan_does_not_claim_to_be_on_its_way(dry, github, repo, make_bot, browser):
    (issue,) = opened(dry, repo, samples.vague_report())
    with window_on(Site(make_bot(**settings(github))), browser) as live:
        live.sign_in("ana")
        live.open(issue)
        assert "No job is at work on it" in live.text()
        live.press("Apply the Plan")
        live.bot.settle()
    assert issue.labels


def test_signatures_that_differ_in_case_are_two_groups(window, repo):
    crashes(window, repo, *(samples.verdict(signature=name) for name in ("MSE", "MSE", "mse")))
    window.open("/bulk?signature=MSE&action=label")
    assert "2 issues selected" in window.text() and window.listed("/?signature=mse") == [3]


def test_duplicates_get_an_original_that_can_be_one(window, repo, advance):
    closed, marked, first, second, secret = crashes(window, repo, *[samples.verdict()] * 5)
    closed.close("ana")
    marked.comment("/duplicate #3", "ana")
    secret.edit(title="A security vulnerability")
    window.bot.settle()
    bulk(window, [closed, marked, first, second, secret], "close-duplicate")
    assert window.page.get_by_label("Number of the original").input_value() == "3"
    assert "It is a security report" in window.text('[data-left="5"]')

    first.comment("/close duplicate #2", "ana")
    window.bot.settle()
    assert first.state == "open" and "#2 is itself a duplicate of #3" in first.bot_comments[-1]
    advance(2)
    marked.unlabel("duplicate", "ana")
    window.bot.settle()
    assert window.bot.result(marked)["duplicate_of"] is None

    second.comment("/duplicate #99", "ana")
    window.bot.settle()
    window.open(second)
    assert (
        window.page.get_by_text("Duplicate of #99")
        .first.get_attribute("href")
        .startswith(window.bot.row(second).repository.url)
    )


def test_a_new_issue_whose_job_is_dismissed_can_be_found(window, github, repo, advance):
    opened(window, repo, samples.vague_report())
    github.fail("GET .*/issues/2$", status=422, times=100)
    repo.open_issue(*samples.crash_report())
    window.bot.settle()
    window.open("/operations")
    assert "next try" in window.text("#retrying")
    window.press("Try now")
    assert "1 job went back into the queue" in window.text()
    fail_for_good(window.bot, advance)
    window.open("/operations")
    window.press("Dismiss")
    assert window.listed("/?q=momentum") == [2]


def test_a_broken_config_shows_while_a_job_waits(window, github, repo):
    (issue,) = opened(window, repo, samples.vague_report())
    github.fail("GET .*/issues/", status=502, times=100)
    issue.comment("Any news?", "reporter")
    window.bot.settle()
    repo.push(".github/bot_config.yml", "assignees: [")
    window.bot.settle()
    window.open("/operations")
    assert "Has errors" in window.text()


def test_rows_are_ticked_by_key_and_their_bar_stays_in_sight(window, repo):
    window.bot.limit(writes_per_minute=1000)
    opened(window, repo, *[samples.vague_report()] * 12)
    window.page.set_viewport_size({"width": 360, "height": 500})
    window.open("/?q=wrong")
    for key in "j" * 12 + "x":
        window.page.keyboard.press(key)
    box = window.page.get_by_role("button", name="Rerun…").bounding_box()
    assert "1 selected" in window.text("#bulk") and box["y"] >= 0 and box["x"] + box["width"] <= 360
    window.press("Label…")
    window.page.get_by_role("link", name="Cancel").click()
    window.page.wait_for_url("**/?q=wrong")


def test_an_ended_session_loses_nothing_in_silence(window, repo):
    (issue,) = opened(window, repo, samples.vague_report())
    for button, typed in (("Label", {"Label_to_add": "wontfix"}), ("Sign out", {})):
        window.sign_in("ana")
        window.open(issue)
        window.page.route("**/pulse", lambda route: route.abort())
        with window.bot.database.writing() as session:
            for cookie in window.page.context.cookies():
                sign_ins.end(session, cookie["value"])
        window.page.context.clear_cookies()
        window.press(button, **typed)
        assert "Sign in to Reprobot" in window.text()
        assert ("nothing was done" in window.text()) == (button == "Label")


def test_a_logs_heading_is_one_line_on_a_phone(window, repo):
    verdict = samples.verdict()
    wordy = {
        "evidence": "prints something other than what the report quotes, and does not crash",
        "output": "4",
    }
    verdict.runs[1] = verdict.runs[1].model_copy(update=wordy)
    (issue,) = crashes(window, repo, verdict)
    window.page.set_viewport_size({"width": 360, "height": 700})
    window.open(issue)
    heading = window.page.locator("[id='log-cpu-2.22.0'] > summary > .grow")
    assert heading.bounding_box()["height"] < 30
