"""Holds a report's quoted values against what one build showed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from bot.claims.quotes import Block, Lean, Quote
from bot.claims.reading import Reading
from bot.claims.seen import Item, Seen
from bot.claims.values import NOISE, REFORMATTED, Value, gap, holds, is_special

SAME_VALUE = 4 * REFORMATTED


@dataclass
class Sightings:
    quoted: dict[Item, Quote] = field(default_factory=dict)  # each item that is quoted, and not as a wish
    in_part: set[Item] = field(default_factory=set)  # of those, the ones of which only a piece is
    blocks: dict[Item, Block] = field(default_factory=dict)
    healthy: set[Item] = field(default_factory=set)  # also in a block that tells of another run
    rivals: dict[Item, Quote] = field(default_factory=dict)  # what is quoted in its very place, and differs
    unseen: list[Quote] = field(default_factory=list)
    has_wish: bool = False  # it shows what the report asks for


def sight(reading: Reading, seen: Seen) -> Sightings:
    found, quotes = Sightings(), reading.quotes
    items = seen.results
    every = quotes.values

    def fits(quote: Quote, item: Item) -> bool:
        """The last digits or the order of keys may differ, unless that is the point, or another quote is nearer."""
        apart = gap(quote.value, item.value, loosely=not quote.pasted)
        if apart == 0 or apart == math.inf or (apart > SAME_VALUE and reading.words.precision):
            return apart == 0
        others = (one for one in every if quote.pasted or apart > SAME_VALUE or one.lean is Lean.WISHED)
        nearest = min(
            (gap(one.value, item.value, loosely=apart > SAME_VALUE) for one in others), default=apart
        )
        return apart <= nearest + REFORMATTED * (apart > SAME_VALUE)

    for block in quotes.blocks:
        scores = [
            [3 if fits(one, item) else _could_be(one.value, item) for item in items] for one in block.quotes
        ]
        pairs = {
            block.quotes[row]: (items[column], scores[row][column]) for row, column in _align(scores).items()
        }
        shown = {quote: item for quote, (item, score) in pairs.items() if score == 3}
        found.rivals |= {item: quote for quote, (item, score) in pairs.items() if score < 3}
        again = {quote.value.tokens for quote in shown}  # a run may be pasted twice
        absent = [
            quote
            for quote in block.quotes
            if quote.value.tokens not in again
            and (quote in pairs or _is_output(quote.value, reading, bool(pairs)))
        ]
        found.unseen += [quote for quote in block.quotes if quote in absent or not pairs]
        if any(quote.lean is not Lean.WISHED for quote in absent) or all(
            q.lean is Lean.WISHED for q in block.quotes
        ):
            found.healthy |= set(shown.values())
            found.has_wish |= bool(shown) and not absent
            continue
        for quote, item in shown.items():
            if quote.lean is Lean.WISHED:
                found.healthy.add(item)
            else:
                found.quoted[item], found.blocks[item] = quote, block

    as_wished: set[Item] = set()  # a wish singles them out, by its place or its label, and they meet it
    for quote in quotes.mentions:
        beside = [
            item for item in items if quote.beside and reading.script.is_beside(quote.beside, item.line)
        ]
        near = (
            beside
            if quote.beside and (beside or quote.bare)
            else [one for one in items if one.how != "assigned"]
        )
        whole = [item for item in near if NOISE not in item.value.body[:1] and fits(quote, item)]
        within = [] if whole else [item for item in near if holds(item.value, quote.value)]
        if quote.lean is Lean.WISHED:
            found.has_wish |= bool(whole)
            found.healthy |= set(whole) - set(found.quoted)
            as_wished |= {item for item in whole if item in beside or quote.value.words & item.value.words}
        else:
            found.in_part = (found.in_part | (set(within) - set(found.quoted))) - set(whole)
            for item in (*whole, *within):
                found.quoted.setdefault(item, quote)
        if not (whole or within):
            found.unseen.append(quote)
            found.rivals |= {item: quote for item in beside[-1:] if quote.value.sort == item.value.sort}
    found.quoted = {item: quote for item, quote in found.quoted.items() if item not in as_wished}
    found.healthy |= as_wished
    return found


def is_striking(value: Value) -> bool:
    return any(map(is_special, value.elements))


def _could_be(quote: Value, item: Item) -> int:
    """1 if a quoted line and an item that differ may be of one statement, and 2 if their labels say so."""
    value = item.value
    if value.body == (NOISE,) and quote.label[: len(value.label)] == value.label:
        return 3 if value.label or not quote.words else 1
    if quote.words and quote.words == value.words:
        return 2
    is_alike = (
        bool(quote.array and value.array) or quote.sort == value.sort or quote.body[:2] == value.body[:2]
    )
    return int(is_alike and item.how != "assigned" and not (quote.words and value.words))


def _is_output(value: Value, reading: Reading, has_neighbours: bool) -> bool:
    """Whether a quoted line that no item stands for is one that this script could have printed."""
    if value.label:
        return has_neighbours and reading.script.says(" ".join(value.words))
    return has_neighbours and (bool(value.array) or reading.script.spells(value))


def _align(scores: Sequence[Sequence[int]]) -> dict[int, int]:
    """The pairs of row and column, both in order, with the highest total."""
    rows, columns = len(scores), len(scores[0]) if scores else 0
    best = [[0] * (columns + 1) for _ in range(rows + 1)]
    for row in reversed(range(rows)):
        for column in reversed(range(columns)):
            paired = best[row + 1][column + 1] + scores[row][column]
            best[row][column] = max(paired, best[row + 1][column], best[row][column + 1])
    pairs, row, column = {}, 0, 0
    while row < rows and column < columns:
        if scores[row][column] and best[row][column] == best[row + 1][column + 1] + scores[row][column]:
            pairs[row] = column
            row, column = row + 1, column + 1
        elif best[row][column] == best[row + 1][column]:
            row += 1
        else:
            column += 1
    return pairs
