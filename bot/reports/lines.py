"""Says of each line whether it is prose, code or log, and leaves out what the reporter did not write."""

import re
from collections.abc import Iterator
from typing import Literal

from bot.config.profile import Profile
from bot.reports import shapes
from bot.reports.answers import CHECKBOX, NO_RESPONSE
from bot.reports.layout import Block, Section, plain_spaces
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
_MARKUP = ("![", "http", "<img", "#", "- ", "* ", "**")
# What any project's template says to the reporter. A profile's `boilerplate` adds its own project's.
_INSTRUCTIONS = (
    r"^[\s*_>]*(?:a )?clear and concise description of|^[\s*_>]*we only (?:take|accept|address)\b",
    r"^[\s*_>]*(?:please )?(?:describe|say|state|tell us|paste|fill (?:in|out)) [^.=(]*\b(?:your|here)\b",
    r"^[\s*_>]*(?:please )?(?:be sure to state|say why|state why) ",
)


def remove_boilerplate(sections: list[Section], profile: Profile) -> None:
    """Blanks the rows, so that blocks and answers keep their shape."""
    blocks = [block for section in sections for block in section.blocks]
    rows = [row for block in blocks for row in block.rows]
    passage = Passage([row.text for row in rows])
    unwanted = {rows[at].number for at in passage.matching(_INSTRUCTIONS + profile.reading.boilerplate)}
    for section in sections:
        if section.question and section.question.prefilled:
            unwanted |= {row.number for row in section.rows if row.text.strip() in section.question.prefilled}
    for block in blocks if unwanted else ():
        block.rows = [row._replace(text="") if row.number in unwanted else row for row in block.rows]


def classify(section: Section, found: Findings) -> Iterator[Line]:
    blocks = section.blocks
    # An older form fenced the description too, so there a fence does not mean a log.
    opens_with_fence = bool(blocks) and blocks[0].language == "shell"
    # Where the log is fenced, sentences outside the fences are the reporter's.
    has_remarks = any(block.fenced and not block.nested for block in blocks)
    for block in blocks:
        if section.role == "log":
            is_log, starts_as_output = block.fenced or not has_remarks, True
        else:
            is_log = block.fenced and section.role != "script" and not opens_with_fence
            starts_as_output = block.fenced and block is not blocks[0]
        for line in _lines(block, found, is_log, starts_as_output):
            if section.role != "environment" or not _is_of_a_dump(line):
                yield line


def _is_of_a_dump(line: Line) -> bool:
    """A dump is neither the reporter's words nor evidence of a fault."""
    return line.part != "script" and bool(_DUMP.match(line.text)) and not shapes.is_output(line.text)


def _lines(block: Block, found: Findings, is_log: bool, in_output: bool) -> Iterator[Line]:
    """Outside a log, output goes on from a line or a label of output until a sentence or a gap."""
    after_gap = is_label = False
    for number, text in block.rows:
        bare = text.strip()
        if not bare or bare == NO_RESPONSE:
            after_gap = not is_label
            continue
        part: Literal["prose", "script", "log"]
        if number in found.code_lines:
            part = "script"
        elif _says_nothing(bare) and not (
            bare == "None" and (is_log or in_output) and _may_print_none(block)
        ):
            continue
        elif is_log or number in found.output_lines or _is_output(bare):
            part = "log"
        elif box := CHECKBOX.match(text):
            if not box[1].strip():
                continue
            part = "prose"
        elif in_output and (text[0].isspace() or ((block.fenced or not after_gap) and not _is_words(bare))):
            part = "log"
        else:
            part = "prose"
        is_label = part == "prose" and bare.rstrip("* ").endswith(":") and shapes.announces_output(bare)
        in_output = part == "log" or is_label
        after_gap = False
        yield Line(number, (text if part == "script" else plain_spaces(text)).rstrip(), part, block.heading)


def _says_nothing(line: str) -> bool:
    return len(line) < _LONGEST_NOTHING and line not in {"[]", "{}"} and bool(_NOTHING.fullmatch(line))


def _may_print_none(block: Block) -> bool:
    """As the whole answer to a form's question for a log, "None" means that there is none."""
    return len(block.rows) > 1 or block.role not in {"log", "script"}


def _is_output(line: str) -> bool:
    is_array = line.startswith(("[", "(", "{")) and shapes.is_literal(line) and line != "[ ]"
    return is_array or shapes.is_output(line.lstrip(_QUOTE_MARKS))


def _is_words(line: str) -> bool:
    if line.startswith(_MARKUP) or line.endswith((":", "?", "!")) or shapes.is_shell(line):
        return True
    return shapes.is_sentence(line) and not line.startswith(("[", "->")) and "shape=" not in line
