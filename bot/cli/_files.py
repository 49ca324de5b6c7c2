"""Reads the files that commands are given: a report or a bare script, a config, issue forms, and an event."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from pydantic import ValidationError

from bot import text_files
from bot.builds.libraries import find_profile
from bot.cli._output import err, printable, progress
from bot.config.layers import read_text
from bot.config.load import load_config, load_with_source
from bot.config.profile import Profile
from bot.config.schema import Config
from bot.errors import InputError
from bot.github.records import comment_of, issue_of, read_record
from bot.github.shapes import Payload
from bot.jobs.projects import project_of_report
from bot.reports.forms import parse_form
from bot.reports.model import MAX_BODY_CHARACTERS, Report
from bot.reports.read import report_from_script
from bot.settings import Settings
from bot.triage.case import open_case
from bot.triage.facts import Comment, Facts, Issue, Repository

MAX_FILE_BYTES = 25_000_000  # the largest payload that GitHub delivers
_SCRIPT_SUFFIXES = {".py", ".c", ".cc", ".cpp", ".cxx"}
_MARKDOWN_SUFFIXES = {".md", ".markdown"}
_TITLE = re.compile(r"#\s")
_SCRIPT_START = re.compile(r"#!|#include\b|(?:import|from) [A-Za-z_]")


@dataclass(frozen=True)
class IssueFile(Issue):
    """An issue as if it had just been opened. A bare script's title is its file name."""

    comments: tuple[Comment, ...] = ()
    is_script: bool = False

    def facts(self, repository: Repository) -> Facts:
        no_commands = datetime.max.replace(tzinfo=UTC)
        return Facts(self, repository, comments=self.comments, commands_since=no_commands)

    def report(self, config: Config, profile: Profile, forms: tuple[str, ...] = ()) -> Report:
        if self.is_script:
            return report_from_script(self.body, profile, self.title)
        return open_case(self.facts(Repository(forms=forms)), config, profile).report


def read_config(
    path: Path | None,
    runtime: str | None,
    settings: Settings,
    issue: Issue | None = None,
    own_build: Path | None = None,
) -> tuple[Config, Profile]:
    """Where neither the caller nor the file names the runtime, the `issue` may."""
    text = read_text(path) if path else None
    loaded = load_with_source(text, str(path), settings.runtimes, runtime)
    _tell_once(loaded.ignored)
    config = loaded.config
    if (
        issue
        and not loaded.names_runtime
        and (found := project_of_report(f"{issue.title}\n{issue.body}", settings))
    ):
        config = load_config(text, str(path), runtimes=settings.runtimes, runtime=found)
        progress(f"Taking this for a report on {config.runtime}. --runtime names another library.")
    return config, find_profile(config, settings, own_build)


@cache
def _tell_once(ignored: tuple[str, ...]) -> None:
    for message in ignored:
        err.print(printable(f"reprobot: ignored: {message}"))


def read_forms(paths: Sequence[Path] | None) -> tuple[str, ...]:
    texts = {path: read_text(path) for path in paths or ()}
    for path, text in texts.items():
        parse_form(text, str(path))  # the service passes over a broken form; here the user should hear of it
    return tuple(texts.values())


def read_issue_file(path: Path) -> IssueFile:
    text = text_files.read_text(path, MAX_FILE_BYTES)
    start = text.lstrip()
    suffix = path.suffix.lower()
    if not start:
        raise InputError(f"{path} is empty.")
    if suffix in _SCRIPT_SUFFIXES or (suffix not in _MARKDOWN_SUFFIXES and _SCRIPT_START.match(start)):
        return IssueFile(path.name, _within_limit(text, str(path)), is_script=True)
    if suffix == ".json" or (suffix not in _MARKDOWN_SUFFIXES and start[0] in "{["):
        return issue_from_json(_parse_json(text, path), str(path))
    first, _, body = start.partition("\n")
    if not _TITLE.match(first):
        raise InputError(
            f"{path} is not a report: give Markdown with '# title' on its first line, an issue as JSON, "
            "or a script whose name ends in .py."
        )
    return IssueFile(_within_limit(first[1:].strip(), str(path)), _within_limit(body.strip("\n"), str(path)))


def issue_from_json(data: object, where: str) -> IssueFile:
    if isinstance(data, list):
        raise InputError(f"{where} holds a list, not one issue. `reprobot sweep` reads exports.")
    try:
        record = read_record(data, needs_number=False)
    except ValueError as error:
        hint = "With `gh`, ask for `--json number,title,body,labels,author,comments`."
        raise InputError(f"{where} is not an issue: {error}. {hint}") from None
    issue = replace(issue_of(record.issue), open=True, locked=False, assignees=())
    if record.issue.model_fields_set & {"additions", "deletions"}:
        issue = replace(issue, changed_lines=record.issue.additions + record.issue.deletions)
    return IssueFile(**vars(issue), comments=tuple(comment_of(one, None) for one in record.comments))


def read_event(path: Path) -> Payload:
    try:
        payload = Payload.model_validate_json(text_files.read_text(path, MAX_FILE_BYTES))
    except ValidationError as error:
        fault = error.errors()[0]
        place = "".join(f"{key}: " for key in fault["loc"])
        raise InputError(f"{path} is not a GitHub event: {place}{fault['msg']}") from None
    if payload.repository is None:
        raise InputError(f"{path} is not a repository's event: it has no 'repository'.")
    return payload


def _parse_json(text: str, path: Path) -> object:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        hint = " `reprobot sweep` reads files of several issues." if error.msg == "Extra data" else ""
        raise InputError(
            f"{path}:{error.lineno}:{error.colno}: not valid JSON: {error.msg}.{hint}"
        ) from error
    except RecursionError as error:
        raise InputError(f"{path}: the JSON is nested too deeply to be an issue.") from error
    except ValueError as error:
        raise InputError(f"{path}: the JSON holds a number that is too long.") from error


def _within_limit(text: str, where: str) -> str:
    if len(text) > MAX_BODY_CHARACTERS:
        raise InputError(f"{where} has {len(text):,} characters. The limit is {MAX_BODY_CHARACTERS:,}.")
    return text
