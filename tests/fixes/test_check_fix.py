"""`check-fix`, `check-release` and the action's step."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from bot.builds.pythons import site_packages
from bot.reports.closing import closed_by
from tests.repro import toy
from tests.repro.toy import CRASHES, REFUSES
from tests.sweep.backlogs import toy_crash


@pytest.fixture
def check(project, repo, reprobot):
    def check(source, *words, code="toy.reshape(-1)"):
        issue = repo.open_issue(*toy_crash(code, "Segmentation fault\n::error::@everyone"))
        pull = repo.open_pull("A fix", ["toy.py"], body=f"Closes #{issue.number}")
        build = ["--python", source] if isinstance(source, Path) else ["--wheel", project.build(source)]
        return reprobot(
            "check-fix", *build, f"https://github.com/acme/tensors/pull/{pull.number}/files", *words
        )

    return check


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("Fixes #1, closes: #2 and RESOLVED Acme/Tensors#3\r\nfix GH-4", (1, 2, 3, 4)),
        ("fixed https://github.com/acme/tensors/issues/5#issuecomment-9, fixes #5", (5,)),
        ("Fixes #1, #2. See #3. Prefixes #4. Fixes other/repo#5. Fixes #6th", (1,)),
        ("<!-- Fixes #1 -->\n`fixes #2`\n```\nfixes #3\n```", ()),
    ],
)
def test_closing_keywords(text, numbers):
    assert closed_by("acme/tensors", text) == numbers


@pytest.mark.parametrize(
    ("source", "code", "why"),
    [
        ("", "toy.reshape(-1)", "not judged"),  # the function is gone
        ("raise OSError", "toy.reshape(-1)", "not judged"),
        (REFUSES, "toy.add(1, 2)", "a clean run proves nothing"),
    ],
)
def test_a_fix_that_was_not_judged_is_no_pass(check, tmp_path, source, code, why):
    done = check(source, "--summary", tmp_path / "summary.md", code=code)
    summary = (tmp_path / "summary.md").read_text()
    assert (done.code, why in done.out, "| #1 | **Not judged** |" in summary) == (125, True, True)
    assert "everyone" not in done.out + done.err + summary


def test_a_fault_of_the_nightly_alone_is_looked_for_there(project, check):
    for release in ("1.4.0", "1.5.0"):  # the reported one too
        project.publish(release, REFUSES)
    nightly = project.nightly(0, CRASHES)
    done = check(REFUSES, "--json")
    assert (done.code, nightly in json.loads(done.out)["evidence"]) == (0, True)


def test_in_a_workflow_the_event_names_the_pull_request_and_the_worst_result_decides(
    project, repo, reprobot, github, monkeypatch, tmp_path
):
    for code in ("toy.reshape(-1)", "toy.always()"):
        repo.open_issue(*toy_crash(code))
    repo.open_issue("A typo in the manual", "It says teh.")
    pull = repo.open_pull("Fix #1", ["toy.py"], body="Fixes #3, fixes #99")
    pull.commits = ["Check more\n\nFixes #2"]
    (tmp_path / "event.json").write_text(json.dumps(github.take_outbox()[-1].payload))
    monkeypatch.setenv("GITHUB_EVENT_PATH", str(tmp_path / "event.json"))
    done = reprobot("check-fix", "--wheel", project.build(REFUSES), "--json")
    results = {row["issue"]: row["result"] for row in map(json.loads, done.out.splitlines())}
    assert (done.code, results) == (
        1,
        {"#1": "passes", "#2": "fails", "#3": "not-judged", "#99": "not-judged"},
    )


def test_a_pull_request_that_fixes_nothing_passes_and_an_outage_is_no_failing_bug(project, repo, reprobot):
    pull, wheel = repo.open_pull("Tidy up", ["toy.py"]), project.build(REFUSES)
    done = reprobot("check-fix", "--wheel", wheel, "--repository", repo.full_name, pull.number)
    assert (done.code, "Nothing was checked" in done.err) == (0, True)
    assert reprobot("check-fix", "--wheel", wheel, "acme/hidden#1").code == 125


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["check-fix", "1"], "either --wheel or --python"),
        (["check-fix", "--python", sys.executable], "Name the pull request"),
        (["check-fix", "--python", sys.executable, "1"], "--repository"),
        (["check-fix", "--python", sys.executable, "one"], "neither a file nor"),
        (["check-fix", "--python", sys.executable, "acme/tensors#9"], "no pull request or issue 9"),
        (["check-release", "--python", sys.executable], "no fixed report"),
    ],
)
def test_bad_usage(project, repo, reprobot, words, message):
    done = reprobot(*words)
    assert (done.code, message in done.err) == (2, True)


def test_nothing_of_an_environment_runs_outside_the_sandbox_or_with_more_rights_than_a_script(
    check, tmp_path
):
    environment, checkout, canary = tmp_path / "venv", tmp_path / "checkout", tmp_path / "canary"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
    (checkout / "toy").mkdir(parents=True)
    no_namespaces = "assert libc.unshare(0) != 0\n"
    (checkout / "toy/__init__.py").write_text(toy.COMMON + no_namespaces + REFUSES)
    (site_packages(environment) / "toy.pth").write_text(
        f"{checkout}\nimport os; os.system('touch {canary}')\n"
    )
    assert (check(environment).code, canary.exists()) == (0, False)


@pytest.mark.parametrize(
    ("wheel", "unjudged", "status", "expected"),
    [
        ("dist/*.whl", "fail", 125, 125),
        ("dist/*.whl", "Warn", 125, 0),
        ("dist/*.whl", "warn", 1, 1),
        ("*.whl", "fail", 0, 2),
    ],
)
def test_the_actions_step(tmp_path, wheel, unjudged, status, expected):
    steps = yaml.safe_load((Path(__file__).parents[2] / "action.yml").read_text())["runs"]["steps"]
    script = next(step["run"] for step in steps if step["name"] == "Check the fix")
    for folder in ("reprobot/bin", "my work/dist"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "my work/dist/toy.whl").touch()
    (tmp_path / "reprobot/bin/reprobot").write_text(f'#!/bin/sh\necho "$1|$2|$3"; exit {status}')
    (tmp_path / "reprobot/bin/reprobot").chmod(0o755)
    variables = {
        "WHEEL": wheel,
        "UNJUDGED": unjudged,
        "GITHUB_WORKSPACE": tmp_path / "my work",
        "PATH": os.defpath,
    }
    command = ["bash", "--norc", "-eo", "pipefail", "-c", script]
    done = subprocess.run(command, env=variables, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == expected
    assert (f"check-fix|--wheel|{tmp_path}/my work/dist/toy.whl" in done.stdout) == (expected != 2)
    assert ("::warning::" in done.stdout) == (expected == 0)


def test_an_issue_that_is_linked_in_the_sidebar_is_checked_and_a_pull_request_is_not(
    project, repo, reprobot, github
):
    issue, earlier = repo.open_issue(*toy_crash("toy.always()")), repo.open_pull("A first try", ["toy.py"])
    foreign = github.add_repo("acme/layers").open_issue("Another project's")
    pull = repo.open_pull("A fix", ["toy.py"], body=f"Closes #{earlier.number}", sidebar=(issue, foreign))
    done = reprobot("check-fix", "--wheel", project.build(REFUSES), f"acme/tensors#{pull.number}", "--json")
    assert (done.code, [json.loads(line)["issue"] for line in done.out.splitlines()]) == (1, ["#1"])
    github.fail("/graphql", status=403)
    assert reprobot("check-fix", "--wheel", project.build(REFUSES), f"acme/tensors#{pull.number}").code == 125


def test_a_gist_that_github_holds_back_is_not_called_a_missing_script(project, repo, reprobot, github):
    github.fail("/gists/")
    repo.open_issue("It segfaults", f"https://gist.github.com/rita/{'0' * 32}")
    done = reprobot("check-fix", "--wheel", project.build(REFUSES), "acme/tensors#1")
    assert done.code == 125 and "did not hand it over" in done.out
