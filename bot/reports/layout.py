"""Splits a body into sections at its headings, and sections into blocks at their fences.

A Markdown parser cannot do this: when a reporter types a fence inside a form's own fence, Markdown
says that the next heading is code. Here a heading that is known ends any fence.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from bot.config.reading import Role
from bot.reports.forms import Form, Question, matching_form, slug
from bot.reports.labels import MAX_LABEL_CHARACTERS, Labels

LONG_ANSWERS = {"description", "script", "log", "environment"}

_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(\S.*)")
_BOLD_HEADING = re.compile(r"\*\*([^*]{2,200})\*\*:?(.*)")
_FENCE = re.compile(r"[ \t]*+(`{3,}+|~{3,}+)(.*)")
_INFO = re.compile(r"[\w+#.-]{0,20}(?: +(?:\w+=\S+|\{[^{}]*\}))?")
_WRAPPER = re.compile(r"(?i)<summary>[^<>]{0,200}</summary>|</?(?:details|summary|b|p)(?: open)?>")
_SPACES = dict.fromkeys([0xA0, *range(0x2000, 0x200B), 0x202F, 0x205F, 0x3000], " ") | {0x200B: ""}
_PRE = re.compile(r"(?i)<pre>(?:<code>)?|(?:</code>)?</pre>")


class Row(NamedTuple):
    number: int
    text: str


@dataclass
class Block:
    """A run of rows with no fence or heading in it."""

    role: Role | None
    section: int
    fenced: bool = False
    language: str = ""
    rows: list[Row] = field(default_factory=list)
    nested: bool = False  # its section has a fence within a fence
    heading: str = ""  # its section's


@dataclass
class Section:
    label: str = ""  # empty before the first heading
    role: Role | None = None
    question: Question | None = None
    rows: list[Row] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)


def text_of(rows: Iterable[Row]) -> str:
    return "\n".join(row.text for row in rows)


def split_lines(text: str) -> list[str]:
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").split("\n")


def plain_spaces(text: str) -> str:
    """Editors and web pages put in spaces that look like any other. Fenced code keeps them, and is repaired."""
    return text if text.isascii() else text.translate(_SPACES)


def split_sections(body: str, labels: Labels, forms: Sequence[str], first_line: int = 1) -> list[Section]:
    lines = split_lines(body)
    headings = [
        match[2] for line in lines if (match := _HEADING.match(plain_spaces(line))) and len(match[1]) == 3
    ]
    form = matching_form(forms, set(map(slug, headings))) if forms else None
    splitter = _Splitter(labels, form, is_form=sum(map(labels.is_listed, headings)) >= 2)
    for number, line in enumerate(lines, first_line):
        splitter.read(Row(number, line))
    return splitter.finish()


def with_overflow(sections: list[Section]) -> list[Section]:
    """What a reporter went on to type below a short answer becomes a section of its own."""
    result = []
    for section in sections:
        result.append(section)
        if section.role is None or section.role in LONG_ANSWERS or not section.blocks:
            continue
        first, *others = section.blocks
        end = next((at for at, row in enumerate(first.rows) if not row.text.strip()), len(first.rows))
        rest = [replace(first, rows=first.rows[end:]), *others]
        result[-1] = replace(section, blocks=[replace(first, rows=first.rows[:end])])
        result.append(Section(blocks=[replace(block, role=None) for block in _trimmed(rest)]))
    return result


class _Splitter:
    def __init__(self, labels: Labels, form: Form | None, is_form: bool) -> None:
        self._labels, self._form, self._is_form = labels, form, is_form
        self._sections = [Section(blocks=[Block(None, 0)])]
        self._seen: set[str] = set()
        self._fence = ""  # the mark that opened the present block
        self._in_comment = False
        self._after_blank = True
        self._fences_in_a_row = 0

    def read(self, row: Row) -> None:
        text = row.text if self._fence and not row.text.startswith("###") else plain_spaces(row.text)
        if not self._fence and (self._in_comment or "<" in text):
            text = self._without_html(text)
        if text.lstrip().startswith(("#", "**")) and (rest := self._heading(text)) is not None:
            text = rest
        row = Row(row.number, text)
        self._sections[-1].rows.append(row)
        if "```" in text or "~~~" in text or "pre>" in text:
            self._read_fences(row)
        else:
            self._add(row)
        self._after_blank = not text.strip()

    def finish(self) -> list[Section]:
        self._end_section()
        return self._sections

    def _add(self, row: Row) -> None:
        self._sections[-1].blocks[-1].rows.append(row)
        if row.text.strip():
            self._fences_in_a_row = 0

    def _without_html(self, text: str) -> str:
        if self._in_comment and (match := _HEADING.match(text)) and self._is_question(match[2]):
            self._in_comment = False
        kept, at = [], 0
        while (found := text.find("-->" if self._in_comment else "<!--", at)) >= 0:
            if not self._in_comment:
                kept.append(text[at:found])
            at = found + (3 if self._in_comment else 4)
            self._in_comment = not self._in_comment
        return _WRAPPER.sub("", "".join(kept) + ("" if self._in_comment else text[at:]))

    def _is_question(self, label: str) -> bool:
        known = slug(label) in self._form if self._form else self._labels.is_listed(label)
        return known and slug(label) not in self._seen

    def _heading(self, text: str) -> str | None:
        """Starts a section if the line is a heading, and returns what follows the heading."""
        if match := _HEADING.match(text):
            label, rest, level = match[2].strip(), "", len(match[1])
        elif not self._fence and (match := _BOLD_HEADING.match(text)):
            label, rest, level = match[1].strip(), match[2], 0
        else:
            return None
        role = self._labels.role(label)
        if len(label) > MAX_LABEL_CHARACTERS or not self._starts_section(label, role, level, rest):
            return None
        self._end_section()
        question = self._form[slug(label)] if self._form else None
        self._sections.append(Section(label, role, question, blocks=[Block(role, len(self._sections))]))
        self._seen.add(slug(label))
        self._fence, self._fences_in_a_row = "", 0
        return rest

    def _starts_section(self, label: str, role: Role | None, level: int, rest: str) -> bool:
        if level == 3 and self._is_question(label) and (self._after_blank or not self._fence):
            return True
        if self._form:
            return False
        if self._fence:  # two fences and a heading are how a form goes on after a reporter's own fence
            return level == 3 and self._fences_in_a_row >= 2 and role is not None
        if self._is_form and self._sections[-1].role in LONG_ANSWERS:
            return level == 3 and role is not None and slug(label) not in self._seen
        if level == 0:
            return role in LONG_ANSWERS or (not rest.strip() and role is not None)
        return level == 3 or (role is not None and (level > 1 or self._after_blank))

    def _read_fences(self, row: Row) -> None:
        text = _PRE.sub("```", row.text) if self._fence in {"", "<pre>"} else row.text
        if match := _FENCE.match(text):
            mark, rest = match[1], match[2].strip()
            if self._fence[:1] in {"`", "~"} and not mark.startswith(self._fence):
                return self._add(row)
            if mark[0] == "~" and not _INFO.fullmatch(rest):  # a compiler underlines with tildes
                return self._add(row)
            if rest.startswith("`") and not rest.strip("` "):  # a reporter's fence beside the form's
                self._switch("" if self._fence else mark)
                return self._switch("" if self._fence else mark)
            if _INFO.fullmatch(rest) and rest:
                return self._switch(mark, rest.split()[0].lower(), nested=bool(self._fence))
            if self._fence and not rest.endswith(mark):
                self._switch("")
                return self._add(Row(row.number, _WRAPPER.sub("", rest))) if rest else None
            self._switch(mark if text is row.text or "<pre>" not in row.text else "<pre>")
            if rest:
                self._add(Row(row.number, rest.removesuffix(mark)))
            return self._switch("") if rest.endswith(mark) else None
        before, mark, after = text.rpartition("```")
        if self._fence and mark and not after.strip() and len(self._fence) != 4 and "```" not in before:
            self._add(Row(row.number, before))
            return self._switch("")
        if not self._fence and mark and _INFO.fullmatch(after.strip()) and "`" not in before:
            self._add(Row(row.number, before))
            return self._switch(mark, after.strip().lower())
        return self._add(row)

    def _switch(self, fence: str, language: str = "", nested: bool = False) -> None:
        section = self._sections[-1]
        section.blocks.append(Block(section.role, len(self._sections) - 1, bool(fence), language, [], nested))
        self._fence = fence
        self._fences_in_a_row += 1

    def _end_section(self) -> None:
        section = self._sections[-1]
        unbalanced = bool(self._fence) and self._fences_in_a_row >= 2
        nested = unbalanced or any(block.nested for block in section.blocks)
        section.blocks = list(_trimmed(section.blocks))
        for block in section.blocks:
            block.nested, block.heading = nested, section.label


def _trimmed(blocks: list[Block]) -> Iterator[Block]:
    for block in blocks:
        filled = [at for at, row in enumerate(block.rows) if row.text.strip() not in {"", "</details>"}]
        if filled:
            block.rows = block.rows[filled[0] : filled[-1] + 1]
            yield block
