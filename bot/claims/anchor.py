"""Finds the *symptoms*: what the report shows, and one build shows too. What only the report shows is *wished*.

That holds on the reported release. On any other, what is seen may be the wish, so more is asked.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise

from bot.claims import errors
from bot.claims.leaks import leak_in
from bot.claims.quotes import Lean, Quote, QuotedError, is_pasted_output
from bot.claims.reach import why_not_clean
from bot.claims.reading import Kind, Reading
from bot.claims.record import Raised, Record
from bot.claims.seen import Item, Seen
from bot.claims.sightings import Sightings, is_striking, sight
from bot.claims.values import NOISE, distance, gap
from bot.config.profile import Profile
from bot.findings import Leak

_BYTES_AN_ELEMENT = 32  # eight, and room for a few honest copies
_PLAINLY_DIFFERENT = 1e-2  # more than any order of summing explains, also in half precision
_DOES = {"segfault": "segfaults", "abort": "aborts", "fpe": "dies of an arithmetic fault (SIGFPE)"}
_DISAGREES = "prints different values for two results that should agree"


@dataclass(frozen=True, eq=False)
class Symptom:
    kind: Kind
    evidence: str  # our own words, which follow "the script"
    signature: str | None  # the same for the same fault, also on another release or in another report
    records: tuple[Record, ...]  # that show it
    lines: tuple[int, ...] = ()  # where the script was, outermost first
    error: Raised | None = None
    item: Item | None = None
    text: str | None = None  # what was observed
    leak: Leak | None = None
    certain: bool = True  # if not, it may be a healthy part of the output
    quoted: bool = False  # the report has its very words, so it is not our way of running that caused it


@dataclass(frozen=True, eq=False)
class Claim:
    """What a report is about, as one build showed it."""

    seen: Seen
    symptoms: tuple[Symptom, ...]  # the most telling first
    sightings: Sightings = field(default_factory=Sightings)
    wished_errors: tuple[QuotedError, ...] = ()


def fatal_symptom(reading: Reading, seen: Seen) -> Symptom | None:
    """A native crash, a hang, a lack of memory or a leak. Only a crash needs no word of the report's."""
    script, kinds = seen.script, reading.words.kinds

    def placed(
        kind: Kind, evidence: str, records: list[Record], what: str | None, name: str | None
    ) -> Symptom:
        lines = records[0].stack or [line for error in records[0].errors[-1:] for line in error.lines[:1]]
        where = script.call_on(lines[-1]) if lines else None
        signature = name or (what and where and f"{what} in {where}")
        return Symptom(
            kind, evidence, signature, tuple(records), tuple(lines if kind == "hang" else records[0].stack)
        )

    if crashes := [record for record in seen.records if record.crashed and record.crash.in_runtime]:
        outcomes = [record.outcome for record in crashes]
        crashes.sort(key=lambda record: -outcomes.count(record.outcome))
        first, crash = crashes[0], crashes[0].crash
        does = _DOES.get(first.outcome, "is killed by a signal") + " in a child process" * first.in_child
        # Where the stack names no culprit, the script's call keeps bugs apart, unless it is a compiler's entry.
        what = "heap corruption" if crash.broken_heap else None if crash.generated else first.outcome
        symptom = placed("crash", does, crashes, what, None if crash.broken_heap else crash.site)
        is_quoted = crash.failed_check and crash.failed_check in " ".join(reading.report.body.split())
        return replace(symptom, quoted=bool(is_quoted) and not crash.broken_heap)
    if "hang" in kinds and (hangs := [record for record in seen.records if _hangs(record, reading)]):
        return placed(
            "hang", "hangs" if hangs[0].stalled else "gives up waiting for the call", hangs, "hang", None
        )
    # Our cap is smaller than most machines, so a script that asks for a large array proves nothing.
    is_modest = "out-of-memory" in kinds and script.largest_size * _BYTES_AN_ELEMENT < reading.memory_cap
    if is_modest and (greedy := tuple(record for record in seen.records if record.outcome == "oom")):
        return Symptom("out-of-memory", "runs out of memory", script.signature("out of memory"), greedy)
    if reading.may_leak and seen.measured and (leak := leak_in(seen.measured[0], reading.fewest_turns)):
        return Symptom("leak", "leaks memory", script.signature("leak"), tuple(seen.measured), leak=leak)
    return None


