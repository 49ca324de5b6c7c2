"""Lines as one UTF-8 text, which a profile's pattern searches in one call."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate

from bot.config.patterns import utf8
from bot.config.reading import any_of


class Passage:
    def __init__(self, lines: Sequence[str]) -> None:
        encoded = [utf8(line) for line in lines]
        self._text = b"\n".join(encoded)
        self._ends = list(accumulate(len(line) + 1 for line in encoded))

    def has(self, patterns: tuple[str, ...]) -> bool:
        return bool(patterns and self._ends) and any_of(patterns).occurs_in(self._text)

    def matching(self, patterns: tuple[str, ...]) -> Iterator[int]:
        """The position of the line on which each match starts."""
        if self.has(patterns):
            yield from (bisect_right(self._ends, start) for start, _ in any_of(patterns).spans(self._text))
