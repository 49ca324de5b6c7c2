"""A restricted report is given away nowhere, whatever comes in which order."""

import random
import re
from urllib.parse import quote

import pytest

from bot.jobs.issue import converge
from bot.jobs.issue.intake import sort_new_deliveries
from bot.mcp import answers
from tests.dashboard.site import Site, path_of, settings
from tests.support import samples

TITLE, BODY = samples.crash_report()
ALARMING = f"{BODY}\n\nThis is a security vulnerability."
CONFIG_PATH = ".github/bot_config.yml"


def is_hidden(site, issue):
    return site.visitor("tia").get(path_of(issue)).status_code == 404


def limit_the_rate(github):
    github.fail("GET .*/issues/", status=429, headers={"Retry-After": "3600"})


def test_all_that_mentions_a_report_is_taken_back_with_it(site, repo):
    first, later = repo.open_issue(TITLE, BODY), repo.open_issue(TITLE, BODY)
    for issue in (first, later):
        site.bot.settle()
        site.bot.finish_run(issue, samples.verdict())
    pull = repo.open_pull("A fix", ["a.cc"], body="Fixes #1")
    site.bot.settle()
    assert all("#1" in one.bot_comments[0] for one in (later, pull))
    pull.close("ana")
    later.comment("/quiet", "ana")
    first.edit(body=ALARMING)
    site.bot.settle()
    assert ["#1" in one.bot_comments[0] for one in (later, pull)] == [False, False]
    assert "like #1" not in site.visitor("tia").get("/").text


@pytest.mark.parametrize("is_new", [False, True])
def test_words_that_are_edited_in_and_out_while_we_wait_still_count(site, github, repo, advance, is_new):
    issue = repo.open_issue(TITLE, ALARMING if is_new else BODY)
    if not is_new:
        site.bot.settle()
    limit_the_rate(github)
    for body in (BODY,) if is_new else (ALARMING, BODY):
        issue.edit(body=body)
        site.bot.settle()
    advance(3700)
    site.bot.settle()
    assert is_hidden(site, issue) and issue.assignees == ["sam"]


def test_a_triage_that_was_under_way_does_not_show_it_again(site, github, repo, monkeypatch):
    issue, plan_for = repo.open_issue(TITLE, BODY), converge.plan_for
    site.bot.settle()

    def edited_meanwhile(case):
        monkeypatch.setattr(converge, "plan_for", plan_for)
        issue.edit(body=ALARMING)
        site.bot.receive(github.take_outbox())
        sort_new_deliveries(site.bot.context)
        limit_the_rate(github)
        return plan_for(case)

    monkeypatch.setattr(converge, "plan_for", edited_meanwhile)
    site.bot.finish_run(issue, samples.verdict())
    assert is_hidden(site, issue) and not any("Reproduced" in one for one in issue.bot_comments)


def test_a_transfer_takes_the_restriction_along(github, repo, make_bot):
    site, other = Site(make_bot(dry_run=True, **settings(github))), samples.add_repo(github, "acme/other")
    issue = repo.open_issue(TITLE, ALARMING)
    site.bot.settle()
    issue.edit(title="Nothing much", body=BODY)
    site.bot.settle()
    moved = issue.transfer(other, "ana")
    site.bot.settle()
    assert is_hidden(site, moved) and site.visitor("ana").get(path_of(moved)).status_code == 200


def test_a_new_security_word_hides_what_is_stored(site, repo):
    issue, other = repo.open_issue(TITLE, f"{BODY}\n\nIt is a zebra."), repo.open_issue(TITLE, BODY)
    site.bot.settle()
    repo.push(CONFIG_PATH, samples.CONFIG + "security: {keywords: [zebra]}\n")
    site.bot.settle()
    assert [is_hidden(site, one) for one in (issue, other)] == [True, False]


def test_only_someone_who_may_see_it_lifts_a_restriction(site, repo, advance):
    issue = repo.open_issue(TITLE, ALARMING)
    site.bot.settle()
    issue.edit(body=BODY)
    for by, stays in (("tia", True), ("ana", False)):
        advance(2)
        issue.comment("/retriage", by)
        site.bot.settle()
        assert is_hidden(site, issue) == stays


