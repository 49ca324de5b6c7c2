"""Compares one build with the anchor, statement by statement, and with the wish."""

import re
from collections.abc import Iterator
from dataclasses import replace

from bot.claims import errors
from bot.claims.anchor import (
    Claim,
    Symptom,
    check_symptoms,
    error_symptom,
    fatal_symptom,
    quoted_claim,
    warning_symptoms,
)
from bot.claims.leaks import is_flat
from bot.claims.quotes import Lean, Quote
from bot.claims.reach import stopped_by, why_not_past
from bot.claims.reading import Reading
from bot.claims.record import Raised
from bot.claims.ruling import HEAP_FLAT, Ruling
from bot.claims.script import Script
from bot.claims.seen import Item, Seen
from bot.claims.sightings import SAME_VALUE
from bot.claims.stated import rule_on_statement
from bot.claims.values import LAST_DIGITS, NOISE, Value, distance, gap, holds, number_gap
from bot.reports.shapes import is_sentence

_CHANGED = Ruling(reason="output-changed")
_OF_SEVERAL = re.compile(
    r"(?i)\b(?:(?:both|all|neither|each)(?: \w+){0,3} (?:should|must|wrong)|(?:from|for|in) both)\b"
)


def compare(reading: Reading, claim: Claim, seen: Seen) -> Ruling:
    if seen is claim.seen:
        return Ruling(claim.symptoms[0])
    if reading.statement:
        return rule_on_statement(reading, seen)
    if reading.on_gpu and seen.record.survived and not seen.record.used_gpu:
        return Ruling(reason=stopped_by(reading, seen))
    fates = {symptom: _fate(reading, claim, symptom, seen) for symptom in claim.symptoms}
    shown = [fate for fate in fates.values() if fate.symptom]
    # The fault may have been that the output ended too soon.
    is_of_values = all(symptom.item for symptom in fates) and not claim.sightings.rivals
    if shown and is_of_values and any(item.place not in claim.seen.by_place for item in seen.results):
        return _CHANGED
    if sure := [fate for symptom, fate in fates.items() if symptom.certain and fate.symptom]:
        # The one value that is quoted may be a control, if another has become the wish.
        is_unplaced = sure[0].symptom and sure[0].symptom.item and not claim.sightings.rivals
        changed = changed_items(claim.seen, seen) if is_unplaced else ()
        return _CHANGED if any(_meets(reading, claim, item, seen) for item in changed) else sure[0]
    if len(shown) == len(fates):
        # What stays may be the healthy part, if another value that the report holds has changed.
        kept_items = [symptom.item for symptom in fates]
        has_moved = any(
            _meets(reading, claim, item, seen)
            or (item not in kept_items and _is_in_report(item, claim, reading))
            for item in changed_items(claim.seen, seen)
        )
        return _CHANGED if has_moved else shown[0]
    # An error, a check or a value with a wish beside it is the point. Other output may change as it likes.
    deciding = [fate for symptom, fate in fates.items() if symptom.certain or symptom.error or fate.is_clear]
    deciding += [] if any(one.error or (one.certain and not one.item) for one in fates) else fates.values()
    if doubt := next((fate for fate in deciding if fate.reason), None):
        return _another_fault(reading, claim, seen) or doubt
    kept = [symptom for symptom, fate in fates.items() if fate.symptom]
    mended = [fate for fate in deciding if fate.is_clear]
    if not mended or _leaves_a_wish(reading, claim, kept, seen):
        return _CHANGED
    return _another_fault(reading, claim, seen) or mended[0]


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


def _is_in_report(item: Item, claim: Claim, reading: Reading) -> bool:
    text = item.value.text.strip()
    is_typed = len(text) > 5 and text in reading.report.body and not reading.script.spells(item.value)
    return is_typed or item in claim.sightings.healthy


