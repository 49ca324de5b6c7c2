"""Keeps a repository's stored name, files and config current."""

from contextlib import suppress

from bot import clock
from bot.config.load import load_for_project, load_with_source
from bot.config.schema import CONFIG_PATH, Config
from bot.errors import InputError
from bot.github.account import Account
from bot.github.faults import AccessLost, Refused
from bot.github.repository import RepositoryFiles, RepositoryReader
from bot.github.shapes import IssueData, Payload, RepositoryData
from bot.jobs.context import Context
from bot.jobs.issue.screening import screen_all
from bot.jobs.projects import project_of_repository
from bot.logs import log
from bot.reports.libraries import packaged_name
from bot.settings import Settings
from bot.store import repositories, sign_ins
from bot.store.database import Session
from bot.store.tables import GITHUB, IssueRow, RepositoryRow

_FRESH_SECONDS = 300  # a push to the default branch or a label's event ends it sooner


def reach_issue(context: Context, account: Account, issue: IssueRow) -> RepositoryReader:
    """Like `reach`, but for an issue that was triaged before it goes by what is stored of the repository.

    Deliveries and catching up keep that current. The issue itself shows that the name is still the repository's.
    """
    row, files = issue.repository, RepositoryFiles.model_validate(issue.repository.files)
    has_access = row.active and (row.installation_id or not account.is_app)
    if issue.plan and has_access and row.files_read_at and files.default_branch:
        stored = RepositoryData(
            id=row.github_id,
            full_name=row.full_name,
            html_url=row.url,
            private=row.private,
            archived=files.archived,
            default_branch=files.default_branch,
        )
        reader = RepositoryReader(account.client(row.installation_id), stored)
        with suppress(Refused):
            found = IssueData.model_validate(reader.client.get(f"{reader.path}/issues/{issue.number}"))
            if found.is_in(row.full_name) and found.created_at == issue.created_at:
                return reader
    return reach(context, account, row)


def reach(context: Context, account: Account, repository: RepositoryRow) -> RepositoryReader:
    """Finds the repository on GitHub, and brings its row up to date, here and in the store."""
    name, known = repository.full_name, repository.installation_id
    try:
        installation_id = known or account.installation_of(name)
        reader = RepositoryReader.find(account.client(installation_id), name, repository.github_id)
    except AccessLost:
        # An App that was installed again has a new id, and a late delivery can carry the old one.
        if (installation_id := account.installation_of(name)) == known:
            raise
        reader = RepositoryReader.find(account.client(installation_id), name, repository.github_id)
    data = reader.data
    if not (context.standalone or context.settings.allows(data.full_name)):
        raise AccessLost(f"The owner of {data.full_name} is not in REPROBOT_ALLOWED_OWNERS.")
    values: dict[str, object] = {
        "full_name": data.full_name,
        "url": data.html_url,
        "private": data.private,
        "installation_id": installation_id,
        "active": True,
    }
    if _needs_reading(repository, data):
        values |= {"files_read_at": clock.now(), "files": reader.read_files().model_dump(mode="json")}
        text = context.config_text
        if context.config is None:
            text = reader.text(CONFIG_PATH)
            if text is None and repository.config_text:  # a false 404 would drop the security owners
                text = reader.text(CONFIG_PATH)
            values |= _config_change(context, repository, text)
        text = repository.config_text if values.get("config_fault") else text
        values["project"] = project_in(reader, text, context.settings) or repository.project
    changed = {name: value for name, value in values.items() if getattr(repository, name) != value}
    if changed:
        with context.database.writing() as session:
            stored = session.get_one(RepositoryRow, repository.id)
            for name, value in changed.items():
                setattr(stored, name, value)
                setattr(repository, name, value)
            if "config_text" in changed:
                sign_ins.expire_roles(session, repository.id)
    _screen_stored(context, repository)
    return reader


def project_in(reader: RepositoryReader, config_text: str | None, settings: Settings) -> str | None:
    """Reads the packaging files, unless the config names the runtime."""
    if load_with_source(config_text, CONFIG_PATH, settings.runtimes).names_runtime:
        return None
    return project_of_repository(reader.data.full_name, packaged_name(reader.text), settings)


def screen_repositories(context: Context) -> None:
    """For a start, since the operator's config or the defaults may have new security words."""
    with context.database.reading() as session:
        stored = repositories.every(session)
    for repository in stored:
        _screen_stored(context, repository)


def _screen_stored(context: Context, repository: RepositoryRow) -> None:
    with suppress(InputError):  # the config names a runtime that the operator has since removed
        screen_all(context, repository, config_in_force(context, repository))


def _needs_reading(repository: RepositoryRow, data: RepositoryData) -> bool:
    read_at, files = repository.files_read_at, RepositoryFiles.model_validate(repository.files)
    is_fresh = read_at and clock.ago(_FRESH_SECONDS) <= read_at <= clock.now()
    marks = ("pushed_at", "default_branch", "archived")
    return not is_fresh or any(getattr(files, mark) != getattr(data, mark) for mark in marks)


def note_change(session: Session, repository: RepositoryRow, event: str, payload: Payload) -> None:
    """Has the files and labels read again when they are next needed, unless the event left them as they were."""
    data, files = payload.repository, RepositoryFiles.model_validate(repository.files)
    if event == "push" and data and payload.ref != f"refs/heads/{data.default_branch}":
        if files.pushed_at and data.pushed_at:  # or `reach` would take it for a push that it was not told of
            files.pushed_at = max(files.pushed_at, data.pushed_at)
            repository.files = files.model_dump(mode="json")
        return
    repository.files_read_at = None
    if event == "push":  # it may have changed who owns security reports
        sign_ins.expire_roles(session, repository.id)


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
    if loaded.names_runtime:
        context.profile(loaded.config)
    slips = [message for message in loaded.ignored if "Did you mean" in message]
    if slips and not loaded.config.security_owners and config_in_force(context, repository).security_owners:
        raise InputError("\n".join([*slips, "As it stands, the file names no security owner."]))


def config_in_force(context: Context, repository: RepositoryRow) -> Config:
    text = context.config_text if context.config else repository.config_text
    config = load_for_project(
        text, CONFIG_PATH, context.settings.runtimes, context.runtime, repository.project
    )
    if context.gpu_runs:
        return config
    return config.model_copy(update={"repro": config.repro.model_copy(update={"gpu": "never"})})


def with_current_config(context: Context, repository: RepositoryRow) -> RepositoryRow:
    """Reads the files of a repository that was pushed to, ahead of its next issue. Raises `GitHubFault`."""
    if context.account is None or repository.source != GITHUB or repository.files_read_at is not None:
        return repository
    with context.database.reading() as session:
        whole = session.get_one(RepositoryRow, repository.id)
    reach(context, context.account, whole)
    return whole
