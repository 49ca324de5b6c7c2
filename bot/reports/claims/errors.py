"""The exceptions and warnings that a report quotes or names."""

import re
from collections.abc import Iterator, Sequence

from bot.config.profile import Profile
from bot.reports.claims.model import QuotedError
from bot.reports.claims.passages import Block, Clause

_MOST = 50
_LINES_OF_A_MESSAGE = 25
_TYPE = r"(?P<type>[A-Z]\w{0,60}(?:Error|Exception)|StopIteration)"
_NAMED = re.compile(rf"\b{_TYPE}\b(?:`?: *(?P<message>[^`]*))?")
# A traceback's last line, perhaps after a test runner's mark or a logger's prefix. Some types end in no such word.
_RAISED = re.compile(
    rf"(?:^[\sE>]{{0,20}}|\] |: |\b)(?:\w+\.){{0,10}}{_TYPE}(?::\s*(?P<message>.*)|\s*$)"
    r"|^(?:\w+\.){2,10}(?P<other>[A-Z]\w+): (?P<text>.*)"
)
_ENDS_A_MESSAGE = re.compile(
    r"Traceback \(|^During handling|^The above exception|^\d{4}-\d\d-\d\d |^\s*(>>>|\$) "
)
_AFTER_A_SPAN = re.compile(r"(?<=\S)`(?: [^`]*)?$")
WARNING = re.compile(
    r"(?:\b\w{0,30}Warning: |\bWARNING:(?:[\w.]{1,30}:)?"
    r"|(?:: [WE] |\b[WE]\d{4} [\d:. ]{1,40})[\w./-]{1,200}:\d+\] )(?P<text>.+)"
)


def is_error_line(line: str) -> bool:
    return bool(_RAISED.search(line)) and not WARNING.search(line)


def errors_in(blocks: Sequence[Block], clauses: Sequence[Clause], *, wished: bool) -> tuple[QuotedError, ...]:
    pasted = (error for block in blocks if block.wished == wished for error in _pasted(block.lines))
    named = (
        QuotedError(found["type"], (found["message"] or "").strip())
        for clause in clauses
        if clause.wished == wished
        for found in _NAMED.finditer(clause.text)
    )
    return tuple(dict.fromkeys([*named, *pasted]))[-_MOST:]


def _pasted(lines: list[str]) -> Iterator[QuotedError]:
    for at, line in enumerate(lines):
        if (found := _RAISED.search(line)) and is_error_line(line):
            message = [found["message"] or found["text"] or ""]
            for following in lines[at + 1 : at + _LINES_OF_A_MESSAGE]:
                if _ENDS_A_MESSAGE.search(following):
                    break
                message.append(following)
            yield QuotedError(found["type"] or found["other"], "\n".join(message).strip())


def warnings_in(blocks: Sequence[Block], clauses: Sequence[Clause], profile: Profile) -> tuple[str, ...]:
    """Without the lines that the runtime prints for everyone."""
    noise = (*profile.running.noise, *profile.judging.setup_warnings)
    lines = [line for block in blocks if not block.wished for line in block.lines]
    lines += [_AFTER_A_SPAN.sub("", clause.text) for clause in clauses if clause.part == "prose"]
    found = filter(None, map(WARNING.search, lines))
    own = (match for match in found if not any(pattern.search(match.string) for pattern in noise))
    return tuple(dict.fromkeys(match["text"].strip() for match in own))[:_MOST]
