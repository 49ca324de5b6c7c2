"""Finds a config's keywords and patterns in what the reporter wrote, except where the text denies them."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from bot.config.patterns import Pattern, compile_pattern, utf8
from bot.config.schema import Signs
from bot.reports.model import Line, Report

_CONTEXT = 80  # bytes on each side of a match that can deny it
_MATCHES_A_LINE = 50
_SOURCE_IN_A_SIEVE = 8000  # keeps each automaton inside RE2's memory budget

_FILLER = (
    rb"(?:an?|any|the|such|real|really|actual|actually|obvious|apparent|visible|longer|more|even|always|seems?|"
    rb"appears?|to|be|get|got|getting|see|seen|seeing|observed?|have|having|hit|cause[sd]?|causing|trigger|"
    rb"produce|throw|result|lead|in|signs?|evidence|of|like|look|think|believe|it|it.s|this|is|there|about|"
    rb"(?:[\w-]+ )?[\w-]+,? n?or)"
)
_DENIED_BEFORE = re.compile(
    rb"(?P<wish>\b(?:should|must|ought|expect\w*|would|shall)\b[^.;!?]*)?"
    rb"(?:\b(?:no|not|never|without|neither|nor|cannot|dont|doesnt|isnt)|n(?:'|\xe2\x80\x99)t) "
    rb"(?:" + _FILLER + rb" ){0,6}$",
    re.IGNORECASE,
)
_DENIED_AFTER = re.compile(
    rb" ?[:?] ?(?:no|none|false|n/a) ?(?:$|[.,;])| (?:does|did|do)(?: not|n't) (?:occur|happen) ?(?:$|[.,;])",
    re.IGNORECASE,
)
_WARNED_OF = re.compile(
    rb"\b(?:may|might|could|avoid|prevent) (?:cause |lead to |result in )?(?:an? )?$", re.IGNORECASE
)
# glog's info and warnings
_CHATTER = re.compile(r"(?:: [IW] |\b[IW]\d{4} [\d:. ]{1,40})[\w./-]{1,200}:\d+\] ")
_CHATTER_WITHIN = 300
_EMPHASIS = re.compile(rb"[*`\"]+")


@dataclass(frozen=True)
class Sighting:
    item: str
    line: Line


class Text:
    """Lines, encoded once for all the patterns that will read them."""

    def __init__(self, lines: Iterable[Line]) -> None:
        self._lines = [(line, utf8(line.text)) for line in lines]
        self._whole = b"\n".join(text for _, text in self._lines)

    def may_hold(self, signs: Signs) -> bool:
        return any(sieve.occurs_in(self._whole) for sieve, _ in _sieves(signs.items))

    def find(self, signs: Signs) -> list[Sighting]:
        """The first line that affirms each item."""
        found: dict[str, Sighting] = {}
        for sieve, items in _sieves(signs.items):
            if not sieve.occurs_in(self._whole):
                continue
            present = [(name, pattern) for name, pattern in items if pattern.occurs_in(self._whole)]
            for line, text in self._lines:
                if not present:
                    break
                if sieve.occurs_in(text):
                    for name, pattern in present:
                        if _affirms(pattern, line, text):
                            found.setdefault(name, Sighting(name, line))
                    present = [item for item in present if item[0] not in found]
        return list(found.values())


def lines_in(lines: Iterable[Line], parts: Collection[str]) -> Text:
    return Text(line for line in lines if line.part in parts)


def statements(report: Report) -> Iterator[Line]:
    """What the reporter says happened: not a log's chatter, and of a script only its comments."""
    for line in report.lines:
        if report.kind in {"feature", "docs"} and line.part not in {"title", "log"}:
            continue  # a wish imagines failures
        if line.part != "script":
            if not _CHATTER.search(line.text, 0, _CHATTER_WITHIN):
                yield line
        elif remark := line.text.partition("#")[2] or line.text.partition(" // ")[2]:
            yield Line(line.number, remark.strip(), line.part)


@lru_cache(maxsize=1024)
def _sieves(items: tuple[tuple[str, str], ...]) -> list[tuple[Pattern, list[tuple[str, Pattern]]]]:
    """Groups of items, each behind one pattern, since most texts match none."""
    groups: list[list[tuple[str, str]]] = []
    room = 0
    for item in items:
        if len(item[1]) > room:
            groups.append([])
            room = _SOURCE_IN_A_SIEVE
        groups[-1].append(item)
        room -= len(item[1])
    return [sieve for group in groups for sieve in _sieve(group)]


def _sieve(group: list[tuple[str, str]]) -> list[tuple[Pattern, list[tuple[str, Pattern]]]]:
    patterns = [(name, compile_pattern(source)) for name, source in group]
    try:
        return [(compile_pattern("|".join(f"(?:{source})" for _, source in group)), patterns)]
    except ValueError:  # valid one by one, but too large together
        return [(pattern, [(name, pattern)]) for name, pattern in patterns]


def _affirms(pattern: Pattern, line: Line, text: bytes) -> bool:
    spans = zip(range(_MATCHES_A_LINE), pattern.spans(text), strict=False)
    if line.part == "log":
        return any(not _WARNED_OF.search(text, max(0, start - _CONTEXT), start) for _, (start, _end) in spans)
    return any(not _is_denied(text, start, end) for _, (start, end) in spans)


def _is_denied(text: bytes, start: int, end: int) -> bool:
    """A denial is "no segfault", but "should not segfault" is said by someone who saw one."""
    before = _DENIED_BEFORE.search(_EMPHASIS.sub(b"", text[max(0, start - _CONTEXT) : start]))
    if before:
        return not before["wish"]
    return bool(_DENIED_AFTER.match(_EMPHASIS.sub(b"", text[end : end + _CONTEXT])))
