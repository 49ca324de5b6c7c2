"""Each correction on the issue's page, in Chromium."""

import pytest

from tests.corrections.conftest import CRASH, main_comment
from tests.dashboard.site import path_of
from tests.dashboard.window import window_on

LONG = f"{CRASH}data = {[0] * 6000}\n"


@pytest.fixture
def window(service, browser):
    with window_on(service.site, browser) as window:
        yield window


def press(service, window, name, **typed):
    window.press(name, **typed)
    service.work()
    window.page.reload()
    return window.text()


def test_one_click_decides_a_report_of_the_inbox_view(service, window):
    service.open(CRASH, "reshape segfaults")
    issue = service.open()
    window.sign_in("tia")
    assert window.listed("/?view=decidable") == [2]
    window.open(issue)
    page = press(service, window, "prints 4.0")
    assert "Fixed in a release" in page and "tia stated when the fault is gone: prints 4.0" in page
    assert "`tia` stated" in main_comment(issue) and window.listed("/?view=decidable") == []

    window.open(issue)
    page = press(service, window, "Withdraw the verdict")
    assert "tia withdrew the verdict" in page and not window.page.locator(".verdict").count()
    assert "withdrew the verdict" in press(service, window, "Undo")  # the statement's
    assert "Output changed" in press(service, window, "Undo")


def test_a_statement_that_cannot_be_read_is_refused_with_the_table(service, window):
    issue = service.open()
    window.sign_in("tia")
    window.open(issue)
    window.press("Expect", Statement_of_when="<b>is right</b>")
    assert "cannot be read" in window.text("[role=alert]") and "raises ValueError" in window.text(
        "[role=alert]"
    )
    assert window.page.get_by_label("Statement of when").input_value() == "<b>is right</b>"


def test_a_script_is_edited_run_and_adopted(service, window):
    issue = service.open("import tinycalc as tc\ntc.reshape(size)\n", "reshape segfaults")
    window.sign_in("tia")
    window.open(issue)
    window.page.get_by_text("Edit the script and run it").click()
    window.page.get_by_label("Script", exact=True).fill(LONG)
    press(service, window, "Run this script")
    assert service.verdict(issue) == "script-error"
    assert "tia made a supplied script the report" in press(service, window, "Adopt the script")
    assert (service.verdict(issue), service.bot.result(issue)["script"]) == ("fixed", LONG)


def test_an_agent_proposes_a_statement_and_a_person_accepts_it(service, window):
    issue = service.open()
    service.site.operator().post("/api/issues/acme/tensors/1/runs", json={"expect": "prints 4.0"})
    service.work()
    assert service.verdict(issue) == "output-changed"
    window.sign_in("tia")
    window.open(issue)
    assert (
        "tia stated" in press(service, window, "Accept the statement") and service.verdict(issue) == "fixed"
    )


def test_someone_who_may_only_read_cannot_correct(service):
    issue = service.open()
    assert service.site.visitor("passer-by").order(issue, "withdraw").status_code >= 300
    body = {"name": "withdraw"}
    hidden = service.open(CRASH, "Security vulnerability in reshape")
    assert (
        service.site.visitor("tia").post(f"/api{path_of(hidden)}/corrections", json=body).status_code == 404
    )
    assert (
        service.site.stranger().post("/api/issues/acme/tensors/1/corrections", json=body).status_code == 401
    )
    service.work()
    assert service.verdict(issue) == "output-changed"
