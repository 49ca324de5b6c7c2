"""Keeps what GitHub said of people and files, from one triage of an issue to the next."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

from bot.github.cache import Cache

Found = TypeVar("Found")


class Lookups:
    """The answers hold for as long as the issue's `occasion` is the same.

    Conditional requests would not do: a 404 has no ETag, and the others last only as long as the token.
    """

    def __init__(self, cache: Cache, issue: Hashable = None, occasion: str = "") -> None:
        self._cache, self._key, self._occasion = cache, (issue, "lookups"), occasion
        known_occasion, answers = cache.get(self._key) or (occasion, {})
        self._answers: dict[tuple[str, str], Any] = answers
        if known_occasion != occasion:
            self._answers = {}
            cache.put(self._key, None)

    def get(
        self,
        ask: Callable[[str], Found],
        subject: str,
        may_keep: Callable[[Found], bool] = lambda found: True,
    ) -> Found:
        question = (ask.__name__, subject)
        if question in self._answers:
            return cast(Found, self._answers[question])
        found = ask(subject)
        if may_keep(found):
            self._answers[question] = found
            self._cache.put(self._key, (self._occasion, self._answers))
        return found
