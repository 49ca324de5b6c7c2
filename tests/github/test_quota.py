"""What a look at an issue costs, and that reading less misses nothing."""

import pytest

from bot.github.account import Account
from bot.github.cache import MOST_BYTES, Cache
from bot.github.repository import RepositoryReader
from bot.github.thread import read_thread
from bot.jobs.issue import orders
from bot.jobs.service.catch_up import catch_up
from bot.settings import Settings
from tests.support import samples
from tests.support.github_state import APP_LOGIN, new_id, timestamp, user

CONFIG = ".github/bot_config.yml"


def add_comments(issue, count):
    """Old ones, and without their webhooks."""
    same = {"user": user("fan"), "body": "+1", "created_at": timestamp(), "updated_at": timestamp()}
    issue.comments += ({"id": new_id()} | same for _ in range(count))


def cost(github, bot):
    github.counted.clear()
    bot.settle()
    return len(github.counted)


def test_a_steady_look_costs_three_requests_at_most_whatever_the_sizes(github, bot, advance):
    forms = {f".github/ISSUE_TEMPLATE/{number}.yml": "name: Form\nbody: []\n" for number in range(8)}
    labels = [*samples.LABELS, *(f"area {number}" for number in range(700 - len(samples.LABELS)))]
    repo = samples.add_repo(github, labels=labels, files=forms)
    issue = repo.open_issue(*samples.vague_report())
    add_comments(issue, 3000)
    advance(3600)
    for _ in range(120):
        issue.label("comp:ops", "ana")
        issue.unlabel("comp:ops", "ana")
    del github.outbox[1:]
    assert cost(github, bot) > 50

    costs = []
    for seconds in (0, 600, 5, 7200):  # at the last the token is new, and so is every ETag
        advance(seconds)
        repo.push("README.md", f"{seconds}", branch="feature")
        assert cost(github, bot) == 0
        issue.comment("+1", "fan")
        costs.append(cost(github, bot))
    assert max(costs) == 3, costs

    issue.comment("/label wontfix", "ana")
    bot.settle()
    assert "wontfix" in issue.labels


def with_a_verdict(repo, bot):
    issue = repo.open_issue(*samples.crash_report())
    bot.settle()
    bot.finish_run(issue, samples.verdict(source_path="tensorflow/core/ops.cc"))
    return issue


def with_commands(repo, bot):
    issue = repo.open_issue(*samples.vague_report())
    for text, by in [("/assign nobody", "ana"), ("/lable bug", "cy"), *(("/repro", fan) for fan in "xyz")]:
        issue.comment(text, by)
    return issue


def with_nobody_to_assign(repo, bot):
    repo.push(CONFIG, "assignees: [gone, left]")
    return repo.open_issue(*samples.vague_report())


def from_before_the_install(repo, bot):
    issue = repo.open_issue(*samples.vague_report(), created_at="2020-01-01T00:00:00Z")
    repo.github.outbox.clear()
    issue.comment("Any news?", "fan")
    return issue


@pytest.mark.parametrize(
    "make", [with_a_verdict, with_commands, with_nobody_to_assign, from_before_the_install]
)
def test_a_remark_has_nothing_looked_up_again(github, repo, bot, advance, make):
    issue = make(repo, bot)
    bot.settle()
    advance(7200)
    issue.comment("+1", "fan")
    assert cost(github, bot) == 3, github.counted


def test_a_new_role_counts_at_the_next_command(repo, bot):
    issue = repo.open_issue(*samples.vague_report())
    for role, command, expected in [
        ("read", "/help", False),
        ("triage", "/label wontfix", True),
        ("read", "/label -wontfix", True),
    ]:
        repo.roles["cy"] = role
        issue.comment(command, "cy")
        bot.settle()
        assert ("wontfix" in issue.labels) == expected


def test_a_waiting_command_is_not_carried_out_on_a_remembered_role(github, repo, bot, advance):
    issue = repo.open_issue(*samples.vague_report())
    bot.settle()
    issue.comment("/label wontfix", "ana")
    github.fail("POST .*/labels")
    bot.settle()
    del repo.roles["ana"]
    advance(60)
    bot.settle()
    assert "wontfix" not in issue.labels and bot.unfinished() == []


@pytest.mark.parametrize("asked_by", ["comment", "order", "edit"])
def test_someone_who_was_given_access_is_found_at_the_next_occasion(repo, bot, asked_by):
    issue = with_nobody_to_assign(repo, bot)
    bot.settle()
    repo.roles["gone"] = "write"
    if asked_by == "comment":
        issue.comment("/retriage", "admin")
    elif asked_by == "order":
        bot.order(issue, "/retriage")
    else:
        issue.edit(title="Other values")
    bot.settle()
    assert issue.assignees == ["gone"]


