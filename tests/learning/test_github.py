"""Learning against the fake GitHub: by the command, by the service, and on the dashboard."""

import json
import random

import pytest
import yaml

from bot.callbacks import never
from bot.cli import main
from bot.jobs.learning.regular import learn_where_due
from bot.jobs.service.worker import Worker
from bot.store import models
from tests.dashboard.site import Parsed, Site, path_of, settings
from tests.learning import history
from tests.support import samples
from tests.support.github_state import Delivery
from tests.support.processes import wait_for

TRACING = "span profiler timeline marker sampling flame"
WEEK = 7 * 86_400


@pytest.fixture
def repo(github):
    """Its issues are from before Reprobot was installed."""
    repo = samples.add_repo(github, labels=history.LABELS)
    for one in history.issues():
        made = repo.open_issue(one.title, one.body, labels=list(one.labels), assignees=list(one.assignees))
        made.created_at = made.updated_at = "2020-01-01T00:00:00Z"
    github.take_outbox()
    return repo


@pytest.fixture
def reprobot(github, monkeypatch, capsys, tmp_path):
    for name, value in (github.app_settings() | {"home": tmp_path / "home"}).items():
        monkeypatch.setenv(f"REPROBOT_{name.upper()}", str(value))

    def reprobot(*words):
        with pytest.raises(SystemExit) as end:
            main([str(word) for word in words])
        out, err = capsys.readouterr()
        assert end.value.code == 0, err
        return out

    return reprobot


def modules(issue):
    return [label for label in issue.labels if label.startswith("module")]


def install(bot, repo):
    listed = [{"id": repo.id, "full_name": repo.full_name}]
    payload = {"action": "created", "installation": {"id": repo.installation_id}, "repositories": listed}
    bot.receive([Delivery("installation", payload)])
    bot.settle()


def is_due(bot):
    with bot.database.reading() as session:
        return bool(models.due(session))


def test_labels_are_learned_applied_corrected_by_a_person_and_learned_again(bot, github, repo, advance):
    chance = random.Random(2)
    bot.limit(writes_per_minute=1000)

    def filed(*topics):
        issue = repo.open_issue(*history.report(chance, *topics))
        bot.settle()
        return issue

    install(bot, repo)
    learn_where_due(bot.context, bot.context.account, never)
    assert github.writes == [] and not is_due(bot)
    first = filed("module: loader", "00 - Bug")
    assert {"module: loader", "00 - Bug"} <= set(first.labels)
    assert not {"priority: high", "triaged"} & set(first.labels)

    for _ in range(10):  # the project has split a module off
        issue = filed("module: inductor", TRACING, "00 - Bug")
        assert modules(issue) == ["module: inductor"]
        issue.unlabel("module: inductor", "ana")
        issue.label("module: tracing", "ana")
        bot.settle()
        assert modules(issue) == ["module: tracing"]

    advance(WEEK + 1)
    learn_where_due(bot.context, bot.context.account, never)
    assert modules(filed("module: inductor", TRACING, "00 - Bug")) == ["module: tracing"]
    assert modules(filed("module: inductor", "00 - Bug")) == ["module: inductor"]
    with bot.database.reading() as session:
        groups = models.load(session, bot.row(first).repository_id).summary.groups
    uses = {target.name: target.uses for group in groups for target in group.targets}
    assert (uses["00 - Bug"], uses["module: tracing"]) == (45, 10)  # ours were not counted


def test_the_worker_learns_by_itself(github, repo, make_bot, database_url):
    bot = make_bot(database_url=database_url, **github.app_settings())
    install(bot, repo)
    bot.limit(drain_seconds=1)

    def has_model():
        with bot.database.reading() as session:
            return models.load(session, 1)

    with Worker(bot.context, ["issues"]):
        assert wait_for(has_model)


def test_learning_leaves_the_last_half_of_the_requests_to_triage_and_tries_again(bot, github, repo, advance):
    install(bot, repo)
    low = {"X-RateLimit-Remaining": "2000", "X-RateLimit-Limit": "5000", "X-RateLimit-Reset": "4000000000"}
    page = [issue.json() for issue in repo.issues.values()]
    github.fail("GET .*/issues$", status=200, message=page, headers=low)
    learn_where_due(bot.context, bot.context.account, never)
    with bot.database.reading() as session:
        assert models.load(session, 1) is None
    assert not is_due(bot)
    advance(3601)
    assert is_due(bot)


def test_the_command_prints_its_test_and_routes_that_work_and_the_dashboard_offers_the_rest(
    github, repo, reprobot, make_bot
):
    printed = reprobot("learn", repo.full_name)
    assert ["module:", "inductor", "30", "100%", "100%", "applied"] in map(str.split, printed.splitlines())
    assert "linux: people agreed on 0 of 70" in printed and github.writes == []
    routes = printed[printed.index("routes:\n") :]
    assert yaml.safe_load(routes)["routes"]["module: inductor"]["assignees"] == ["kim"]
    repo.push(".github/bot_config.yml", routes)

    site = Site(make_bot(**settings(github)))
    sure = repo.open_issue(**history.about("module: inductor"))
    unsure = repo.open_issue(**history.about("module: inductor", "module: loader"))
    site.bot.settle()
    assert (modules(sure), sure.assignees, modules(unsure)) == (["module: inductor"], ["kim"], [])
    tia = site.visitor("tia")
    page = tia.get(path_of(unsure)).text
    word = next(
        one for one in site.bot.result(unsure)["suggested_labels"] if one["label"] == "module: loader"
    )
    assert 'aria-label="Add module: loader"' in page
    assert f"likely: {', '.join(word['words'])}" in Parsed(page).text
    tia.order(unsure, "label", value="module: loader")
    site.bot.settle()
    assert modules(unsure) == ["module: loader"] and "Add module: loader" not in tia.get(path_of(unsure)).text


def test_whoever_lately_changed_the_crashing_file_is_suggested(bot, repo):
    kernel = "tensorflow/core/kernels/training_ops.cc"
    repo.authors[kernel] = ["copybara[bot]", "lee", None, "lee", "kim"]
    issue = repo.open_issue(*samples.crash_report())
    bot.settle()
    bot.finish_run(issue, samples.verdict(source_path=kernel))
    owners = bot.result(issue)["suggested_owners"]
    assert [one["login"] for one in owners] == ["lee", "kim"] and "2 of the last 3" in owners[0]["reason"]
    assert "lee" not in issue.assignees


def test_history_serves_one_triage_or_sweep_and_too_little_changes_nothing(reprobot, tmp_path):
    past = list(history.issues(91))
    new = history.write_export(tmp_path / "new.json", [history.Issue(past[-1].title, past[-1].body, 1)])
    enough = history.write_export(tmp_path / "past.jsonl", past[:-1])
    little = history.write_export(tmp_path / "little.jsonl", past[:49])
    for command in (["triage", new, "--json"], ["sweep", new, "--no-run", "--json"]):
        plain = json.loads(reprobot(*command))
        learned = json.loads(reprobot(*command, "--history", enough))
        assert set(past[-1].labels[:2]) <= set(learned["labels"]) - set(plain["labels"])
        sure = [one["confidence"] for one in learned["suggested_labels"]]
        assert sure == sorted(sure, reverse=True) and sure[0] > 0.9
        for again in (reprobot(*command), reprobot(*command, "--history", little)):
            assert (json.loads(again)["labels"], json.loads(again)["suggested_labels"]) == (
                plain["labels"],
                [],
            )
    assert "rules stand" in reprobot("learn", little)
    assert json.loads(reprobot("learn", enough, "--json"))["issues"] == 90
