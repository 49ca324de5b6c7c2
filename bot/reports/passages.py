"""Lines as one UTF-8 text, which a profile's patterns search in one call and in linear time."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, islice
from typing import Any

import re2

from bot.config.patterns import utf8

_AUTOMATON_BYTES = 32 << 20  # with less, RE2 falls back to a slower engine on the longest lists


@lru_cache(maxsize=1024)
def _any_of(patterns: tuple[str, ...], capture: bool = False) -> Any:
    options = re2.Options()
    options.case_sensitive = options.log_errors = False
    options.never_capture, options.never_nl = not capture, True
    options.max_mem = _AUTOMATON_BYTES
    return re2.compile(utf8("(?m)" + "|".join(f"(?:{pattern})" for pattern in patterns)), options)


class Passage:
    def __init__(self, lines: Sequence[str]) -> None:
        encoded = [utf8(line) for line in lines]
        self._text = b"\n".join(encoded)
        self._ends = list(accumulate(len(line) + 1 for line in encoded))

    def has(self, patterns: tuple[str, ...]) -> bool:
        return bool(patterns and self._ends) and _any_of(patterns).search(self._text) is not None

    def matching(self, patterns: tuple[str, ...]) -> Iterator[int]:
        """The positions of the lines that match."""
        start = 0
        while patterns and start < len(self._text) and (match := _any_of(patterns).search(self._text, start)):
            at = bisect_right(self._ends, match.start())
            yield at
            start = self._ends[at]

    def captured(self, patterns: tuple[str, ...], most: int) -> list[str]:
        """What the first group holds in each of the first matches."""
        if not self.has(patterns):
            return []
        matches = islice(_any_of(patterns, capture=True).finditer(self._text), most)
        return [next(filter(None, match.groups()), b"").decode(errors="replace") for match in matches]
