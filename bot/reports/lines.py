"""Says of each line whether it is prose, code or log, and leaves out what the reporter did not write."""

import re
from collections.abc import Iterator
from typing import Literal

from bot.config.profile import Profile
from bot.reports import shapes
from bot.reports.answers import CHECKBOX, NO_RESPONSE
from bot.reports.layout import Block, Section
from bot.reports.model import Line
from bot.reports.passages import Passage
from bot.reports.script.find import Findings

_NOTHING = re.compile(
    r"(?i)\W*+(?:n/?a|none|null|nil|no|nothing|no (?:logs?|code|response|output)"
    r"|not (?:applicable|available|relevant)"
    r"|(?:see|as|in|same as)(?: \w++){0,3} (?:above|below))?\W*+"
)
_DUMP = re.compile(r"\s*+(?:\[\w++\] |/\S++$|[^:]{1,40}+:(?:\s|$)|[|+=]|\S++ ++\d[\w.+]*+$)")
_QUOTE_MARKS = "> `*\t"
_LONGEST_NOTHING = 80


def remove_boilerplate(sections: list[Section], profile: Profile) -> None:
    """Blanks the rows, so that blocks and answers keep their shape."""
    blocks = [block for section in sections for block in section.blocks]
    rows = [row for block in blocks for row in block.rows]
    passage = Passage([row.text for row in rows])
    unwanted = {rows[at].number for at in passage.matching(profile.reading.boilerplate)}
    for section in sections:
        if section.question and section.question.prefilled:
            unwanted |= {row.number for row in section.rows if row.text.strip() in section.question.prefilled}
    for block in blocks if unwanted else ():
        block.rows = [row._replace(text="") if row.number in unwanted else row for row in block.rows]


def classify(section: Section, found: Findings) -> Iterator[Line]:
    # An older form fenced the description too, so there a fence does not mean a log.
    opens_with_fence = bool(section.blocks) and section.blocks[0].language == "shell"
    for block in section.blocks:
        is_log = section.role == "log" or (block.fenced and section.role != "script" and not opens_with_fence)
        for line in _lines(block, found, is_log):
            if section.role != "environment" or not _is_of_a_dump(line):
                yield line


def _is_of_a_dump(line: Line) -> bool:
    """A dump is neither the reporter's words nor evidence of a fault."""
    return line.part != "script" and bool(_DUMP.match(line.text)) and not shapes.is_output(line.text)


def _lines(block: Block, found: Findings, is_log: bool) -> Iterator[Line]:
    in_traceback = False
    for number, text in block.rows:
        bare = text.strip()
        if not bare or bare == NO_RESPONSE:
            continue
        part: Literal["prose", "script", "log"]
        if number in found.code_lines:
            part = "script"
        elif len(bare) < _LONGEST_NOTHING and bare != "[]" and _NOTHING.fullmatch(bare):
            continue
        elif is_log or number in found.output_lines or shapes.is_output(bare.lstrip(_QUOTE_MARKS)):
            part = "log"
            in_traceback = bare.startswith(("Traceback", "File "))
        elif box := CHECKBOX.match(text):
            if not box[1].strip():
                continue
            part = "prose"
        else:
            in_traceback = in_traceback and text[0].isspace()
            part = "log" if in_traceback else "prose"
        yield Line(number, text.rstrip(), part)
