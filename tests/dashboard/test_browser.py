"""The real service in real Chromium."""

import json
import re
from contextlib import closing

import pytest
from playwright.sync_api import expect

from tests.dashboard.github_oauth import at_browser
from tests.dashboard.site import path_of, settings
from tests.support import samples
from tests.support.processes import Service, wait_for

QUICK = "repro: {nightly: false, bisect: false, minimize: false, automatic: nobody}\n"


def test_from_a_webhook_to_a_rerun_and_its_result(tmp_path, github, page):
    repo = samples.add_repo(github, config=samples.CONFIG + QUICK)
    issue = repo.open_issue(*samples.crash_report())
    with Service(tmp_path, forked=True, **settings(github)) as service, closing(page):
        service.deliver(github.take_outbox())
        wait_for(lambda: issue.assignees)
        assert "/auth/link" not in service.log

        at_browser[github.url] = "ana"
        page.goto(service.url)
        page.get_by_role("link", name="Continue with GitHub").click()
        page.get_by_role("link", name=issue.title).click()
        page.get_by_label("Versions to rerun on").fill("2.17.0")
        page.get_by_role("button", name="Rerun").click()
        page.get_by_label("Label to add").fill("half typed")

        expect(page.locator("#status")).to_contain_text("Running: the script on 2.17.0", timeout=60_000)
        expect(page.locator(".verdict")).to_contain_text("aborts on 2.17.0", timeout=400_000)
        expect(page.locator(".stack").first).to_contain_text("ApplyMomentumOp")
        expect(page.locator("#story")).to_contain_text("ana asked for /repro 2.17.0 cpu")
        expect(page.get_by_label("Label to add")).to_have_value("half typed")  # so there was no reload

        for width in (1280, 360):
            page.set_viewport_size({"width": width, "height": 700})
            for path in ("/", path_of(issue), "/crashes", "/runtime", "/trends", "/operations"):
                assert page.goto(service.url + path).status == 200
                assert page.locator("html").evaluate("root => root.scrollWidth") <= width, path


def test_by_the_printed_link_and_the_keyboard_alone(tmp_path, github, repo, page):
    title = "Wrong <img src=x onerror=alert(1)> values"
    body = "<script>alert(1)</script>\n\n![a](/static/missing.png) <style>*{display:none}</style>"
    issues = [repo.open_issue(title, body), repo.open_issue(*samples.install_report())]
    with Service(tmp_path, "--queue", "issues", forked=True) as service, closing(page):
        service.deliver(github.take_outbox())
        wait_for(lambda: all(service.result(repo.full_name, one.number) for one in issues))
        (line,) = (line for line in service.log.splitlines() if "/auth/link" in line)
        with pytest.raises(json.JSONDecodeError):
            json.loads(line)
        page.goto(line.split()[-1])

        def press(*keys, leading_to):
            for key in keys:
                page.keyboard.press(key)
            page.wait_for_url(re.compile(f"{re.escape(service.url + leading_to)}$"))

        page.get_by_label("Sort").select_option("newest")
        page.wait_for_url("**/?sort=newest")
        press("Escape", "j", "j", "Enter", leading_to=path_of(issues[0]))
        expect(page.get_by_role("heading", level=1)).to_have_text(title)
        expect(page.locator("#story .prose").first).to_contain_text("<script>alert(1)</script>")
        press("u", leading_to="/?sort=newest")
        press("/", *"dll", "Enter", leading_to="/?q=dll&sort=newest")
        expect(page.locator("[data-row]")).to_have_count(1)
        press("g", "t", leading_to="/trends")

        page.get_by_role("button", name="Switch between light and dark").click()
        page.reload()
        expect(page.locator("html")).to_have_css("color-scheme", "dark")
        page.get_by_role("button", name="Sign out").click()
        expect(page.get_by_role("heading", name="Sign in to Reprobot")).to_be_visible()
