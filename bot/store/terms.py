"""The terms that an issue is found by, and the one query that finds them on either database."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Any, Literal

from sqlalchemy import ColumnElement, Select, column, literal_column, select, table, text
from sqlalchemy.orm import Session

from bot.store.listing_tables import ListingRow

Order = Literal["by_attention", "by_created", "by_updated"]

MAX_WORDS = 5000  # different ones, of one issue
_LONGEST_WORD = 80
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # scripts written without spaces, where each sign counts as a word
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+")
_PART = re.compile(r"[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])")
_ENDING = re.compile(r"(?:(?<=sh)|(?<=ch)|(?<=ss)|(?<=x))e[sd]?$|(?<=[a-z]{2}[a-rt-z])s$")


def tag(name: str, value: object = "") -> str:
    """A fact about an issue as a term. No word begins with `#`, so no text can pose as one."""
    fact = f"{name}:{value}".lower().encode(errors="replace")
    return "#" + hashlib.blake2b(fact, digest_size=8).hexdigest()


def _plain(word: str) -> str:
    return _ENDING.sub("", word.casefold())


def _spelled(text: str) -> Iterable[str]:
    return dict.fromkeys(word[:_LONGEST_WORD] for word in _WORD.findall(text))


def words_sought(query: str) -> list[str]:
    return list(dict.fromkeys(map(_plain, _spelled(query))))


@lru_cache(maxsize=32_768)
def _with_parts(word: str) -> tuple[str, ...]:
    return tuple(map(_plain, {word, *_PART.findall(word)}))


def words_offered(text: str) -> list[str]:
    """Also the parts of identifiers, so that `momentum` finds `ApplyMomentumOp`."""
    return sorted({term for word in islice(_spelled(text), MAX_WORDS) for term in _with_parts(word)})


@dataclass(frozen=True)
class Match:
    """Listings that have all of `tags` and `words`, and one of `any_tag` if that is given."""

    tags: Sequence[str] = ()
    words: Sequence[str] = ()
    any_tag: Sequence[str] | None = None


def matching(session: Session, match: Match, order: Order) -> tuple[Select[Any], ColumnElement[int]]:
    """A query for the matches' places in `order`, and the column of those places to sort and bound it by."""
    place: ColumnElement[int] = ListingRow.__table__.c[order]
    any_tag = None if match.any_tag is None else [*match.any_tag] or [tag("nothing")]
    if session.get_bind().dialect.name != "sqlite":
        # The best plan depends on how common the terms are, which a prepared statement's plan ignores.
        session.execute(text("SET LOCAL plan_cache_mode = force_custom_plan"))
        wanted = (
            (ListingRow.tags, "@>", match.tags),
            (ListingRow.tags, "&&", any_tag),
            (ListingRow.words, "@>", match.words),
        )
        conditions = (held.bool_op(operator)(list(terms)) for held, operator, terms in wanted if terms)
        return select(place).where(*conditions), place
    parts = [f'"{term}"' for term in (*match.tags, *match.words)]
    if any_tag:
        parts.append("(" + " OR ".join(f'"{term}"' for term in any_tag) + ")")
    if not parts:
        return select(place), place
    index = table(f"search_{order}", column("rowid"))
    found = literal_column(index.name).bool_op("MATCH")(" AND ".join(parts))
    return select(index.c.rowid).where(found), index.c.rowid
