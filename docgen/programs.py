"""What a program can ask for, and what it gets: JSON, HTTP and MCP."""

import asyncio
import inspect
import tempfile
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from types import ModuleType
from typing import Any, get_args, get_type_hints
from unittest.mock import Mock

from fastapi.routing import iter_route_contexts
from prometheus_client.parser import text_string_to_metric_families
from pydantic import TypeAdapter

from bot import findings
from bot.comments.reasons import explain
from bot.jobs.context import Context, JobSettings
from bot.mcp.server import build_server
from bot.mcp.tools import Tools
from bot.reports import model
from bot.settings import Settings
from bot.store.database import open_database
from bot.triage import facts, plan
from bot.web import api, dependencies, health
from bot.web.api import shapes
from bot.web.app import create_app
from bot.web.pages import inbox_query, next_steps
from docgen.keys import HEADS, flat_rows
from docgen.markdown import Blocks, sentence, table

_NEVER_PRINTED = {"`records`"}


def reasons() -> Blocks:
    yield "A [verdict](../verdicts.md) of `cannot-run` has one of these as its `reason`."
    names, steps = get_args(findings.Reason), next_steps._STEPS
    rows = ([f"`{name}`", sentence(explain(name)), steps.get(name, "")] for name in names)
    yield table(["Reason", "Meaning", "What to do"], rows)


def json_keys() -> Blocks:
    yield "A key that has nothing to say is null or empty."
    for command, kind in (("repro", shapes.Repro), ("triage", plan.Plan), ("suite", findings.TestResult)):
        schema = TypeAdapter(kind).json_schema(mode="serialization")
        objects = [schema, *(one for one in schema["$defs"].values() if "properties" in one)]
        yield f"## `reprobot {command} --json`"
        yield from _objects(objects, findings, plan, facts, model)


def _objects(objects: list[Any], *modules: ModuleType) -> Blocks:
    for one in objects:
        if one["title"] == "Repro":  # a Verdict and its comment
            one = one | {"title": "Verdict"}
        rows = (row for row in flat_rows(one, *modules) if row[0] not in _NEVER_PRINTED)
        yield f"### {one['title']}"
        yield one.get("description", "")
        yield table(["Key", "Type", "Note"], ([key, kind, note] for key, kind, _, note in rows))


def http() -> Blocks:
    with tempfile.TemporaryDirectory() as home:
        # Built without reading the environment, which may name a real database.
        settings = Settings.model_construct(home=Path(home))
        with closing(open_database(settings)) as database:
            context = Context(settings, JobSettings.model_construct(), database, None, True, None, None)
            routes = list(iter_route_contexts(create_app(context, "secret").routes))
            metrics = bytes(health.prometheus_metrics(context).body).decode()
    described = api.description()
    yield "## Routes"
    yield from _route_tables([route for route in routes if route.methods], described["paths"])
    yield "## Inbox parameters"
    yield "`/`, `/export.csv` and `/api/issues` take these."
    yield table([*HEADS[:-1], "Note"], flat_rows(inbox_query.InboxQuery.model_json_schema(), inbox_query))
    views = ([f"`{name}`", view.title] for name, view in inbox_query.VIEWS.items())
    yield table(["`view`", "In the dashboard"], views)
    yield "## Bodies and answers"
    yield described["info"]["description"]
    yield "`Repro` is a [Verdict](json.md#verdict)."
    own = (kind for kind in vars(shapes).values() if getattr(kind, "__module__", "") == shapes.__name__)
    models = (kind for kind in own if hasattr(kind, "model_json_schema") and kind is not shapes.Repro)
    yield from _objects([kind.model_json_schema() for kind in models], shapes)
    yield "## Metrics"
    ours = (one for one in text_string_to_metric_families(metrics) if one.name.startswith("reprobot_"))
    rows = (
        [f"`{one.name}{'_total' * (one.type == 'counter')}`", one.type, one.documentation]
        for one in ours
        if not one.name.endswith("_created")
    )
    yield table(["Metric", "Type", "Meaning"], sorted(rows))


def _route_tables(routes: list[Any], described: Any) -> Blocks:
    """One for the API. The other routes are listed by module, whose docstring says what they are for."""
    heads = ["Route", "Needs", "Takes", "Answers", "Meaning"]
    yield "### The API"
    yield table(heads, _routes([route for route in routes if _is_of_the_api(route)], described))
    yield "### The webhook, health and the dashboard"
    yield "A session shows and allows only what [the person's role](../security.md#signing-in-and-roles) does."
    others = (route for route in routes if not _is_of_the_api(route))
    rows = []
    for module, own in groupby(others, lambda route: inspect.getmodule(route.endpoint)):
        about = (inspect.getdoc(module) or "").partition("\n\n")[0]
        for needs, alike in groupby(_routes(list(own), described), itemgetter(1)):
            names, *_, notes = zip(*alike, strict=True)
            told = (f"{name}: {note}" for name, note in zip(names, notes, strict=True) if note)
            rows.append(["<br>".join(names), needs, "<br>".join([about, *told])])
    yield table(["Routes", "Needs", "Meaning"], rows)


def _is_of_the_api(route: Any) -> bool:
    return bool(route.endpoint.__module__.startswith(api.__name__))


def _routes(routes: list[Any], described: Any) -> Iterator[list[str]]:
    for route in routes:
        for method in sorted(route.methods):
            operation = described.get(route.path, {}).get(method.lower(), {})
            answers = (
                f"{status} {_model_in(answer)}"
                for status, answer in operation.get("responses", {}).items()
                if status.startswith("2")
            )
            yield [
                f"`{method} {route.path}`",
                _needs(route),
                _model_in(operation.get("requestBody", {})),
                " ".join(answers),
                inspect.getdoc(route.endpoint) or "",
            ]


def _model_in(part: Any) -> str:
    schema = part.get("content", {}).get("application/json", {}).get("schema", {})
    name = str(schema.get("anyOf", [schema])[0].get("$ref", "")).rpartition("/")[2]
    return name.rpartition("__")[2]  # where two models share a name, each has its module in front


def _needs(route: Any) -> str:
    if route.path == "/webhook":
        return "GitHub's signature"
    if any(one.dependency is dependencies.require_api_token for one in route.original_route.dependencies):
        return "The API token"
    viewers = (dependencies.Looking, dependencies.Acting, dependencies.Calling)
    takes = get_type_hints(route.endpoint, include_extras=True).values()
    return "A session or the API token" if any(kind in viewers for kind in takes) else "Nothing"


def mcp() -> Blocks:
    server = build_server(Tools(Mock(), Mock(), Mock(), Mock(), Mock(), shows_security=False))
    for tool in asyncio.run(server.list_tools()):
        yield f"## `{tool.name}`"
        yield inspect.cleandoc(tool.description or "")
        properties = {
            name: field.get("anyOf", [{}])[0] | field
            for name, field in tool.input_schema["properties"].items()
        }
        yield table(["Argument", *HEADS[1:]], flat_rows({"title": tool.name, "properties": properties}))