def _hangs(record: Record, reading: Reading) -> bool:
    """One that was still making calls at the time limit may only be slow. One with a timer ends its own hang."""
    script = reading.script
    # Work that was meant for GPUs may wait for them, or spend the whole time in one call.
    if reading.lacks == "gpu" and reading.words.needs_for_certain:
        return False
    if record.stalled:
        return not (record.stack and re.search(r"\b(sleep|input)\(", script.code_at(record.stack[-1]) or ""))
    own = (
        error
        for error in record.errors
        if len(error.lines) > 1 and "raise" in (script.code_at(error.line) or "")
    )
    gave_up = any(own) or any("Timeout" in error.type for error in record.errors)
    return script.has_own_timer and (gave_up or (record.left_running and "Thread(" in script.code))


def quoted_claim(reading: Reading, seen: Seen, *, trusted: bool, doubted: bool = False) -> Claim:
    """`trusted` is for the reported release, on a machine like the reporter's. The Claim may have no symptom.

    A build is `doubted` if the reported release ran to its end, and did not show what this one shows.
    """
    if not seen.record.survived:
        return Claim(seen, ())
    sightings = sight(reading, seen)
    raised = list(_error_symptoms(reading, seen, trusted))
    absent = [one for one in reading.quotes.errors if not _is_met(one, seen, reading.profile)]
    if reading.stresses("missing-error"):
        for hoped_for in absent:  # its line is no output that was got
            sightings.unseen = [one for one in sightings.unseen if hoped_for.type not in one.value.text]
    # What follows an error that the reporter did not meet is not what the reporter ran.
    quoted_too = [symptom.error for symptom in raised]
    stray = [
        error
        for error in seen.errors
        if not (error.caught or error in quoted_too or seen.script.is_check(error))
    ]
    until = min((error.lines[0] for error in stray if error.lines), default=len(seen.script.source))
    found = list(raised)
    if not doubted and _checks_count(reading, seen, trusted):
        found += check_symptoms(seen)
    told = "\n".join(str(symptom.error) for symptom in raised)
    values = _value_symptoms(reading, seen, sightings, absent, trusted, is_alone=not raised)
    uses_the_runtime = seen.script.uses_the_runtime(one.lineno for one in seen.script.statements)
    for one in values if uses_the_runtime else ():  # without it, no release could change them
        is_the_error = len(one.text or "") > 12 and (one.text or "")[-12:] in told
        if one.item and not is_the_error and (not doubted or sightings.quoted[one.item].lean > Lean.PLAIN):
            found.append(one)
    if trusted or not any(map(is_pasted_output, absent)):
        found += warning_symptoms(reading, seen, reading.quotes.warnings)
    found = [one for one in found if one in raised or not one.lines or one.lines[0] < until]
    is_contradicted = any(map(is_pasted_output, sightings.unseen))
    if not (found or stray or is_contradicted or (reading.lacks and reading.words.needs_for_certain)):
        found += _unquoted_symptoms(reading, seen, sightings, absent, trusted)
    elif trusted and sightings.healthy and not (found or stray):
        for reference, subject in _disagreements(reading, seen):
            if (quote := sightings.rivals.get(subject)) and quote.lean is not Lean.WISHED:
                found.append(value_symptom(seen, subject, _DISAGREES))
                # A wrong value may differ from one processor to the next. The reporter's is then no wish.
                if distance(reference.value, quote.value) > _PLAINLY_DIFFERENT:
                    sightings.quoted[subject] = sightings.rivals.pop(subject)
                    sightings.unseen = [one for one in sightings.unseen if one is not quote]
    wished = tuple(quoted for quoted in absent if quoted.lean is not Lean.GOT)
    # A script mostly shows what is healthy first.
    found.sort(key=lambda one: (not one.certain, one.error is None, -one.item.line if one.item else 0))
    return Claim(seen, tuple(found), sightings, wished)


