"""Release and Python versions, as people type them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from bot.config.profile import Profile
from bot.reports.forms import slug
from bot.reports.labels import any_name_of, names_of
from bot.reports.outcomes import says_it_fails, says_it_works
from bot.reports.passages import Passage

_COMMITS_OF_A_BRANCH = 1000  # further than this from its tag, `git describe` names the main line
_VERSION = re.compile(
    r"(?<!\d)(?<!\d\.)(\d{1,4}(?:\.{1,2}| \.|\. (?=\d\d\b(?!\.))|,(?=\d\d?(?:$|\.\d+$)))\d{1,2})"
    r"((?:\.\d{1,2}){1,2})?(?!\d)(?P<dev>[-. ]?dev|a0(?=\+)|-nightly|[-.]20\d{6})?"
    r"(?:[-.]?rc\.?\d++)?(?:-(?P<commits>\d{1,8})-g[0-9a-f]{4})?",
    re.ASCII,
)
_NIGHTLY = re.compile(r"(?<!not )(?<!no )(?:nigh?tl|nighl?t?y|\bmaster\b|\bhead\b|\bmain\b(?!,)|dev20\d{6})")
_NAMED_NIGHTLY = re.compile(r"(?<!not )(?<!no )(?<!\d-)nightly")
_NAME_BEFORE = re.compile(r"(-?)([a-z]++)(?: version|\.__version__)?[\s:=@^~v'\"`*(_-]{0,5}$")
_NAMED = re.compile(
    r"(?<![\w./-])([a-z][\w-]*+)`?(?: version)?(?: is)?(?:==?|:? ++\(?`?)v?(\d++\.\w++(?:[.+]\w++)*+)",
    re.ASCII,
)
_OTHER_PRODUCTS = {
    *("python", "py", "cuda", "cudnn", "rocm", "tensorrt", "jetpack", "nv", "bazel", "gcc", "clang"),
    *("protobuf", "ubuntu", "android", "macos"),
}
# Words that may stand before a version, and do not say whose it is.
_PLAIN = (
    "a also and as at be binary both branch build conda current currently dev fails for from had has have in "
    "installed is it latest main master nightly now of on or pip release released releases since source stable "
    "tag tested the through to tried until use used using v ver version versions vs was wheel with"
)
_PLAIN_WORDS = frozenset(_PLAIN.split())
_CONTRAST = re.compile(r"\([^()]*+\)|\b(?:but|works|fine|worked|ok)\b.*")
_STATEMENT_END = re.compile(r"[.!?;]\s|[\n)]|\((?!v?\d)|\b(?:but|while|whereas|however|although|though)\b")
_CLAUSE_END = re.compile(r", | and (?=[a-z]++ (?:on|in|with|since) )")
_ANY_VERSION = re.compile(r"\d\.\d|nightl")
_AFTER_PREPOSITION = re.compile(
    r"\b(?:on|in|with|since|upgrad\w++ to|updat\w++ to) (?:version |release )?`?v?(\d\.\d[\w.+-]{0,30}+)"
    r"(?! ?(?:[%x]|[kmg]i?b|m?s\b|sec|min|hour|times))"
)
_SAID_NIGHTLY = re.compile(r"\b(?:on|in|with|using) (?:\w++ ){0,2}`?(?:\w++[-_])?nightl")
_NOT_TRIED = re.compile(r"\b(?:not|n't|never)(?: \w++)? (?:tr[iy]|test|check|reproduc)")
_SPARED = re.compile(r"\bnot\b|n't\b|\b(?:downgrad|pinn|before|prior)")
_WHOLE_ANSWER = re.compile(
    r"[\s`*-]*+(?:v?\d\.\d[\w.+-]*+|(?:latest )?(?:nightly|main|master))(?: ?\([^()]*+\))?[\s`*.]*+"
)
_MOST_STATEMENTS = 40
_PYTHON = re.compile(r"(?<![\d.])([23])(?:\.{1,2}|,| \.|\. )(\d{1,2})(\.\d{1,2})?(?!\d)", re.ASCII)
_PYTHON_TAG = re.compile(r"(?:^|py|python ?|cp)(3)([5-9]|[12]\d)\b", re.ASCII)


@dataclass(frozen=True)
class Release:
    version: str | None = None
    nightly: bool = False


def numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, version.split(".")))


def series(version: str) -> str:
    return ".".join(version.split(".")[:2])


def read_release(answer: str, profile: Profile) -> Release:
    """Of several, the newest that is not an aside: it is the one that a fix would start from."""
    text = answer.lower()
    main = _releases(_CONTRAST.sub(" ", text), profile)
    if len(_ANY_VERSION.findall(text)) > 1 and len(failing := _failing_clauses(text)) < len(_clauses(text)):
        main = _releases(" ; ".join(failing), profile) or main
    found = main or _releases(text, profile)
    newest = _newest(found)
    if newest.version is None:
        return Release(None, newest.nightly or bool(_NIGHTLY.search(text)))
    is_named_nightly = _NAMED_NIGHTLY.search(text) and len({r.version for r in found}) == 1
    return Release(newest.version, newest.nightly or bool(is_named_nightly))


def release_of_set_up(text: str, profile: Profile) -> Release:
    """From the answer to a question such as "Versions": a bare version, or one after the runtime's name."""
    first = text.strip().partition("\n")[0][:100]
    if _WHOLE_ANSWER.fullmatch(first):
        return read_release(first, profile)
    return release_in_prose(text, profile)


