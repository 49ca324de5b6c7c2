"""`reprobot init`: a starter config and issue form."""

import re
from pathlib import Path
from typing import Annotated

import typer
from jinja2 import Template

from bot import resources
from bot.builds.libraries import find_profile
from bot.cli._options import Runtime
from bot.cli._output import out, write_file
from bot.config.layers import read_text
from bot.config.load import load_config
from bot.config.profile import profile_paths, runtime_called
from bot.config.schema import CONFIG_PATH
from bot.jobs.projects import project_of_checkout
from bot.settings import Settings, load_settings

_FORM_PATH = ".github/ISSUE_TEMPLATE/bug_report.yml"
_BUG = re.compile(r"(?im)^(?:name|about|description|labels|type):.*\bbugs?\b|^\s*- \W?bug\W*$")


def command(
    folder: Annotated[
        Path, typer.Argument(exists=True, file_okay=False, help="The repository's checkout.")
    ] = Path(),
    runtime: Runtime = None,
    assignee: Annotated[
        list[str] | None, typer.Option(metavar="LOGIN", help="Someone who takes new issues. Repeat for more.")
    ] = None,
) -> None:
    """Write a starter config and an issue form into a repository. Files that exist are kept."""
    settings = load_settings(Settings)
    runtimes, packaged = settings.runtimes, project_of_checkout(folder)
    if runtime:
        chosen = find_profile(runtime, settings).name
    elif packaged or folder.resolve().name.lower() in profile_paths(runtimes):
        chosen = runtime_called(packaged or folder.resolve().name, runtimes)
        out.print(f"Found the project {chosen}. --runtime names another library.")
    else:
        chosen = None
        out.print("No packaging file names the project. Set `runtime:` in the config.")
    starter = Template(
        (resources.TEMPLATES / "starter_config.yml.j2").read_text(), keep_trailing_newline=True
    )
    config = starter.render(runtime=chosen, assignees=assignee or [])
    load_config(config, "--assignee", runtimes=runtimes, strict=True)
    form = (resources.TEMPLATES / "issue_form.yml").read_text()
    for name, text in ((CONFIG_PATH, config), (_FORM_PATH, form)):
        path = folder / name
        if path.exists():
            out.print(f"Kept {path}, which is already there.")
        elif name == _FORM_PATH and (other := _bug_form_in(path.parent)):
            out.print(f"Wrote no form, since {other} already takes bug reports. Reprobot reads that one.")
        else:
            write_file(path, text, make_folder=True)
            out.print(f"Wrote {path}.")


def _bug_form_in(folder: Path) -> Path | None:
    """A form or Markdown template whose file name, title, description, labels or choices speak of a bug."""
    for path in sorted(folder.glob("*")):
        is_template = path.suffix.lower() in {".yml", ".yaml", ".md"} and path.stem.lower() != "config"
        if is_template and path.is_file() and ("bug" in path.stem.lower() or _BUG.search(read_text(path))):
            return path
    return None
