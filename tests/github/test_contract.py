"""Where github.com differs from what one would assume."""

import json
import threading

import pytest

from bot.github.account import Account
from bot.github.faults import Unavailable
from bot.github.linked import fetch_linked
from bot.github.repository import role_of
from bot.jobs.service.catch_up import catch_up
from bot.settings import Settings
from bot.store.repositories import listed
from tests.support import samples
from tests.support.github_state import WORKFLOWS, Delivery
from tests.sweep.conftest import reprobot, settings  # noqa: F401 (fixtures)


def test_loads_are_told_apart_beyond_the_first_page(github, repo, bot):
    github.checked = False  # for speed
    for login, count in (("ana", 130), ("ben", 110)):
        for _ in range(count):
            repo.open_issue("Old").assign(login, "admin")
    github.outbox.clear()
    issues = [repo.open_issue(*samples.vague_report()) for _ in range(2)]
    bot.settle()
    assert [issue.assignees for issue in issues] == [["ben"], ["ben"]]


@pytest.fixture
def handle(github, reprobot, tmp_path):  # noqa: F811
    def handle():
        (tmp_path / "event.json").write_text(json.dumps(github.take_outbox()[-1].payload))
        return reprobot("handle", tmp_path / "event.json", "--no-run")

    return handle


def test_the_action_keeps_one_comment_with_an_apps_token(github, repo, handle, settings):  # noqa: F811
    settings(**github.token_settings("acme-triage[bot]"))
    issue = repo.open_issue(*samples.vague_report())
    handle()
    issue.edit(title="Other values")
    assert handle().code == 0
    assert [comment["user"]["login"] for comment in issue.comments] == ["acme-triage[bot]"]


def test_a_workflow_is_warned_that_its_token_cannot_ask_a_team(github, handle, settings, monkeypatch):  # noqa: F811
    settings(**github.token_settings(WORKFLOWS))
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    repo = samples.add_repo(github, config="routes: {ops: {paths: [ops], reviewers: [acme/kernels, ana]}}")
    pull = repo.open_pull("Fix", ["ops/a.cc"])
    done = handle()
    assert (done.code, pull.reviewers) == (0, ["ana"])
    (warning,) = [line for line in done.err.splitlines() if line.startswith("::warning::")]
    assert "acme/kernels" in warning and "GITHUB_TOKEN" in warning


@pytest.mark.parametrize("base", ["read", "triage", "write", "maintain"])
def test_a_custom_role_counts_as_the_one_that_it_builds_on(github, repo, base):
    repo.roles["cy"], repo.custom_roles["Gardener"] = "Gardener", base
    client = Account(Settings(**github.token_settings("admin"))).client(None)
    assert role_of(client, repo.full_name, "cy") == base


def test_a_sweep_goes_on_when_its_token_may_not_ask_for_roles(github, reprobot, settings, caplog):  # noqa: F811
    settings(**github.token_settings("passer-by"))
    repo = samples.add_repo(github, config="repro: {automatic: maintainers}")
    repo.open_issue(*samples.crash_report(), by="ana")
    assert list(reprobot("sweep", repo.full_name, "--no-run", "--json").rows) == [1]
    assert "push access" in caplog.text


def test_nulls_in_a_payloads_lists_are_passed_over(github, repo, bot):
    pull = repo.open_pull("Fix", ["a.cc"])
    lists = ("assignees", "labels", "requested_reviewers", "requested_teams")
    github.outbox[0].payload["pull_request"] |= {name: [None] for name in lists}
    bot.settle()
    assert bot.unfinished() == [] and pull.labels


@pytest.mark.parametrize("what", ["bot_config.yml", "CODEOWNERS", "permission"])
def test_one_false_404_loses_no_file_and_no_role(github, bot, make_bot, what):
    repo = samples.add_repo(github, files={".github/CODEOWNERS": "* @kim\n"})
    issue = repo.open_issue(*samples.vague_report())
    bot.settle()
    if what != "CODEOWNERS":  # these hold with nothing in memory too
        bot = make_bot(**github.app_settings())
    repo.push("README.md", "Hello")
    github.fail(f"GET .*/{what}", status=404, message="Not Found")
    issue.comment("/label wontfix", "ana")
    bot.settle()
    stored = bot.row(issue).repository
    assert (stored.config_text, stored.files["codeowners"]) == (samples.CONFIG, "* @kim\n")
    assert "wontfix" in issue.labels and not github.faults[0].times


def test_an_answer_that_drips_in_is_given_up_and_holds_up_no_other(github, repo):
    chosen = Settings(github_timeout=1, **github.token_settings("admin"))
    client = Account(chosen).client(None)
    github.fail("GET", status=200, message={"files": {"a.py": {"content": "1"}}}, drip=2.5, times=2)
    linked = []
    gist = f"https://gist.github.com/ana/{'a1' * 16}"
    fetching = threading.Thread(target=lambda: linked.append(fetch_linked(gist, client, chosen)))
    fetching.start()
    with pytest.raises(Unavailable, match="timed out"):
        client.get("/user")
    fetching.join()
    assert linked[0].fault == "GitHub did not hand it over"
    assert client.get("/user")["login"] == "admin"


def test_a_public_app_serves_only_the_allowed_owners(github, repo, make_bot):
    earlier = samples.add_repo(github, "former/tensors").open_issue(*samples.vague_report())
    make_bot(dry_run=True, **github.app_settings()).settle()
    bot = make_bot(allowed_owners="ACME, friend", **github.app_settings())
    theirs = samples.add_repo(github, "stranger/miner")
    installed = {"action": "created", "installation": {"id": 5}, "repositories": [theirs.json()]}
    bot.receive([Delivery("installation", installed)])
    issues = [one.open_issue(*samples.vague_report()) for one in (repo, theirs)]
    catch_up(bot.context, bot.context.account)
    bot.settle()
    assert [len(issue.comments) for issue in (*issues, earlier)] == [1, 0, 0]
    with bot.database.reading() as session:
        stored = {one.full_name: one.active for one in listed(session, reachable_only=False)}
    assert stored == {"acme/tensors": True, "former/tensors": False}