def _is_met(quoted: QuotedError, seen: Seen, profile: Profile) -> bool:
    """Whether the build raised it, or else wrote its message to the log."""
    if any(errors.is_same_error(one, quoted.type, quoted.message, profile) for one in seen.told_errors):
        return True
    first_line = quoted.message.partition("\n")[0]
    return len(first_line) > 10 and first_line in seen.record.output


def _error_symptoms(reading: Reading, seen: Seen, trusted: bool) -> Iterator[Symptom]:
    quotes, profile = reading.quotes, reading.profile
    if reading.stresses("missing-error") or (
        reading.stresses("crash") and not (trusted or reading.words.bare)
    ):
        return  # an error is then what the reporter hoped for, or saw on another path
    met = [one for one in quotes.errors if one.lean is not Lean.WISHED or (trusted and one.pasted)]
    typed = {one.type for one in quotes.errors if one.message}  # then the type alone says too little
    pasted = ["\n".join(block.lines) for block in quotes.outputs]
    for error in seen.told_errors:
        if errors.lack(error, profile) or error.type == "SystemExit" or seen.script.is_check(error):
            continue
        words, is_refusal = errors.own_words(error.message, profile)[:2], not errors.obstacle(error, profile)
        quoted = [one for one in met if errors.is_same_error(error, one.type, one.message, profile)]
        # A script that catches an error often prints its message without its type.
        is_pasted = any(
            errors.is_among(first, errors.own_words(text, profile))
            if errors.is_telling(first)
            else len(first) > 2 and error.message in text
            for first in words[:1]
            for text in pasted
        )
        is_guessable = not (
            error.caught
            or reading.fatal
            or (reading.lacks and reading.words.needs_for_certain)
            or seen.script.fails_without_the_runtime(error)
        )
        if any(one.message for one in quoted) or (
            is_pasted and not errors.asserted_in(error.message, profile)
        ):
            evidence = "raises the reported error" + " inside a `try`" * error.caught
            yield replace(error_symptom(reading, seen, error, evidence), quoted=True)
        elif is_guessable and is_refusal and any(one.type not in typed for one in quoted):
            yield error_symptom(reading, seen, error, "raises the type of error that the report names")
        elif is_guessable and "exception" in reading.words.kinds and not typed and error.functions:
            has_a_name = any(name in error.message[:600] for name in reading.shared_names)
            if has_a_name and error.type != "NameError":
                yield error_symptom(reading, seen, error, "raises an error about what the report describes")


def error_symptom(reading: Reading, seen: Seen, error: Raised, evidence: str) -> Symptom:
    place = errors.asserted_in(error.message, reading.profile)
    call = None if place else seen.script.call_on(error.line)
    what = f"internal assertion in {place}" if place else f"{error.type} in {call}" if call else error.type
    signature = ": ".join(filter(None, [what, errors.gist(error.message, reading.profile)]))
    # Where the script goes on to other work, the error may be a control that shows how things should be.
    is_last = not seen.script.works_after(error) or bool(seen.record.skipped)
    records, lines = _raising(seen, error), tuple(error.lines)
    return Symptom("exception", evidence, signature, records, lines, error, text=str(error), certain=is_last)


def check_symptoms(seen: Seen) -> Iterator[Symptom]:
    for error in filter(seen.script.is_check, seen.errors):
        text = " against ".join(seen.operands_at(seen.script.check_line(error.line))[-2:]) or str(error)
        signature, records = seen.script.signature("wrong result"), _raising(seen, error)
        yield Symptom(
            "wrong-result", "fails its own check", signature, records, tuple(error.lines), error, text=text
        )