def test_a_push_to_another_branch_has_no_file_read_again(github, repo, bot):
    repo.open_issue(*samples.vague_report())
    bot.settle()
    repo.push(CONFIG, "assignees: [kim]", branch="feature")
    issue = repo.open_issue(*samples.vague_report())
    github.requests.clear()
    bot.settle()
    assert issue.assignees in (["ana"], ["ben"])
    assert not [line for line in github.requests if "/contents/" in line or line.endswith("tensors/labels")]


@pytest.mark.parametrize("found_by", ["its delivery", "catching up", "a new issue"])
def test_a_push_to_the_default_branch_counts_for_an_old_issue(github, repo, bot, found_by):
    issue = repo.open_issue(*samples.vague_report())
    bot.settle()
    repo.push(CONFIG, "assignees: [kim]")
    if found_by != "its delivery":
        github.outbox.clear()
    if found_by == "catching up":
        catch_up(bot.context, bot.context.account)
    if found_by == "a new issue":
        repo.open_issue(*samples.vague_report())
        bot.settle()
    issue.comment("/retriage", "admin")
    bot.settle()
    assert issue.assignees == ["kim"]


def test_a_stored_name_that_is_now_another_repositorys_gets_no_write(github, repo, bot, advance):
    issue = repo.open_issue(*samples.vague_report())
    bot.settle()
    stored = bot.row(issue)
    advance(5)
    repo.rename("acme/arrays")
    namesake = samples.add_repo(github, "acme/tensors").open_issue(*samples.vague_report())
    github.outbox.clear()
    with bot.database.writing() as session:
        orders.place(session, stored, "admin", "admin", "/label wontfix")
    bot.settle()
    assert ("wontfix" in issue.labels, namesake.labels) == (True, [])


@pytest.fixture
def account(github):
    return Account(Settings(**github.app_settings()))


@pytest.fixture
def reader(account, repo):
    return RepositoryReader.find(account.client(repo.installation_id), repo.full_name)


@pytest.mark.parametrize("count", [3, 99, 100, 200, 250])
@pytest.mark.parametrize("pause", [0, 600])
def test_new_edited_and_deleted_comments_are_all_seen(repo, reader, advance, count, pause):
    issue = repo.open_issue("A long thread")
    add_comments(issue, count)

    def replace_one():
        issue.delete_comment(issue.comments[1], "admin")
        issue.comment("Another, so that the count is the same", "fan")

    for change in (
        lambda: None,
        lambda: issue.comment("New", "fan"),
        lambda: issue.comment("Newer", "fan"),
        lambda: issue.edit_comment(issue.comments[0], "Edited", "fan"),
        replace_one,
        lambda: issue.delete_comment(issue.comments[0], "admin"),
    ):
        advance(pause)
        change()
        seen = read_thread(reader, issue.number, APP_LOGIN).comments
        assert [(one.id, one.body) for one in seen] == [(one["id"], one["body"]) for one in issue.comments]


def test_comments_that_are_counted_and_not_listed_cost_no_second_reading(github, repo, reader, advance):
    issue = repo.open_issue("A long thread")
    add_comments(issue, 450)
    issue.unlisted_comments = 2
    for _ in range(2):
        advance(600)
        issue.comment("+1", "fan")
        github.requests.clear()
        read_thread(reader, issue.number, APP_LOGIN)
    assert github.requests.count(f"GET {issue.path}/comments") == 1


@pytest.mark.parametrize("count", [99, 100, 200])
def test_events_are_all_seen_across_pages_and_after_some_vanish(repo, reader, count):
    issue = repo.open_issue("A long history")
    for number in range(count):
        issue.label(f"old {number}", "ana")
    repo.github.outbox.clear()
    for change in (lambda: None, lambda: issue.label("a", "ana"), lambda: issue.label("b", "ana"), None):
        change() if change else issue.events.pop(0)
        seen = read_thread(reader, issue.number, APP_LOGIN).history
        assert [one.value for one in seen] == [one["label"]["name"] for one in issue.events]


def test_a_label_after_a_full_last_page_is_seen(repo, reader):
    repo.labels = [f"{number}" for number in range(200)]
    reader.read_files()
    repo.labels.append("new")
    assert reader.read_files().labels[-1] == "new"


def test_one_installation_is_never_given_what_another_has_read(github, repo, account, reader):
    github.installations.add(6)
    conditions = []
    github.random_fault = lambda request: conditions.append(request.headers.get("If-None-Match"))
    for installation_id in (6, repo.installation_id):
        account.client(installation_id).get(reader.path)
    assert [bool(condition) for condition in conditions[-2:]] == [False, True]
    reader.client.threads.put("key", "private")
    assert account.client(6).threads.get("key") is None


def test_one_limit_of_memory_holds_for_all_installations():
    cache, page = Cache(), "x" * (MOST_BYTES // 10)
    for installation_id in range(30):
        cache.of(installation_id).put("page", page)
    assert sum(map(len, cache.table.values())) <= MOST_BYTES
    assert (cache.of(0).get("page"), cache.of(29).get("page")) == (None, page)
    cache.of(29).put("page", page * 11)
    assert cache.of(29).get("page") is None
