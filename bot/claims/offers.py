"""The statements that a maintainer is likeliest to make of a report, from what it quotes and what its runs showed."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from bot.claims.changes import changed_items
from bot.claims.errors import obstacle
from bot.claims.quotes import Lean
from bot.claims.reading import Reading
from bot.claims.seen import Seen
from bot.claims.sightings import sight
from bot.claims.statement import UnreadableStatement, read_statement
from bot.claims.values import NOISE, Value

_MOST_OFFERS, _LONGEST_OFFER = 4, 120


def likely_statements(reading: Reading, seen: Sequence[Seen]) -> list[str]:
    """The builds come oldest first."""
    offers = []
    for text in _candidates(reading, seen[0], seen[-1]) if seen else ():
        with suppress(UnreadableStatement):
            offers.append(str(read_statement(" ".join(map(str.strip, text.splitlines())))))
    return [offer for offer in dict.fromkeys(offers) if len(offer) <= _LONGEST_OFFER][:_MOST_OFFERS]


def _values(reading: Reading, oldest: Seen, newest: Seen) -> list[Value]:
    """What the script may be meant to print."""
    before, now = sight(reading, oldest), sight(reading, newest)
    sorts = {item.value.sort for item in oldest.items if item.how in {"printed", "echoed"}}
    wishes = [one.value for one in now.unseen if one.lean is Lean.WISHED and not one.bare]
    unmet = [value for value in wishes if value.sort in sorts]
    if now.has_wish and unmet:  # half is mended, and stating that half would call it fixed
        return unmet[:2]
    changed = [newest.by_place.get(item.place) for item in changed_items(oldest, newest)]
    printed = [one.value for one in changed if one and one.how in {"printed", "echoed"}]
    # A quote that the oldest lacks may be the wish. If it shows the wish already, that quote is the fault.
    unseen = [
        one.value
        for one in sorted(before.unseen, key=lambda quote: (quote.lean, quote.bare))
        if one.value.sort in sorts or (one.lean is Lean.WISHED and one.value.array and oldest.told_errors)
        if one.lean < (Lean.PLAIN if one.pasted or before.has_wish else Lean.GOT)
    ]
    return [*[value for value in printed if NOISE not in value.tokens][-1:], *unseen[:2]]


def _candidates(reading: Reading, oldest: Seen, newest: Seen) -> Iterator[str]:
    profile = reading.profile
    yield from (f"prints {value.text}" for value in _values(reading, oldest, newest))
    raised = [
        error
        for one in (oldest, newest)
        for error in one.told_errors
        if not (obstacle(error, profile) or one.script.fails_without_the_runtime(error))
    ]
    wants_an_error = any(one.lean is Lean.WISHED for one in reading.quotes.errors)
    if (raised and not wants_an_error) or not oldest.record.survived:
        yield "runs"
    # A quoted value that stays may be a second case that should raise.
    is_whole = not sight(reading, newest).quoted
    yield from (
        f"raises {error.type}"
        for error in newest.told_errors[:1]
        if is_whole and error in raised and not reading.script.is_check(error)
    )
    yield from (f"raises {one.type}" for one in reading.quotes.errors if not one.pasted and not raised)
    if oldest.warnings:
        yield "no warning"
    if "leak" in reading.fatal and reading.script.has_loop:
        yield "no leak"
