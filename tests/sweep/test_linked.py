import pytest

from tests.support import samples
from tests.sweep.backlogs import TOY_CONFIG
from tests.sweep.test_handle import handle  # noqa: F401

GIST = "0123456789abcdef0123456789abcdef"
SCRIPT = "import toy\ntoy.always()\n"
TITLE, BODY = "It segfaults", f"Toy version: 1.5.0\n\nhttps://gist.github.com/rita/{GIST}"


def test_handle_runs_a_gist(github, toy_runtime, handle):  # noqa: F811
    github.gists[GIST] = {"a.py": SCRIPT}
    issue = samples.add_repo(github, config=TOY_CONFIG).open_issue(TITLE, BODY)
    assert handle("--json").rows[1]["repro"]["verdict"] == "reproduced"
    assert GIST in issue.bot_comments[0]


def test_a_sweep_fetches_for_a_repository_and_not_for_an_export(
    github, toy_runtime, reprobot, settings, export
):
    github.gists[GIST] = {"a.py": SCRIPT}
    samples.add_repo(github, config=TOY_CONFIG).open_issue(TITLE, BODY)
    settings(**github.token_settings("ana"))
    offline = reprobot("sweep", export([{"number": 1, "title": TITLE, "body": BODY}]), "--json").rows[1]
    assert (offline["script"], offline["diagnosis"], github.requests) == (None, None, [])
    assert reprobot("sweep", "acme/tensors", "--json").rows[1]["script"] == SCRIPT


@pytest.mark.parametrize("fault", ["limited", "deleted"])
def test_handle_keeps_a_verdict_whose_gist_cannot_be_fetched(github, toy_runtime, handle, fault):  # noqa: F811
    github.gists[GIST] = {"a.py": SCRIPT}
    issue = samples.add_repo(github, config=TOY_CONFIG).open_issue(TITLE, BODY)
    handle()
    told = issue.bot_comments
    vars(github).update({"limited": {"anonymous_requests": 60}, "deleted": {"gists": {}}}[fault])
    issue.comment("Any news?", "reporter")
    done = handle()
    assert "**Reproduced" in told[0] and issue.bot_comments == told
    assert done.code == 1 and "could not be fetched" in done.err
