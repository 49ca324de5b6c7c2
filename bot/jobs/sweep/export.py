"""Reads an export: REST issues or `gh issue list --json`, as one array, several, or an object a line."""

import hashlib
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from bot.errors import InputError
from bot.github.records import Record, read_record
from bot.github.shapes import IssueData
from bot.text_files import read_text

MAX_BYTES = 2_000_000_000  # of an export
_BAD_RECORDS_AT_THE_START = 100  # after so many and no good one, it is some other kind of file
_ADVICE = (
    "Give REST issues as JSON or JSON lines, or the output of "
    "`gh issue list --json number,title,body,labels,state,author,createdAt`."
)
_BETWEEN_RECORDS = re.compile(r"[\s\[\],\ufeff]*")


@dataclass
class Export:
    source: str  # what tells it from every other export
    name: str
    records: dict[int, Record] = field(default_factory=dict)


def read_export(path: Path, on_fault: Callable[[str], None]) -> Export:
    """An export is known by where it lies, so that a newer one in its place keeps the results that still hold."""
    text = read_text(path, MAX_BYTES)
    # A pipe lies nowhere.
    identity = bytes(path.resolve()) if path.is_file() else text.encode(errors="replace")
    export = Export(
        f"export:{hashlib.sha256(identity).hexdigest()[:32]}",
        re.sub(r"[^\w-]+", "-", path.stem, flags=re.ASCII).strip("-")[:60] or "issues",
    )
    lines_of: dict[int, int] = {}
    faults = []
    for place, (line, value) in enumerate(_values(text, path), 1):
        try:
            record = read_record(value)
            number = record.issue.number
            if number in lines_of and _differ(record.issue, export.records[number].issue):
                raise ValueError(f"another issue on line {lines_of[number]} is also #{number}")
        except ValueError as error:
            faults.append(f"{path}:{line}: record {place} is skipped: {error}.")
            if len(faults) == _BAD_RECORDS_AT_THE_START and not export.records:
                break
        else:
            lines_of[number], export.records[number] = line, record
    if not export.records and (faults or not text.strip()):
        raise InputError(f"{path} holds no issue that can be read. {' '.join(faults[:1])} {_ADVICE}")
    for fault in faults:
        on_fault(fault)
    return export


def _values(text: str, path: Path) -> Iterator[tuple[int, object]]:
    """Each record with the line on which it starts. Raises `InputError` for a file that is damaged."""
    decoder, start, end, line, depth = json.JSONDecoder(), 0, 0, 1, 0
    while found := _BETWEEN_RECORDS.match(text, end):
        line += text.count("\n", start, found.end())
        depth += found[0].count("[") - found[0].count("]")
        if (start := found.end()) == len(text):
            break
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            cause = error.msg if isinstance(error, json.JSONDecodeError) else "it is too deep or too long"
            raise InputError(
                f"{path}:{line}: the record here is not valid JSON ({cause}). {_ADVICE}"
            ) from None
        is_search_result = isinstance(value, dict) and isinstance(value.get("items"), list)
        for item in value["items"] if is_search_result else [value]:
            yield line, item
    if depth:
        raise InputError(f"{path}:{line}: the file is cut off, in the middle of a list. Export it again.")


def _differ(one: IssueData, other: IssueData) -> bool:
    """A list that changes while it is paged through repeats an issue, which is no fault."""
    return (one.title, one.html_url) != (other.title, other.html_url)
