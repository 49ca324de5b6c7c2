from pathlib import Path
from typing import Annotated

import typer

from bot.builds.libraries import find_profile
from bot.cli._options import JsonFlag
from bot.cli._output import err, out, print_json, printable
from bot.config.layers import read_text
from bot.config.load import load_config
from bot.errors import InputError
from bot.github.survey import survey_repository
from bot.settings import Settings, load_settings
from bot.triage.config_check import check_config, config_warnings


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
    repository = survey_repository(settings, repo) if repo else None
    warnings = []
    try:
        text = read_text(file)
        faults = check_config(text, str(file), repository, settings.runtimes)
        find_profile(load_config(text, str(file), runtimes=settings.runtimes), settings)
        warnings = config_warnings(text, str(file), settings.runtimes)
    except InputError as error:
        faults = str(error).split("\n")
    if as_json:
        print_json({"file": str(file), "ok": not faults, "faults": faults, "warnings": warnings})
    for warning in () if as_json else warnings:
        err.print(printable(f"reprobot: warning: {warning}"))
    if faults:
        raise InputError(printable("\n".join(faults)))
    if not as_json:
        out.print(printable(f"{file}: no faults" + (f" for {repo}" if repo else "")))
