"""What `serve` and `worker` share."""

from pathlib import Path
from typing import Annotated

import typer

ConfigOption = Annotated[
    Path | None, typer.Option("--config", help="A config to use in place of each repository's own.")
]
DryRunFlag = Annotated[bool, typer.Option("--dry-run", help="Store each Plan, and write nothing to GitHub.")]
QueueOption = Annotated[
    list[str] | None,
    typer.Option("--queue", help="A queue to serve: issues, cpu, gpu, or none. Repeat for more."),
]