def test_a_refused_look_at_a_role_locks_nobody_out(site, github, repo, advance):
    issue = repo.open_issue(*samples.vague_report())
    site.bot.settle()
    ana = site.visitor("ana")
    for status in (401, 403):
        advance(301)
        github.fail("GET .*/permission", status=status, times=2)
        assert ana.get(path_of(issue)).status_code == 200
        github.faults.clear()
    github.fail("GET .*/permission", status=403)
    issue.comment("/label wontfix", "ben")
    site.bot.settle()
    advance(60)
    site.bot.settle()
    assert "wontfix" in issue.labels


def addresses(site, issue, word):
    """Every route that can be asked for, filled in with the issue."""
    row, run_ids = site.bot.row(issue), [run.id for run in site.bot.runs(issue)]
    values = {"owner": "acme", "repo": "tensors", "number": issue.number, "id": run_ids[-1] if run_ids else 0}
    for path, methods in site.app.openapi()["paths"].items():
        if "get" in methods and not path.startswith(("/auth", "/sign")):
            address = path.format_map(values)
            yield address != path, f"{address}?issue={row.id}&state={'' if 'crash' in path else 'any'}"
    yield from (
        (False, f"{path}?q={quote(word[:-1])}&state=any") for path in ("/", "/export.csv", "/api/issues")
    )


@pytest.mark.parametrize("seed", range(5))
def test_no_route_and_no_comment_gives_a_restricted_report_away(site, github, repo, advance, seed):
    chance, bot, restricted = random.Random(seed), site.bot, set()
    bot.limit(writes_per_minute=1000)
    issues = [
        repo.open_issue(f"{TITLE} Canary{n}x", f"{BODY}\n\nIt is about the word{n} here.", by=f"Canary{n}x")
        for n in (1, 2, 3, 4)
    ]
    pull = repo.open_pull("A fix", ["a.cc"], body="Fixes #1, fixes #2")
    bot.settle()
    tia, words = site.visitor("tia"), ["security vulnerability"]

    def alarm(issue):
        issue.edit(body=f"{issue.body}\n\nA security vulnerability.")
        restricted.add(issue.number)

    def reply(issue):
        issue.comment("It is a security vulnerability.", issue.author)
        restricted.add(issue.number)

    def add_word(issue):
        words.append(f"word{issue.number}")
        repo.push(CONFIG_PATH, f"{samples.CONFIG}security: {{keywords: {words}}}\n")
        restricted.add(issue.number)

    def finish(issue):
        if any(run.kind == "repro" and run.state == "queued" for run in bot.runs(issue)):
            bot.finish_run(issue, samples.verdict())

    steps = [
        *(alarm, reply, add_word, finish, finish, finish),
        lambda issue: issue.edit(body=f"{BODY}\n\nIt is about the word{issue.number} here."),
        lambda issue: issue.comment("/retriage", "tia"),
        lambda issue: limit_the_rate(github),
        lambda issue: repo.roles.update(tia=chance.choice(["triage", "triage", "read"])),
    ]
    for _ in range(14):
        chance.choice(steps)(chance.choice(issues))
        deliveries = github.take_outbox() * chance.choice([1, 2])
        bot.receive(chance.sample(deliveries, len(deliveries)))
        bot.settle()
        advance(chance.choice([2, 2, 3700]))
        assert not restricted & set(tia.listed(state="any") if tia.get("/").status_code == 200 else ())

    repo.roles.update(tia="triage")
    github.faults.clear()
    for _ in range(2):
        advance(3700)
        bot.settle()
    tia, shown = site.visitor("tia"), [one for one in (*issues, pull) if one.number not in restricted]
    assert restricted and sorted(tia.listed(state="any")) == [one.number for one in shown]
    naming = re.compile(
        "|".join(rf"Canary{n}x|(?:as|like|in|fixes\.) \**#{n}\b|\*\*#{n}\b" for n in restricted)
    )
    for issue in (*issues, pull):
        for is_its_own, address in addresses(site, issue, f"Canary{min(restricted)}x "):
            answer = tia.get(address)
            assert not naming.search(re.sub(r'(value|href)="[^"]*"', "", answer.text)), address
            assert answer.status_code == 404 or not (is_its_own and issue.number in restricted), address
    for one in shown:
        told = answers.of_issue(site.operator().get(f"/api{path_of(one)}").json())
        assert not naming.search(f"{one.bot_comments} {told}")
    # An agent's token sees everything, so its tools go by this key.
    assert all(site.operator().get(f"/api{path_of(issues[n - 1])}").json()["security"] for n in restricted)
    assert not any(
        "Reproduced" in issues[n - 1].bot_comments[0] for n in restricted if issues[n - 1].bot_comments
    )
