"""`reprobot mcp`: serve a coding agent."""

from typing import Annotated

import typer

from bot.cli._files import read_config
from bot.cli._options import ConfigFile, Runtime, flag
from bot.repro.lab import Lab
from bot.settings import Settings, load_settings


def command(
    url: Annotated[
        str | None,
        typer.Option(help="A service to ask, with REPROBOT_API_TOKEN. By default, the local database."),
    ] = None,
    runtime: Runtime = None,
    config: ConfigFile = None,
    security: Annotated[bool, flag("--security", "Show security reports too.")] = False,
) -> None:
    """Serve a coding agent over the Model Context Protocol, on stdin and stdout."""
    # The SDK is slow to import, and `reprobot --help` loads this module too.
    from bot.mcp.api_client import ApiClient
    from bot.mcp.server import build_server
    from bot.mcp.tools import Tools

    settings = load_settings(Settings)
    rules, profile = read_config(config, runtime, settings)
    api = ApiClient(settings, url)
    with Lab(settings.cache) as lab:
        build_server(Tools(api, lab, rules, profile, settings, security)).run()