def release_in_prose(words: str, profile: Profile) -> Release:
    """The newest that is not said to work. A bare number counts only beside a version that has its name, or works."""
    lines = [line for line in words.split("\n") if _ANY_VERSION.search(line)]
    text = "\n".join(lines)
    named = releases_named(text, profile, in_log=False)
    clauses = _failing_clauses(text)
    found = releases_named("\n".join(clauses), profile, in_log=False)
    majors = {numbers(release.version)[0] for release in named if release.version}
    if not named and _names_a_package(text, profile):  # a bare number may be that one's
        clauses = [clause for clause in clauses if not re.search(r"\d\.\d", clause)]
    for clause in filter(says_it_fails, clauses):
        for mention in _AFTER_PREPOSITION.findall(clause):
            version = (release := read_release(mention, profile)).version
            if version and (numbers(version)[0] in majors or (not named and version.count(".") == 2)):
                found.append(release)
    if not found and _releases(" ; ".join(filter(says_it_works, _clauses(text))).lower(), profile):
        found = _releases(" ; ".join(clauses).lower(), profile)  # set against a release that works
    if found:
        return _newest(found)
    tried = (clause for clause in clauses if not _NOT_TRIED.search(clause))
    its_nightly = re.compile(rf"{any_name_of(profile)}[-_ ]nightly")
    return Release(None, any(_SAID_NIGHTLY.search(clause) or its_nightly.search(clause) for clause in tried))


def _newest(releases: list[Release]) -> Release:
    return max(releases, key=lambda release: numbers(release.version or "0"), default=Release())


def _clauses(text: str) -> list[str]:
    """Parts that each speak of their own versions. "With 2.9, it works" is one, and "2.9 works, 2.10 fails" two."""
    clauses = []
    for statement in _STATEMENT_END.split(text):
        if _ANY_VERSION.search(statement):
            own: list[str] = []
            for part in _CLAUSE_END.split(statement, maxsplit=_MOST_STATEMENTS):
                if own and not (_ANY_VERSION.search(part) and _ANY_VERSION.search(own[-1])):
                    own[-1] += f", {part}"
                else:
                    own.append(part)
            clauses += own
        if len(clauses) >= _MOST_STATEMENTS:
            break
    return clauses


def _failing_clauses(text: str) -> list[str]:
    return [clause for clause in _clauses(text) if not says_it_works(clause)]


