"""Our own trouble is never the reporter's verdict: in the service, in `handle` and in `sweep --apply`."""

import errno
import json
import os
import shutil
import zipfile

import pytest
import yaml

from bot import clock
from bot.builds import cache, index_pages
from bot.errors import SandboxUnavailable
from bot.jobs.runs.repro_job import RunJob
from bot.jobs.service import recovery, spare
from bot.repro.lab import Lab
from bot.store.tables import WorkerRow
from bot.trials import pool
from tests.dashboard.site import Parsed, Site, path_of
from tests.dashboard.site import settings as site_settings
from tests.repro import toy
from tests.repro.toy_index import ToyIndex
from tests.support import samples
from tests.sweep.backlogs import TOY_CONFIG, toy_crash

FIXED = toy_crash("toy.reshape(-1)")


@pytest.fixture
def index(tmp_path, settings, monkeypatch):
    """`reshape(-1)` crashes on 1.4.0, and not on 1.5.0."""
    for name in [name for name in os.environ if name.startswith("UV_") or name.upper().endswith("_PROXY")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("UV_NO_CONFIG", "1")
    monkeypatch.setenv("UV_HTTP_RETRIES", "0")
    running = {"packages": {"cpu": ["toy"], "nightly": ["toy-nightly"]}}
    suite = {"areas": {"smoke": {"tests": ["generic.test_matmul"]}}}
    profile = {"title": "Toy", "module": "toy", "running": running, "suite": suite}
    (tmp_path / "toy.yml").write_text(yaml.safe_dump(profile))
    with ToyIndex(tmp_path / "index") as index:
        index.publish("toy", "1.4.0", toy.COMMON + toy.CRASHES)
        index.publish("toy", "1.5.0", toy.COMMON + toy.REFUSES)
        settings(index_url=index.url, runtimes=tmp_path, cache=tmp_path / "cache")
        yield index


@pytest.fixture
def repo(github):
    return samples.add_repo(github, config=TOY_CONFIG)


@pytest.fixture
def bot(github, index, make_bot):
    bot = make_bot(**site_settings(github))
    samples.add_worker(bot)
    return bot


@pytest.fixture
def work(bot):
    """Does all that is due."""
    with Lab(bot.context.settings.cache) as lab:

        def work():
            bot.settle()
            samples.work_off_runs(bot, lab)

        work.lab = lab
        yield work


def refuse(error):
    def refuse(*_):
        raise error

    return refuse


def drip(index, patch):
    patch.setattr(index, "drip", 0.05)
    patch.setattr(index_pages, "_DEADLINE_SECONDS", 0.2)


OUTAGES = {
    "did not finish its answer": drip,
    "HTTP 503": lambda index, patch: patch.setattr(index, "down", True),
    "refused the credentials": lambda index, patch: patch.setattr(index, "login", b"ada:secret"),
    "is full": lambda _, patch: patch.setattr(cache, "_write_record", refuse(OSError(errno.ENOSPC, "Full"))),
    "no sandbox": lambda _, patch: patch.setattr(
        pool, "check_sandbox", refuse(SandboxUnavailable("no sandbox"))
    ),
    "toy 1.4.0 could not be installed": lambda index, patch: patch.setattr(index, "down", "toy-1.4.0"),
    "toy 1.5.0 could not be installed": lambda index, patch: patch.setattr(index, "down", "toy-1.5.0"),
    "did not answer": lambda index, patch: patch.setattr(index, "down", "toy-nightly"),
    "has no latest wheel": lambda index, patch: patch.setattr(index, "facts", {}),
}


@pytest.mark.parametrize("cause", OUTAGES)
def test_nothing_is_posted_until_the_outage_is_over(bot, repo, index, work, advance, cause):
    issue = repo.open_issue(*FIXED)
    with pytest.MonkeyPatch.context() as patch:
        OUTAGES[cause](index, patch)
        work()
    (run,) = bot.runs(issue)
    assert (issue.bot_comments, run.state, run.verdict) == ([], "queued", None) and cause in run.error
    advance(60)  # on a busy machine it may have failed more than once
    work()
    assert (bot.result(issue)["repro"]["verdict"], len(issue.bot_comments)) == ("fixed", 1)
    assert bot.runs(issue)[0].error is None


def test_pauses_grow_the_operator_is_shown_and_a_restart_tries_at_once(bot, repo, index, work, advance):
    issue, operator, pauses = repo.open_issue(*FIXED), Site(bot).operator(), []
    index.down = True
    for _ in range(20):
        advance(pauses[-1] + 1 if pauses else 0)
        work()
        pauses.append(round((bot.runs(issue)[0].retry_at - clock.now()).total_seconds() / 2) * 2)
    assert pauses == [2, 4, 8, 16, 32, 64, 128, 256, 512, *[900] * 11]
    page = Parsed(operator.get("/operations").text).text
    assert all(words in page for words in ("tried again", "failed 20 times", "next try in 14m", "HTTP 503"))
    assert "HTTP 503" in operator.get(path_of(issue)).text
    assert 'reprobot_runs_retrying{device="cpu"} 1' in operator.get("/metrics").text

    index.down = False
    assert bot.start_next_run() is None
    recovery.resume_runs(bot.context, ["cpu"])
    work()
    assert bot.result(issue)["repro"]["verdict"] == "fixed"
    assert 'reprobot_runs_retrying{device="cpu"} 0' in operator.get("/metrics").text


def test_a_report_that_came_while_no_sandbox_would_start_is_run_after_the_restart(
    github, repo, index, make_bot, database_url
):
    bot, now = make_bot(database_url=database_url, **github.app_settings()), clock.now()
    issues = []
    for fault in (None, "no sandbox"):
        with bot.database.writing() as session:
            session.merge(WorkerRow(id="w", queues=["issues"], fault=fault, started_at=now, seen_at=now))
        issues += [repo.open_issue(*FIXED), repo.open_issue("Hello")]
        bot.settle()
    assert [len(bot.runs(issue)) for issue in issues] == [1, 0, 0, 0]
    samples.add_worker(bot)
    recovery.resume_runs(bot.context, ["cpu"])
    assert len(bot.unfinished()) == 1
    bot.settle()
    assert [len(bot.runs(issue)) for issue in issues] == [1, 0, 1, 0]


def test_a_broken_latest_release_is_waited_out_and_a_broken_old_one_is_named(bot, repo, index, work, advance):
    index.publish("toy", "1.6.0", "raise OSError('a library is missing')")
    first = repo.open_issue(*FIXED)
    for _ in range(2):
        work()
        advance(5)
    assert first.bot_comments == [] and "a library is missing" in bot.runs(first)[0].error

    index.publish("toy", "1.7.0", toy.COMMON + toy.REFUSES)
    work.lab.newest_builds(bot.context.profile("toy"))
    second = repo.open_issue(FIXED[0], FIXED[1].replace("1.4.0", "1.6.0"))
    work()
    assert (len(first.bot_comments), second.bot_comments) == (1, [])
    advance(5)
    work()
    assert [run["reason"] for run in bot.result(second)["repro"]["runs"]] == ["broken-environment", None]


def test_a_latest_release_that_stays_broken_ends_as_a_failed_job(bot, repo, index, work):
    index.publish("toy", "1.6.0", "raise OSError('a library is missing')")
    issue = repo.open_issue(*FIXED)
    bot.settle()
    run = bot.start_next_run()
    run.failures = 15
    RunJob(bot.context, work.lab, run).carry_out()
    bot.settle()
    assert (bot.runs(issue)[0].state, issue.bot_comments) == ("failed", [])


def test_a_broken_latest_release_is_warmed_after_growing_pauses(bot, repo, index, work, monkeypatch):
    index.publish("toy", "1.6.0", "raise OSError('a library is missing')")
    repo.open_issue(*FIXED)
    bot.settle()
    keeper, start, tried_at = spare.Spare(bot.context, work.lab), work.lab.keep_spare, []
    monkeypatch.setattr(work.lab, "keep_spare", lambda profile: tried_at.append(minute) or start(profile))
    monkeypatch.setattr(spare, "time", type("Clock", (), {"monotonic": lambda: minute * 60}))
    for minute in range(10):  # noqa: B007
        keeper.want()
        keeper.keep()
    assert tried_at == [0, 1, 3, 7]


@pytest.mark.parametrize("damage", ["subpackage", "module", "record"])
def test_a_damaged_build_is_told_by_doctor_and_installed_again(bot, repo, index, work, reprobot, damage):
    index.publish("toy", "1.6.0", toy.COMMON + toy.CRASHES)
    with zipfile.ZipFile(next(index.folder.glob("toy-1.6.0-*")), "a") as wheel:
        wheel.writestr("toy/linalg/__init__.py", "def solve():\n    import toy\n    toy.segfault()\n")
    report = [text.replace("1.4.0", "1.6.0") for text in toy_crash("import toy.linalg\ntoy.linalg.solve()")]
    repo.open_issue(*report)
    work()
    (build,) = bot.context.settings.cache.glob("environments/toy-1.6.0-*")
    (subpackage,) = build.glob("lib/*/*/toy/linalg")
    if damage == "subpackage":
        shutil.rmtree(subpackage)
    else:
        os.truncate(subpackage / "__init__.py" if damage == "module" else build / "reprobot.json", 0)
    assert "Damaged" in reprobot("doctor", "--runtime", "toy").out
    issue = repo.open_issue(*report)
    work()
    assert bot.result(issue)["repro"]["verdict"] == "reproduced"
    assert "Damaged" not in reprobot("doctor", "--runtime", "toy").out


def test_a_test_run_waits_out_an_outage_too(bot, repo, index, work):
    issue = repo.open_issue("Hello")
    issue.comment("/test smoke", "ana")
    index.down = True
    work()
    assert (len(issue.bot_comments), bot.runs(issue)[0].state) == (1, "queued")


@pytest.mark.parametrize("command", ["/repro 9.9", "/test smoke 9.9"])
def test_a_version_that_never_was_is_said_to_be_that(bot, repo, work, command):
    issue = repo.open_issue(*toy_crash("open('weights.bin')"))
    work()
    issue.comment(command, "ana")
    work()
    comment = issue.bot_comments[0]
    assert (
        "9.9" in comment
        and "the package index has no" in comment.lower()
        and "Reprobot's side" not in comment
    )
    assert bot.result(issue)["repro"]["reason"] == "needs-file" and bot.runs(issue)[-1].state == "done"


@pytest.mark.parametrize("command", ["handle", "sweep"])
def test_a_command_tries_again_then_fails_and_posts_nothing(
    github, repo, index, reprobot, settings, tmp_path, command
):
    settings(**github.token_settings("admin"))
    issue = repo.open_issue(*FIXED)
    (tmp_path / "event.json").write_text(json.dumps(github.take_outbox()[-1].payload))
    words = (
        ("handle", tmp_path / "event.json") if command == "handle" else ("sweep", repo.full_name, "--apply")
    )
    index.down = "toy-1.4.0"
    outcome = reprobot(*words)
    assert (outcome.code, issue.bot_comments) == (1, []) and "503" in outcome.err and issue.assignees
    assert sum("toy-1.4.0" in path for path in index.requests) >= 3
    index.down = False
    assert reprobot(*words).code == 0 and "Fixed" in issue.bot_comments[0]
