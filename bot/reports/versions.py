"""Release and Python versions, as people type them."""

import re
from dataclasses import dataclass

from bot.config.profile import Profile
from bot.reports.labels import names_of
from bot.reports.passages import Passage

_COMMITS_OF_A_BRANCH = 1000  # further than this from its tag, `git describe` names the main line
_VERSION = re.compile(
    r"(?<!\d)(?<!\d\.)(\d{1,4}(?:\.{1,2}| \.|\. (?=\d\d\b(?!\.))|,(?=\d\d?(?:$|\.\d+$)))\d{1,2})"
    r"(\.\d{1,2})?(?!\d)(?P<dev>[-. ]?dev|a0(?=\+)|-nightly|[-.]20\d{6})?"
    r"(?:[-.]?rc\.?\d++)?(?:-(?P<commits>\d{1,8})-g[0-9a-f]{4})?",
    re.ASCII,
)
_NIGHTLY = re.compile(r"(?<!not )(?<!no )(?:nigh?tl|nighl?t?y|\bmaster\b|\bhead\b|\bmain\b(?!,)|dev20\d{6})")
_NAMED_NIGHTLY = re.compile(r"(?<!not )(?<!no )(?<!\d-)nightly")
_NAME_BEFORE = re.compile(r"(-?)([a-z]++)(?: version|\.__version__)?[\s:=@^~v'\"_-]{0,5}$")
_OTHER_PRODUCTS = {
    *("python", "py", "cuda", "cudnn", "rocm", "tensorrt", "jetpack", "nv", "bazel", "gcc", "clang"),
    *("protobuf", "ubuntu", "android", "macos"),
}
_CONTRAST = re.compile(r"\([^()]*+\)|\b(?:but|works|fine|worked|ok)\b.*")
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
    found = main or _releases(text, profile)
    newest = max(found, key=lambda release: numbers(release.version or "0"), default=Release())
    if newest.version is None:
        return Release(None, newest.nightly or bool(_NIGHTLY.search(text)))
    is_named_nightly = _NAMED_NIGHTLY.search(text) and len({r.version for r in found}) == 1
    return Release(newest.version, newest.nightly or bool(is_named_nightly))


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
    name = _NAME_BEFORE.search(before)
    if name is None:
        return False
    return name[2] in profile.reading.neighbours or (not name[1] and name[2] in _OTHER_PRODUCTS)


def releases_named(text: str, profile: Profile, *, in_log: bool) -> list[Release]:
    """Versions right after the runtime's name. In a log, only as pip or the runtime itself prints one."""
    names = "|".join(re.escape(name) for name in names_of(profile))
    joint = (
        r"(?:[-_](?:cpu|gpu|macos|intel))?(?:\[[\w-]{1,20}\])?"
        r"(?:==| version: ?|-(?=[\d.]{3,9}(?:-cp|\.dist-info)))"
        if in_log
        else r"(?:[-_ ](?:cpu|gpu|macos|nightly))?(?: version| release)?(?: is)?[ :=(`*-]{0,4}v?"
    )
    found = re.findall(rf"(?<![\w.-])(?:{names}){joint}\d[\w.+-]{{0,60}}", text)
    return [release for mention in found[:20] if (release := read_release(mention, profile)).version]


def read_python(answer: str) -> str | None:
    for match in _PYTHON.finditer(answer):
        if int(match[2]) > 3 if match[1] == "3" else match[2] in {"6", "7"}:  # "3.1" is a slip
            return f"{match[1]}.{match[2]}{match[3] or ''}"
    tag = _PYTHON_TAG.search(answer.lower())
    return f"{tag[1]}.{tag[2]}" if tag else None