def _fate(reading: Reading, claim: Claim, symptom: Symptom, seen: Seen) -> Ruling:
    """What has become of one symptom."""
    if symptom.item:
        return _fate_of_value(reading, claim, symptom, symptom.item, seen)
    if symptom.error:
        return _fate_of_error(reading, claim, symptom, symptom.error, seen)
    if symptom.kind == "warning":
        if again := next(warning_symptoms(reading, seen, [symptom.text or ""]), None):
            return Ruling(again)
        before, now = (
            errors.warnings_in(one.record.output.splitlines(), reading.profile) for one in (claim.seen, seen)
        )
        is_reworded = len(list(warning_symptoms(reading, seen, before))) < len(now)
        doubt = _doubt(reading, claim, seen) or (
            _CHANGED if is_reworded or _new_errors(claim, seen) else None
        )
        return doubt or Ruling(evidence="runs to the end without the warning")
    if symptom.kind == "missing-error":
        is_quiet = seen.record.survived and not _new_errors(claim, seen) and seen.reached(symptom.lines[0])
        if is_quiet and not any(changed_items(claim.seen, seen)):
            return Ruling(replace(symptom, records=seen.records))
        return _refused_as_wished(reading, claim, symptom, seen)
    if own := fatal_symptom(reading, seen):
        return Ruling(own) if own.kind == symptom.kind or own.kind in reading.fatal else _CHANGED
    if symptom.leak:
        measured = [record for record in seen.records if record.loops][-1:]
        if not seen.record.exception and any(
            is_flat(one, reading.fewest_turns, symptom.leak) for one in measured
        ):
            return Ruling(evidence=HEAP_FLAT)
        return Ruling(
            reason=stopped_by(reading, seen) or ("earlier-error" if seen.errors else "leak-not-measured")
        )
    failed = symptom.records[0]
    turn = failed.last_site_visits if len(symptom.records) == len(claim.seen.records) else 0
    reason, refusal = why_not_past(
        reading, seen, Seen([failed], seen.script), symptom.lines, failed.last_site, turn
    )
    if not reason and reading.script.has_commented_work:
        reason = "more-to-check"
    # Nobody spoke of this crash, so the report may be about the values that now come.
    if not (reason or refusal or reading.stresses(symptom.kind)) and any(new_items(claim.seen, seen)):
        reason = "output-changed"
    return Ruling(reason=reason, evidence=None if reason else ending(refusal), refusal=refusal)


def ending(refusal: Raised | None) -> str:
    if refusal is None:
        return "runs to the end"
    return "raises a clean exception" + " inside a `try`" * refusal.caught


def new_items(before: Seen, after: Seen) -> Iterator[Item]:
    """Those that the script prints, and that hold more than its own words."""
    printed = (item for item in after.items if item.how == "printed" and item.place not in before.by_place)
    return (item for item in printed if item.value.elements and not after.script.spells(item.value))


def _fate_of_error(reading: Reading, claim: Claim, symptom: Symptom, error: Raised, seen: Seen) -> Ruling:
    profile, script = reading.profile, seen.script
    earlier = [one for one in _new_errors(claim, seen) if not one.caught and one.lines < error.lines]
    if script.is_check(error):
        again = [one for one in check_symptoms(seen) if one.error and one.error.line == error.line]
        if again and not earlier:
            return Ruling(again[0])
        lines: tuple[int, ...] = (*error.lines[:-1], script.check_line(error.line))
    else:
        for one in seen.told_errors:
            if script.same_statement(one.line, error.line) and errors.is_same_error(
                one, error.type, error.message, profile
            ):
                return Ruling(
                    replace(error_symptom(reading, seen, one, symptom.evidence), quoted=symptom.quoted)
                )
        lines = tuple(error.lines)
    if not seen.record.survived:
        return _doubt(reading, claim, seen) or _CHANGED
    reason, refusal = why_not_past(reading, seen, claim.seen, lines, error.site, error.turn)
    if reason:  # an error that is the fault on one build is no slip of the script's on another
        is_alike = reason in {"script-error", "missing-api"} and reason == errors.obstacle(error, profile)
        return _CHANGED if is_alike else Ruling(reason=reason)
    if refusal and refusal in seen.told_errors:
        is_ordinary = errors.asserted_in(error.message, profile) and not errors.asserted_in(
            refusal.message, profile
        )
        if is_ordinary:
            return Ruling(
                evidence="raises an ordinary error in place of the internal assertion", refusal=refusal
            )
        return _refused_as_wished(reading, claim, symptom, seen)
    # An exit after a check says only how that went.
    if any(one.type != "SystemExit" for one in _new_errors(claim, seen)):
        return _CHANGED
    return Ruling(
        evidence="passes its own check" if script.is_check(error) else "runs to the end without the error"
    )


def _fate_of_value(reading: Reading, claim: Claim, symptom: Symptom, old: Item, seen: Seen) -> Ruling:
    new, quote = seen.by_place.get(old.place), claim.sightings.quoted.get(old)
    if new is None or not seen.record.survived:
        return _refused_as_wished(reading, claim, symptom, seen)
    still = Ruling(replace(symptom, records=seen.records, item=new, text=new.value.text))
    if is_same(old, new):
        return still
    if mended := _meets(reading, claim, old, seen):
        return _doubt(reading, claim, seen) or (_CHANGED if _new_errors(claim, seen) else mended)
    if quote and quote.pasted and NOISE not in new.value.tokens:
        was, now = gap(quote.value, old.value), gap(quote.value, new.value)
        wishes = [one.value for one in _wishes(reading, claim, old) if one.value.array and one.pasted]
        # The last digits are not the point if this machine never gave them, or if the wish is far off.
        is_rough = was > SAME_VALUE or (wishes and all(distance(one, new.value) > 0.01 for one in wishes))
        if now == 0 or (is_rough and now <= LAST_DIGITS):
            return still
    return _doubt(reading, claim, seen) or _CHANGED


