from pathlib import Path
from typing import Annotated

import typer
from jinja2 import Template

from bot import resources
from bot.cli._output import out
from bot.config.load import load_config
from bot.config.schema import CONFIG_PATH
from bot.errors import InputError
from bot.settings import Settings, load_settings

_FORM_PATH = ".github/ISSUE_TEMPLATE/bug_report.yml"


def command(
    folder: Annotated[
        Path, typer.Argument(exists=True, file_okay=False, help="The repository's checkout.")
    ] = Path(),
    runtime: Annotated[str | None, typer.Option(help="The runtime's profile, if not the default.")] = None,
    assignee: Annotated[
        list[str] | None, typer.Option(help="Someone who takes new issues. Repeat for more.")
    ] = None,
) -> None:
    """Write a starter config and an issue form into a repository. Files that exist are kept."""
    runtimes = load_settings(Settings).runtimes
    chosen = load_config(None, "", runtimes=runtimes, runtime=runtime).runtime
    starter = Template(
        (resources.TEMPLATES / "starter_config.yml.j2").read_text(), keep_trailing_newline=True
    )
    config = starter.render(runtime=chosen, assignees=assignee or [])
    load_config(config, "--assignee", runtimes=runtimes, strict=True)
    for name, text in (
        (CONFIG_PATH, config),
        (_FORM_PATH, (resources.TEMPLATES / "issue_form.yml").read_text()),
    ):
        path = folder / name
        if path.exists():
            out.print(f"Kept {path}, which is already there.")
            continue
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}.") from None
        out.print(f"Wrote {path}.")
