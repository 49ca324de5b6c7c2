from pathlib import Path
from typing import Annotated

import typer

from bot.cli._output import out
from bot.settings import Settings, load_settings
from bot.store.backup import restore


def command(file: Annotated[Path, typer.Argument(help="A file that `reprobot backup` made.")]) -> None:
    """Put a backup in place of a SQLite database that is gone."""
    target = restore(load_settings(Settings), file)
    out.print(
        f"Restored {target}. When the service starts, it finishes that day's jobs and catches up with GitHub."
    )
