"""`reprobot doctor`: check what this machine or these credentials can do, and say how to mend the rest."""

from collections.abc import Iterator
from typing import Annotated

import typer
from rich.text import Text

from bot.builds.libraries import find_profile
from bot.checkup import Check
from bot.cli._options import JsonFlag, Runtime
from bot.cli._output import out, print_json, printable
from bot.config.load import load_config
from bot.github.doctor import check_credentials, check_repository
from bot.repro.doctor import check_machine
from bot.repro.lab import Lab
from bot.settings import Settings, load_settings

_STYLES = {"ok": "green", "note": "yellow", "failed": "red"}


def command(
    runtime: Runtime = None,
    repo: Annotated[
        str | None,
        typer.Option(metavar="OWNER/REPO", help="Check access to this repository, instead of the machine."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Check the sandbox, the cache, the GPU, the releases' Pythons and the credentials, or a repository."""
    settings = load_settings(Settings)
    statuses = set()
    for check in _checks(settings, runtime, repo):
        statuses.add(check.status)
        if as_json:
            print_json({"check": check.name, "status": check.status, "detail": check.detail})
        else:
            status = Text(f"{check.status:<7}", style=_STYLES[check.status])
            out.print(status + Text(f"{check.name:<12} {printable(check.detail)}", style="default"))
    if "failed" in statuses:
        raise typer.Exit(1)


def _checks(settings: Settings, runtime: str | None, repo: str | None) -> Iterator[Check]:
    if repo is not None:
        yield from check_repository(settings, repo)
        return
    profile = find_profile(runtime or load_config(None, "").runtime, settings)
    with Lab(settings.cache) as lab:
        yield from check_machine(lab.pool, profile)
    yield check_credentials(settings)