def _releases(text: str, profile: Profile) -> list[Release]:
    is_release = (f"^(?:{profile.reading.release})$",)
    plain, described = [], []
    for match in _VERSION.finditer(text):
        pair = re.sub(r"\D+", ".", match[1])
        before = text[max(0, match.start() - 30) : match.start()]
        if not Passage([pair]).has(is_release) or _names_another(before, profile):
            continue
        if not match["commits"]:
            plain.append(Release(pair + (match[2] or ""), bool(match["dev"])))
        elif int(match["commits"]) >= _COMMITS_OF_A_BRANCH:
            described.append(Release(None, True))
        else:
            described.append(Release(pair + (match[2] or "")))
    return plain or described


def _names_another(before: str, profile: Profile) -> bool:
    """Where the profile lists no neighbours, any word that is not a plain one may be a package's name."""
    name = _NAME_BEFORE.search(before)
    if name is None:
        return False
    if not name[1] and name[2] in _OTHER_PRODUCTS:
        return True
    if profile.reading.neighbours:
        return name[2] in profile.reading.neighbours
    whole = re.split(r"[^\w-]", before[: name.end(2)])[-1]
    is_alias = len(whole) <= 3 and re.match(".*".join(whole), profile.module.lower())  # such as `mpl`
    return not (name[2] in _PLAIN_WORDS or is_alias or is_the_runtime(whole, profile))


def is_the_runtime(name: str, profile: Profile) -> bool:
    return slug(name) in _package_slugs(names_of(profile), profile.reading.package_suffixes)


@lru_cache(maxsize=64)  # it is asked for each package of a report's list
def _package_slugs(names: tuple[str, ...], suffixes: tuple[str, ...]) -> frozenset[str]:
    return frozenset(
        slug(f"{name} {end}") for name in names for end in ("", "nightly", "dev", "base", *suffixes)
    )


def _names_a_package(text: str, profile: Profile) -> bool:
    names = {name for name, _ in _NAMED.findall(text)} - _PLAIN_WORDS - _OTHER_PRODUCTS
    return not profile.reading.neighbours and not all(is_the_runtime(name, profile) for name in names)


def versions_in_prose(words: str) -> Iterator[tuple[str, str]]:
    """Each name with each version of it that is not said to work. "With 2.3" speaks of the name before."""
    for line in filter(_ANY_VERSION.search, words.lower().split("\n")):
        last = ""
        for clause in _clauses(line):
            is_spared = says_it_works(clause) or (_SPARED.search(clause) and not says_it_fails(clause))
            for name, version in _NAMED.findall(clause):
                last = last if name in {"with", "and", "or", "to"} else name
                if last and last not in _PLAIN_WORDS and not is_spared:
                    yield last, version


def releases_named(text: str, profile: Profile, *, in_log: bool) -> list[Release]:
    """Versions right after the runtime's name. In a log, only as pip or the runtime itself prints one."""
    suffixes = "|".join(map(re.escape, ("nightly", *profile.reading.package_suffixes)))
    joint = (
        rf"(?:[-_](?:{suffixes}))?(?:\[[\w-]{{1,20}}\])?"
        r"(?:==| version: ?|-(?=[\d.]{3,9}(?:-cp|\.dist-info)))"
        if in_log
        else rf"(?:[-_ ](?:{suffixes}))?(?: version| release)?(?: is)?[ :=(`*'-]{{0,4}}(?:v\.? ?)?"
    )
    found = re.findall(rf"(?<![\w.-]){any_name_of(profile)}{joint}\d[\w.+-]{{0,60}}", text)
    return [release for mention in found[:20] if (release := read_release(mention, profile)).version]


def read_python(answer: str) -> str | None:
    for match in _PYTHON.finditer(answer):
        if int(match[2]) > 3 if match[1] == "3" else match[2] in {"6", "7"}:  # "3.1" is a slip
            return f"{match[1]}.{match[2]}{match[3] or ''}"
    tag = _PYTHON_TAG.search(answer.lower())
    return f"{tag[1]}.{tag[2]}" if tag else None
