"""The `reprobot` command. Each public module here is one command, and defines a function `command`."""

import gc
import importlib
import pkgutil
import sys
from typing import Annotated

import typer

from bot.errors import ReprobotError


def _command_modules() -> dict[str, str]:
    names = (module.name for module in pkgutil.iter_modules(__path__))
    return {name.replace("_", "-"): f"{__name__}.{name}" for name in names if not name.startswith("_")}


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version  # slow to import, and no other command needs it

        print(f"reprobot {version('reprobot')}")
        raise typer.Exit


_VERSION = typer.Option(
    "--version", callback=_print_version, is_eager=True, help="Print the version.", metavar=""
)


def _reprobot(version: Annotated[bool, _VERSION] = False) -> None:
    """Triage GitHub issues, and run their bug reports on real releases."""


def build_app(only: str | None = None) -> typer.Typer:
    """Loading just the command asked for keeps the service's libraries out of a quick command's start."""
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_reprobot)
    modules = {} if only == "--version" else _command_modules()
    for name in [only] if only in modules else modules:
        app.command(name)(importlib.import_module(modules[name]).command)
    return app


def main(arguments: list[str] | None = None) -> None:
    words = sys.argv[1:] if arguments is None else arguments
    # Imports make many objects and no garbage, and collecting meanwhile is a tenth of the start-up.
    gc.disable()
    try:
        app = build_app(words[0] if words else None)
    finally:
        gc.enable()
    try:
        app(words, prog_name="reprobot")
    except ReprobotError as error:
        print(f"reprobot: {error}", file=sys.stderr)
        sys.exit(error.exit_code)
