"""Scripts that a report only links to."""

import json

import pytest

from bot.triage import reading
from tests.support import samples
from tests.support.github import FakeGitHub
from tests.support.github_routes import Answer

SCRIPT = "import tensorflow as tf\nprint(tf.ones(-1))\n"
GIST = "0123456789abcdef0123456789abcdef"
GIST_URL = f"https://gist.github.com/rita/{GIST}"
ATTACHED = "/user-attachments/files/7/crash.py"
AWAITING = "stat:awaiting response"
NOTEBOOK = json.dumps(
    {
        "cells": [
            {"cell_type": "markdown", "source": "It never hangs."},
            {"cell_type": "code", "source": ["!pip install loguru"], "outputs": [{"text": "Collecting"}]},
            {"cell_type": "code", "source": "%%bash\nnvidia-smi"},
            {"cell_type": "code", "source": ["import tensorflow as tf\n"]},
            {
                "cell_type": "code",
                "source": "print(tf.ones(-1))",
                "outputs": [{"text": ["[1.]\n"]}, {"traceback": ["\x1b[0;31mValueError\x1b[0m: no size"]}],
            },
        ]
    }
)


def report(bot, repo, link):
    issue = repo.open_issue("ones segfaults", f"TensorFlow version: 2.17.0\n\nTo reproduce: {link}")
    bot.settle()
    return issue


def queued(bot, issue):
    return [run.work["report"] for run in bot.runs(issue) if run.kind == "repro"]


def code(report):
    return report["script"]["source"].replace("\n\n", "\n")


@pytest.mark.parametrize(
    "link",
    [
        GIST_URL,
        f"[gist](https://colab.research.google.com/gist/rita/{GIST}/a.ipynb#scrollTo=1)",
        "https://github.com/rita/bugs/blob/main/a%20b/crash.py.",
        "https://raw.githubusercontent.com/rita/bugs/refs/heads/main/a%20b/crash.py",
        "https://colab.research.google.com/github/rita/bugs/blob/main/crash.ipynb",
        f"[crash.py](https://github.com{ATTACHED})",
        "https://github.com/acme/tensors/files/8/crash.py.txt",
    ],
)
def test_a_linked_script_is_run_and_the_comment_says_where_it_came_from(bot, github, repo, link):
    github.gists[GIST] = {"log.txt": "Killed", "crash.py": SCRIPT}
    github.add_repo("rita/bugs", files={"a b/crash.py": SCRIPT, "crash.ipynb": NOTEBOOK})
    github.attachments[ATTACHED] = SCRIPT.replace("\n", "\r\n").encode("utf-8-sig")
    github.attachments["/acme/tensors/files/8/crash.py.txt"] = Answer(302, None, {"Location": ATTACHED})
    issue = report(bot, repo, link)
    [work] = queued(bot, issue)
    assert code(work) == SCRIPT
    bot.finish_run(issue, samples.verdict())
    assert f"fetched from `{work['script']['origin']}`" in issue.bot_comments[0]


def test_a_notebook_gives_its_code_packages_and_saved_output(bot, github, repo):
    github.gists[GIST] = {"a.ipynb": NOTEBOOK}
    [work] = queued(bot, report(bot, repo, GIST_URL))
    assert (code(work), work["script"]["requested_packages"]) == (SCRIPT, ["loguru"])
    assert work["log"] == "[1.]\nValueError: no size"


def test_github_and_its_gists_are_reached_past_a_proxy_that_spares_their_range(
    bot, github, repo, monkeypatch
):
    with FakeGitHub() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "fd00::/8, 127.0.0.0/8")
        github.gists[GIST] = {"crash.py": SCRIPT}
        [work] = queued(bot, report(bot, repo, GIST_URL))
    assert (code(work), proxy.requests) == (SCRIPT, [])


def test_a_gists_other_modules_are_files(bot, github, repo):
    github.gists[GIST] = {"a.py": SCRIPT, "b.py": "import a\nprint(a)\n"}
    [work] = queued(bot, report(bot, repo, GIST_URL))
    assert (code(work), work["script"]["files"]) == ("import a\nprint(a)\n", [["a.py", SCRIPT]])


