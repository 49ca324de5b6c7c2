"""Reads the FILE that a command is given: Markdown, an issue as JSON, or a bare script."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bot.errors import InputError
from bot.reports.model import MAX_BODY_CHARACTERS

MAX_FILE_BYTES = 25_000_000  # the largest payload that GitHub delivers
_SCRIPT_SUFFIXES = {".py", ".c", ".cc", ".cpp", ".cxx"}
_MARKDOWN_SUFFIXES = {".md", ".markdown"}
_TITLE = re.compile(r"#\s")
_SCRIPT_START = re.compile(r"#!|#include\b|(?:import|from) [A-Za-z_]")


@dataclass(frozen=True)
class IssueFile:
    title: str  # a bare script's is its file name
    body: str
    number: int = 0
    author: str = ""
    labels: tuple[str, ...] = ()
    raw: Mapping[str, Any] = field(default_factory=dict)  # the issue's JSON object, if it came as one
    is_script: bool = False


def read_issue_file(path: Path) -> IssueFile:
    text = _read_text(path)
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
    """Reads a REST issue, a webhook payload or the output of `gh issue view --json`."""
    if isinstance(data, list):
        raise InputError(f"{where} holds a list, not one issue. `reprobot sweep` reads exports.")
    if not isinstance(data, dict):
        raise InputError(f"{where} is not an issue: it should be a JSON object with a title and a body.")
    if "title" not in data:
        data = next((data[key] for key in ("issue", "pull_request") if isinstance(data.get(key), dict)), data)
    for key in ("title", "body"):
        if key not in data:
            raise InputError(f"{where} has no {key!r}. With `gh`, ask for `--json number,title,body,labels`.")
    if not isinstance(data["title"], str) or not isinstance(data["body"], str | None):
        raise InputError(f"{where}: 'title' and 'body' should be text.")
    number = data.get("number") or 0
    if type(number) is not int or not 0 <= number < 2**63:
        raise InputError(f"{where}: 'number' should be a positive whole number.")
    labels = data.get("labels") or []
    if not isinstance(labels, list):
        raise InputError(f"{where}: 'labels' should be a list.")
    return IssueFile(
        title=_within_limit(data["title"], where),
        body=_within_limit(data["body"] or "", where),
        number=number,
        author=_name(data.get("user") or data.get("author") or "", "login", where),
        labels=tuple(_name(label, "name", where) for label in labels),
        raw=data,
    )


def _name(value: object, key: str, where: str) -> str:
    name = value.get(key) if isinstance(value, dict) else value
    if not isinstance(name, str):
        raise InputError(f"{where}: a label or an author should be text, or an object with a {key!r}.")
    return name


def _read_text(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    if len(text) > MAX_FILE_BYTES:
        raise InputError(f"{path} is larger than {MAX_FILE_BYTES // 1_000_000} MB.")
    return text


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
