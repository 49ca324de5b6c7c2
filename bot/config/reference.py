"""Generates the JSON Schema and the config reference: `python -m bot.config.reference` in a checkout."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bot.config.load import load_config
from bot.config.schema import CONFIG_PATH, Config

SCHEMA_FILE = Path("config/bot_config.schema.json")
REFERENCE_FILE = Path("docs/config-reference.md")

_TYPES = {"string": "text", "integer": "number", "boolean": "true or false"}
_LONGEST_DEFAULT = 60
_HEADING = f"""# Config reference

Every key of `{CONFIG_PATH}`. [Config](config.md) explains how the file is read.
`python -m bot.config.reference` generates this page and `{SCHEMA_FILE}`.

`NAME` is a name of your choice. A list of one item may be written as that item.
Defaults are those of the default runtime; "built in" ones are in `config/defaults.yml` and its profile.
"""


def json_schema() -> dict[str, Any]:
    schema = Config.model_json_schema()
    del schema["required"]  # the defaults supply `runtime`
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **_as_typed(schema),
        "title": CONFIG_PATH,
    }


def _as_typed(schema: Any) -> Any:
    """What an editor should accept: one item for a list, and a bare login for an absence."""
    if not isinstance(schema, dict):
        return schema
    # The model's defaults are not the whole truth, since config/defaults.yml lies over them.
    kept = {key: _as_typed(value) for key, value in schema.items() if key not in {"default", "title"}}
    if kept.get("type") == "array":
        return kept | {"type": ["array", "string"]}
    if kept.get("required") == ["login"]:
        return kept | {"type": ["object", "string"]}
    return kept


def reference() -> str:
    schema = Config.model_json_schema()
    defaults = load_config(None, "defaults").model_dump(mode="json")
    tables: dict[str, list[str]] = {"Top level": []}
    for key, row in _rows(schema, schema["$defs"], "", defaults):
        section, dot, _ = key.partition(".")
        tables.setdefault(f"`{section.removesuffix('[]')}`" if dot else "Top level", []).append(row)
    header = "| Key | Type | Default | Meaning |\n| --- | --- | --- | --- |"
    return "\n".join(
        [_HEADING, *("\n".join([f"## {name}\n", header, *rows, ""]) for name, rows in tables.items())]
    )


def _rows(model: Any, models: dict[str, Any], prefix: str, defaults: Any) -> Iterator[tuple[str, str]]:
    for name, field in model["properties"].items():
        key, default = prefix + name, defaults.get(name, field.get("default"))
        meaning = " ".join(field["description"].split())
        shown = "" if "$ref" in field else _default(default)
        yield key, f"| `{key}` | {_type(field)} | {shown} | {meaning} |"
        for step, inner in (
            ("", field),
            (".NAME", field.get("additionalProperties")),
            ("[]", field.get("items")),
        ):
            if inner and "$ref" in inner:
                inner_model = models[inner["$ref"].rpartition("/")[2]]
                yield from _rows(inner_model, models, f"{key}{step}.", {} if step else default)


def _type(field: Any) -> str:
    if "anyOf" in field:
        return _type(field["anyOf"][0])
    if "$ref" in field:
        return "section"
    if "enum" in field:
        return ", ".join(f"`{value}`" for value in field["enum"])
    if field["type"] == "array":
        return "list"
    if field["type"] == "object":
        keys = field.get("propertyNames", {})
        values = field.get("additionalProperties") or next(iter(field["patternProperties"].values()))
        return f"{_type(values)} by {_type(keys) if 'enum' in keys else 'name'}"
    if "maximum" in field:
        return f"{field['minimum']} to {field['maximum']}"
    return str(field.get("format") or _TYPES[field["type"]])


def _default(value: object) -> str:
    if value in (None, "", [], {}):
        return ""
    text = value if isinstance(value, str) else json.dumps(value)
    return f"`{text}`" if len(text) <= _LONGEST_DEFAULT else "built in"


def generated_files() -> dict[Path, str]:
    return {SCHEMA_FILE: json.dumps(json_schema(), indent=2) + "\n", REFERENCE_FILE: reference()}


if __name__ == "__main__":
    for path, text in generated_files().items():
        path.write_text(text, encoding="utf-8")
