"""Reads the words that introduce a block of code: whether it shows the fault, and what file it is."""

import re
from collections.abc import Iterator
from dataclasses import replace
from enum import IntEnum

from bot.reports import shapes
from bot.reports.layout import Block, Row
from bot.reports.outcomes import says_it_fails, says_it_works
from bot.reports.script import languages


class Purpose(IntEnum):
    """What the reporter shows a block for. A higher one is the better script."""

    CONTRAST = -1  # a workaround, a control that passes, or an outdated version
    UNSAID = 0
    FAULT = 1
    CORRECTION = 2  # it takes the place of an earlier script


_SCRIPT = (
    r"(?:[\w-]++ ){0,2}?(?:script|code|repro\w*+|example|snippet|version of (?:it|the \w++)|test ?case)\b"
)
_SET_ASIDE = re.compile(
    r"(?i)(?<!no )(?<!without the )(?<!without this )\bwork[- ]?around|\bto (?:avoid|prevent|fix)\b"
    r"|\b(?:outdated|obsolete|superseded|for comparison)\b|\b(?:as a|the) control\b(?! flow| dep)"
    rf"|\b(?:old|previous) {_SCRIPT}\W*+$"
)
_CORRECTS = re.compile(
    rf"(?i)\b(?:corrected|updated|revised|smaller|shorter|simpler|simplified|reduced|complete|right) {_SCRIPT}"
    rf"|\b(?:pasted|posted|gave) the wrong {_SCRIPT}|\b(?:typo|mistake) in (?:my|the) {_SCRIPT}"
)
_WISHED = re.compile(r"(?i)\b(?:instead|expected|propos\w++)\b")
_GIVES = re.compile(
    r"(?i)\b(?:gives|returns?|prints|yields|produces|get|got|should be"
    r"|(?<!wrong )(?<!incorrect )(?:output|result)s?(?: is)?)[\s:*]*+$"
)
_NAME = r"(?:[A-Za-z_][\w-]{0,60}+/){0,3}+[A-Za-z_][\w-]{0,60}+\.[a-z]{1,8}+"
_FILE_NAME = re.compile(rf"(?<![\w./-])(?:\./)?({_NAME})(?![\w/(]|\.\w)", re.ASCII)
_FILE_LABEL = re.compile(
    r"(?i:[#*`%\s=(-]*+(?:writefile |file(?:name)?(?: \d++)?:? )?)[*`]*+"
    rf"(?:(?:\./)?(?P<name>{_NAME})|(?i:(?<=file )\d++))[*`:\s=)-]*+$",
    re.ASCII,
)
_TEXT_SUFFIXES = (".py", ".json", ".txt", ".csv", ".tsv", ".yml", ".yaml", ".toml", ".cfg", ".pbtxt", ".mlir")
_IMPORT = re.compile(r"(?:import|from) \w")
_LONGEST_LABEL = 200
_MOST_LABELS = 40


def introduction(before: Block | None, block: Block) -> str:
    """The line before the block, or else its heading."""
    if before is None or before.section != block.section:
        return block.heading if block.role != "script" else ""
    last = before.rows[-1].text[-_LONGEST_LABEL:]
    is_words = before.language not in languages.PYTHON_TAGS and not shapes.is_code(last)
    return last if is_words and not shapes.is_output(last) else ""


def purpose_of(words: str, rows: list[Row]) -> Purpose:
    """The label on the block's first line beats the words before it, which beat its last comment."""
    first, last = rows[0].text, rows[-1].text
    label = first if first.rstrip().endswith(":") and not shapes.is_code(first) else ""
    if not label and _CORRECTS.search(words) and not _SET_ASIDE.search(words):
        return Purpose.CORRECTION
    only_comment = last.partition("# ")[2] if sum("#" in row.text for row in rows) == 1 else ""
    sentences = (label, words.rpartition(". ")[2], only_comment if len(rows) < 4 else "")
    return next(filter(None, map(_purpose, sentences)), Purpose.UNSAID)


def _purpose(words: str) -> Purpose:
    if not words:
        return Purpose.UNSAID
    if _SET_ASIDE.search(words):
        return Purpose.CONTRAST
    if says_it_fails(words):
        return Purpose.FAULT
    point = words.rpartition(" but ")[2]  # as in "it seems to work, but nothing is written"
    return Purpose.CONTRAST if says_it_works(point) or _WISHED.search(words) else Purpose.UNSAID


def announces_value(words: str) -> bool:
    """Whether they end as "which gives" does."""
    return bool(_GIVES.search(words))


def file_name(words: str, rows: list[Row]) -> str | None:
    """The name on the block's first line, or the only one in the words before it. It is a safe relative path."""
    label = _FILE_LABEL.match(rows[0].text[:_LONGEST_LABEL])
    names = {label["name"]} if label and label["name"] else set(_FILE_NAME.findall(words))
    names = {name for name in names if name.endswith(_TEXT_SUFFIXES)}
    return names.pop() if len(names) == 1 else None


def is_safe_name(name: str) -> bool:
    return bool(re.fullmatch(_NAME, name, re.ASCII))


def separate_scripts(block: Block) -> Iterator[Block]:
    """Splits a block that holds several files, or a script and its contrast, at their labels."""
    rows = block.rows
    labels = [at for at, row in enumerate(rows) if _may_be_label(row.text)]
    files = [at for at in labels if _FILE_LABEL.match(rows[at].text)]
    start, after_contrast = 0, False
    for at in labels[:_MOST_LABELS]:
        label, earlier = rows[at].text, rows[start:at]
        is_words = label[0] != "#" and not shapes.is_code(label) and not shapes.announces_output(label)
        is_contrast = is_words and _purpose(label) is Purpose.CONTRAST
        starts_anew = is_words and _imports(rows[at + 1 : at + 3]) and _imports(earlier)
        divides = (
            (at in files and len(files) > 1) or starts_anew or is_contrast or (is_words and after_contrast)
        )
        if divides and _holds_whole_code(earlier):
            last = max(index for index, row in enumerate(earlier) if row.text.strip())
            yield replace(block, rows=earlier[: last + 1])
            start, after_contrast = at, is_contrast
        after_contrast |= is_contrast
    yield replace(block, rows=rows[start:]) if start else block


def _may_be_label(text: str) -> bool:
    if not text or text[0].isspace() or len(text) > _LONGEST_LABEL:
        return False
    return text.rstrip("* ").endswith(":") or (".py" in text and bool(_FILE_LABEL.match(text)))


def _imports(rows: list[Row]) -> bool:
    return any(_IMPORT.match(row.text) for row in rows)


def _holds_whole_code(rows: list[Row]) -> bool:
    """Some code, which does not end inside a string."""
    quotes = sum(row.text.count('"""') + row.text.count("'''") for row in rows)
    return quotes % 2 == 0 and any(shapes.is_code(row.text) for row in rows)
