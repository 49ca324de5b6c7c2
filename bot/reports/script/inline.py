"""Finds code that stands among prose, with no fence around it."""

import ast
import re
from collections.abc import Iterator
from itertools import groupby

from bot.reports.layout import Block, Row
from bot.reports.script.syntax import parse

_SPAN = re.compile(r"`([^`]{8,}+)`")
_APART = re.compile(r" {4}|\t|`[^`]{8,}+`\s*+$")
OUTCOME = re.compile(
    r"(?i) (?:gives?|returns?|prints|yields|produces|raises|throws|fails|crashes|segfaults|hangs|should|results in"
    r"|evaluates|is wrong|does ?n[o']t)\b"
)
_LONGEST_LINE = 2000


def spans(rows: list[Row]) -> Iterator[Row]:
    return (Row(row.number, span) for row in rows for span in _SPAN.findall(row.text))


def set_apart(block: Block) -> Iterator[list[Row]]:
    """Paragraphs that are code to Markdown: indented, or with each line in backticks."""
    runs = groupby(() if block.fenced else block.rows, lambda row: bool(row.text.strip()))
    paragraphs = (list(rows) for is_filled, rows in runs if is_filled)
    for is_code, run in groupby(paragraphs, lambda rows: all(_APART.match(row.text) for row in rows)):
        if is_code:
            yield [row for rows in run for row in rows]


def calls_in_sentences(rows: list[Row]) -> list[Row]:
    """Calls of which a sentence tells the outcome, as in "`f(1)` gives 2", and its assignments."""
    told = [row for row in rows if len(row.text) < _LONGEST_LINE and OUTCOME.search(row.text)]
    return [row for row in spans(told) if _is_whole_call(row.text)]


def calls_in_title(title: str) -> list[Row]:
    """There a call often has no backticks."""
    subject = OUTCOME.split(title[:_LONGEST_LINE])[0].rpartition("]: ")[2].strip()
    is_call = subject != title.strip() and _is_whole_call(subject)
    return [Row(0, subject)] if is_call else calls_in_sentences([Row(0, title)])


def _is_whole_call(code: str) -> bool:
    """`f(x)`, `f(...)` and `f(axis=0)` only name a function."""
    tree = parse(code) if "(" in code and "..." not in code else None
    calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call)) if tree else ()
    return any(
        not isinstance(one, ast.Name | ast.Attribute | ast.Starred) for call in calls for one in call.args
    )
