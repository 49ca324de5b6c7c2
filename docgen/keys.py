"""Tables of keys, from a JSON Schema."""

import json
from collections.abc import Iterator, Mapping
from types import ModuleType
from typing import Any

from docgen.markdown import Blocks, listed, sentence, table
from docgen.source import comments_in

HEADS = ("Key", "Type", "Default", "Meaning")

_TYPES = {"string": "text", "integer": "whole number", "number": "number", "boolean": "true or false"}
_FORMATS = {"date": "date", "date-time": "time", "path": "path", "regex": "pattern"}
_LONGEST_DEFAULT = 60


def flat_rows(model: Any, *modules: ModuleType) -> Iterator[list[str]]:
    """One object's keys. Where the schema describes none, the comment beside its field in `modules` does."""
    for name, field in model["properties"].items():
        comments = (comments_in(module).get(f"{model['title']}.{name}") for module in modules)
        meaning = sentence(field.get("description", "")) or next(filter(None, comments), "")
        yield [f"`{name}`", type_of(field), default_of(field.get("default")), meaning]


def nested_tables(schema: Any, defaults: Mapping[str, Any], skip: str = "") -> Blocks:
    """Every key of a YAML file by its dotted path, with a table for each section. It does not enter `skip`."""
    tables: dict[str, list[list[str]]] = {"Top level": []}
    for key, row in _nested_rows(schema, schema["$defs"], "", defaults):
        section, dot, _ = key.partition(".")
        if not (dot and section == skip):
            tables.setdefault(f"`{section.removesuffix('[]')}`" if dot else "Top level", []).append(row)
    for name, rows in tables.items():
        yield from (f"## {name}", table(HEADS, rows))


def _nested_rows(model: Any, models: Any, prefix: str, defaults: Any) -> Iterator[tuple[str, list[str]]]:
    for name, field in model["properties"].items():
        key, default = prefix + name, defaults.get(name, field.get("default"))
        shape = _without_null(field)
        steps = {"": shape, ".NAME": _values_of(shape), "[]": shape.get("items", {})}
        step = next((step for step, inner in steps.items() if "$ref" in inner), None)
        inner = None if step is None else models[_name_of(steps[step])]
        meaning = field.get("description") or (inner or {}).get("description", "")
        shown = "" if step == "" else default_of(default)
        yield key, [f"`{key}`", type_of(field, "section"), shown, meaning]
        if inner:
            yield from _nested_rows(inner, models, f"{key}{step}.", {} if step else default or {})


def type_of(field: Any, an_object: str | None = None) -> str:
    """An object that has a model is called `an_object`, or else by its model's name."""
    field = _without_null(field)
    if "$ref" in field:
        return an_object or _name_of(field)
    if "enum" in field:
        return listed(filter(None, field["enum"]))
    if field.get("type") == "array":
        items = field.get("items", {})
        return f"list of {type_of(items)}" if "$ref" in items and not an_object else "list"
    if field.get("type") == "object":
        keys, values = field.get("propertyNames", {}), _values_of(field)
        return f"{type_of(values, an_object)} by {type_of(keys) if 'enum' in keys else 'name'}"
    if "maximum" in field:
        return f"{field['minimum']} to {field['maximum']}"
    return _FORMATS.get(field.get("format")) or _TYPES.get(field.get("type"), "any value")


def default_of(value: object) -> str:
    if value in (None, "", [], {}):
        return ""
    text = value if isinstance(value, str) else json.dumps(value)
    return f"`{text}`" if len(text) <= _LONGEST_DEFAULT else "built in"


def _without_null(field: Any) -> Any:
    return field.get("anyOf", [field])[0]


def _values_of(field: Any) -> Any:
    values = (*field.get("patternProperties", {}).values(), field.get("additionalProperties"))
    return next((one for one in values if isinstance(one, dict)), {})


def _name_of(field: Any) -> str:
    return str(field["$ref"]).rpartition("/")[2]