def _checks_count(reading: Reading, seen: Seen, trusted: bool) -> bool:
    """A check may state the bug, and so fail once that is mended."""
    if trusted or any(quoted.type == "AssertionError" for quoted in reading.quotes.errors):
        return True
    failed = [error for error in seen.errors if seen.script.is_check(error)]
    lines = {seen.script.check_line(error.line) for error in failed}
    operands = [item.value for item in seen.items if item.how == "compared" and item.line in lines]
    wrong = [quote.value for quote in reading.quotes.values if quote.lean > Lean.PLAIN]
    return not (
        any(error.type == "SystemExit" and error.message in {"", "0"} for error in failed)
        or any(re.match(r"assert (not |.*!=)", seen.script.code_at(line) or "") for line in lines)
        or any(gap(quote, operand, loosely=True) < 1 for quote in wrong for operand in operands[-1:])
        or re.search(r"\bpasses\b", reading.report.body)
    )


def warning_symptoms(reading: Reading, seen: Seen, quoted: list[str]) -> Iterator[Symptom]:
    profile = reading.profile
    wanted = [words for text in quoted for words in errors.own_words(text, profile)[:1]]
    for text in seen.warnings:
        if any(errors.is_among(words, errors.own_words(text[:300], profile)) for words in wanted):
            signature = (
                f"warning in {seen.script.call_in_question or 'the script'}: {errors.gist(text, profile)}"
            )
            said, certain = "prints the reported warning", reading.stresses("warning")
            yield Symptom("warning", said, signature, seen.records, text=text, certain=certain, quoted=True)


def value_symptom(seen: Seen, item: Item, evidence: str) -> Symptom:
    signature, lines = seen.script.signature("wrong result"), (item.line,) if item.line else ()
    return Symptom("wrong-result", evidence, signature, seen.records, lines, item=item, text=item.value.text)


def missing_error_symptom(seen: Seen, evidence: str) -> Symptom:
    signature, lines = seen.script.signature("missing error"), (seen.script.last_work_line or 0,)
    return Symptom("missing-error", evidence, signature, seen.records, lines)


def _value_symptoms(
    reading: Reading,
    seen: Seen,
    sightings: Sightings,
    absent: list[QuotedError],
    trusted: bool,
    *,
    is_alone: bool,
) -> Iterator[Symptom]:
    """Unless `is_alone`, an error is a symptom too, and a wish may be for that statement."""
    script = seen.script
    follow = {error for block in reading.quotes.blocks for error in block.ends_badly}
    ended_otherwise = set(filter(is_pasted_output, absent))
    before_values = {
        one for block in sightings.blocks.values() for one in absent if one.type in "".join(block.lines)
    }
    if not trusted and ended_otherwise - (before_values - follow):
        return
    has_noise = any(
        NOISE in item.value.tokens and not script.is_about_the_machine(item.line) for item in sightings.blocks
    )
    for item, quote in sightings.quoted.items():
        block = sightings.blocks.get(item)
        is_fixed_text = item.line and script.prints_always(item.line)
        if is_fixed_text or (item.value.body and set(item.value.elements or item.value.body[:1]) <= {NOISE}):
            continue
        if item.value.array and not item.value.elements and NOISE in item.value.body:
            continue
        if block and set(block.ends_badly) & ended_otherwise:
            continue  # it was printed on the way to a fault that did not come
        sort = quote.value.sort if item in sightings.in_part else item.value.sort
        placed = sightings.rivals.get(item)
        rivals = [other for other in sightings.unseen if other.value.sort == sort or other is placed]
        if any(_outweighs(rival, quote, trusted) for rival in rivals):
            continue
        unmet: list[Quote | QuotedError] = [*rivals, *absent]
        wished = [one for one in unmet if one.lean is Lean.WISHED or (trusted and one.pasted)]
        has_wish = bool(wished) or (trusted and bool(rivals) and item not in sightings.in_part)
        # Output may have been printed on the way to what the report is about.
        is_of_more = any(quote.pasted or reading.stresses(kind) for kind in reading.fatal) or (
            "warning" in reading.words.kinds and reading.quotes.warnings
        )
        if has_wish or (not is_of_more and _tells_alone(item, quote, sightings, has_noise, reading)):
            # A rival that is given as output too is that of another script.
            has_rival = placed is not None and placed.lean <= Lean.PLAIN
            certain = has_rival or (has_wish and is_alone and len(sightings.quoted) == 1)
            symptom = value_symptom(seen, item, "prints the output that the report quotes as wrong")
            # So short a value as `False` may agree by chance.
            yield replace(symptom, certain=certain, quoted=len(item.value.text) > len("False"))


