"""The kinds of value in a repository's config, read as people type them."""

import re
from functools import lru_cache
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, model_validator

from bot.config.base import Section
from bot.config.patterns import MAX_PATTERN_LENGTH, Pattern, config_glob_source

Claim = Literal[
    "crash", "leak", "hang", "out-of-memory", "exception", "wrong-result", "missing-error", "warning"
]

MAX_ITEMS = 1000  # in one list
LOGIN = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,38}")
TEAM = re.compile(LOGIN.pattern + r"/[A-Za-z0-9_.-]{1,100}")

Item = TypeVar("Item")


class ConfigSection(Section):
    @model_validator(mode="before")
    @classmethod
    def _blank_means_default(cls, data: Any) -> Any:
        if isinstance(data, dict):
            return {
                key: value for key, value in data.items() if value is not None or key not in cls.model_fields
            }
        return {} if data is None else data


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _login(text: str) -> str:
    login = text.strip().removeprefix("@")
    if TEAM.fullmatch(login):
        raise ValueError(f"{text!r} is a team, and GitHub assigns only people")
    if not LOGIN.fullmatch(login):
        hint = ". Write several as a list, each on a line that starts with '- '"
        raise ValueError(f"{text[:100]!r} is not a GitHub login{hint if re.search('[ ,]', login) else ''}")
    return login


def _reviewer(text: str) -> str:
    name = text.strip().removeprefix("@")
    return name if TEAM.fullmatch(name) else _login(text)


def _path(text: str) -> str:
    path = text.replace("\\", "/").removeprefix("./").strip("/")
    if path.startswith("!"):
        raise ValueError("a path cannot be excluded with '!'")
    if not path or {"", ".", ".."} & set(path.split("/")):
        raise ValueError(f"{text!r} is not a path from the repository's root. For every path, write '**'")
    if {"{", "["} & set(path):
        Pattern(config_glob_source(path))  # refuses a range such as [z-a]
    return path


def _keyword(text: str) -> str:
    if not text.split():
        raise ValueError("a keyword cannot be blank")
    return text


@lru_cache(maxsize=1024)  # every repository's config holds the defaults' patterns
def _pattern(source: str) -> str:
    if source and Pattern(source, small=True).occurs_in(b""):
        raise ValueError("this pattern matches every text")
    return source


def _text(longest: int) -> StringConstraints:
    return StringConstraints(strip_whitespace=True, min_length=1, max_length=longest)


Many = Annotated[tuple[Item, ...], Field(max_length=MAX_ITEMS), BeforeValidator(_as_list)]
Name = Annotated[str, _text(100)]
Package = Annotated[
    str, _text(100), StringConstraints(pattern=r"^([A-Za-z_]\w*=)?[A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?$")
]
Login = Annotated[str, AfterValidator(_login)]
Reviewer = Annotated[str, AfterValidator(_reviewer)]
Label = Annotated[str, _text(50)]
Keyword = Annotated[str, _text(200), AfterValidator(_keyword)]
PathGlob = Annotated[str, _text(300), AfterValidator(_path)]
Regex = Annotated[str, StringConstraints(max_length=MAX_PATTERN_LENGTH), AfterValidator(_pattern)]
Markdown = Annotated[str, StringConstraints(strip_whitespace=True, max_length=10_000)]
