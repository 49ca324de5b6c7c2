"""Every file that is generated, with its text."""

import json
from pathlib import Path

from docgen import commands, configuration, limits, programs
from docgen.markdown import Blocks, table
from docgen.source import ROOT

FOLDER = ROOT / "docs/reference"

_PAGES = {
    "cli.md": ("Command line and exit codes", commands.command_line),
    "commands.md": ("Commands in comments", commands.in_comments),
    "action.md": ("Inputs of the GitHub Action", commands.action),
    "settings.md": ("Settings", configuration.settings),
    "config.md": ("Config keys", configuration.config),
    "profile.md": ("Profile keys and built-in profiles", configuration.profile),
    "reasons.md": ("Reasons for not judging a report", programs.reasons),
    "json.md": ("JSON keys", programs.json_keys),
    "http.md": ("HTTP routes and metrics", programs.http),
    "mcp.md": ("MCP tools", programs.mcp),
    "limits.md": ("Limits", limits.limits),
}


def generated_files() -> dict[Path, str]:
    contents = table(["Page"], ([f"[{title}]({name})"] for name, (title, _) in _PAGES.items()))
    return {
        ROOT / "config/bot_config.schema.json": json.dumps(configuration.json_schema(), indent=2) + "\n",
        FOLDER / "README.md": _page("Reference", [contents]),
        **{FOLDER / name: _page(title, blocks()) for name, (title, blocks) in _PAGES.items()},
    }


def _page(title: str, blocks: Blocks) -> str:
    notice = "`script/reference` generates this page from the code."
    return "\n\n".join([f"# {title}", notice, *filter(None, blocks)]) + "\n"
