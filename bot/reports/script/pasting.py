"""Undoes what happened to a snippet as a whole on its way into the report."""

import html
import re
from collections.abc import Callable

from bot.reports import shapes
from bot.reports.layout import Row, text_of

Undo = Callable[[list[Row]], list[Row] | None]

_QUOTE = re.compile(r" {0,3}>(?!>) ?")
_NUMBER = re.compile(r" *+(\d{1,5})(?:[:|.]? |\t|$)")
_ENTITY = re.compile(r"&(?:lt|gt|quot|amp|nbsp|#39|#x27);")
_PROMPT = re.compile(r" *+(?:>>>|In ?\[[\d ]*+\]:)(?: |$|(?=\w))")
_GOES_ON = re.compile(r" *+\.\.\.:?(?: |$)")


def _unquoted(rows: list[Row]) -> list[Row] | None:
    if not all(_QUOTE.match(row.text) for row in rows if row.text.strip()):
        return None
    return [Row(row.number, _QUOTE.sub("", row.text, count=1)) for row in rows]


def _unnumbered(rows: list[Row]) -> list[Row] | None:
    first = _NUMBER.match(rows[0].text)
    if not first or len(rows) < 3:
        return None
    bare = []
    for expected, row in enumerate(rows, int(first[1])):
        if not (match := _NUMBER.match(row.text)) or int(match[1]) != expected:
            return None
        bare.append(Row(row.number, row.text[match.end() :]))
    return bare


def _without_backticks(rows: list[Row]) -> list[Row] | None:
    """Single backticks around a line, or around many as if they were a fence."""
    bare, is_open, in_string = [], False, False
    for number, text in rows:
        if not (is_open or in_string) and text.startswith("`") and "`" not in text.strip().strip("`"):
            text, is_open = text.lstrip("`"), True
        in_string ^= bool((text.count('"""') + text.count("'''")) % 2)
        if is_open and not in_string and text.rstrip().endswith("`"):
            text, is_open = text.rstrip().rstrip("`"), False
        bare.append(Row(number, text))
    return bare if bare != rows else None


def _unescaped(rows: list[Row]) -> list[Row] | None:
    """Only when no character that HTML escapes is there as itself: else a string may hold the entity."""
    text = text_of(rows)
    if not _ENTITY.search(text) or "<" in text or ">" in text or ("&quot;" in text and '"' in text):
        return None
    return [Row(row.number, _ENTITY.sub(lambda match: html.unescape(match[0]), row.text)) for row in rows]


UNDOS: dict[str, Undo] = {
    "removed quote marks": _unquoted,
    "removed line numbers": _unnumbered,
    "removed backticks": _without_backticks,
    "decoded HTML entities": _unescaped,
}


def has_prompt(rows: list[Row]) -> bool:
    return any(_PROMPT.match(row.text) for row in rows)


def typed_at_prompts(rows: list[Row]) -> tuple[list[list[Row]], list[Row]] | None:
    """Splits an interactive session into what was typed, prompt by prompt, and what was printed."""
    first = next((at for at, row in enumerate(rows) if _PROMPT.match(row.text)), None)
    before = "".join(row.text for row in rows[: first or 0])
    if first is None or before.count('"""') % 2 or before.count("'''") % 2:  # a doctest
        return None
    typed = [rows[:first]]
    printed: list[Row] = []
    is_open, depth, margin = False, 0, _GOES_ON
    for row in rows[first:]:
        prompt = _PROMPT.match(row.text) or (_GOES_ON.match(row.text) if is_open else None)
        prompt = prompt or (margin.match(row.text) if is_open else None)
        text = row.text[prompt.end() :] if prompt else row.text
        last = typed[-1][-1].text if is_open else ""
        in_block = text[:1].isspace() and (last.rstrip().endswith((":", "\\")) or last[:1].isspace())
        is_open = bool(prompt) or (is_open and (depth > 0 or in_block) and not shapes.is_output(text))
        if _PROMPT.match(row.text):
            depth = 0
            typed.append([])
            # A notebook's cell goes on under its first line, with no prompt.
            margin = (
                re.compile(f" {{{len(row.text) - len(text)}}}(?=\\S)") if "In" in row.text[:8] else _GOES_ON
            )
        if is_open:
            depth += shapes.open_brackets(text)
        (typed[-1] if is_open else printed).append(Row(row.number, text))
    return typed, printed
