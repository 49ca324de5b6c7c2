"""Lists what programs can depend on. `python -m tests.releases.interface NAME` keeps the list for a release."""

import importlib
import inspect
import json
import sys
import tempfile
from pathlib import Path

import typer
from pydantic import TypeAdapter

from bot import findings
from bot.cli import build_app
from bot.config.profile import Profile
from bot.config.schema import Config
from bot.jobs.context import open_context
from bot.settings import Settings, SettingsGroup
from bot.triage.plan import Plan
from bot.web.app import create_app

PUBLIC = {
    "bot.cli": "main build_app",
    "bot.errors": "ReprobotError InputError",
    "bot.settings": "Settings load_settings",
    "bot.config.load": "load_config",
    "bot.config.profile": "Profile load_profile",
    "bot.reports.read": "read_report report_from_script",
    "bot.reports.model": "Report Environment Script",
    "bot.triage.decide": "triage",
    "bot.triage.facts": "Facts Issue Repository",
    "bot.triage.plan": "Plan Action",
    "bot.triage.case": "Case",
    "bot.triage.draft": "Draft",
    "bot.triage.labelling": "want",
    "bot.repro.lab": "Cancelled Lab ReproOptions SandboxUnavailable",
    "bot.comments.verdict": "render_verdict",
    "bot.findings": "Finding Frame Leak Run Change Difference RegressionTest Verdict TestResult SuiteRun",
}


def flags():
    commands = typer.main.get_command(build_app()).commands
    return {
        f"{name} {flag if flag.startswith('-') else f'argument {place}'}"
        for name, command in commands.items()
        for place, parameter in enumerate(command.params)
        for flag in (*parameter.opts, *parameter.secondary_opts)
    } | set(commands)


def routes():
    with tempfile.TemporaryDirectory() as home:
        context = open_context(Settings(home=home, _env_file=None))
        paths = create_app(context, "secret").openapi()["paths"]
        context.database.close()
    return {f"{method.upper()} {path}" for path, methods in paths.items() for method in methods}


def keys(kind):
    """The dotted path of every key, and after `=` each value of a key that has a fixed few."""
    schema = TypeAdapter(kind).json_schema()

    def walk(node, path):
        if "$ref" in node:
            yield from walk(schema["$defs"][node["$ref"].rpartition("/")[2]], path)
        yield from (f"{path}={value}" for value in node.get("enum", ()))
        for name, inner in node.get("properties", {}).items():
            yield f"{path}.{name}"
            yield from walk(inner, f"{path}.{name}")
        for inner in (*node.get("anyOf", ()), node.get("items"), node.get("additionalProperties")):
            if isinstance(inner, dict):
                yield from walk(inner, path)

    return set(walk(schema, kind.__name__))


def settings():
    build_app()  # which imports every group
    return {name for group in SettingsGroup.__subclasses__() for name in group.model_fields}


def signatures():
    """Each public callable's arguments in order, and each public class's members."""
    for module, names in PUBLIC.items():
        for name in names.split():
            thing = getattr(importlib.import_module(module), name)
            members = {f".{key}": value for key, value in vars(thing).items() if not key.startswith("_")}
            for suffix, member in {"": thing, **members}.items():
                yield f"{module}.{name}{suffix}", _arguments(member)


def _arguments(member):
    try:
        parameters = inspect.signature(member).parameters.values()
    except (TypeError, ValueError):
        return []
    return [
        "*" * (one.kind == one.KEYWORD_ONLY) + one.name + "=" * (one.default is not one.empty)
        for one in parameters
        if one.kind not in {one.VAR_KEYWORD, one.VAR_POSITIONAL} and not one.name.startswith("_")
    ]


def lists():
    return {
        "flags": flags(),
        "routes": routes(),
        "json": keys(Plan) | keys(findings.Verdict) | keys(findings.SuiteRun),
        "config": keys(Config) | keys(Profile),
        "settings": settings(),
    }


if __name__ == "__main__":
    interface = {name: sorted(items) for name, items in lists().items()}
    interface |= {"signatures": dict(signatures())}
    (Path(__file__).parent / sys.argv[1] / "interface.json").write_text(
        json.dumps(interface, indent=1) + "\n"
    )
