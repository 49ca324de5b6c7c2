"""Matches the spellings in a config with the labels that a repository has."""

import re
from collections.abc import Iterable
from functools import lru_cache

_DECORATION = re.compile(r"[^\w.+#]|_")


@lru_cache(maxsize=8192)
def plain(label: str) -> str:
    """`TF 2.16` and `tf2.16` are one label, and so are `type: bug 🐛` and `type/bug`."""
    return _DECORATION.sub("", label.casefold()) or label


class LabelNames:
    def __init__(self, existing: tuple[str, ...] | None) -> None:
        self._unknown = existing is None
        self._exact = {label.lower(): label for label in existing or ()}
        self._plain = {plain(label): label for label in reversed(existing or ())}

    def has(self, label: str) -> bool:
        return label.lower() in self._exact

    def find(self, spellings: Iterable[str]) -> str | None:
        """The first that exists. Where the repository's labels are unknown, the first of all."""
        for spelling in spellings:
            label = self._exact.get(spelling.lower()) or self._plain.get(plain(spelling))
            if label or self._unknown:
                return label or spelling
        return None


@lru_cache(maxsize=64)
def label_names(existing: tuple[str, ...] | None) -> LabelNames:
    return LabelNames(existing)
