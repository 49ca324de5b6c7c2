"""Every route against every role."""

import re
from types import SimpleNamespace

import pytest
from sqlalchemy import func, select

from bot.findings import RegressionTest, SuiteRun, TestResult
from bot.store.tables import OrderRow
from tests.dashboard.site import Parsed, Site, path_of, settings
from tests.support import samples
from tests.support.github import FakeGitHub
from tests.support.inline import InlineBot

# Each issue has a word of its own in every part of it that some page shows.
ORDINARY, SECURITY, FOREIGN = "apricot", "bramble", "cassava"
SEES = {
    "operator": {ORDINARY, SECURITY, FOREIGN},
    "admin": {ORDINARY, SECURITY},
    "maintainer": {ORDINARY, SECURITY},
    "writer": {ORDINARY, SECURITY},
    "triager": {ORDINARY},
    "triaging-owner": {ORDINARY, SECURITY},
    "reading-owner": {SECURITY},
    "neighbour": {FOREIGN},
    "reader": set(),
    "anonymous": set(),
}
ROLES = {"admin": "admin", "maintainer": "maintain", "writer": "write", "triager": "triage", "reader": "read"}
ROLES |= {"triaging-owner": "triage", "reading-owner": "read"}
OPERATES = {"operator", "admin", "maintainer", "writer", "neighbour"}
OPEN = {
    "/webhook",
    "/healthz",
    "/readyz",
    "/static",
    "/sign-in",
    "/auth/link",
    "/auth/github",
    "/auth/callback",
}
ISSUE = "/issues/{owner}/{repo}/{number}"
PAGES = ("/", "/export.csv", "/api/issues", "/crashes", "/runtime", "/trends", "/operations")
OF_AN_ISSUE = (
    ISSUE,
    f"/api{ISSUE}",
    f"{ISSUE}/pulse",
    f"{ISSUE}/regression-test",
    f"/api{ISSUE}/regression-test",
    f"{ISSUE}/minimised-script",
)
JOB = "/operations/{kind}/{job_id}"
# Those of the backlog and the API's runs have the same tests in test_backlog.py and test_api.py.
ELSEWHERE = ("/bulk", "/bulk/progress", "/batches", "/digest", f"/api{ISSUE}/runs", "/api/runs/{id}")
ELSEWHERE += (f"/api{ISSUE}/corrections",)
POSTS = (f"{ISSUE}/orders", f"{JOB}/retry", f"{JOB}/dismiss", "/operations/retry-all", "/sign-out")


def plant(site, repo, word, title):
    body = samples.crash_report(f"{samples.ABORTING_SCRIPT}# {word}\n")[1]
    issue = repo.open_issue(f"{title} in {word}", body, by=f"{word}-author")
    issue.assign(f"{word}-owner", "admin")
    site.bot.settle()
    site.bot.finish_run(
        issue,
        samples.verdict(
            signature="Shared::Compute",
            minimized=f"{word}()\n",
            test=RegressionTest(case={"script": word}, fails_on="2.22.0"),
        ),
    )
    site.bot.order(issue, "/test smoke")
    test = TestResult(id=word, area=word, device="cpu", outcome="failed", output=word)
    site.change_run(
        issue, "suite", state="done", suite=[SuiteRun(version="2.22.0", tests=[test]).model_dump()]
    )
    site.bot.order(issue, "/repro 1.0")
    issue.failed_run = site.change_run(issue, state="failed", error=word)
    site.bot.settle()
    return issue


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    with FakeGitHub() as github:
        config = "security: {owners: [triaging-owner, Reading-Owner]}\n"
        ours = samples.add_repo(github, config=config, roles=ROLES)
        theirs = samples.add_repo(
            github, f"{FOREIGN}/tensors", f"# {FOREIGN}\n", roles={"neighbour": "admin"}
        )
        site = Site(InlineBot(github, tmp_path_factory.mktemp("access"), **settings(github)))
        issues = {
            SECURITY: plant(site, ours, SECURITY, "Abort and security vulnerability"),
            ORDINARY: plant(site, ours, ORDINARY, "Abort"),
            FOREIGN: plant(site, theirs, FOREIGN, "Abort"),
        }
        assert [site.bot.row(issue).security for issue in issues.values()] == [True, False, False]
        visitors = {who: site.visitor(who) for who in SEES.keys() - {"operator", "anonymous"}}
        visitors |= {"operator": site.operator(), "anonymous": site.stranger()}
        yield SimpleNamespace(site=site, issues=issues, visitors=visitors)
        site.bot.database.close()


def words_in(response):
    return {word for word in (ORDINARY, SECURITY, FOREIGN) if word in response.text}


