"""Whether a build gives what the report asks for, and all of it."""

import operator
import re

from bot.claims.anchor import Claim, Symptom
from bot.claims.changes import changed_items, is_same
from bot.claims.quotes import Lean, Quote
from bot.claims.reading import Reading
from bot.claims.ruling import Ruling
from bot.claims.script import Script
from bot.claims.seen import Item, Seen
from bot.claims.sightings import SAME_VALUE
from bot.claims.values import (
    LAST_DIGITS,
    NOISE,
    Value,
    distance,
    gap,
    has_the_words,
    holds,
    is_special,
    number_gap,
)
from bot.reports.shapes import is_sentence

_OF_SEVERAL = re.compile(
    r"(?i)\b(?:(?:both|all|neither|each)(?: \w+){0,3} (?:should|must|wrong)|(?:from|for|in) both)\b"
)


def met_wish(reading: Reading, claim: Claim, old: Item, seen: Seen) -> Ruling | None:
    """Whether a value has become the wished one, or the one that it stood beside."""
    if (item := seen.by_place.get(old.place)) is None or old.how == "compared":
        return None
    was, new = old.value, item.value
    pairs = list(zip(was.tokens, new.tokens, strict=True)) if len(was.tokens) == len(new.tokens) else []
    moved = [(a, b) for a, b in pairs if a not in (b, NOISE)]
    if any(b == NOISE for _, b in moved) or (not pairs and NOISE in new.tokens):
        return None
    wishes, asked = wishes_for(reading, claim, old), "prints the output that the report asks for"
    # A label with a colon may be the reporter's own, as in "Expected: 4".
    worded = [wish for wish in wishes if {":", "="} & {*wish.value.label} or has_the_words(new, wish.value)]
    is_random = new.array and NOISE in new.array[0]  # it would match any wish
    for wish in () if is_random else sorted(worded, key=lambda one: len(one.value.text)):
        if gap(wish.value, new, loosely=True) < gap(wish.value, was, loosely=True) / 2 or (
            gap(wish.value, new) == 0 < gap(wish.value, was)
        ):
            return Ruling(evidence=asked, wish=wish.value.text)
    pieces = [wish.value for wish in worded if holds(new, wish.value)]
    if moved and all(
        any(number_gap(b, one) <= SAME_VALUE for piece in pieces for one in piece.body) for _, b in moved
    ):
        return Ruling(evidence=asked, wish=", ".join(dict.fromkeys(piece.text for piece in pieces)))
    if any(
        wish.lean is Lean.WISHED and wish.value.sort == was.sort and wish in claim.sightings.unseen
        for wish in wishes
    ):
        return None
    if moved == [("False", "True")] or (moved == [("True", "False")] and old in claim.sightings.quoted):
        turned = Ruling(evidence=f"prints `{moved[0][1]}` in place of `{moved[0][0]}`")
        return turned if len(was.elements) == 1 else None
    return _met_neighbour(reading, claim, old, new, seen)


def _met_neighbour(reading: Reading, claim: Claim, old: Item, new: Value, seen: Seen) -> Ruling | None:
    """Whether a value that is no reference now equals a steady one just before or after it."""
    was, quoted = old.value, claim.sightings.quoted
    values = [one for one in claim.seen.results if bool(one.value.array) == bool(was.array)]
    if old not in values or not was.words.isdisjoint(reading.profile.references):
        return None
    at, tolerance = values.index(old), SAME_VALUE if reading.words.precision else LAST_DIGITS / 10
    for other in values[max(at - 1, 0) : at + 2]:
        value, apart = other.value, distance(was, other.value)
        is_steady = NOISE not in value.tokens and is_same(other, seen.by_place.get(other.place))
        if was.array:
            has_met = apart > SAME_VALUE and distance(new, value) <= min(tolerance, apart / 10)
        else:  # such as `1/200` or `NaT`, where the report shows the healthy call beside the faulty one
            has_met = was.body != new.body == value.body and old in quoted and other in quoted
        if other is not old and is_steady and has_met:
            return Ruling(evidence="prints equal values for the results that disagreed", wish=value.text)
    return None


def wishes_for(reading: Reading, claim: Claim, item: Item) -> list[Quote]:
    """One number among many in a report's sentences is met by chance, unless something singles it out."""
    rival = claim.sightings.rivals.get(item)
    placed = [rival] if rival and rival.lean is not Lean.GOT else []
    asked = [quote for quote in reading.quotes.values if quote.lean is Lean.WISHED]
    others = [quote for quote in claim.sightings.unseen if quote.lean in {Lean.PLAIN, Lean.OUTPUT}]
    if any(not quote.bare and quote.value.sort == item.value.sort for quote in others):
        others = [quote for quote in others if not quote.bare]
    alike = {quote.value.body for quote in others if quote.value.sort == item.value.sort}
    is_chancy = len(item.value.body) == 1 and (
        len(alike) > len(claim.symptoms)
        or any(quote.value.sort == item.value.sort for quote in (*placed, *asked))
    )
    whole = [
        quote for quote in others if len(quote.value.body) > 1 or len(item.value.body) == 1 or not quote.bare
    ]
    return [*placed, *asked, *([] if is_chancy else whole)] if claim.symptoms else [*placed, *asked]


