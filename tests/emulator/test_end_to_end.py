"""The main path against a GitHub that we did not write, with a real crash on real wheels."""

import base64
import json
import subprocess
from pathlib import Path

import httpx
import pytest

from tests.support import samples
from tests.support.github import app_key_pem
from tests.support.processes import SECRET, Service, free_port, wait_for

CONFIG = "assignees: [ana]\nrepro: {nightly: false, bisect: false, minimize: false}\n"
REPO = "/repos/acme/tensors"


def seed(webhook_url):
    app = {
        "app_id": 42,
        "slug": "reprobot",
        "name": "Reprobot",
        "private_key": app_key_pem(),
        "permissions": {"issues": "write", "pull_requests": "write", "contents": "read", "metadata": "read"},
        "events": ["issues", "issue_comment", "pull_request"],
        "webhook_url": webhook_url,
        "webhook_secret": SECRET,
        "installations": [{"installation_id": 7, "account": "acme", "repository_selection": "all"}],
    }
    logins = ("acme", "ana", "reporter")
    return {
        "tokens": {login: {"login": login, "scopes": ["repo"]} for login in logins},
        "github": {
            "users": [{"login": login} for login in logins],
            "repos": [{"owner": "acme", "name": "tensors", "auto_init": True}],
            "apps": [app],
        },
    }


@pytest.fixture
def service_port():
    return free_port()


@pytest.fixture
def emulator(tmp_path, service_port):
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    options = {"service": "github", "hostname": "127.0.0.1", "port": port, "baseUrl": url}
    file = tmp_path / "emulator.json"
    file.write_text(json.dumps(options | {"seed": seed(f"http://127.0.0.1:{service_port}/webhook")}))
    with subprocess.Popen(
        ["node", Path(__file__).with_name("start.js"), file], stdout=subprocess.PIPE
    ) as node:
        try:
            assert b"ready\n" in node.stdout, "the emulator did not start; script/test installs it"
            hooks = {"response": [httpx.Response.raise_for_status]}
            with httpx.Client(
                base_url=url, headers={"Authorization": "Bearer acme"}, event_hooks=hooks
            ) as client:
                yield client
        finally:
            node.kill()


def test_an_opened_issue_gets_labels_an_assignee_and_a_comment_with_a_real_crash(
    tmp_path, emulator, service_port
):
    content = base64.b64encode(CONFIG.encode()).decode()
    emulator.put(
        f"{REPO}/contents/.github/bot_config.yml", json={"message": "Add a config", "content": content}
    )
    emulator.put(f"{REPO}/collaborators/ana", json={"permission": "push"})
    for name in ("type:bug", "TF 2.17"):
        emulator.post(f"{REPO}/labels", json={"name": name, "color": "ededed"})
    app = {"github_url": emulator.base_url, "app_id": 42, "private_key": app_key_pem()}

    with Service(tmp_path / "home", port=service_port, **app) as service:
        title, body = samples.crash_report()
        emulator.post(
            f"{REPO}/issues",
            json={"title": title, "body": body},
            headers={"Authorization": "Bearer reporter"},
        )

        def settled():
            result = service.result("acme/tensors", 1)
            return result and result["settled"] and result

        result = wait_for(settled, 500)

    issue = emulator.get(f"{REPO}/issues/1").json()
    (comment,) = emulator.get(f"{REPO}/issues/1/comments").json()
    assert {"type:bug", "TF 2.17"} <= {label["name"] for label in issue["labels"]}
    assert [person["login"] for person in issue["assignees"]] == ["ana"]
    assert comment["user"]["login"] == "reprobot[bot]"
    assert "2.17.0" in comment["body"]
    assert "Check failed: dtype() == expected_dtype" in result["repro"]["runs"][0]["output"]
    assert result["repro"]["comment"].strip() in comment["body"]
    assert (result["repro"]["runs"][0]["version"], result["repro"]["runs"][0]["outcome"]) == (
        "2.17.0",
        "abort",
    )