def _meets(reading: Reading, claim: Claim, old: Item, seen: Seen) -> Ruling | None:
    """Whether a value has become the wished one, or the one that it stood beside."""
    if (item := seen.by_place.get(old.place)) is None or old.how == "compared":
        return None
    was, new = old.value, item.value
    pairs = list(zip(was.tokens, new.tokens, strict=True)) if len(was.tokens) == len(new.tokens) else []
    moved = [(a, b) for a, b in pairs if a not in (b, NOISE)]
    if any(b == NOISE for _, b in moved) or (not pairs and NOISE in new.tokens):
        return None
    wishes, asked = _wishes(reading, claim, old), "prints the output that the report asks for"
    is_random = new.array and NOISE in new.array[0]  # it would match any wish
    for wish in () if is_random else sorted(wishes, key=lambda one: len(one.value.text)):
        if gap(wish.value, new, loosely=True) < gap(wish.value, was, loosely=True) / 2 or (
            gap(wish.value, new) == 0 < gap(wish.value, was)
        ):
            return Ruling(evidence=asked, wish=wish.value.text)
    pieces = [wish.value for wish in wishes if holds(new, wish.value)]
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
        return (
            Ruling(evidence=f"prints `{moved[0][1]}` in place of `{moved[0][0]}`")
            if len(was.elements) == 1
            else None
        )
    values = [one for one in claim.seen.results if bool(one.value.array) == bool(was.array)]
    at = values.index(old) if old in values else -2
    for other in values[max(at - 1, 0) : at + 2]:
        is_steady = (
            other is not old
            and NOISE not in other.value.tokens
            and is_same(other, seen.by_place.get(other.place))
        )
        tolerance = SAME_VALUE if reading.words.precision else LAST_DIGITS / 10
        is_reference = not was.words.isdisjoint(reading.profile.references)
        apart = distance(was, other.value)
        has_met = apart > SAME_VALUE and distance(new, other.value) <= min(tolerance, apart / 10)
        if (
            not was.array
        ):  # such as `1/200` or `NaT`, where the report shows the healthy call beside the faulty one
            has_met = (
                was.body != new.body == other.value.body and {old, other} <= claim.sightings.quoted.keys()
            )
        if is_steady and has_met and not is_reference:
            return Ruling(
                evidence="prints equal values for the results that disagreed", wish=other.value.text
            )
    return None


def _wishes(reading: Reading, claim: Claim, item: Item) -> list[Quote]:
    """One number among many in a report's sentences is met by chance, unless something singles it out."""
    if item in claim.sightings.rivals and claim.sightings.rivals[item].lean is not Lean.GOT:
        placed = [claim.sightings.rivals[item]]
    else:
        placed = []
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


def _leaves_a_wish(reading: Reading, claim: Claim, kept: list[Symptom], seen: Seen) -> bool:
    """Whether the report asks for more than this build gives, or what it keeps may be a second fault."""
    if any(symptom.error for symptom in kept) or (
        all(symptom.kind == "warning" for symptom in claim.symptoms if symptom not in kept)
        and any(symptom.item for symptom in kept)
        and not reading.stresses("warning")
    ):
        return True
    if _keeps_a_wrong_value(claim, seen) or _keeps_a_second_case(reading, claim, kept):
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
    doubtful = [one.item.value for one in kept if one.item and one.item not in claim.sightings.healthy]
    if any(
        quote.value.sort == value.sort
        for quote in unmet
        for value in doubtful
        if not seen.script.spells(value)
    ):
        return True
    asked = [quote.value for quote in unmet if quote.lean is Lean.WISHED and quote.value.array]
    for symptom in claim.symptoms:
        new = symptom.item and seen.by_place.get(symptom.item.place)
        if symptom.item and new and symptom not in kept and len(new.value.elements) > 1:
            stayed = any(
                a == b for a, b in zip(symptom.item.value.elements, new.value.elements, strict=False)
            )
            is_whole = any(gap(quote.value, new.value, loosely=True) < 1 for quote in reading.quotes.values)
            if stayed and not is_whole and any(len(value.elements) == 1 for value in asked):
                return True
    is_check = any(symptom.error and seen.script.is_check(symptom.error) for symptom in claim.symptoms)
    now_printed = [
        item.value for item in seen.items if item.place not in claim.seen.by_place and item.how != "assigned"
    ]
    return not is_check and any(
        _could_be_for(quote, value, seen.script) for value in now_printed for quote in unmet
    )