def test_it_is_fetched_again_only_on_a_command(bot, github, repo):
    github.gists[GIST] = {"a.py": SCRIPT}
    issue = report(bot, repo, GIST_URL)
    github.gists[GIST] = {"a.py": SCRIPT.replace("-1", "-2")}
    github.requests.clear()
    issue.comment("Any news?", "reporter")
    bot.settle()
    assert not any("/gists/" in request for request in github.requests)
    issue.comment("/retriage", "ana")
    bot.settle()
    assert "-2" in code(queued(bot, issue)[-1])


def test_a_report_is_read_once_when_its_script_is_stored(bot, github, repo, monkeypatch):
    github.gists[GIST] = {"a.py": SCRIPT}
    issue = report(bot, repo, GIST_URL)
    readings, read = [], reading.read_report
    monkeypatch.setattr(reading, "read_report", lambda *given: readings.append(read(*given)) or readings[-1])
    issue.comment("Any news?", "reporter")
    bot.settle()
    assert [one.script.origin for one in readings] == [GIST_URL]


@pytest.mark.parametrize(("hours", "runs"), [(1, 1), (12, 0)])
def test_a_gist_that_github_holds_back_is_asked_for_again_for_some_hours(
    bot, github, repo, advance, hours, runs
):
    github.gists[GIST], github.anonymous_requests = {"a.py": SCRIPT}, 60
    issue = report(bot, repo, GIST_URL)
    assert "did not hand it over" in issue.bot_comments[0]
    for hour in range(1, 14):
        advance(3600)
        github.anonymous_requests = 0 if hour >= hours else 60
        bot.settle()
    assert (len(queued(bot, issue)), bot.unfinished()) == (runs, [])


@pytest.mark.parametrize(
    ("link", "reason"),
    [
        ("https://github.com/acme/secret/blob/main/crash.py", "not public"),
        ("https://github.com/acme/absent/blob/main/crash.py", "not public"),
        (GIST_URL, "larger than 1 MB"),
        (f"https://github.com{ATTACHED}", "larger than 1 MB"),
        (GIST_URL.replace("0", "1"), "found no Python"),
        ("https://colab.research.google.com/drive/1abc", "only fetches"),
    ],
)
def test_a_script_that_cannot_be_had_is_asked_for(bot, github, repo, link, reason):
    github.add_repo("acme/secret", files={"crash.py": SCRIPT}, private=True)
    github.gists[GIST] = {"a.py": SCRIPT + "#" * 1_000_000}
    github.gists[GIST.replace("0", "1")] = {"a.ipynb": "{"}
    github.attachments[ATTACHED] = b"#" * 5_000_000
    issue = report(bot, repo, link)
    assert not queued(bot, issue) and reason in issue.bot_comments[0]
    assert AWAITING not in issue.labels
    assert not any("secret/contents" in request for request in github.requests)


def test_a_redirect_to_another_server_is_not_followed(bot, github, repo):
    with FakeGitHub() as other:
        other.attachments[ATTACHED] = SCRIPT.encode()
        github.attachments[ATTACHED] = Answer(302, None, {"Location": other.url + ATTACHED})
        assert not queued(bot, report(bot, repo, f"https://github.com{ATTACHED}"))
        assert not other.requests


@pytest.mark.parametrize(
    "link",
    [
        "https://github.com/rita/bugs/blob/main/crash.py#L3",
        "https://github.com/rita/bugs/blob/main/tensorflow/python/ops.py",
        "https://github.com/rita/bugs/blob/main/%2E%2E/%2E%2E/secret/contents/crash.py",
        f"{GIST_URL}\n```\n{SCRIPT}```",
    ],
)
def test_what_is_not_fetched(bot, github, repo, link):
    report(bot, repo, link)
    assert not any("rita" in request or "gists" in request for request in github.requests)


def test_a_crash_without_a_script_asks_once_and_runs_the_answer(bot, repo):
    issue = repo.open_issue("Training dies", "```\nSegmentation fault (core dumped)\n```")
    bot.settle()
    assert AWAITING in issue.labels and "a short script" in issue.bot_comments[0]
    issue.comment(f"```\n{SCRIPT}```", "reporter")
    bot.settle()
    assert AWAITING not in issue.labels and len(issue.bot_comments) == len(queued(bot, issue)) == 1