def is_turned_away(response):
    return response.status_code == 401 or response.headers.get("location", "").startswith("/sign-in")


def test_no_route_is_left_out_of_these_tests(world):
    documented = world.site.app.openapi()["paths"]
    assert set(documented) | {"/webhook", "/static"} == {
        *OPEN,
        *PAGES,
        *OF_AN_ISSUE,
        *POSTS,
        *ELSEWHERE,
        "/metrics",
    }


@pytest.mark.parametrize("who", SEES)
def test_pages_show_what_the_role_allows_and_no_more(world, who):
    visitor, sees = world.visitors[who], SEES[who]
    for path in PAGES:
        page = visitor.get(path)
        if not sees:
            assert is_turned_away(page), path
        elif path == "/operations" and who not in OPERATES:
            assert (page.status_code, words_in(page) - sees) == (403, set())
        else:
            assert (page.status_code, words_in(page)) == (200, sees), path
    assert visitor.get("/metrics").status_code == (200 if who == "operator" else 401)


@pytest.mark.parametrize("who", SEES)
def test_a_hidden_issue_is_answered_like_a_missing_one(world, who):
    visitor, sees = world.visitors[who], SEES[who]
    for route in OF_AN_ISSUE:
        missing = visitor.get(route.replace(ISSUE, "/issues/no/such/1"))
        for word, issue in world.issues.items():
            answer = visitor.get(route.replace(ISSUE, path_of(issue)))
            if word in sees:
                assert answer.status_code == 200 and words_in(answer) <= sees, route
            elif sees:
                assert (answer.status_code, answer.text) == (404, missing.text), route
            else:
                assert is_turned_away(answer) and answer.text == missing.text, route


@pytest.mark.parametrize("who", [who for who in SEES if SEES[who]])
def test_searches_and_counts_give_nothing_away(world, who):
    visitor, sees = world.visitors[who], SEES[who]
    for word in world.issues:
        for query in ({"q": word}, {"owner": f"{word}-owner"}):
            counts = re.findall(r'class="count">(\d+)', visitor.get("/", params=query).text)
            assert max(map(int, counts)) == (word in sees)
            assert len(visitor.get("/export.csv", params=query).text.splitlines()) == 1 + (word in sees)
        area = visitor.get("/runtime", params={"runtime": "tensorflow", "area": word, "version": "2.22.0"})
        assert area.status_code == (200 if word in sees else 404)
    assert len(visitor.listed(view="security")) == (SECURITY in sees)
    assert re.search(r"(\d+) report", Parsed(visitor.get("/crashes").text).text)[1] == str(len(sees))
    assert re.search(r"Incoming(\d)", Parsed(visitor.get("/trends").text).text)[1] == str(len(sees))
    for path in PAGES[:-1]:
        narrowed = visitor.get(path, params={"repo": f"{FOREIGN}/tensors"})
        assert narrowed.status_code == (200 if FOREIGN in sees else 404)
        assert words_in(narrowed) <= sees


@pytest.mark.parametrize("who", SEES)
def test_only_those_who_may_act_can(world, who):
    def orders_placed():
        with world.site.bot.database.reading() as session:
            return session.scalar(select(func.count()).select_from(OrderRow))

    visitor = world.visitors[who]
    for word, issue in world.issues.items():
        before = orders_placed()
        answer = visitor.order(issue, "label", value="wontfix")
        assert orders_placed() - before == (word in SEES[who] and who != "reading-owner")
        assert words_in(answer) <= SEES[who]

        job = f"runs/{issue.failed_run}"
        for path, after in (
            (f"{job}/retry", "queued"),
            (f"{job}/dismiss", "cancelled"),
            ("retry-all", "queued"),
        ):
            world.site.change_run(issue, state="failed", error=word)
            visitor.submit(f"/operations/{path}")
            state = next(run.state for run in world.site.bot.runs(issue) if run.id == issue.failed_run)
            assert state == (after if word in SEES[who] and who in OPERATES else "failed"), path
    for word, issue in world.issues.items():
        world.site.change_run(issue, state="failed", error=word)


def test_memory_corruption_hides_an_issue_even_before_its_plan_knows(site, repo):
    issue = repo.open_issue(*samples.crash_report())
    site.bot.settle()
    triager = site.visitor("tia")
    assert triager.get(path_of(issue)).status_code == 200
    site.change_run(issue, verdict=samples.verdict(memory_corruption=True).model_dump(mode="json"))
    assert triager.get(path_of(issue)).status_code == 404
    site.bot.settle()
    assert (triager.listed(), site.visitor("ana").listed(view="security")) == ([], [1])