def _could_be_for(wish: Quote, value: Value, script: Script) -> bool:
    """Whether a wish that is not met may be for this value, which an error or a crash had kept from being printed."""
    is_wished = wish.lean is Lean.WISHED
    text = wish.value.text.strip()
    is_a_name = not wish.pasted and text.removesuffix("()").replace(".", "").isidentifier()
    if is_wished and not (wish.bare or is_a_name or is_sentence(text) or script.spells(wish.value)):
        return True
    is_a_value = (is_wished and wish.value.array) or (wish.lean <= Lean.PLAIN and not wish.bare)
    return bool(is_a_value) and value.sort in {wish.value.sort, (NOISE,)}


def _keeps_a_second_case(reading: Reading, claim: Claim, kept: list[Symptom]) -> bool:
    """Whether a wish may also be for a quoted value that stays. A control mostly comes before the fault."""
    stayed = [one.item for one in kept if one.item and one.item not in claim.sightings.healthy]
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
    return any(
        item.value.body in wrong and item not in changed | claim.sightings.healthy
        for item in claim.seen.results
        if not seen.script.prints_always(item.line)
    )


def _another_fault(reading: Reading, claim: Claim, seen: Seen) -> Ruling | None:
    """What the anchor did not get to, and the report shows as well: a second error, or a wrong value after a crash."""
    own = quoted_claim(reading, seen, trusted=False)
    first = claim.symptoms[0]
    stopped = first.error or not claim.seen.record.survived
    for symptom in own.symptoms if stopped else ():
        if symptom.item and symptom.item.place not in claim.seen.by_place and symptom.certain:
            return Ruling(symptom)
        is_new = symptom.error in _new_errors(claim, seen) and symptom.error
        is_pasted = is_new and any(one.pasted and one.type == is_new.type for one in claim.wished_errors)
        if is_new and (seen.script.is_check(is_new) or (is_pasted and first.kind == "exception")):
            return Ruling(symptom) if not first.error or first.kind == "exception" else _CHANGED
    quoted = (quote for item, quote in own.sightings.quoted.items() if item.place not in claim.seen.by_place)
    least = Lean.PLAIN if first.kind == "crash" else Lean.GOT
    return (
        _CHANGED
        if stopped and any(quote.lean >= least and _tells(quote, reading) for quote in quoted)
        else None
    )


def _tells(quote: Quote, reading: Reading) -> bool:
    return (quote.pasted or quote.lean > Lean.PLAIN) and not reading.script.spells(quote.value)


def _refused_as_wished(reading: Reading, claim: Claim, symptom: Symptom, seen: Seen) -> Ruling:
    if doubt := _doubt(reading, claim, seen):
        return doubt
    new, script = _new_errors(claim, seen), seen.script
    asked = [one for one in claim.wished_errors if one.lean is Lean.WISHED or not symptom.error]
    line = symptom.lines[-1] if symptom.lines else 0
    for error in new[:1]:
        is_there = any(script.same_statement(one, line) or script.feeds(one, line) for one in error.lines)
        named = [one.type for one in asked if one.type in (error.type, *error.bases)]
        is_any = not asked and "missing-error" in reading.words.kinds and not symptom.error
        is_same_type = symptom.error and symptom.error.type == error.type
        if (is_there or error.caught) and (named or is_any) and not (is_same_type or script.is_check(error)):
            return Ruling(
                evidence="raises an error, as the report asks", wish=next(iter(named), None), refusal=error
            )
    return _CHANGED


def _doubt(reading: Reading, claim: Claim, seen: Seen) -> Ruling | None:
    quoted = {(symptom.error.line, symptom.error.type) for symptom in claim.symptoms if symptom.error}
    reason = stopped_by(
        reading, seen, [error for error in seen.errors if (error.line, error.type) not in quoted]
    )
    return Ruling(reason="output-changed" if reason == "other-error" else reason) if reason else None


def _new_errors(claim: Claim, seen: Seen) -> list[Raised]:
    """Those that the anchor did not raise, or raised as a symptom and in other words."""
    symptoms = [symptom.error for symptom in claim.symptoms]
    usual = {(error.line, error.type) for error in claim.seen.errors if error not in symptoms}
    same = {(error.line, error.message) for error in claim.seen.errors}
    return [
        one
        for one in seen.told_errors
        if (one.line, one.type) not in usual and (one.line, one.message) not in same
    ]
