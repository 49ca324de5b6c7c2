"""Compares one build with the anchor, statement by statement, and with the wish."""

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
from bot.claims.changes import changed_items, is_same, new_items
from bot.claims.leaks import stays_flat
from bot.claims.quotes import Lean, Quote
from bot.claims.reach import stopped_by, why_not_past
from bot.claims.reading import Reading
from bot.claims.record import Raised
from bot.claims.ruling import HEAP_FLAT, Ruling
from bot.claims.seen import Item, Seen
from bot.claims.sightings import SAME_VALUE
from bot.claims.stated import rule_on_statement
from bot.claims.values import LAST_DIGITS, NOISE, distance, gap
from bot.claims.wishes import leaves_a_wish, met_wish, wishes_for

_CHANGED = Ruling(reason="output-changed")


def compare(reading: Reading, claim: Claim, seen: Seen) -> Ruling:
    if seen is claim.seen:
        return Ruling(claim.symptoms[0])
    if reading.statement:
        return rule_on_statement(reading, seen)
    if reading.on_gpu and seen.record.survived and not seen.record.used_gpu:
        return Ruling(reason=stopped_by(reading, seen))
    fates = {symptom: _fate(reading, claim, symptom, seen) for symptom in claim.symptoms}
    shown = [fate for fate in fates.values() if fate.symptom]
    is_quiet_fault = all(symptom.item or symptom.kind == "missing-error" for symptom in fates)
    if shown and is_quiet_fault and reading.may_want_a_warning and _has_new_warning(reading, claim, seen):
        return _CHANGED
    # The fault may have been that the output ended too soon.
    is_of_values = all(symptom.item for symptom in fates) and not claim.sightings.rivals
    if shown and is_of_values and any(item.place not in claim.seen.by_place for item in seen.results):
        return _CHANGED
    if sure := [fate for symptom, fate in fates.items() if symptom.certain and fate.symptom]:
        # The one value that is quoted may be a control, if another has become the wish.
        is_unplaced = sure[0].symptom and sure[0].symptom.item and not claim.sightings.rivals
        changed = changed_items(claim.seen, seen) if is_unplaced else ()
        return _CHANGED if any(met_wish(reading, claim, item, seen) for item in changed) else sure[0]
    if len(shown) == len(fates):
        # What stays may be the healthy part, if another value that the report holds has changed.
        kept_items = [symptom.item for symptom in fates]
        has_moved = any(
            met_wish(reading, claim, item, seen)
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
    if not mended or leaves_a_wish(reading, claim, kept, seen):
        return _CHANGED
    return _another_fault(reading, claim, seen) or mended[0]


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
        is_reworded = _has_new_warning(reading, claim, seen)
        gone = Ruling(evidence="runs to the end without the warning")
        return _doubt(reading, claim, seen) or (_CHANGED if is_reworded or _new_errors(claim, seen) else gone)
    if symptom.kind == "missing-error":
        is_quiet = seen.record.survived and not _new_errors(claim, seen) and seen.reached(symptom.lines[0])
        if is_quiet and not any(changed_items(claim.seen, seen)):
            return Ruling(replace(symptom, records=seen.records))
        return _refused_as_wished(reading, claim, symptom, seen)
    if own := fatal_symptom(reading, seen):
        return Ruling(own) if own.kind == symptom.kind or own.kind in reading.fatal else _CHANGED
    if symptom.leak:
        if stays_flat(seen, reading.fewest_turns, symptom.leak):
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


def _fate_of_error(reading: Reading, claim: Claim, symptom: Symptom, error: Raised, seen: Seen) -> Ruling:
    profile, script = reading.profile, seen.script
    earlier = [one for one in _new_errors(claim, seen) if not one.caught and one.lines < error.lines]
    if script.is_check(error):
        again = [one for one in check_symptoms(seen) if one.error and one.error.line == error.line]
        if again and not earlier:
            return _CHANGED if _may_be_chance(claim, again[0], seen) else Ruling(again[0])
        lines: tuple[int, ...] = (*error.lines[:-1], script.check_line(error.line))
    else:
        for one in seen.told_errors:
            is_there = script.same_statement(one.line, error.line)
            if is_there and errors.is_same_error(one, error.type, error.message, profile):
                same = error_symptom(reading, seen, one, symptom.evidence)
                return Ruling(replace(same, quoted=symptom.quoted))
        lines = tuple(error.lines)
    if not seen.record.survived:
        return _doubt(reading, claim, seen) or _CHANGED
    reason, refusal = why_not_past(reading, seen, claim.seen, lines, error.site, error.turn)
    if reason:  # an error that is the fault on one build is no slip of the script's on another
        is_alike = reason in {"script-error", "missing-api"} and reason == errors.obstacle(error, profile)
        return _CHANGED if is_alike else Ruling(reason=reason)
    if refusal and refusal in seen.told_errors:
        if errors.asserted_in(error.message, profile) and not errors.asserted_in(refusal.message, profile):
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


def _may_be_chance(claim: Claim, symptom: Symptom, seen: Seen) -> bool:
    """Whether a check fails only at times, where the fault was steady. Random data may miss a tolerance."""
    was_steady = any(len(one.records) == len(claim.seen.records) for one in claim.symptoms if one.certain)
    is_check = symptom.error is not None and seen.script.is_check(symptom.error)
    return was_steady and is_check and len(symptom.records) < len(seen.records)


def _fate_of_value(reading: Reading, claim: Claim, symptom: Symptom, old: Item, seen: Seen) -> Ruling:
    new, quote = seen.by_place.get(old.place), claim.sightings.quoted.get(old)
    if new is None or not seen.record.survived:
        return _refused_as_wished(reading, claim, symptom, seen)
    still = Ruling(replace(symptom, records=seen.records, item=new, text=new.value.text))
    if is_same(old, new):
        return still
    if mended := met_wish(reading, claim, old, seen):
        return _doubt(reading, claim, seen) or (_CHANGED if _new_errors(claim, seen) else mended)
    if quote and quote.pasted and NOISE not in new.value.tokens:
        was, now = gap(quote.value, old.value), gap(quote.value, new.value)
        wishes = [one.value for one in wishes_for(reading, claim, old) if one.value.array and one.pasted]
        # The last digits are not the point if this machine never gave them, or if the wish is far off.
        is_rough = was > SAME_VALUE or (wishes and all(distance(one, new.value) > 0.01 for one in wishes))
        if now == 0 or (is_rough and now <= LAST_DIGITS):
            return still
    return _doubt(reading, claim, seen) or _CHANGED


def _another_fault(reading: Reading, claim: Claim, seen: Seen) -> Ruling | None:
    """What the anchor did not get to, and the report shows as well: a second error, or a wrong value after a crash."""
    first = claim.symptoms[0]
    if claim.seen.record.survived and not first.error:
        return None
    own = quoted_claim(reading, seen, trusted=False)
    for symptom in own.symptoms:
        if symptom.item and symptom.item.place not in claim.seen.by_place and symptom.certain:
            return Ruling(symptom)
        is_new = symptom.error in _new_errors(claim, seen) and symptom.error
        is_pasted = is_new and any(one.pasted and one.type == is_new.type for one in claim.wished_errors)
        if is_new and (seen.script.is_check(is_new) or (is_pasted and first.kind == "exception")):
            is_the_fault = not first.error or first.kind == "exception"
            return Ruling(symptom) if is_the_fault and not _may_be_chance(claim, symptom, seen) else _CHANGED
    quoted = (quote for item, quote in own.sightings.quoted.items() if item.place not in claim.seen.by_place)
    least = Lean.PLAIN if first.kind == "crash" else Lean.GOT
    return _CHANGED if any(quote.lean >= least and _tells(quote, reading) for quote in quoted) else None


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
        named = [one.type for one in asked if error.is_a(one.type)]
        is_any = not asked and "missing-error" in reading.words.kinds and not symptom.error
        is_same_type = symptom.error and symptom.error.type == error.type
        if (is_there or error.caught) and (named or is_any) and not (is_same_type or script.is_check(error)):
            return Ruling(
                evidence="raises an error, as the report asks", wish=next(iter(named), None), refusal=error
            )
    return _CHANGED


def _doubt(reading: Reading, claim: Claim, seen: Seen) -> Ruling | None:
    quoted = {symptom.error.line_and_type for symptom in claim.symptoms if symptom.error}
    reason = stopped_by(reading, seen, [error for error in seen.errors if error.line_and_type not in quoted])
    return Ruling(reason="output-changed" if reason == "other-error" else reason) if reason else None


def _has_new_warning(reading: Reading, claim: Claim, seen: Seen) -> bool:
    return len(list(warning_symptoms(reading, seen, claim.seen.warnings))) < len(seen.warnings)


def _new_errors(claim: Claim, seen: Seen) -> list[Raised]:
    """Those that the anchor did not raise, or raised as a symptom and in other words."""
    symptoms = [symptom.error for symptom in claim.symptoms]
    usual = {error.line_and_type for error in claim.seen.errors if error not in symptoms}
    same = {(error.line, error.message) for error in claim.seen.errors}
    unusual = (one for one in seen.told_errors if one.line_and_type not in usual)
    return [one for one in unusual if (one.line, one.message) not in same]
