"""Reads a repository's present state, for a command that has no store."""

from pydantic import TypeAdapter, ValidationError

from bot.errors import InputError
from bot.github.account import Account
from bot.github.faults import AccessLost
from bot.github.repository import RepositoryReader
from bot.github.shapes import FullName
from bot.settings import Settings
from bot.triage.facts import Repository


def require_name_and_credentials(settings: Settings, full_name: str) -> None:
    _require_name(full_name)
    if not settings.has_credentials:
        raise InputError("Reading a repository needs REPROBOT_GITHUB_TOKEN, or a GitHub App's credentials.")


def _require_name(full_name: str) -> None:
    try:
        TypeAdapter(FullName).validate_python(full_name)
    except ValidationError:
        raise InputError(f"{full_name!r} is not a repository's name. Write it as OWNER/NAME.") from None


def find_repository(account: Account, full_name: str) -> RepositoryReader:
    _require_name(full_name)
    try:
        return RepositoryReader.find(account.client(account.installation_of(full_name)), full_name)
    except AccessLost as error:
        raise InputError(str(error)) from None


def survey_repository(settings: Settings, full_name: str) -> Repository:
    require_name_and_credentials(settings, full_name)
    reader = find_repository(Account(settings), full_name)
    return reader.facts(reader.read_files())
