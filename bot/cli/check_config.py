from pathlib import Path
from typing import Annotated

import typer

from bot.cli._output import JsonFlag, out, print_json, printable
from bot.config.layers import read_text
from bot.errors import InputError
from bot.settings import Settings, load_settings
from bot.triage.config_check import check_config


def command(
    file: Annotated[Path, typer.Argument(help="A bot_config.yml.")],
    repo: Annotated[
        str | None,
        typer.Option(metavar="OWNER/NAME", help="Also look for its labels, paths and people on GitHub."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Check a repository's config. Exits 2 if it has a fault."""
    settings = load_settings(Settings)
    repository = None
    if repo:
        from bot.github.survey import survey_repository  # PyGithub is slow to import

        repository = survey_repository(settings, repo)
    try:
        faults = check_config(read_text(file), str(file), repository, settings.runtimes)
    except InputError as error:
        faults = str(error).split("\n")
    if as_json:
        print_json({"file": str(file), "ok": not faults, "faults": faults})
    if faults:
        raise InputError(printable("\n".join(faults)))
    if not as_json:
        out.print(printable(f"{file}: no faults" + (f" for {repo}" if repo else "")))
