"""Reads a repository's present state, for a command that has no store."""

import re

from bot.errors import InputError
from bot.github.account import Account
from bot.github.faults import AccessLost
from bot.github.shapes import FULL_NAME
from bot.settings import Settings
from bot.triage.facts import Repository


def require_name_and_credentials(settings: Settings, full_name: str) -> None:
    if not re.fullmatch(FULL_NAME, full_name):
        raise InputError(f"{full_name!r} is not a repository's name. Write it as OWNER/NAME.")
    if not settings.has_credentials:
        raise InputError("Reading a repository needs REPROBOT_GITHUB_TOKEN, or a GitHub App's credentials.")


def survey_repository(settings: Settings, full_name: str) -> Repository:
    require_name_and_credentials(settings, full_name)
    try:
        reader = Account(settings).repository(full_name)
    except AccessLost as error:
        raise InputError(str(error)) from None
    return reader.facts(reader.read_files())
