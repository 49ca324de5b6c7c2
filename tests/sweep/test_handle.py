import json
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.corrections.conftest import main_comment
from tests.support import samples
from tests.sweep.backlogs import TOY_CONFIG, toy_crash

ROOT = Path(__file__).parents[2]
WORKFLOWS = "github-actions[bot]"
AWAITING = "stat:awaiting response"


@pytest.fixture
def handle(github, reprobot, settings, tmp_path):
    """Handles the newest event. Those of our own writes start no workflow."""
    settings(**github.token_settings(WORKFLOWS))

    def handle(*flags, again=False):
        if not again:
            (tmp_path / "event.json").write_text(json.dumps(github.take_outbox()[-1].payload))
        return reprobot("handle", tmp_path / "event.json", *flags)

    return handle


def test_a_question_is_asked_once_and_its_label_comes_off_with_the_answer(github, repo, handle, tmp_path):
    issue = repo.open_issue(*samples.vague_report())
    assert "add-label type:bug" in handle().out
    assert AWAITING in issue.labels and len(issue.assignees) == len(issue.bot_comments) == 1
    github.writes.clear()
    assert handle(again=True).code == 0 and not github.writes

    issue.comment("It happens with float16.", "reporter")
    handle()
    assert AWAITING not in issue.labels and len(issue.bot_comments) == 1
    assert not (tmp_path / "home").exists()


def test_what_another_workflow_did_is_not_ours(repo, handle, advance):
    issue = repo.open_issue(*samples.install_report())
    handle()
    advance(3600)
    issue.label("wontfix", WORKFLOWS)
    issue.label(AWAITING, WORKFLOWS)
    theirs = issue.comment("This issue is stale.\n/label duplicate", WORKFLOWS)
    assert "asks nothing" in handle().err
    issue.edit(title="Still cannot import")
    handle()
    assert {"wontfix", AWAITING} <= set(issue.labels) and "duplicate" not in issue.labels
    assert theirs["body"].startswith("This issue is stale.")


def test_an_old_quiet_still_holds(github, repo, handle, advance):
    issue = repo.open_issue("Hello")
    issue.comment("/quiet", "ana")
    handle()
    advance(30 * 86_400)
    issue.edit(body=samples.install_report()[1])
    github.writes.clear()
    assert handle().code == 0 and not github.writes


def test_a_crash_is_run_without_the_token_and_its_verdict_outlives_later_events(github, toy_runtime, handle):
    repo = samples.add_repo(github, config=TOY_CONFIG)
    issue = repo.open_issue(*toy_crash("import os\nprint(dict(os.environ), flush=True)\ntoy.always()"))
    result = handle("--json").rows[1]
    assert result["repro"]["verdict"] == "reproduced"
    assert "PATH" in result["repro"]["runs"][0]["output"] and "ghp_" not in json.dumps(result)
    [comment] = issue.bot_comments
    assert "Reproduced" in comment and "keep-open" in issue.labels

    issue.comment("/label wontfix", "ana")
    assert "Running" not in handle().err
    assert issue.bot_comments[0] == comment and {"keep-open", "wontfix"} <= set(issue.labels)

    issue.comment("/repro 1.4", "ana")
    assert handle().code == 0
    assert "Queued" in issue.bot_comments[2] and "1.5.0" in issue.bot_comments[0]
    assert len(issue.bot_comments) == 3


def test_a_report_that_also_starts_a_suite_area_gets_its_comment(
    github, toy_runtime, handle, settings, tmp_path
):
    profile = yaml.safe_load((toy_runtime["runtimes"] / "toy.yml").read_text())
    area = {"tests": ["generic.test_matmul"], "symptoms": ["segfault"]}
    (tmp_path / "toy.yml").write_text(yaml.safe_dump(profile | {"suite": {"areas": {"smoke": area}}}))
    settings(runtimes=tmp_path)
    issue = samples.add_repo(github, config="runtime: toy").open_issue(*toy_crash("toy.always()"))
    result = handle("--json").rows[1]
    assert [job["kind"] for job in result["jobs"]] == ["repro", "suite"] and result["settled"]
    [comment] = issue.bot_comments
    assert "Reproduced" in comment and sum("POST" in one and "comments" in one for one in github.writes) == 1

    issue.comment("/repro", "ana")
    assert [job["kind"] for job in handle("--json").rows[1]["jobs"]] == ["repro", "suite"]


def test_a_verdict_stays_when_it_cannot_be_had_again(github, toy_runtime, handle, settings, tmp_path):
    repo = samples.add_repo(github, config=TOY_CONFIG.replace("{", "{automatic: maintainers, "))
    issue = repo.open_issue(*toy_crash("toy.always()"))
    issue.comment("/repro 1.5", "ana")
    handle()
    before = issue.bot_comments
    assert "Reproduced" in before[-1]
    issue.edit(title="Segmentation fault, still")
    assert handle().code == 0 and issue.bot_comments == before

    repo.push(".github/bot_config.yml", TOY_CONFIG)
    settings(wheel_folder=tmp_path / "gone", cache=tmp_path / "cache")
    issue.edit(title="Segmentation fault, even now")
    outcome = handle()
    assert outcome.code == 1 and "left as it is" in outcome.err and issue.bot_comments == before


def test_a_pull_request_gets_its_size(repo, handle):
    pull = repo.open_pull("A change", ["README.md"])
    assert handle().code == 0 and pull.labels == ["size:XS"]


def test_dry_runs(github, repo, handle, monkeypatch):
    repo.open_issue("::error::$(reboot)", samples.crash_report()[1])
    outcome = handle("--dry-run", "--no-run")
    assert "would do" in outcome.out and "reboot" not in outcome.out + outcome.err and not github.writes

    monkeypatch.delenv("REPROBOT_GITHUB_TOKEN")
    github.requests.clear()
    assert "add-label type:bug" in handle("--no-run", again=True).out and not github.requests


