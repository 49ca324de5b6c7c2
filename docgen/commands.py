"""What a person can type: on the command line, in a comment, and in a workflow."""

import inspect
import re
from typing import Any

import typer
import yaml

from bot.claims.statement import EXAMPLES
from bot.cli import build_app, sweep
from bot.cli._exit_codes import OF_VERDICT
from bot.comments.render import render
from bot.errors import InputError, ReprobotError
from docgen.keys import default_of
from docgen.markdown import Blocks, table
from docgen.source import ROOT


def command_line() -> Blocks:
    group: Any = typer.main.get_command(build_app())
    yield from _command("reprobot", group)
    yield "## Exit codes"
    errors = [[str(one.exit_code), inspect.getdoc(one) or ""] for one in (ReprobotError, InputError)]
    interrupted = [str(sweep._INTERRUPTED), "`sweep` was interrupted."]
    yield table(["Code", "Meaning"], [["0", "The command did its job."], *errors, interrupted])
    verdicts = ([f"`{verdict}`", str(code)] for verdict, code in OF_VERDICT.items())
    yield table(["Verdict", "Code of `repro --exit-code`"], verdicts)
    for name, command in group.commands.items():
        yield f"## `{name}`"
        yield from _command(f"reprobot {name}", command)


def _command(name: str, command: Any) -> Blocks:
    context = typer.Context(command)
    usage = " ".join([name, *command.collect_usage_pieces(context)])
    yield f"```\n{re.sub('[{}]', '', usage)}\n```"
    yield command.help
    records = (parameter.get_help_record(context) for parameter in command.params)
    yield table(["Argument or option", "Meaning"], ([f"`{_plainly(form)}`", text] for form, text in records))


def _plainly(form: str) -> str:
    """Typer shows Python's types, as in `--form <list[Path]>`."""
    return re.sub(r"<list\[(\w+)\]>", lambda found: f"<{found[1].lower()}>", form)


def in_comments() -> Blocks:
    yield render("help.md").strip()
    yield "## Statements"
    yield table(
        ["Statement", "The fault is gone when"], ([f"`{one}`", when] for one, when in EXAMPLES.items())
    )


def action() -> Blocks:
    described = yaml.safe_load((ROOT / "action.yml").read_text(encoding="utf-8"))
    yield described["description"]
    inputs = described["inputs"].items()
    rows = ([f"`{name}`", default_of(one["default"]), one["description"]] for name, one in inputs)
    yield table(["Input", "Default", "Meaning"], rows)