def leaves_a_wish(reading: Reading, claim: Claim, kept: list[Symptom], seen: Seen) -> bool:
    """Whether the report asks for more than this build gives, or what it keeps may be a second fault."""
    if any(symptom.error for symptom in kept) or (
        all(symptom.kind == "warning" for symptom in claim.symptoms if symptom not in kept)
        and any(symptom.item for symptom in kept)
        and not reading.stresses("warning")
    ):
        return True
    stayed = [one.item for one in kept if one.item and one.item not in claim.sightings.healthy]
    if _keeps_a_wrong_value(claim, seen) or _keeps_a_second_case(reading, claim, kept, stayed):
        return True
    # Noise matches anything, so it shows no wish to be met.
    values = [item.value for item in seen.results if NOISE not in item.value.body]
    unmet = [
        quote
        for quote in claim.sightings.unseen
        if quote.lean is not Lean.GOT
        if quote.value.array
        or quote.lean is Lean.WISHED
        or (quote.value.elements and not (quote.bare or quote.pasted))
        if not any(gap(quote.value, value, loosely=True) < 1 or holds(value, quote.value) for value in values)
    ]
    doubtful = {item.value.sort for item in stayed if not seen.script.spells(item.value)}
    if any(quote.value.sort in doubtful for quote in unmet):
        return True
    asked = [quote.value for quote in unmet if quote.lean is Lean.WISHED and quote.value.array]
    for symptom in claim.symptoms:
        new = symptom.item and seen.by_place.get(symptom.item.place)
        if symptom.item and new and symptom not in kept and len(new.value.elements) > 1:
            has_old_part = any(map(operator.eq, symptom.item.value.elements, new.value.elements))
            is_whole = any(gap(quote.value, new.value, loosely=True) < 1 for quote in reading.quotes.values)
            if has_old_part and not is_whole and any(len(value.elements) == 1 for value in asked):
                return True
    if any(symptom.error and seen.script.is_check(symptom.error) for symptom in claim.symptoms):
        return False
    added = [item for item in seen.items if item.place not in claim.seen.by_place]
    if claim.symptoms[0].error and any(_fails_quietly(reading, item) for item in added):
        return True
    now_printed = [item.value for item in added if item.how != "assigned"]
    return any(_could_be_for(quote, value, seen.script) for value in now_printed for quote in unmet)


def _fails_quietly(reading: Reading, item: Item) -> bool:
    """Whether it is only `None`, `False`, `nan` or empty, which the report does not ask for."""
    value, wishes = item.value, (one.value for one in reading.quotes.values if one.lean is Lean.WISHED)
    is_blank = value.array and NOISE not in value.body and all(map(is_special, value.elements))
    is_asked_for = any(gap(wish, value, loosely=True) < 1 for wish in wishes)
    return bool(is_blank) and item.how != "compared" and not is_asked_for


def _could_be_for(wish: Quote, value: Value, script: Script) -> bool:
    """Whether a wish that is not met may be for this value, which an error or a crash had kept from being printed."""
    text = wish.value.text.strip()
    is_a_name = not wish.pasted and text.removesuffix("()").replace(".", "").isidentifier()
    is_no_result = wish.bare or is_a_name or is_sentence(text) or script.spells(wish.value)
    # A number counts even if the script spells it, since a round trip should give its input back.
    if wish.lean is Lean.WISHED and (wish.value.array or not is_no_result):
        return True
    return wish.lean <= Lean.PLAIN and not wish.bare and value.sort in {wish.value.sort, (NOISE,)}


def _keeps_a_second_case(reading: Reading, claim: Claim, kept: list[Symptom], stayed: list[Item]) -> bool:
    """Whether a wish may also be for a quoted value that stays. A control mostly comes before the fault."""
    mended = [one.item.place for one in claim.symptoms if one.item and one not in kept]
    if not (stayed and mended):
        return False
    wishes = (quote for quote in claim.sightings.unseen if quote.lean is Lean.WISHED and not quote.beside)
    later = {item.value.sort for item in stayed if item.place > min(mended)}
    return any(wish.value.sort in later for wish in wishes) or bool(_OF_SEVERAL.search(reading.report.prose))


def _keeps_a_wrong_value(claim: Claim, seen: Seen) -> bool:
    """Whether another call still gives the very value that has been mended, and the report does not call that right."""
    changed = set(changed_items(claim.seen, seen))
    wrong = {one.item.value.body for one in claim.symptoms if one.item in changed and one.item}
    cleared = changed | claim.sightings.healthy
    return any(
        item.value.body in wrong and item not in cleared
        for item in claim.seen.results
        if not seen.script.prints_always(item.line)
    )
