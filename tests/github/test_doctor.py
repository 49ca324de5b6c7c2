"""`reprobot doctor --repo`."""

import json
import re

import pytest

from tests.support import samples
from tests.support.github_state import WORKFLOWS, timestamp
from tests.sweep.conftest import reprobot, settings  # noqa: F401 (fixtures)


def attempt(status_code):
    told = "OK" if status_code < 300 else f"Invalid HTTP Response: {status_code}"
    return {"id": 1, "guid": "a", "delivered_at": timestamp(), "status_code": status_code, "status": told}


@pytest.fixture
def doctor(github, repo, reprobot, settings):  # noqa: F811
    """Returns the exit code, and the checks that are not ok. Every use shows that nothing is written."""
    repo.open_issue(*samples.vague_report()).comment("Me too", "fan")
    repo.open_pull("Fix", ["a.cc"])
    repo.hooks.append({"id": 1, "active": True, "events": github.app.events, "config": github.app.hook})
    github.delivered.append(attempt(202))
    settings(public_url="https://bot.example.com", webhook_secret="hook")

    def doctor(login=None, name=repo.full_name, **more):
        settings(**(github.token_settings(login) if login else github.app_settings()) | more)
        github.outbox.clear()
        done = reprobot("doctor", "--repo", name, "--json")
        sent = {line for line in github.requests if not line.startswith("GET ")}
        assert sent <= {"POST /app/installations/5/access_tokens", "POST /graphql"}
        assert not (github.writes or github.outbox)
        checks = map(json.loads, done.out.splitlines())
        found = {one["check"]: f"{one['status']}: {one['detail']}" for one in checks if one["status"] != "ok"}
        return done.code, found

    return doctor


def test_a_sound_app_passes_and_has_made_each_kind_of_read_that_triage_makes(
    github, doctor, make_bot, tmp_path
):
    def kinds():
        words = (line.replace("/issues/2", "/issues/1").split("/") for line in github.requests)
        return {"/".join(parts[:5] + parts[6:7]) for parts in words if parts[0] == "GET "}

    deliveries = github.take_outbox()
    github.app.granted["contents"] = "write"
    assert doctor() == (0, {})
    assert not (tmp_path / "home").exists()
    checked = kinds()
    bot = make_bot(**github.app_settings())
    bot.receive(deliveries)
    bot.settle()
    assert kinds() == checked


@pytest.mark.parametrize(
    ("spoil", "check", "words"),
    [
        (
            lambda github: github.app.granted.update(issues="read"),
            "permissions",
            "failed: .*accept the change",
        ),
        (lambda github: github.app.granted.pop("contents"), "config", "failed: .*needs `contents: read`"),
        (lambda github: github.app.granted.pop("pull_requests"), "pulls", "failed: .*`pull_requests: read`"),
        (lambda github: None, "transfers", "note: .*`contents: write`"),
        (lambda github: github.app.granted.pop("members"), "permissions", "note: .*ask a team"),
        (lambda github: github.app.events.remove("issue_comment"), "events", "failed: .*issue_comment. Subs"),
        (
            lambda github: github.app.hook.update(url="https://old.example/webhook"),
            "webhook",
            "failed: .*Change",
        ),
        (lambda github: github.app.hook.pop("secret"), "webhook", "failed: .*no secret"),
        (lambda github: github.delivered.append(attempt(401)), "deliveries", "failed: 1 of .*WEBHOOK_SECRET"),
        (lambda github: github.delivered.insert(0, attempt(502)), "deliveries", "note: .*Later ones"),
        (lambda github: github.delivered.clear(), "deliveries", "note: .*none"),
        (
            lambda github: vars(github.app).update(suspended_at=timestamp()),
            "repository",
            "failed: .*suspended",
        ),
        (
            lambda github: vars(github.repos[0]).update(installation_id=6),
            "repository",
            "failed: .*not installed",
        ),
        (lambda github: vars(github.repos[0]).update(archived=True), "repository", "failed: .*Unarchive"),
        (lambda github: github.app.owner.update(type="User"), "owners", "note: .*only acme can sign in"),
        (lambda github: github.app.owner.update(login="vendor"), "owners", "note: .*ALLOWED_OWNERS"),
        (lambda github: github.repos[0].push(".github/bot_config.yml", "assignees: ["), "config", "failed: "),
        (lambda github: github.repos[0].issues.clear(), "issues", "note: Not tried"),
        (lambda github: github.fail("/labels"), "repository", "failed: .*502"),
        (lambda github: github.fail("/labels", status=429), "repository", "failed: .*again after .* UTC"),
    ],
)
def test_each_fault_is_named_with_its_cure(github, doctor, spoil, check, words):
    spoil(github)
    code, found = doctor()
    assert re.match(words, found[check])
    assert code == words.startswith("failed")


def test_an_owner_who_is_not_allowed_is_told(doctor):
    assert "Add acme to REPROBOT_ALLOWED_OWNERS" in doctor(allowed_owners="other")[1]["owners"]


@pytest.mark.parametrize(
    ("login", "code", "checks"),
    [
        ("admin", 0, {"permissions"}),
        ("ana", 0, {"permissions", "webhook"}),
        (WORKFLOWS, 0, {"permissions", "webhook"}),
        ("tia", 1, {"permissions", "webhook", "roles"}),
    ],
)
def test_a_plain_token_is_checked_as_far_as_github_tells(doctor, login, code, checks):
    ended, found = doctor(login)
    assert (ended, set(found)) == (code, checks)


def test_a_wrong_token_or_name_is_told(doctor):
    assert list(doctor("admin", github_token="wrong")[1]) == ["credentials"]
    assert "Check the name" in doctor("admin", "acme/absent")[1]["repository"]
    assert doctor("admin", "tensors") == (2, {})


def test_the_quota_is_the_one_that_github_states(github, repo, reprobot, settings):  # noqa: F811
    settings(**github.token_settings(WORKFLOWS))
    assert "864 of 1,000 requests" in reprobot("doctor", "--repo", repo.full_name, "--json").out
