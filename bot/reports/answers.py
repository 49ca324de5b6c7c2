"""A report's answers: a form's fields, a template's bullets and a pasted dump's `key: value` lines."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from bot.config.reading import Role
from bot.reports.forms import slug
from bot.reports.labels import MAX_LABEL_CHARACTERS, Labels, without_asides
from bot.reports.layout import LONG_ANSWERS, Block, Row, Section, text_of
from bot.reports.shapes import ARRAY_TYPE

NO_RESPONSE = "_No response_"
CHECKBOX = re.compile(r"\s*+[-*+] \[([ xX]?)\] +(.*)")

_PRINTED = re.compile(rf"(?:<?\w{{1,20}}+\.)?{ARRAY_TYPE}[(:]|[\[(]++ *+-?(?:\d|nan|inf)|-?(?:nan|inf)$|-\d")
_NUMBER = re.compile(r"\d++\.?\d*+(?:e[-+]?\d++)?|True|False")
_DUMP_ROLES = 3  # so many kinds of answer in one block make it a dump of the environment
_BULLET = re.compile(r"\s*+[-*+•]\s++")
_KEY = re.compile(r"((?:[^:=()|]|\([^()]*+\)|\)){1,120}+)[:=|]")
_TYPED_IN_LABEL = re.compile(r"\((?!e\.g|ex\b)([^()]+)\)")


@dataclass(frozen=True)
class Answer:
    role: Role
    key: str
    text: str
    rows: tuple[int, ...]  # the line numbers of a bullet or of a dump's line
    hint: str = ""  # some type their answer over the label's example


def form_fields(sections: list[Section]) -> dict[str, str]:
    fields: dict[str, str] = {}
    for section in sections:
        if section.label:
            key = section.question.key if section.question else slug(section.label)
            fields.setdefault(key, section_text(section))
    return fields


def section_text(section: Section) -> str:
    blocks = section.blocks
    rendered = section.question.rendered if section.question else len(blocks) == 1 and blocks[0].fenced
    rows = [row for block in blocks for row in block.rows] if rendered else section.rows
    text = text_of(rows).strip()
    boxes = [CHECKBOX.match(row.text) for row in rows if row.text.strip()]
    if boxes and all(boxes):
        return ", ".join(box[2].strip() for box in boxes if box and box[1].strip())
    return "" if text == NO_RESPONSE else text


def inline_answers(block: Block, code_lines: Collection[int], labels: Labels) -> list[Answer]:
    """A block's `key: value` lines. What a script printed, such as `gpu: [1. 2.]`, is no answer."""
    answers = []
    for numbers, text in _unwrapped([row for row in block.rows if row.number not in code_lines]):
        if not (match := _KEY.match(text[:MAX_LABEL_CHARACTERS])):
            continue
        role, key = labels.role(match[1]), match[1]
        if role is None or role in LONG_ANSWERS or without_asides(key) == "version":  # that may be anything's
            continue
        value = text[match.end() :].strip(" *|\t")
        hint = _TYPED_IN_LABEL.search(key)
        if not _PRINTED.match(value):
            answers.append(Answer(role, without_asides(key), value, numbers, hint[1] if hint else ""))
    is_dump = (
        block.role == "environment" or len({answer.role for answer in answers} - {"other"}) >= _DUMP_ROLES
    )
    if is_dump or not block.fenced:
        return answers
    return [answer for answer in answers if "_" in answer.key or not _NUMBER.fullmatch(answer.text)]


def _unwrapped(rows: list[Row]) -> Iterator[tuple[tuple[int, ...], str]]:
    """Each line without its bullet, joined to the next if a template wrapped its label."""
    for at, row in enumerate(rows):
        bullet = _BULLET.match(row.text)
        text = row.text[bullet.end() :] if bullet else row.text.lstrip(" \t|")
        following = rows[at + 1] if bullet and ":" not in text and at + 1 < len(rows) else None
        if following and following.text.startswith("  ") and not _BULLET.match(following.text):
            yield (row.number, following.number), f"{text} {following.text.strip()}"
        else:
            yield (row.number,), text


def stated(sections: list[Section], inline: Iterable[Answer]) -> dict[Role, list[str]]:
    """The short answers for each role, a form's fields first."""
    found: dict[Role, list[str]] = {}
    for section in sections:
        if section.role and section.role not in LONG_ANSWERS and (text := section_text(section)):
            found.setdefault(section.role, []).append(text)
    for answer in inline:
        if text := answer.text or answer.hint:
            found.setdefault(answer.role, []).append(text)
    return found