def _outweighs(rival: Quote, quote: Quote, trusted: bool) -> bool:
    """Whether the value that was not seen may be the one that the reporter got."""
    if rival.lean is Lean.WISHED or (quote.lean is Lean.GOT and rival.lean is not Lean.GOT):
        return False
    if trusted:
        return rival.lean > quote.lean and (rival.pasted or rival.lean is Lean.GOT)
    return rival.pasted or not quote.pasted or rival.lean > quote.lean or not (rival.bare or quote.lean)


def _tells_alone(item: Item, quote: Quote, sightings: Sightings, has_noise: bool, reading: Reading) -> bool:
    """With nothing to set against it, a number in a sentence or a shape beside random values may agree by chance."""
    if item in sightings.in_part:
        is_nan = quote.value.elements in {("nan",), ("inf",)} and not reading.script.spells(quote.value)
        return is_nan or (bool(quote.beside) and len(quote.value.elements) > 1)
    if quote.pasted:
        return not has_noise or is_striking(item.value) or reading.script.spells(item.value)
    return not quote.bare or bool(quote.beside) or quote.lean > Lean.PLAIN or is_striking(item.value)


def _unquoted_symptoms(
    reading: Reading, seen: Seen, sightings: Sightings, absent: list[QuotedError], trusted: bool
) -> Iterator[Symptom]:
    """The script's own comparisons, and an error that does not come."""
    script, words = seen.script, reading.words
    if reading.fatal and not words.bare:
        return
    for item in seen.results if trusted or words.disagreement else ():
        is_false = item.value.elements == ("False",) and item not in sightings.healthy
        if is_false and script.prints_comparison(item.line) and not script.is_about_the_machine(item.line):
            yield value_symptom(seen, item, "prints `False` for its own comparison")
    if words.disagreement:
        yield from (value_symptom(seen, subject, _DISAGREES) for _, subject in _disagreements(reading, seen))
    met_one = any(one.lean is not Lean.WISHED for one in absent) and not reading.stresses("missing-error")
    got_other = any(quote.lean > Lean.PLAIN and quote.value.array for quote in sightings.unseen)
    is_quiet = not (met_one or got_other or sightings.has_wish or seen.errors)
    if "missing-error" in words.kinds and is_quiet and not why_not_clean(reading, seen):
        yield missing_error_symptom(seen, "runs without the expected error")


def _disagreements(reading: Reading, seen: Seen) -> Iterator[tuple[Item, Item]]:
    """Two results in a row that differ plainly, one labelled as a reference and the other as its subject."""
    references, subjects = reading.profile.references, reading.profile.judging.all_subjects
    for pair in pairwise(item for item in seen.results if item.value.elements):
        reference, subject = sorted(pair, key=lambda item: item.value.words.isdisjoint(references))
        rest = reference.value.words - references, subject.value.words - subjects
        is_pair = rest[0] == rest[1] and rest[0] < reference.value.words and rest[1] < subject.value.words
        # With random inputs, each side may have drawn its own. A long array is printed only in part.
        is_whole = not any(NOISE in item.value.tokens or "..." in item.value.text for item in pair)
        if is_pair and is_whole and distance(reference.value, subject.value) > _PLAINLY_DIFFERENT:
            yield reference, subject


def _raising(seen: Seen, error: Raised) -> tuple[Record, ...]:
    key = error.line_and_type
    return tuple(record for record in seen.records if any(one.line_and_type == key for one in record.errors))
