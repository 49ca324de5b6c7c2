"""Reprobot against GitHub's OpenAPI description. The `github` fixture checks every other test's traffic too."""

import pytest

from bot.github.account import Account
from bot.github.shapes import CommentData, EventData, IssueData, Payload, RepositoryData
from bot.settings import Settings
from tests.support.github import FakeGitHub
from tests.support.github_spec import (
    body_schema,
    description,
    faults_of_delivery,
    faults_of_exchange,
    resolve,
)

ISSUE = "/repos/acme/tensors/issues/1"


@pytest.mark.parametrize(
    ("exchange", "fault"),
    [
        (("GET", f"{ISSUE}/history", {}, {}, 200, []), "GitHub has no GET"),
        (
            ("GET", f"{ISSUE}/events", {"since": "2026-01-01T00:00:00Z"}, {}, 200, []),
            "'since' was unexpected",
        ),
        (("GET", f"{ISSUE}/comments", {"since": "yesterday"}, {}, 200, []), "date-time"),
        (("POST", f"{ISSUE}/comments", {}, {}, 201, {}), '"body" is a required'),
        (("POST", f"{ISSUE}/comments", {}, {"body": "Hi"}, 200, {}), "does not answer 200"),
        (("GET", ISSUE, {}, {}, 200, {"number": "1"}), "at /number"),
        (("GET", ISSUE, {}, {}, 200, {"reviewers": []}), "'reviewers' was unexpected"),
    ],
)
def test_what_github_does_not_describe_is_found(exchange, fault):
    (found,) = faults_of_exchange(*exchange)
    assert fault in found


def test_a_checked_fake_fails_the_test_that_sends_it_such_a_request():
    with pytest.raises(AssertionError, match="'colour' was unexpected"), FakeGitHub(checked=True) as github:
        Account(Settings(**github.token_settings("ana"))).client(None).get("/user", colour="red")


def test_an_invented_webhook_is_found():
    assert faults_of_delivery("issues", {"action": "synchronize"}) == ["GitHub sends no issues-synchronize"]


def examples(schema, key=""):
    """Values that the schema allows: the first is the plainest, and each other differs from it in one place."""
    schema = resolve(schema)
    if choices := schema.get("oneOf") or schema.get("anyOf"):
        values = [value for choice in choices for value in examples(choice, key)]
    elif "enum" in schema:
        values = sorted(schema["enum"], key=lambda value: value is None)
    elif schema.get("type") == "array":
        values = [[], *([item] for item in examples(schema.get("items", {})))]
    elif "properties" in schema:
        each = {name: examples(value, name) for name, value in schema["properties"].items() if name in READ}
        plain = {name: each[name][0] for name in schema.get("required", ()) if name in each}
        values = [plain, *(plain | {name: value} for name in each for value in each[name])]
    else:
        text = "2026-01-01T00:00:00Z" if key.endswith("_at") else "open" if key == "state" else "acme/tensors"
        values = [{"string": text, "integer": 1, "number": 1, "boolean": False}.get(schema.get("type"), {})]
    return [*values, None] if schema.get("nullable") else values


def keys_of(model):
    schema = model.model_json_schema()
    return {key for part in (schema, *schema.get("$defs", {}).values()) for key in part["properties"]}


READ = keys_of(Payload) | keys_of(EventData)


@pytest.mark.parametrize(
    ("name", "model"),
    [
        ("full-repository", RepositoryData),
        ("issue", IssueData),
        ("pull-request", IssueData),
        ("issue-comment", CommentData),
        ("issue-event-for-issue", EventData),
    ],
)
def test_every_answer_that_github_may_give_can_be_read(name, model):
    for value in examples({"$ref": f"#/components/schemas/{name}"}):
        model.model_validate(value)


@pytest.mark.parametrize(
    "event", ["issues", "issue_comment", "pull_request", "push", "label", "repository", "installation"]
)
def test_every_webhook_that_github_may_send_can_be_read(event):
    described = [one["post"] for one in description()["x-webhooks"].values()]
    names = {event, f"{event}_repositories"}
    bodies = [one["requestBody"] for one in described if one["x-github"]["subcategory"] in names]
    assert bodies
    for body in bodies:
        for value in examples(body_schema(body)):
            Payload.model_validate(value)
