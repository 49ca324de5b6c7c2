import pytest
from sqlalchemy import select

from bot.cli import main
from bot.store.sign_ins import SESSION_SECONDS, SessionRow
from bot.web.sign_in import one_time_link
from bot.web.viewer import RECHECK_SECONDS, TRUST_SECONDS
from tests.dashboard.site import Site, path_of, settings
from tests.support import samples


@pytest.fixture
def issue(site, repo):
    issue = repo.open_issue(*samples.vague_report())
    site.bot.settle()
    return issue


def test_signing_in_leads_back_to_the_page_that_was_wanted(site, github, issue):
    visitor = site.stranger()
    assert visitor.get("/?view=mine&q=a").headers["location"] == "/sign-in?next=%2F%3Fview%3Dmine%26q%3Da"
    back = visitor.get(visitor.through_github(github, "ana", "/?view=mine&q=a"))
    assert back.headers["location"] == "/?view=mine&q=a"
    assert visitor.get(f"/api{path_of(issue)}").json()["title"] == issue.title


@pytest.mark.parametrize(
    "wanted", ["//example.test", "https://example.test", "/\\example.test", "/\t/example.test"]
)
def test_signing_in_never_leads_to_another_site(site, github, issue, wanted):
    visitor = site.stranger()
    assert visitor.get(visitor.through_github(github, "ana", wanted)).headers["location"] == "/"


def test_a_callback_works_once_and_only_in_the_browser_that_began(site, github, issue):
    visitor, other = site.stranger(), site.stranger()
    callback = visitor.through_github(github, "ana")
    other.through_github(github, "ben")
    assert [one.get(callback).status_code for one in (site.stranger(), other, visitor)] == [400, 400, 303]
    assert visitor.get(callback).status_code == 400


def test_each_failure_to_sign_in_is_explained(site, github, issue):
    visitor = site.stranger()
    assert "passer-by has no triage" in visitor.get(visitor.through_github(github, "passer-by")).text
    assert (
        "bad_verification_code"
        in visitor.get(visitor.through_github(github, "ana").replace("code=", "code=0")).text
    )
    assert "cancelled" in visitor.get(visitor.through_github(github, "ana").replace("code=", "error=")).text
    github.fail("/login/oauth/access_token")
    assert "did not complete" in visitor.get(visitor.through_github(github, "ana")).text
    github.fail("/permission")
    assert "did not say what your roles are" in visitor.get(visitor.through_github(github, "ana")).text
    assert visitor.get("/").status_code == 303


def test_a_lost_role_ends_actions_at_once_and_looking_within_minutes(site, repo, issue, advance):
    ana, ben = site.visitor("ana"), site.visitor("ben")
    del repo.roles["ana"], repo.roles["ben"]
    assert ana.order(issue, "label", value="wontfix").status_code == 404
    assert ben.listed() == [1]
    advance(RECHECK_SECONDS + 1)
    assert (ben.listed(), ben.get(path_of(issue)).status_code) == ([], 404)


def test_a_role_outlasts_a_short_outage_of_github_and_not_a_long_one(site, github, issue, advance):
    ana = site.visitor("ana")
    github.fail("/permission", times=2)
    advance(RECHECK_SECONDS + 1)
    assert ana.listed() == [1]
    advance(TRUST_SECONDS)
    assert ana.listed() == [] and "has not confirmed your role" in ana.get("/").text
    advance(RECHECK_SECONDS + 1)
    assert ana.listed() == [1]


def test_whoever_takes_over_a_repositorys_name_gets_none_of_its_issues(site, github, repo, issue):
    repo.rename("acme/renamed")
    samples.add_repo(github, roles={"newcomer": "admin"})
    assert site.visitor("newcomer").get("/").status_code == 303


def test_a_link_works_once_and_for_an_hour(site, issue, advance):
    link, late = (one_time_link(site.bot.database, "http://testserver") for _ in range(2))
    first, second = site.stranger(), site.stranger()
    assert [first.get(link).status_code, second.get(link).status_code] == [303, 403]
    assert first.listed() == [1]
    advance(3601)
    assert second.get(late).status_code == 403


def test_the_command_prints_a_link(site, monkeypatch, capsys):
    monkeypatch.setenv("REPROBOT_HOME", str(site.bot.context.settings.home))
    with pytest.raises(SystemExit):
        main(["sign-in", "--url", "http://testserver/"])
    visitor = site.stranger()
    visitor.get(capsys.readouterr().out.strip())
    assert "No reports yet" in visitor.get("/").text


def test_a_session_serves_every_process_until_it_ends(site, github, make_bot, issue, advance):
    ana, ben = site.visitor("ana"), site.visitor("ben")
    elsewhere = Site(make_bot(**settings(github))).stranger(cookies=dict(ana.cookies))
    assert elsewhere.listed() == [1]
    with site.bot.database.reading() as session:
        assert ana.cookies["reprobot_session"] not in session.scalars(select(SessionRow.digest)).all()
    ana.submit("/sign-out")
    assert (elsewhere.get("/").status_code, ben.get("/").status_code) == (303, 200)
    advance(SESSION_SECONDS + 1)
    assert ben.get("/").status_code == 303


def test_behind_https_the_cookie_is_bound_to_the_host(make_bot):
    site = Site(make_bot(public_url="https://bot.example.test"))
    answer = site.stranger().get(one_time_link(site.bot.database, "http://testserver"))
    name, *flags = answer.headers.get_list("set-cookie")[0].split("; ")
    assert name.startswith("__Host-") and {"HttpOnly", "Secure", "SameSite=lax", "Path=/"} <= set(flags)


def test_a_form_needs_this_sessions_token_and_this_site(site, issue):
    ana, path = site.visitor("ana"), f"{path_of(issue)}/orders"
    fields = {"action": "label", "value": "wontfix"}
    refused = [
        ana.post(path, data=fields),
        ana.post(path, data=fields | {"token": site.visitor("ben").token}),
        ana.post(path, data=fields | {"token": ana.token}, headers={"Sec-Fetch-Site": "same-site"}),
        ana.post("/sign-out"),
        ana.post("/operations/runs/1/retry"),
    ]
    assert {answer.status_code for answer in refused} == {403}
    assert ana.submit("/sign-out", padding="x" * 20_000).status_code == 413
    assert ana.submit(path, **fields, padding="x" * 1_100_000).status_code == 413  # it can hold a script
    site.bot.settle()
    assert "wontfix" not in issue.labels
