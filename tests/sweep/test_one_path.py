"""The service, `sweep`, `handle` and `repro` read, run and word a report alike."""

import json

import pytest
import yaml

from bot.repro.lab import Lab
from tests.support import samples
from tests.sweep.backlogs import numbered, toy_crash

pytestmark = pytest.mark.usefixtures("toy_runtime")

# A sweep always leaves out these steps.
CONFIG = "runtime: toy\nrepro: {minimize: false, bisect: false, switches: false}\n"
FIELDS = {"Version": "input", "What happens": "textarea", "Show us": "textarea"}
FORM = yaml.safe_dump(
    {
        "name": "Bug",
        "body": [{"type": kind, "attributes": {"label": label}} for label, kind in FIELDS.items()],
    }
)
REPORTS = {
    "reproduced": (*toy_crash("toy.always()", "Segmentation fault in always"), None),
    "fixed": (
        "Segmentation fault on a negative size",
        "### Version\n\n1.4.0\n\n### Show us\n\nIt segfaults, and I will send the code.",
        "Here it is:\n\n```python\nimport toy\ntoy.reshape(-1)\n```",
    ),
    "cannot-run": (*toy_crash("open('weights.bin')", "Loading crashes"), None),
}


def findings(script, repro):
    runs = [(run["version"], run["outcome"], run["signature"]) for run in repro["runs"]]
    return script, repro["verdict"], repro["reason"], runs, repro["comment"]


@pytest.mark.parametrize("verdict", REPORTS)
def test_every_way_in_gives_the_same_script_verdict_and_comment(
    verdict, github, make_bot, reprobot, settings, toy_runtime, tmp_path
):
    title, body, answer = REPORTS[verdict]

    def opened(name):
        repo = samples.add_repo(github, name, CONFIG, {".github/ISSUE_TEMPLATE/bug.yml": FORM})
        issue = repo.open_issue(title, body, by="rita")
        event = github.outbox[-1].payload
        if answer:
            issue.comment(answer, "rita")
        return issue, event

    served, _ = opened("acme/served")
    bot = make_bot(runtimes=toy_runtime["runtimes"], **github.app_settings())
    samples.add_worker(bot)
    bot.settle()
    with Lab(toy_runtime["cache"]) as lab:
        samples.work_off_runs(bot, lab)
    results = [bot.result(served)]

    settings(home=tmp_path / "elsewhere", **github.token_settings("github-actions[bot]"))
    handled, event = opened("acme/handled")
    (tmp_path / "event.json").write_text(json.dumps(event))
    results.append(reprobot("handle", tmp_path / "event.json", "--json").rows[1])

    swept, _ = opened("acme/swept")
    results.append(reprobot("sweep", "acme/swept", "--apply", "--json").rows[1])

    comments = [{"author": {"login": "rita"}, "body": answer}] if answer else []
    listed = {"number": 1, "title": title, "body": body, "author": {"login": "rita"}, "comments": comments}
    for name, text in (("issue.json", json.dumps(listed)), ("config.yml", CONFIG), ("bug.yml", FORM)):
        (tmp_path / name).write_text(text)
    given = (tmp_path / "issue.json", "--config", tmp_path / "config.yml", "--json")
    results.append(reprobot("sweep", *given).rows[1])
    plan = json.loads(reprobot("triage", *given, "--form", tmp_path / "bug.yml").out)
    alone = reprobot("repro", *given, "--form", tmp_path / "bug.yml", "--exit-code")

    expected = findings(plan["script"], json.loads(alone.out))
    assert "import toy" in expected[0] and expected[1] == verdict
    assert alone.code == {"reproduced": 1, "fixed": 0, "cannot-run": 125}[verdict]
    assert [findings(one["script"], one["repro"]) for one in results] == [expected] * 4
    assert served.bot_comments == handled.bot_comments == swept.bot_comments
    assert expected[-1].strip() in served.bot_comments[0]


def test_with_exit_code_a_fault_of_ours_does_not_read_as_the_bug(reprobot, settings, tmp_path):
    script = tmp_path / "crash.py"
    script.write_text("import toy\ntoy.always()")
    settings(cache=script / "cache")
    codes = [reprobot("repro", script, "--runtime", "toy", *flags).code for flags in ([], ["--exit-code"])]
    assert codes == [1, 125]


def test_switches_are_tried_in_the_service_and_when_asked_for_but_not_in_a_sweep(
    github, make_bot, reprobot, export, toy_runtime, monkeypatch
):
    asked = []

    def reproduce(lab, report, profile, options, **callbacks):
        asked.append(options.switches)
        return samples.verdict()

    monkeypatch.setattr(Lab, "reproduce", reproduce)
    report = toy_crash("toy.always()")
    samples.add_repo(github, config="runtime: toy").open_issue(*report)
    bot = make_bot(**github.app_settings())
    bot.settle()
    with Lab(toy_runtime["cache"]) as lab:
        samples.work_off_runs(bot, lab)
    path = export(numbered(report))
    for words in (["repro", "--switches"], ["repro"], ["sweep"]):
        assert reprobot(*words, path, "--runtime", "toy").code == 0
    assert asked == [True, True, False, False]
