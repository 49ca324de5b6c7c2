"""`setup`, `init`, `check-config --repo`, `backup` and `restore`."""

import html
import json
import os
import re
import subprocess
import sys
from urllib.parse import parse_qs, urlsplit

import httpx
import pytest

from bot.cli import main
from bot.github.doctor import check_credentials
from bot.reports.forms import parse_form
from bot.settings import Settings, load_settings
from tests.support import samples
from tests.support.github import app_key_pem
from tests.support.github_routes import Answer, route
from tests.support.github_state import APP_ID
from tests.support.postgres import programs


@route("POST", "/app-manifests/(?P<code>[^/]+)/conversions", auth=None)
def convert_manifest(request, code):
    if code != "the-code":
        return Answer(404, "Not Found")
    secrets = {
        "pem": app_key_pem(),
        "webhook_secret": request.github.app.hook["secret"],
        "owner": request.github.app.owner,
        "client_id": "Iv1.a",
        "client_secret": "client",
    }
    return Answer(201, {"id": APP_ID, "html_url": "https://github.com/apps/reprobot", **secrets})


def reprobot(*words):
    with pytest.raises(SystemExit) as exit:
        main([str(word) for word in words])
    return exit.value.code


@pytest.mark.parametrize(("secret", "flags"), [("hook", []), (None, ["--public"])])
def test_setup_creates_an_app_and_saves_secrets_that_work(github, tmp_path, secret, flags):
    github.app.hook["secret"] = secret
    env_file = tmp_path / ".env"
    env_file.write_text("POSTGRES_PASSWORD=kept\r\nREPROBOT_WEBHOOK_SECRET=old\r\n")
    command = [sys.executable, "-m", "bot", "setup", "--url", "https://bot.example.com/", "--org", "acme"]
    variables = os.environ | {"REPROBOT_GITHUB_URL": github.url}
    with subprocess.Popen(
        command + flags, cwd=tmp_path, env=variables, stdout=subprocess.PIPE, text=True
    ) as setup:
        try:
            link = next(line.strip() for line in setup.stdout if "http://" in line)
            page = httpx.get(link).text
            target, manifest = (
                html.unescape(re.search(f' {name}="(.*?)"', page)[1]) for name in ("action", "value")
            )
            manifest, state = json.loads(manifest), parse_qs(urlsplit(target).query)["state"][0]
            tries = [("the-code", "forged"), ("wrong", state), ("the-code", state)]
            answers = [
                httpx.get(manifest["redirect_url"], params={"code": code, "state": state})
                for code, state in tries
            ]
            assert [answer.status_code for answer in answers] == [403, 502, 200]
            assert setup.wait(60) == 0
            assert "client" not in setup.stdout.read()
        finally:
            setup.kill()

    assert target.startswith(f"{github.url}/organizations/acme/settings/apps/new?")
    assert manifest["hook_attributes"]["url"] == "https://bot.example.com/webhook"
    writable = {name for name, level in manifest["default_permissions"].items() if level != "read"}
    assert writable == {"issues", "pull_requests"}
    assert env_file.stat().st_mode & 0o777 == 0o600
    assert "POSTGRES_PASSWORD=kept" in env_file.read_text()
    saved = Settings(_env_file=env_file)
    assert saved.webhook_secret.get_secret_value() == github.app.hook["secret"]
    assert github.app.hook["secret"] == secret or len(github.app.hook["secret"]) > 40
    assert (manifest["public"], saved.allowed_owners) == ((True, ("acme",)) if flags else (False, ()))
    assert check_credentials(saved) == ("credentials", "ok", "Signed in as reprobot[bot].")
    assert reprobot("setup", "--url", "https://bot.example.com", "--env-file", env_file) == 2


@pytest.mark.parametrize(
    "url",
    [
        *("http://localhost:8000", "http://127.0.0.1", "bot.example.com", "https://a.example/b"),
        *("https://my bot.example", "https://a.example:port", "https://bot", "https://me@a.example"),
    ],
)
def test_setup_refuses_an_address_that_cannot_work(url, tmp_path):
    assert reprobot("setup", "--url", url, "--env-file", tmp_path / ".env") == 2


@pytest.mark.parametrize(
    ("name", "text", "is_written"),
    [
        ("bug-report.md", "", False),
        ("issue.yaml", "options:\n  - Bug\n", False),
        ("idea.yml", "name: Idea", True),
    ],
)
def test_init_adds_no_second_bug_form(tmp_path, capsys, name, text, is_written):
    folder = tmp_path / ".github/ISSUE_TEMPLATE"
    folder.mkdir(parents=True)
    (folder / name).write_text(text)
    assert reprobot("init", tmp_path) == 0
    assert (folder / "bug_report.yml").exists() == is_written == (name not in capsys.readouterr().out)


