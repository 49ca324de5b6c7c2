"""Holds one build against what a person has stated. That needs no anchor, and none of the report's words."""

from bot.claims import errors
from bot.claims.anchor import (
    Symptom,
    check_symptoms,
    error_symptom,
    fatal_symptom,
    missing_error_symptom,
    value_symptom,
    warning_symptoms,
)
from bot.claims.leaks import stays_flat
from bot.claims.reach import stopped_by, why_not_clean
from bot.claims.reading import Reading
from bot.claims.record import Raised
from bot.claims.ruling import HEAP_FLAT, Ruling
from bot.claims.seen import Seen
from bot.claims.values import read_value, spells_out


def rule_on_statement(reading: Reading, seen: Seen) -> Ruling:
    assert reading.statement
    form, subject = reading.statement.form, reading.statement.subject
    if (fatal := fatal_symptom(reading, seen)) and (fatal.leak or not form.startswith("no ")):
        return Ruling(fatal)
    if not seen.record.survived or (reading.on_gpu and not seen.record.used_gpu):
        return Ruling(reason=stopped_by(reading, seen) or "other-error")
    rules = {
        "runs": _runs,
        "raises": _raises,
        "prints": _prints,
        "assert": _asserts,
        "no warning": _does_not_warn,
        "no leak": _does_not_leak,
    }
    return rules[form](reading, seen, subject)


def _runs(reading: Reading, seen: Seen, _: str) -> Ruling:
    return _stops(reading, seen) or Ruling(evidence="runs to the end")


def _raises(reading: Reading, seen: Seen, name: str) -> Ruling:
    """The error that would end the plain script decides, or else the last one that it tells of."""
    error = next(iter(_uncaught(seen)), None) or next(reversed(seen.told_errors), None)
    if error and error.is_a(name):
        # `Exception` must not be met by a missing file or a typing slip.
        obstacle = errors.lack if error.type == name else errors.obstacle
        reason = obstacle(error, reading.profile) or stopped_by(
            reading, seen, seen.errors[: seen.errors.index(error)]
        )
        reason = reason or ("more-to-check" if _a_later_call_passes(seen, error) else None)
        return Ruling(reason=reason) if reason else Ruling(evidence="raises the stated error", refusal=error)
    if doubt := _stops(reading, seen):
        return doubt
    if error:
        return Ruling(error_symptom(reading, seen, error, "raises another error than the stated one"))
    return Ruling(missing_error_symptom(seen, "runs without the stated error"))


def _a_later_call_passes(seen: Seen, error: Raised) -> bool:
    """Whether the script's last call still raises nothing. The statement may be meant for it too."""
    script, last = seen.script, seen.script.last_work_line or 0
    raised = any(script.same_statement(line, last) for one in seen.errors for line in one.lines)
    return script.works_after(error) and seen.reached(last) and not raised


def _prints(reading: Reading, seen: Seen, text: str) -> Ruling:
    """What the script only repeats from its own text, or prints as a reference, is no result."""
    wish, script, references = read_value(text), reading.script, reading.profile.references
    shown = [
        item
        for item in seen.items
        if item.how in {"printed", "echoed"} and item.value.words.isdisjoint(references - wish.words)
        if not (item.line and (script.prints_always(item.line) or script.is_about_the_machine(item.line)))
    ]
    if any(spells_out(item.value, wish) for item in shown):
        # The script's own check may state the bug, and so fail once that is mended.
        others = [error for error in _uncaught(seen) if not script.is_check(error)]
        reason = stopped_by(reading, seen) or ("other-error" if others else None)
        return Ruling(reason=reason) if reason else Ruling(evidence="prints the stated value")
    if doubt := _stops(reading, seen):
        return doubt
    alike = [item for item in shown if item.value.sort == wish.sort] or shown
    if not alike:
        return Ruling(reason="nothing-to-check")
    return Ruling(value_symptom(seen, alike[-1], "prints another value than the stated one"))


def _asserts(reading: Reading, seen: Seen, _: str) -> Ruling:
    """The assert is the script's last statement."""
    script, line = reading.script, reading.script.tree.body[-1].lineno if reading.script.tree.body else 0
    others = [error for error in _uncaught(seen) if error.lines[:1] != [line] and not script.is_check(error)]
    if others or not seen.reached(line):
        return _stops(reading, seen) or Ruling(reason="call-not-reached")
    error = next((error for error in _uncaught(seen) if error.lines[:1] == [line]), None)
    if error is None:
        return Ruling(evidence="passes the stated assert")
    if error.type != "AssertionError" or error.functions:
        return Ruling(reason=errors.obstacle(error, reading.profile) or "other-error")
    records = tuple(record for record in seen.records if any(one.line == line for one in record.errors))
    signature, text = script.signature("wrong result"), next(iter(seen.operands_at(line)), None)
    return Ruling(
        Symptom("wrong-result", "fails the stated assert", signature, records, (line,), error, text=text)
    )


def _does_not_warn(reading: Reading, seen: Seen, _: str) -> Ruling:
    if symptom := next(warning_symptoms(reading, seen, seen.warnings), None):
        return Ruling(symptom)
    reason = why_not_clean(reading, seen) or ("other-error" if seen.warnings or seen.told_errors else None)
    return Ruling(reason=reason) if reason else Ruling(evidence="runs to the end without a warning")


def _does_not_leak(reading: Reading, seen: Seen, _: str) -> Ruling:
    if stays_flat(seen, reading.fewest_turns):
        return Ruling(evidence=HEAP_FLAT)
    return Ruling(reason=stopped_by(reading, seen) or "leak-not-measured")


def _stops(reading: Reading, seen: Seen) -> Ruling | None:
    """Why a script did not come to its end: the runtime's error is the fault, and a lack proves nothing."""
    for error in _uncaught(seen)[:1]:
        # An `AttributeError` from deep in the runtime is its own, though the script could cause one too.
        is_deep = len(error.functions) > 1 and not errors.lack(error, reading.profile)
        if not is_deep and (reason := stopped_by(reading, seen, [error])):
            return Ruling(reason=reason)
        if seen.script.fails_without_the_runtime(error):
            return Ruling(reason="script-error")
        check = next((one for one in check_symptoms(seen) if one.error is error), None)
        return Ruling(check or error_symptom(reading, seen, error, "raises an error"))
    reason = why_not_clean(reading, seen)
    return Ruling(reason=reason) if reason else None


def _uncaught(seen: Seen) -> list[Raised]:
    return sorted((error for error in seen.errors if not error.caught), key=lambda error: error.lines[:1])
