"""Compares two messages by their own words, apart from the wording that many messages share."""

import re
from collections.abc import Sequence
from itertools import pairwise

_SAME = 0.75  # the share of a quoted message's weight that must be found
_WEIGHT_OF_A_NAME = 3  # in "'tuple' object has no attribute 'shape'", the names are what identifies it
_LONGEST = 4000
_NO_WORDS = re.compile(r"\x1b\[\d*m|<[^<>]{0,200} at 0x\w+>|0x\w+|\S{0,200}[/\\]\S{0,200}|(?<=[a-z])_\d+")
_WORD = re.compile(r"""(['"`]?)([A-Za-z_]\w+)""")
_NAME = re.compile(r"_|[a-z][A-Z]")

Words = dict[str, int]  # in lower case, each with its weight


def own_words(text: str, stock: Sequence[re.Pattern[str]]) -> list[Words]:
    """Those of each line that has any."""
    lines = []
    for line in text[:_LONGEST].splitlines():
        for pattern in stock:
            line = pattern.sub(" ", line)
        found = _WORD.findall(_NO_WORDS.sub(" ", line))
        if words := {
            word.lower(): _WEIGHT_OF_A_NAME if mark or _NAME.search(word) else 1 for mark, word in found
        }:
            lines.append(words)
    return lines


def share_found(quoted: Words, lines: Sequence[Words]) -> float:
    """The most of `quoted` that two lines in a row hold, since a message may be wrapped differently."""
    pairs = (line | after for line, after in pairwise([*lines, {}]))
    best = max((sum(weight for word, weight in quoted.items() if word in pair) for pair in pairs), default=0)
    return best / sum(quoted.values())


def is_among(quoted: Words, lines: Sequence[Words]) -> bool:
    """Most words must be there, and half in their order. A word or two must be the whole line."""
    if len(quoted) <= 2:
        return any(line.keys() == quoted.keys() for line in lines)
    neighbours = {pair for line, after in pairwise([*lines, {}]) for pair in pairwise(line | after)}
    in_order = sum(pair in neighbours for pair in pairwise(quoted))
    return share_found(quoted, lines) >= _SAME and 2 * in_order >= len(quoted) - 1


def names_in(lines: Sequence[Words]) -> set[str]:
    return {word for line in lines for word, weight in line.items() if weight > 1 and "_" in word.strip("_")}


def gist(words: Words) -> str:
    return " ".join(list(words)[:10])[:120]
