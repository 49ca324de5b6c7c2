"""Which of a script's values differ between two builds."""

from collections.abc import Iterator

from bot.claims.seen import Item, Seen
from bot.claims.values import NOISE, Value


def changed_items(before: Seen, after: Seen) -> Iterator[Item]:
    return (item for item in before.items if not is_same(item, after.by_place.get(item.place)))


def is_same(old: Item, new: Item | None) -> bool:
    """Noise in the old one stands for anything. A set has no order."""
    was, now = old.value, new.value if new else Value("", ())
    if was.body == (NOISE,) or (
        ":" not in was.body and (was.label, was.sorted_body) == (now.label, now.sorted_body)
    ):
        return True
    return len(was.tokens) == len(now.tokens) and all(
        a in (b, NOISE) for a, b in zip(was.tokens, now.tokens, strict=True)
    )


def new_items(before: Seen, after: Seen) -> Iterator[Item]:
    """Those that the script prints, and that hold more than its own words."""
    printed = (item for item in after.items if item.how == "printed" and item.place not in before.by_place)
    return (item for item in printed if item.value.elements and not after.script.spells(item.value))
