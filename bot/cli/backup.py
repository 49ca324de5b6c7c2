from pathlib import Path
from typing import Annotated

import typer

from bot.cli._output import out
from bot.settings import Settings, load_settings
from bot.store.backup import back_up


def command(file: Annotated[Path, typer.Argument(help="The copy to make.")]) -> None:
    """Copy the SQLite database to a file. The service can keep running."""
    back_up(load_settings(Settings), file)
    out.print(f"Wrote {file}. It holds private reports, so only you can read it.")