@pytest.mark.parametrize(("content", "cause"), [("{", "not a GitHub event"), ("{}", "no 'repository'")])
def test_a_file_that_is_no_event(reprobot, tmp_path, content, cause):
    (tmp_path / "event.json").write_text(content)
    outcome = reprobot("handle", tmp_path / "event.json")
    assert outcome.code == 2 and cause in outcome.err


def action_steps():
    return yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"]


def test_no_expression_stands_in_the_actions_scripts():
    scripts = [step["run"] for step in action_steps() if "run" in step]
    assert scripts and not any("${{" in script for script in scripts)


@pytest.mark.parametrize(
    ("dry_run", "run", "printed"),
    [
        ("false", "true", "handle e.json"),
        ("True", "false", "handle e.json --dry-run --no-run"),
        ("ye", "true", ""),
    ],
)
def test_the_actions_inputs_become_flags(tmp_path, dry_run, run, printed):
    (tmp_path / "reprobot/bin").mkdir(parents=True)
    (tmp_path / "reprobot/bin/reprobot").symlink_to("/bin/echo")
    done = subprocess.run(
        ["bash", "--norc", "-eo", "pipefail", "-c", action_steps()[-1]["run"]],
        env={"DRY_RUN": dry_run, "RUN": run, "GITHUB_EVENT_PATH": "e.json", "RUNNER_TOOL_CACHE": tmp_path},
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert (done.stdout.strip(), done.returncode) == (printed, 0 if printed else 2)


def test_the_action_uses_no_other_that_would_have_to_be_pinned():
    assert all("run" in step and "uses" not in step for step in action_steps())


def test_the_action_installs_itself_with_the_runners_python_3_11(tmp_path):
    for version in ("3.10.9", "3.11.4", "3.12.1"):
        python = tmp_path / f"tools/Python/{version}/x64/bin/python3"
        python.parent.mkdir(parents=True)
        python.write_text(f"#!/bin/sh\necho {version} $@; mkdir -p $3/bin; ln -s /bin/echo $3/bin/pip")
        python.chmod(0o755)
    script = next(step["run"] for step in action_steps() if step["name"] == "Install Reprobot")
    variables = {"RUNNER_TOOL_CACHE": tmp_path / "tools", "GITHUB_ACTION_PATH": "/action", "PATH": "/usr/bin"}
    printed = subprocess.check_output(["bash", "-ec", script], env=variables, cwd=tmp_path, text=True)
    assert printed.splitlines() == [
        "3.11.4 -m venv reprobot",
        "install --quiet --constraint /action/constraints.txt /action",
    ]


def test_the_actions_cache_fits_a_runners_disk():
    """Eviction follows an install, so two more releases and Reprobot itself need room beside the cap."""
    steps = [step["env"] for step in action_steps() if "REPROBOT_GITHUB_TOKEN" in step.get("env", {})]
    caps = [float(variables["REPROBOT_CACHE_GB"].split("'")[1]) for variables in steps]
    assert len(caps) == 2 and max(caps) + 2 * 3 + 1 <= 14


def test_the_workflows_lose_no_waiting_command_and_keep_the_blocked_event_apart():
    workflows = {path.stem: yaml.safe_load(path.read_text()) for path in ROOT.glob("examples/*.yml")}
    assert {name: set(workflow[True]) for name, workflow in workflows.items()} == {  # YAML reads `on` as true
        "reprobot": {"issues", "issue_comment"},
        "reprobot-pull-requests": {"pull_request_target"},
    }
    assert {workflow["jobs"]["triage"]["concurrency"]["queue"] for workflow in workflows.values()} == {"max"}


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_the_workflow_and_the_action_pass_actionlint(tmp_path):
    """actionlint reads an action only as far as a workflow uses it, so its steps are checked as a workflow too."""
    workflows = tmp_path / ".github/workflows"
    workflows.mkdir(parents=True)
    (tmp_path / ".git").mkdir()
    shutil.copy(ROOT / "action.yml", tmp_path)
    for path in ROOT.glob("examples/*.yml"):
        example = path.read_text()
        (workflows / path.name).write_text(example)
        (workflows / f"local-{path.name}").write_text(example.replace("OWNER/reprobot@COMMIT", "./"))
    inputs = {
        name: {"type": "string"} for name in yaml.safe_load((ROOT / "action.yml").read_text())["inputs"]
    }
    job = {"runs-on": "ubuntu-24.04", "steps": action_steps()}
    (workflows / "steps.yml").write_text(
        yaml.safe_dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"steps": job}})
    )
    newer = ["-ignore", 'unexpected key "queue" for "concurrency"']  # than actionlint 1.7.12
    done = subprocess.run(["actionlint", *newer], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_no_gpu_run_is_promised(github, toy_runtime, handle):
    title, body = toy_crash("toy.add(1, 2)")
    issue = samples.add_repo(github, config=TOY_CONFIG).open_issue(f"{title} on the GPU", body)
    handle()
    assert not issue.bot_comments
    issue.comment("/repro", "ana")
    handle()
    assert "needs a GPU" in main_comment(issue) and "approve" not in main_comment(issue)


def test_a_false_404_drops_no_event_and_a_second_copy_of_our_comment_is_deleted(github, repo, handle):
    issue = repo.open_issue(*samples.vague_report())
    github.fail("GET .*/issues/1$", status=404)
    assert handle().code == 0
    issue.comment(issue.bot_comments[0], WORKFLOWS)
    issue.comment("/help", "ana")
    handle()
    assert [body.split()[1].split(":")[1] for body in issue.bot_comments] == ["main", "reply"]
