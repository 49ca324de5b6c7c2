"""A bulk action on the real service, in real Chromium."""

from contextlib import closing

from playwright.sync_api import expect

from tests.dashboard.github_oauth import at_browser
from tests.dashboard.site import settings
from tests.support import samples
from tests.support.processes import Service, wait_for


def test_twenty_fixed_reports_are_closed_in_one_action_exactly_as_previewed(
    tmp_path, github, repo, make_bot, page
):
    bot = make_bot(**settings(github))
    bot.limit(writes_per_minute=1000)
    issues = [repo.open_issue(*samples.crash_report(), by=f"reporter{number // 6}") for number in range(22)]
    bot.settle()
    for issue in issues:
        bot.finish_run(issue, samples.verdict("reproduced" if issue.number == 22 else "fixed"))
    before = {
        issue.number: (list(issue.labels), list(issue.assignees), issue.bot_comments) for issue in issues
    }
    github.writes.clear()

    service = Service(
        tmp_path / "home", "--queue", "issues", forked=True, writes_per_minute=1000, **settings(github)
    )
    with service, closing(page):
        at_browser[github.url] = "tia"
        page.goto(service.url)
        page.get_by_role("link", name="Continue with GitHub").click()
        page.get_by_label("Select all on this page").check()
        page.get_by_role("button", name="Close…").click()
        page.get_by_label("Include #21").uncheck()
        expect(page.locator('[data-left="22"]')).to_contain_text("It still fails.")
        shown = {
            int(step.get_attribute("data-step")): step.locator("pre").text_content()
            for step in page.locator("[data-step]:has(:checked)").all()
        }
        assert len(shown) == 20 and github.writes == []

        addresses = (page.url, f"{service.url}/batches", f"{service.url}/digest")
        page.get_by_role("button", name="Close as fixed: 20").click()
        wait_for(lambda: len(github.writes) >= 40, 120)
        expect(page.get_by_role("heading", level=1)).to_have_text("20 of 20 issues handled", timeout=30_000)

        page.set_viewport_size({"width": 360, "height": 700})
        for address in (page.url, *addresses):
            assert page.goto(address).status == 200
            assert page.locator("html").evaluate("root => root.scrollWidth") <= 360, address

    assert len(github.writes) == 40
    for issue in issues:
        labels, assignees, comments = before[issue.number]
        added = [body.partition("\n")[2] for body in issue.bot_comments[len(comments) :]]
        expected = ("completed", [shown[issue.number]]) if issue.number in shown else (None, [])
        assert (issue.state_reason, added) == expected
        assert (issue.labels, issue.assignees, issue.bot_comments[: len(comments)]) == (
            labels,
            assignees,
            comments,
        )
