"""Patterns from a repository's config. They run on RE2, so none can take more than linear time."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import re2

MAX_PATTERN_LENGTH = 2000  # characters in one regular expression
_GLOBS_IN_A_SET = 100  # keeps each automaton inside RE2's memory budget
_SMALL_PATTERN_BYTES = 200_000  # what one pattern of a config may compile to: a few milliseconds' work
_GLOB_PARTS = re.compile(r"\\.|\*+|.", re.DOTALL)
_CONFIG_GLOB_PARTS = re.compile(r"(?<![^/{,])\*\*/|\[[!^]?+[^]/]+\]|\*+|.", re.DOTALL)


def utf8(text: str) -> bytes:
    return text.encode(errors="replace")


def _options(*, case_sensitive: bool) -> Any:
    options = re2.Options()
    options.case_sensitive = case_sensitive
    options.never_capture = True
    options.log_errors = False
    return options


class Pattern:
    """A regular expression that ignores letter case. It reads UTF-8, so a text is encoded only once."""

    def __init__(self, source: str, *, small: bool = False) -> None:
        options = _options(case_sensitive=False)
        if small:
            options.max_mem = _SMALL_PATTERN_BYTES
        try:
            self._compiled = re2.compile(b"(?m)" + utf8(source), options)
        except re2.error as error:
            reason = error.args[0].decode(errors="replace")
            raise ValueError(f"not a pattern that RE2 reads ({reason})") from None

    def occurs_in(self, text: bytes) -> bool:
        return self._compiled.search(text) is not None

    def spans(self, text: bytes) -> Iterator[tuple[int, int]]:
        return (match.span() for match in self._compiled.finditer(text))


@lru_cache(maxsize=4096)
def compile_pattern(source: str) -> Pattern:
    return Pattern(source)


def keyword_source(keyword: str) -> str:
    """Whole words, singular or plural, with spaces or hyphens between them."""
    words = keyword.split()
    last = words[-1]
    if last.isalpha() and len(last) > 3:
        words[-1] = last if last.lower().endswith("ss") else re.sub("[sS]$", "", last)
        ending = "(?:e?s)?"
    else:
        ending = ""
    source = r"[\s-]+".join(re2.escape(word) for word in words) + ending
    return _boundary(words[0][0]) + source + _boundary(words[-1][-1])


def _boundary(character: str) -> str:
    return r"\b" if character.isascii() and character.isalnum() else ""


def glob_source(glob: str, *, anchored: bool = True, below: bool = True) -> str:
    """A pattern of CODEOWNERS. Whole segments: `*` and `?` stay inside one, and `**` is any number of them."""
    segments = glob.strip("/").split("/")
    source = "" if anchored else "(?:.*/)?"
    for segment in segments[:-1]:
        source += "(?:.*/)?" if segment == "**" else _segment_source(segment) + "/"
    source += ".+" if segments[-1] == "**" else _segment_source(segments[-1])
    if glob.endswith("/"):
        source += "/.+"
    elif below:
        source += "(?:/.*)?"
    return "(?s)" + source


def _segment_source(segment: str) -> str:
    wildcards = {"*": "[^/]*", "?": "[^/]"}
    return "".join(wildcards.get(part[0]) or re2.escape(part[-1]) for part in _GLOB_PARTS.findall(segment))


def config_glob_source(glob: str) -> str:
    """A config's path, which also knows `{a,b}` and `[ch]`. A file that has such a name itself matches too."""
    if "{" not in glob and "[" not in glob:
        return glob_source(glob)
    source, depth = "", 0
    for part in _CONFIG_GLOB_PARTS.findall(glob):
        if part == "{" or (depth and part in {",", "}"}):
            source += {"{": "(?:", ",": "|", "}": ")"}[part]
            depth += (part == "{") - (part == "}")
        elif part.startswith("[") and len(part) > 1:
            negated, members = part[1] in "!^", part[1:-1]
            ranges = "-".join(map(re2.escape, members[negated:].split("-")))
            source += f"[^{ranges}/]" if negated else f"[{ranges}]"
        else:
            source += "(?:.*/)?" if part == "**/" else _segment_source(part)
    if depth:
        raise ValueError(f"{glob!r} has a '{{' that is never closed")
    return f"{glob_source(glob)}|{source}(?:/.*)?"


class PathPatterns:
    """Many path patterns, tried on a path all at once."""

    def __init__(self, sources: Sequence[str]) -> None:
        self._sets: list[tuple[int, Any]] = []
        for start in range(0, len(sources), _GLOBS_IN_A_SET):
            self._add(start, sources[start : start + _GLOBS_IN_A_SET])

    def _add(self, start: int, sources: Sequence[str]) -> None:
        group = re2.Set.FullMatchSet(_options(case_sensitive=True))
        for source in sources:
            group.Add(utf8(source))
        try:
            group.Compile()
        except re2.error:  # too large together; the limit on a glob's length makes each fit by itself
            if len(sources) == 1:
                raise
            half = len(sources) // 2
            self._add(start, sources[:half])
            self._add(start + half, sources[half:])
        else:
            self._sets.append((start, group))

    def matching(self, path: str) -> list[int]:
        text = utf8(path)
        return [start + index for start, group in self._sets for index in group.Match(text) or ()]


@lru_cache(maxsize=1024)
def compile_paths(globs: tuple[str, ...]) -> PathPatterns:
    """A config's paths: each starts at the repository's root, and covers all below it."""
    return PathPatterns([config_glob_source(glob) for glob in globs])
