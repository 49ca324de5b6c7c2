from typing import Annotated

import typer

from bot.errors import InputError
from bot.settings import Settings, load_settings
from bot.store.database import open_database
from bot.web.sign_in import one_time_link


def command(
    url: Annotated[
        str | None,
        typer.Option(help="Where `serve` is reached. By default REPROBOT_PUBLIC_URL, or its usual port."),
    ] = None,
) -> None:
    """Print a link that signs in to the dashboard as the operator. It works once, within an hour."""
    settings = load_settings(Settings)
    address = url or settings.public_url or "http://127.0.0.1:8000"
    if not address.lower().startswith(("http://", "https://")):
        raise InputError(f"The address must begin with http:// or https://, and {address!r} does not.")
    print(one_time_link(open_database(settings), address))
