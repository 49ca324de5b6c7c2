"""The terms that an issue is found by, and the one query that finds them on either database."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Any, Literal

from sqlalchemy import ColumnElement, FromClause, Select, column, literal_column, select, table, text
from sqlalchemy.orm import Session

from bot.store.dashboard.listing_tables import ListingRow

SortOrder = Literal["by_attention", "by_created", "by_updated"]

MAX_WORDS = 5000  # different ones, of one issue
_LONGEST_WORD = 80
_WALK = 30  # listings looked at for each one wanted
_LISTINGS = ListingRow.__table__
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

    @property
    def one_of(self) -> Sequence[str]:
        return () if self.any_tag is None else self.any_tag or [tag("nothing")]


def _is_sqlite(session: Session) -> bool:
    return session.get_bind().dialect.name == "sqlite"


def _by_arrays(session: Session, match: Match, listings: FromClause) -> list[ColumnElement[bool]]:
    # The best plan depends on how common the terms are, which a prepared statement's plan ignores.
    session.execute(text("SET LOCAL plan_cache_mode = force_custom_plan"))
    wanted = (("tags", "@>", match.tags), ("tags", "&&", match.one_of), ("words", "@>", match.words))
    return [listings.c[name].bool_op(operator)(list(terms)) for name, operator, terms in wanted if terms]


def matching(session: Session, match: Match, order: SortOrder) -> tuple[Select[Any], ColumnElement[int]]:
    """A query for the matches' places in `order`, and the column of those places."""
    place: ColumnElement[int] = _LISTINGS.c[order]
    if not _is_sqlite(session):
        return select(place).where(*_by_arrays(session, match, _LISTINGS)), place
    parts = [f'"{term}"' for term in (*match.tags, *match.words)]
    if match.one_of:
        parts.append("(" + " OR ".join(f'"{term}"' for term in match.one_of) + ")")
    if not parts:
        return select(place), place
    index = table(f"search_{order}", column("rowid"))
    found = literal_column(index.name).bool_op("MATCH")(" AND ".join(parts))
    return select(index.c.rowid).where(found), index.c.rowid


def next_places(
    session: Session, match: Match, order: SortOrder, cursor: int | None, rising: bool, limit: int
) -> Sequence[int]:
    """The places of the first matches beyond `cursor`."""

    def first(
        query: Select[*tuple[Any, ...]], place: ColumnElement[int], count: int
    ) -> Select[*tuple[Any, ...]]:
        if cursor is not None:
            query = query.where(place > cursor if rising else place < cursor)
        return query.order_by(place if rising else place.desc()).limit(count)

    if _is_sqlite(session):
        return session.scalars(first(*matching(session, match, order), limit)).all()
    # GIN gives its matches in no order. Left alone, PostgreSQL expects them evenly spread, and walks most of
    # the table when they are not. So walk a short way, and else sort them all: `+ 0` hides the order's index.
    place = _LISTINGS.c[order]
    near = first(select(place, _LISTINGS.c.tags, _LISTINGS.c.words), place, _WALK * limit).subquery()
    nearby = select(near.c[order]).where(*_by_arrays(session, match, near))
    found: Sequence[int] = session.scalars(first(nearby, near.c[order], limit)).all()
    if len(found) == limit:
        return found
    return session.scalars(first(matching(session, match, order)[0], place + 0, limit)).all()
