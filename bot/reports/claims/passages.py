"""Splits a report into what it pastes and what it says, and tells a wish from an observation.

"It prints `0`, but should print `4`" observes 0 and wishes for 4. A block after "Expected:" or "Without the
decorator:" is wished for as a whole.
"""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass

from bot.reports.model import Line, Report
from bot.reports.script.syntax import parse
from bot.reports.values import is_only_values

LONGEST_LINE = 1000
_MOST_COMMENT_LINES = 20

_WISH = (
    r"should|ought|must|supposed to|(?<!un)(?<!as )(?<!not )expect\w*|instead of|rather than|correct (?:\w+ )?\w+ is"
    r"|desired|ideally|better to|correctly"
)
_OBSERVATION = (
    r"but|however|instead(?! of)|actual(?:ly)?|current(?:ly)?|observed|got|whereas|while|wrong(?:ly)?|incorrect(?:ly)?"
    r"|(?:should|must)(?: not|n't)"
)
_TURN = re.compile(rf"\b(?:(?P<observed>{_OBSERVATION})|(?P<wished>{_WISH}))\b", re.IGNORECASE)
_CONTROL = re.compile(
    r"^\W*(?:without|removing|(?:if|when|after) (?:\w+ )?(?:remov|disabl|comment|replac)\w*)\b|\bworkaround\b"
    r"|(?<!not )(?<!n't )\b(?:works|worked|working|is (?:correct|right|fine))\b",
    re.IGNORECASE,
)
_MESSAGE = re.compile(r"(?:Error|Exception|Warning)`?: ")
_SENTENCE_END = re.compile(r"(?<=[.!?;])\s+(?=[A-Z`])")


@dataclass(frozen=True)
class Block:
    """Lines of output in a row, from the log or from a string that stands alone in the script."""

    lines: list[str]
    wished: bool


@dataclass(frozen=True)
class Clause:
    text: str
    wished: bool
    part: str  # a line's part; of a script, only the comments
    beside_print: bool = False


def blocks_of(report: Report) -> list[Block]:
    blocks: list[Block] = []
    body, told = report.body.splitlines(), set(report.prose.splitlines())
    introduction, previous, in_block = "", Line(0, "", "title"), False
    for line in report.lines:
        if line.heading != previous.heading:
            introduction, in_block = line.heading, False
        # A form's short answer, such as a version, is no output.
        if line.part == "log" or (line.text in told and _is_output(line)):
            between = body[previous.number : max(line.number - 1, 0)]
            if not in_block or any("```" in text for text in between):
                blocks.append(Block([], _introduces_a_wish(introduction)))
            blocks[-1].lines.append(line.text[:LONGEST_LINE])
            introduction, in_block = "", True
        else:
            introduction, in_block = line.text if line.part == "prose" else "", False
        previous = line
    return blocks + list(_lone_strings(report))


def clauses_of(report: Report) -> Iterator[Clause]:
    for line in report.lines:
        if line.part in {"title", "prose"} and not _is_output(line):
            for sentence in _SENTENCE_END.split(line.text[: 4 * LONGEST_LINE]):
                yield from (Clause(text, wished, line.part) for text, wished in _split(sentence))
    lines = report.script.source.splitlines() if report.script else []
    code = [(number, text.partition("#")[0].strip()) for number, text in enumerate(lines)]
    printing = {number for number, text in code if "print(" in text}
    comments = [text.partition("#")[2][:LONGEST_LINE].strip() for text in lines]
    end = 0
    for number, comment in enumerate(comments):
        if not comment or number < end:
            continue
        end = number + 1
        while end < min(len(lines), number + _MOST_COMMENT_LINES) and comments[end] and _is_open(comment):
            comment, end = f"{comment} {comments[end]}", end + 1  # an array over several lines
        near = {number} if code[number][1] else {number - 1, end}
        yield from (Clause(*part, "script", bool(near & printing)) for part in _split(comment))


def _is_open(text: str) -> bool:
    return sum(map(text.count, "([")) > sum(map(text.count, ")]"))


def _is_output(line: Line) -> bool:
    return line.part == "log" or (line.part == "prose" and is_only_values(line.text))


def _split(sentence: str) -> Iterator[tuple[str, bool]]:
    start, wished = 0, bool(_CONTROL.search(sentence)) and not _TURN.search(sentence)
    message = _MESSAGE.search(sentence)  # in which "must" and "expected" are the runtime's words
    for turn in _TURN.finditer(sentence, 0, message.start() if message else len(sentence)):
        yield sentence[start : turn.start()], wished
        start, wished = turn.start(), bool(turn["wished"])
    yield sentence[start:], wished


def _introduces_a_wish(text: str) -> bool:
    *_, (_, wished) = _split(_SENTENCE_END.split(text[-LONGEST_LINE:])[-1])
    return wished


def _lone_strings(report: Report) -> Iterator[Block]:
    source = report.script.source if report.script else ""
    tree = parse(source) if '"""' in source or "'''" in source else None
    for statement in tree.body[1:] if tree else ():
        match statement:
            case ast.Expr(ast.Constant(str(text))) if lines := text.strip().splitlines():
                yield Block(
                    [line[:LONGEST_LINE] for line in lines], _introduces_a_wish(lines[0].split(":")[0])
                )
