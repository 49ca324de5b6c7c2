"""`reprobot doctor`: check what this machine can do, and say how to mend the rest."""

import itertools
from typing import Annotated

import typer
from rich.text import Text

from bot.cli._output import JsonFlag, out, print_json, printable
from bot.config.load import load_config
from bot.config.profile import load_profile
from bot.repro.doctor import Check, check_machine
from bot.repro.lab import Lab
from bot.settings import Settings, load_settings

_STYLES = {"ok": "green", "note": "yellow", "failed": "red"}


def _credentials(settings: Settings) -> Check:
    from bot.github.check import check_credentials  # PyGithub is slow to import

    works, message = check_credentials(settings)
    if not settings.has_credentials:
        return Check("credentials", "note", message)
    return Check("credentials", "ok" if works else "failed", message)


def command(
    runtime: Annotated[str | None, typer.Option(help="The runtime's profile, if not the default.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Check the sandbox, the cache, the GPU, the releases' Pythons and the credentials."""
    settings = load_settings(Settings)
    profile = load_profile(runtime or load_config(None, "").runtime, settings.runtimes)
    statuses = set()
    with Lab(settings.cache) as lab:
        for check in itertools.chain(check_machine(lab.pool, profile), map(_credentials, [settings])):
            statuses.add(check.status)
            if as_json:
                print_json({"check": check.name, "status": check.status, "detail": check.detail})
            else:
                status = Text(f"{check.status:<7}", style=_STYLES[check.status])
                out.print(status + Text(f"{check.name:<12} {printable(check.detail)}", style="default"))
    if "failed" in statuses:
        raise typer.Exit(1)
