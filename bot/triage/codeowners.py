"""CODEOWNERS, as GitHub reads it."""

import re
from dataclasses import dataclass
from functools import lru_cache

from bot.config.patterns import PathPatterns, glob_source, utf8
from bot.config.values import LOGIN, TEAM

_MAX_BYTES = 3_000_000  # GitHub ignores a larger file
_LONGEST_PATTERN = 1000
_WORD = re.compile(r"(?:\\.|[^\s\\])+")
_EMAIL = re.compile(r"[^@\s]+@[^@\s]+")
_UNSUPPORTED = re.compile(r"^!|^\\#|(?<!\\)[\[\]]|\*\*\*")


@dataclass(frozen=True)
class Ownership:
    line: int
    pattern: str
    people: tuple[str, ...]  # teams and email addresses own the path too, but cannot be assigned

    @property
    def covers_everything(self) -> bool:
        return self.pattern in {"*", "**", "/**", "**/*", "/**/*"}


class CodeOwners:
    def __init__(self, text: str) -> None:
        lines = text.removeprefix("\ufeff").split("\n") if len(utf8(text)) < _MAX_BYTES else []
        self._rules = [rule for number, line in enumerate(lines, 1) if (rule := _read_line(number, line))]
        self._patterns = PathPatterns([_source(rule.pattern) for rule in self._rules])

    def of(self, path: str) -> Ownership | None:
        """The last line that matches, even one that names nobody."""
        matching = self._patterns.matching(path)
        return self._rules[max(matching)] if matching else None

    def of_module(self, path: str) -> Ownership | None:
        """For a path as installed or imported. It may be a file or a folder, and lie under `src` or `lib`."""
        shapes = [path] if "." in path else [f"{path}/__init__.py", f"{path.rpartition('/')[0]}.py"]
        rules = (self.of(root + shape) for root in ("", "src/", "lib/") for shape in shapes)
        named = [rule for rule in rules if rule and path.partition("/")[0] in rule.pattern.split("/")]
        return max(named, key=lambda rule: len(rule.pattern), default=None)


@lru_cache(maxsize=16)
def read_codeowners(text: str) -> CodeOwners:
    return CodeOwners(text)


def _read_line(number: int, line: str) -> Ownership | None:
    words = []
    for word in _WORD.findall(line):
        if word.startswith("#"):
            break
        words.append(word)
    if not words or len(words[0]) > _LONGEST_PATTERN or _UNSUPPORTED.search(words[0]):
        return None
    people = []
    for owner in words[1:]:
        if owner.startswith("@") and LOGIN.fullmatch(owner[1:]):
            people.append(owner[1:])
        elif not (owner.startswith("@") and TEAM.fullmatch(owner[1:])) and not _EMAIL.fullmatch(owner):
            return None
    return Ownership(number, words[0], tuple(people))


def _source(pattern: str) -> str:
    """As gitignore, except that `docs/*` does not reach into folders."""
    return glob_source(pattern, anchored="/" in pattern.rstrip("/"), below=not pattern.endswith("/*"))
