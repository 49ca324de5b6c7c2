"""Checks requests, answers and webhooks against GitHub's OpenAPI description.

A request must fit it wholly. The fake may leave keys out, since Reprobot reads few, but it may invent none.
Only the operations that are met are compiled. GraphQL, OAuth and the bodies of errors are not checked.
"""

import json
import re
from functools import cache
from pathlib import Path

from jsonschema_rs import Draft7Validator

FILE = Path(__file__).parents[1] / "emulator/node_modules/@octokit/openapi/generated/api.github.com.json"
_NOT_REST = re.compile(r"/graphql|/login/oauth/.*|/(user-attachments|[^/]+/[^/]+)/files/\d+/[^/]+")
_CURSOR = "after"  # GitHub puts it in an issue list's links, and does not describe it


@cache
def description():
    assert FILE.exists(), "GitHub's OpenAPI description is missing; script/test installs it"
    return json.loads(FILE.read_bytes())


def resolve(part):
    while "$ref" in part:
        _, _, kind, name = part["$ref"].split("/")
        part = description()["components"][kind][name]
    if "allOf" in part:
        parts = [resolve(one) for one in part["allOf"]]
        return {
            "type": "object",
            "nullable": part.get("nullable", False),
            "properties": {key: value for one in parts for key, value in one.get("properties", {}).items()},
            "required": [key for one in parts for key in one.get("required", ())],
        }
    return part


def _json_schema(schema, whole):
    """From OpenAPI 3.0's dialect, and closed to keys that it does not name."""
    schema = resolve(schema)
    kept = ("type", "enum", "maxLength", "minItems", "maxItems", *(["required"] if whole else []))
    result = {key: schema[key] for key in kept if key in schema}
    if schema.get("format") == "date-time":
        result["format"] = "date-time"
    if "items" in schema:
        result["items"] = _json_schema(schema["items"], whole)
    if choices := schema.get("oneOf") or schema.get("anyOf"):
        result["anyOf"] = [_json_schema(choice, whole) for choice in choices]
    if properties := schema.get("properties"):
        result["properties"] = {key: _json_schema(value, whole) for key, value in properties.items()}
        result["additionalProperties"] = bool(schema.get("additionalProperties"))
    return {"anyOf": [{"type": "null"}, result]} if schema.get("nullable") else result


def body_schema(holder):
    return resolve(holder).get("content", {}).get("application/json", {}).get("schema")


@cache
def _templates(method):
    """The one with the fewest variables comes first, since `/issues/comments` would fit `/issues/{number}`."""
    paths = [path for path, operations in description()["paths"].items() if method in operations]
    return [(path, path.split("/")) for path in sorted(paths, key=lambda path: path.count("{"))]


def _template_of(method, path):
    path = re.sub(
        r"^/repositories/\d+", "/repos/owner/repo", path
    )  # undescribed, but GitHub's redirects use it
    parts = re.sub(r"^(/repos/[^/]+/[^/]+/contents)/.*", r"\1/path", path).split("/")
    for template, wanted in _templates(method):
        if len(wanted) == len(parts) and all(
            a == b or a[:1] == "{" for a, b in zip(wanted, parts, strict=True)
        ):
            return template
    return None


class _Operation:
    def __init__(self, described):
        parameters = [resolve(one) for one in described.get("parameters", ())]
        named = {one["name"]: one["schema"] for one in parameters if one["in"] == "query"}
        self.numbers = {name for name, schema in named.items() if resolve(schema).get("type") == "integer"}
        self.query = _validator({"properties": named | {_CURSOR: {}}}, whole=True)
        body = described.get("requestBody", {})
        self.needs_body = body.get("required", False)
        self.body = _validator(body_schema(body), whole=True)
        self.answers = {
            int(status): _validator(body_schema(answer), whole=False)
            for status, answer in described["responses"].items()
            if status.startswith("2")
        }


def _validator(schema, whole):
    return Draft7Validator(_json_schema(schema or {"enum": [None]}, whole), validate_formats=True)


@cache
def _operation(method, template):
    return _Operation(description()["paths"][template][method])


@cache
def _webhook(name):
    described = description()["x-webhooks"].get(name)
    return described and _validator(body_schema(described["post"]["requestBody"]), whole=False)


def _faults(what, validator, value):
    return [
        f"{what} at /{'/'.join(map(str, error.instance_path))}: {error.message[:600]}"
        for error in validator.iter_errors(value)
    ]


def faults_of_exchange(method, path, query, body, status, answer):
    """An error's body is not checked, nor whether it is listed: the description names few."""
    if _NOT_REST.fullmatch(path):
        return []
    template = _template_of(method.lower(), path)
    if template is None:
        return [f"GitHub has no {method} {path}"]
    operation, name = _operation(method.lower(), template), f"{method} {template}"
    query = {key: int(value) if key in operation.numbers else value for key, value in query.items()}
    faults = _faults(f"the query of {name}", operation.query, query)
    if body or operation.needs_body:
        faults += _faults(f"the body of {name}", operation.body, body)
    if status in operation.answers:
        faults += _faults(f"the answer to {name}", operation.answers[status], answer)
    elif status < 300:
        faults.append(f"GitHub does not answer {status} to {name}")
    return faults


def faults_of_delivery(event, payload):
    name = "-".join(filter(None, [event, payload.get("action")])).replace("_", "-")
    validator = _webhook(name)
    return _faults(f"the webhook {name}", validator, payload) if validator else [f"GitHub sends no {name}"]