def test_settings_are_read_from_the_file_that_setup_was_told_to_write(tmp_path, monkeypatch):
    monkeypatch.setenv("REPROBOT_ENV_FILE", str(tmp_path / "app.env"))
    assert reprobot("sign-in") == 2
    (tmp_path / "app.env").write_text("REPROBOT_APP_ID=7\n")
    assert load_settings(Settings).app_id == 7


def test_init_writes_a_config_and_a_form_that_load_and_keeps_what_is_there(tmp_path):
    config = tmp_path / ".github/bot_config.yml"
    assert reprobot("init", tmp_path, "--assignee", "not a login") == 2
    assert reprobot("init", tmp_path, "--runtime", "PyTorch", "--assignee", "ana") == 0
    assert reprobot("check-config", config) == 0
    assert parse_form((tmp_path / ".github/ISSUE_TEMPLATE/bug_report.yml").read_text(), "form")
    assert reprobot("init", tmp_path) == 0
    assert "runtime: pytorch" in config.read_text()


def test_check_config_finds_what_the_repository_no_longer_has(github, tmp_path, monkeypatch, capsys):
    samples.add_repo(github, files={"core/kernels/a.cc": ""})
    for name, value in github.app_settings().items():
        monkeypatch.setenv(f"REPROBOT_{name.upper()}", str(value))
    config = tmp_path / "bot_config.yml"
    config.write_text(
        "routes:\n  ops:\n    paths: [core/kernels, core/old]\n"
        "    assignees: [ana, gone]\n    labels: ['comp:ops', 'comp:opps']\n"
    )
    assert reprobot("check-config", config, "--repo", "acme/tensors", "--json") == 2
    assert sorted(json.loads(capsys.readouterr().out)["faults"]) == [
        f"{config}:3:27: 'core/old' is not in the repository",
        f"{config}:4:22: 'gone' cannot be assigned in this repository",
        f"{config}:5:26: the repository has no label 'comp:opps'. Did you mean 'comp:ops'?",
    ]
    assert reprobot("check-config", config, "--repo", "acme/absent") == 2


def test_a_restored_backup_has_the_results_and_finishes_the_jobs(
    github, repo, make_bot, database_url, request, tmp_path, monkeypatch
):
    bot = make_bot(database_url=database_url, **github.app_settings())
    judged = repo.open_issue(*samples.crash_report())
    bot.settle()
    bot.finish_run(judged, samples.verdict())
    in_flight = repo.open_issue(*samples.vague_report())
    bot.receive(github.take_outbox())

    backup = tmp_path / "backup"
    if database_url.startswith("sqlite"):
        restored_url = f"sqlite:///{tmp_path}/new/reprobot.sqlite"
        monkeypatch.setenv("REPROBOT_DATABASE_URL", database_url)
        assert [reprobot("backup", backup), reprobot("restore", backup)] == [0, 2]
        monkeypatch.setenv("REPROBOT_DATABASE_URL", restored_url)
        assert [reprobot("restore", __file__), reprobot("restore", backup)] == [2, 0]
    else:
        restored_url = request.getfixturevalue("postgres").new_database()
        subprocess.run([programs() / "pg_dump", "--format=custom", "-f", backup, database_url], check=True)
        subprocess.run([programs() / "pg_restore", "--no-owner", "-d", restored_url, backup], check=True)

    restored = make_bot(database_url=restored_url, **github.app_settings())
    assert restored.result(judged) == bot.result(judged)
    restored.settle()
    assert (len(judged.bot_comments), len(in_flight.bot_comments)) == (1, 1)


def test_restore_refuses_while_the_database_is_in_use_even_if_it_was_moved(
    bot, tmp_path, monkeypatch, capsys
):
    home, backup = bot.context.settings.home, tmp_path / "backup"
    monkeypatch.setenv("REPROBOT_HOME", str(home))
    assert [reprobot("backup", backup), reprobot("restore", backup)] == [0, 2]
    for file in list(home.glob("reprobot.sqlite*")):
        if file.suffix.startswith(".sqlite"):
            file.rename(tmp_path / file.name)
    assert reprobot("restore", backup) == 2
    said = " ".join(capsys.readouterr().err.split())
    assert said.count("Stop it first") == 2 and "Move it" not in said
    bot.database.close()
    assert reprobot("restore", backup) == 0
