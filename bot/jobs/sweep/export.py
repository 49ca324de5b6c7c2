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

MAX_BYTES = 2_000_000_000
_BAD_RECORDS_AT_THE_START = 100  # after so many and no good one, it is some other kind of file
_BETWEEN_RECORDS = re.compile(r"[\s\[\],\ufeff]*")


@dataclass
class Export:
    source: str  # what tells it from every other export
    name: str
    records: dict[int, Record] = field(default_factory=dict)
    bad_records: int = 0


def read_export(path: Path, on_fault: Callable[[str], None]) -> Export:
    """An export is known by where it lies, so that a newer one in its place keeps the results that still hold."""
    content = _read(path)
    identity = bytes(path.resolve()) if path.is_file() else content  # a pipe lies nowhere
    export = Export(
        f"export:{hashlib.sha256(identity).hexdigest()[:32]}",
        re.sub(r"[^\w-]+", "-", path.stem, flags=re.ASCII).strip("-")[:60] or "issues",
    )
    lines_of: dict[int, int] = {}
    text = content.decode(json.detect_encoding(content), errors="replace")
    del content
    for place, (line, value) in enumerate(_values(text), 1):
        try:
            if isinstance(value, ValueError):
                raise value
            record = read_record(value)
            number = record.issue.number
            if number in lines_of and _differ(record.issue, export.records[number].issue):
                raise ValueError(f"another issue on line {lines_of[number]} is also #{number}")
        except ValueError as error:
            export.bad_records += 1
            on_fault(f"{path}:{line}: record {place} is skipped: {error}.")
            if export.bad_records == _BAD_RECORDS_AT_THE_START and not export.records:
                break
        else:
            lines_of[number], export.records[number] = line, record
    cut_off = not text.rstrip().endswith(("]", "}"))
    if not export.records and (export.bad_records or cut_off):
        raise InputError(
            f"{path} holds no issue that can be read. Give REST issues as JSON or JSON lines, or the output of "
            "`gh issue list --json number,title,body,labels,state,author,createdAt`."
        )
    return export


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            size = path.stat().st_size  # a pipe has none
            content = b"" if size > MAX_BYTES else file.read(size or MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if max(size, len(content)) > MAX_BYTES:
        raise InputError(f"{path} is larger than {MAX_BYTES // 10**9} GB. Split it.")
    return content


def _values(text: str) -> Iterator[tuple[int, object]]:
    """Each record with the line on which it starts. One that is not JSON comes as its error."""
    decoder, start, end, line = json.JSONDecoder(), 0, 0, 1
    while (found := _BETWEEN_RECORDS.match(text, end)) and found.end() < len(text):
        line += text.count("\n", start, found.end())
        start = found.end()
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            cause = error.msg if isinstance(error, json.JSONDecodeError) else "it is too deep or too long"
            value, end = ValueError(f"not valid JSON ({cause})"), _next_record(text, start)
        is_search_result = isinstance(value, dict) and isinstance(value.get("items"), list)
        for item in value["items"] if is_search_result else [value]:
            yield line, item


def _next_record(text: str, start: int) -> int:
    """The next line, or, where a record takes many, the next that opens one at the same depth."""
    line_end = text.find("\n", start)
    if line_end < 0:
        return len(text)
    if text[start:line_end].strip() != "{":
        return line_end
    indent = text[text.rfind("\n", 0, start) + 1 : start]
    following = text.find(f"\n{indent if indent.isspace() else ''}{{", start)
    return following if following >= 0 else len(text)


def _differ(one: IssueData, other: IssueData) -> bool:
    """A list that changes while it is paged through repeats an issue, which is no fault."""
    return (one.title, one.html_url) != (other.title, other.html_url)
