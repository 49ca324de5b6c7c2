"""The terms that an issue is found by, and the one query that finds them on either database."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice, pairwise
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
_PIECE = re.compile(r"[A-Z]?[^\W\dA-Z_]+|[A-Z]+(?![a-z])|\d+")
_MOST_PIECES, _LONGEST_RUN = 14, 6  # a word of more pieces is a hash, or a mangled name
_VERSION = re.compile(r"(?:\bv)?(?<![\d.])(\d{1,4}(?:\.\d{1,4}){1,3})(?!\d)", re.IGNORECASE)
_ENDING = re.compile(r"(?:(?<=sh)|(?<=ch)|(?<=ss)|(?<=x))e[sd]?$|(?<=[a-z]{2}[a-rt-z])s$")
_VERB_ENDING = re.compile(r"(?<=[a-z]{3})(?:(?<=([bgmnpt]))\1)?(?:ing|ed)$|(?<=[a-z]{3})e$")
_DOTTED = re.compile(r"(?<!\w)(?=([A-Za-z_]\w{0,79})\.([A-Za-z_]\w{0,79}))")
_SHORT_FORMS = (3, 4, 5)  # letters of an identifier's last piece, as in `BatchNorm`
_Y_ENDING = re.compile(r"(?<=[a-z]{2})(?:ie[sd]?|y)$")


def tag(name: str, value: object = "") -> str:
    """A fact about an issue as a term. No word begins with `#`, so no text can pose as one."""
    fact = f"{name}:{value}".lower().encode(errors="replace")
    return "#" + hashlib.blake2b(fact, digest_size=8).hexdigest()


@lru_cache(maxsize=32_768)
def _plain(word: str) -> str:
    singular = _ENDING.sub("", _Y_ENDING.sub("i", word.casefold().replace("_", "")))
    return _VERB_ENDING.sub("", singular) or word


def _spelled(text: str) -> Iterable[str]:
    return dict.fromkeys(word[:_LONGEST_WORD] for word in _WORD.findall(text))


def _versions(text: str) -> Iterable[str]:
    """With `_` for each dot, where FTS5 would split them."""
    return dict.fromkeys(version.replace(".", "_") for version in _VERSION.findall(text))


def _dotted(text: str) -> Iterable[str]:
    """Each two names with a dot between them, so that `tf.where` is not found wherever `tf` and "where" are."""
    return dict.fromkeys(f"{_plain(first)}_{_plain(second)}" for first, second in _DOTTED.findall(text))


def words_sought(query: str) -> list[str]:
    """A query of signs alone finds nothing."""
    words = [*_versions(query), *_dotted(query), *map(_plain, _spelled(_VERSION.sub(" ", query)))]
    return list(dict.fromkeys(words)) or ([tag("nothing")] if query.strip() else [])


@lru_cache(maxsize=32_768)
def _parts(word: str) -> tuple[str, ...]:
    """Each run of an identifier's pieces that begins with letters."""
    pieces = [] if word[0].isdigit() else _PIECE.findall(word)
    longest = _LONGEST_RUN if len(pieces) <= _MOST_PIECES else 1
    runs = (
        "".join(pieces[start:end])
        for start, piece in enumerate(pieces)
        if not piece.isdigit()
        for end in range(start + 1, min(start + longest, len(pieces)) + 1)
    )
    pairs = pairwise(pieces if longest > 1 else ())
    short = (
        first + second[:size] for first, second in pairs for size in _SHORT_FORMS if len(second) > size + 2
    )
    return tuple(_plain(run) for run in (*runs, *short) if len(run) > 1)


def words_offered(text: str) -> list[str]:
    """Also parts of identifiers and versions: `max_pool` finds `MaxPool2D`, and `2.13` finds `2.13.1`."""
    words, versions = (list(islice(found(text), MAX_WORDS)) for found in (_spelled, _versions))
    parts = dict.fromkeys(part for word in words for part in _parts(word))
    series = ("_".join(version.split("_")[:2]) for version in versions)
    return sorted(
        {
            *map(_plain, words),
            *islice(parts, 2 * MAX_WORDS),
            *islice(_dotted(text), MAX_WORDS),
            *versions,
            *series,
        }
    )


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
