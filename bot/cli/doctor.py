"""`reprobot doctor`: check what this machine or these credentials can do, and say how to mend the rest."""

from collections.abc import Iterator
from typing import Annotated

import typer
from rich.text import Text

from bot.builds.libraries import find_profile
from bot.cli._output import JsonFlag, out, print_json, printable
from bot.config.load import load_config
from bot.repro.doctor import Check, check_machine
from bot.repro.lab import Lab
from bot.settings import Settings, load_settings

_STYLES = {"ok": "green", "note": "yellow", "failed": "red"}


def command(
    runtime: Annotated[
        str | None, typer.Option(help="The library: a distribution's name, or a profile's.")
    ] = None,
    repo: Annotated[
        str | None,
        typer.Option(metavar="OWNER/REPO", help="Check access to this repository, instead of the machine."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Check the sandbox, the cache, the GPU, the releases' Pythons and the credentials, or a repository."""
    settings = load_settings(Settings)
    statuses = set()
    for check in _of_machine(settings, runtime) if repo is None else _of_repository(settings, repo):
        statuses.add(check.status)
        if as_json:
            print_json({"check": check.name, "status": check.status, "detail": check.detail})
        else:
            status = Text(f"{check.status:<7}", style=_STYLES[check.status])
            out.print(status + Text(f"{check.name:<12} {printable(check.detail)}", style="default"))
    if "failed" in statuses:
        raise typer.Exit(1)


def _of_machine(settings: Settings, runtime: str | None) -> Iterator[Check]:
    profile = find_profile(runtime or load_config(None, "").runtime, settings)
    with Lab(settings.cache) as lab:
        yield from check_machine(lab.pool, profile)
    yield _credentials(settings)


def _of_repository(settings: Settings, full_name: str) -> Iterator[Check]:
    from bot.github.doctor import check_repository  # PyGithub is slow to import
    from bot.github.survey import require_name_and_credentials

    require_name_and_credentials(settings, full_name)
    yield (credentials := _credentials(settings))
    if credentials.status == "ok":
        yield from (Check(*finding) for finding in check_repository(settings, full_name))


def _credentials(settings: Settings) -> Check:
    from bot.github.check import check_credentials  # PyGithub is slow to import

    works, message = check_credentials(settings)
    if not settings.has_credentials:
        return Check("credentials", "note", message)
    return Check("credentials", "ok" if works else "failed", message)
