"""Keeps a repository's stored name, files and config current."""

from bot import clock
from bot.config.load import load_config, load_with_source
from bot.config.schema import CONFIG_PATH, Config
from bot.errors import InputError
from bot.github.account import Account
from bot.github.faults import AccessLost
from bot.github.repository import RepositoryReader
from bot.jobs.context import Context
from bot.logs import log
from bot.store import runs, sign_ins
from bot.store.tables import GITHUB, RepositoryRow

_FRESH_SECONDS = 300  # a push or a label's event ends it sooner


def reach(context: Context, account: Account, repository: RepositoryRow) -> RepositoryReader:
    """Also brings the row up to date, here and in the store."""
    known = repository.installation_id
    try:
        installation_id = known or account.installation_of(repository.full_name)
        reader = RepositoryReader.find(
            account.client(installation_id), repository.full_name, repository.github_id
        )
    except AccessLost:
        # An App that was installed again has a new id, and a late delivery can carry the old one.
        installation_id = account.installation_of(repository.full_name)
        if installation_id == known:
            raise
        reader = RepositoryReader.find(
            account.client(installation_id), repository.full_name, repository.github_id
        )
    data = reader.data
    values: dict[str, object] = {
        "full_name": data.full_name,
        "url": data.html_url,
        "private": data.private,
        "installation_id": installation_id,
        "active": True,
    }
    read_at = repository.files_read_at
    if (
        not read_at
        or read_at < clock.ago(_FRESH_SECONDS)
        or repository.files.get("pushed_at") != data.pushed_at
    ):
        values |= {"files_read_at": clock.now(), "files": reader.read_files().model_dump(mode="json")}
        if context.config is None:
            values |= _config_change(context, repository, reader.text(CONFIG_PATH))
    changed = {name: value for name, value in values.items() if getattr(repository, name) != value}
    if changed:
        with context.database.writing() as session:
            stored = session.get_one(RepositoryRow, repository.id)
            for name, value in changed.items():
                setattr(stored, name, value)
                setattr(repository, name, value)
            if "config_text" in changed:
                sign_ins.expire_roles(session, repository.id)
    return reader


def _config_change(context: Context, repository: RepositoryRow, text: str | None) -> dict[str, object]:
    try:
        _check(context, repository, text)
    except InputError as error:
        if repository.config_fault != str(error):
            log.warning("config is broken", extra={"repository": repository.full_name, "cause": str(error)})
        return {"config_fault": str(error)}
    return {"config_text": text, "config_fault": None, "config_fault_issue_id": None}


def _check(context: Context, repository: RepositoryRow, text: str | None) -> None:
    """Unknown keys are passed over, unless one looks like a slip that would leave security reports to nobody."""
    loaded = load_with_source(text, CONFIG_PATH, context.settings.runtimes)
    slips = [message for message in loaded.ignored if "Did you mean" in message]
    if slips and not loaded.config.security_owners and config_in_force(context, repository).security_owners:
        raise InputError("\n".join([*slips, "As it stands, the file names no security owner."]))


def config_in_force(context: Context, repository: RepositoryRow) -> Config:
    runtimes = context.settings.runtimes
    config = context.config or load_config(repository.config_text, CONFIG_PATH, runtimes=runtimes)
    if context.gpu_runs:
        return config
    return config.model_copy(update={"repro": config.repro.model_copy(update={"gpu": "never"})})


def likely_runtime(context: Context) -> str | None:
    """The runtime of the last run, which the next is likely to need too. None before the first."""
    with context.database.reading() as session:
        return runs.last_runtime(session)


def with_current_config(context: Context, repository: RepositoryRow) -> RepositoryRow:
    """Reads the files of a repository that was pushed to, ahead of its next issue. Raises `GitHubFault`."""
    if context.account is None or repository.source != GITHUB or repository.files_read_at is not None:
        return repository
    with context.database.reading() as session:
        whole = session.get_one(RepositoryRow, repository.id)
    reach(context, context.account, whole)
    return whole
