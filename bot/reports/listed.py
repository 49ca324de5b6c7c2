"""The packages that a reporter had, from dumps, lists and prose."""

import re
from collections.abc import Iterable, Iterator, Sequence

from packaging.utils import canonicalize_name
from packaging.version import Version

from bot.config.profile import Profile
from bot.reports.layout import Section, plain_spaces
from bot.reports.outcomes import says_it_works
from bot.reports.versions import is_the_runtime, versions_in_prose

MAX_LISTED = 500  # other packages whose versions are read from a report

_LONGEST_LINE = 300
_NAME = re.compile(r"[a-z\d](?:[\w.-]{0,80}[a-z\d])?", re.ASCII)
_ENTRY = re.compile(
    r"(?i)(?:\[\w++\])?[\s*+|`('-]*+([a-z][\w.-]*+)(?: version)?[\s*`':=|,]++v?"
    r"(\d{1,4}+\.\w{1,4}+(?:[.+-]?\w++)*+)(?!.*\d\.\d|,? [a-z]++\b|:)",
    re.ASCII,
)
_PRINTED = re.compile(r"(?<!=)[:=]\s*+\d++\.\d++\s*+$")  # `numpy: 0.5` may be a result
_ASKED = re.compile(r"(?<!\w)(\w++)\.__version__")
_HEADING = re.compile(r"(?i)[#* ]++((?:[\w-]++(?:/|, | and ))++[\w-]++) versions?\b")
_ALIAS = re.compile(r"\bimport (\w++) as (\w++)")
_BARE = re.compile(r"(?:Out ?\[\d*+\]:)?[\s`'\"(]*+v?(\d++\.\w[\w.+]*+)[`'\",)]*+(?!\S| [(|])")
_NO_ANSWER = re.compile(r"\s*+(?:$|```|(?:>>> )?import )")


def in_lists(sections: Sequence[Section]) -> dict[str, str]:
    """Versions by canonical name."""
    texts = (text for one in sections for text in (f"# {one.label}", *(row.text for row in one.rows)))
    lines = [plain_spaces(text[:_LONGEST_LINE]) for text in texts]
    matches = (match for match in map(_ENTRY.match, lines) if match and not _PRINTED.search(match.string))
    entries = [(match[1], match[2]) for match in matches if not says_it_works(match.string)]
    return _single([*entries, *_unlabelled(lines)])


def in_prose(words: str) -> dict[str, str]:
    return _single(versions_in_prose(words))


def of_others(sources: Iterable[dict[str, str]], profile: Profile) -> tuple[tuple[str, str], ...]:
    """Without the runtime and Python. The first source that has a name gives its version."""
    found: dict[str, str] = {}
    for name, version in (entry for source in sources for entry in source.items()):
        if len(found) < MAX_LISTED and name != "python" and not is_the_runtime(name, profile):
            found.setdefault(name, version)
    return tuple(found.items())


def _unlabelled(lines: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Bare versions, each with the name that `x.__version__` or a heading asked for just before."""
    modules = {alias: module for module, alias in _ALIAS.findall("\n".join(lines))}
    asked: list[str] = []
    printed: list[str] = []
    for line in [*lines, "."]:
        if not asked and "version" not in line.lower():
            continue
        at = 0
        while asked and (bare := _BARE.match(line, at)):
            printed.append(bare[1])
            at = bare.end()
        names = [modules.get(name, name) for name in _ASKED.findall(line)]
        if at or (not names and _NO_ANSWER.match(line)):
            continue
        if len(asked) == len(printed):
            yield from zip(asked, printed, strict=True)
        if heading := _HEADING.match(line):
            names = [name for name in re.split("/|, | and ", heading[1].lower()) if name != "python"]
        if heading or printed or not names:
            asked, printed = [], []
        asked += names


def _single(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """A name with several versions has none: they are being compared."""
    versions: dict[str, set[str]] = {}
    for name, version in pairs:
        if _NAME.fullmatch(name.lower()) and _is_version(version):
            versions.setdefault(canonicalize_name(name), set()).add(version)
    return {name: found.pop() for name, found in versions.items() if len(found) == 1}


def _is_version(text: str) -> bool:
    try:
        return bool(Version(text))
    except ValueError:
        return False
