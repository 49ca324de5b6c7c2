"""From the Records of every build to a verdict. It never claims more than was seen."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from packaging.version import InvalidVersion, Version

from bot.claims.anchor import Claim, fatal_symptom, quoted_claim, value_symptom
from bot.claims.changes import changed_items, is_same
from bot.claims.compare import compare, ending
from bot.claims.errors import is_same_error
from bot.claims.leaks import is_flat
from bot.claims.quotes import Lean, QuotedError, is_pasted_output
from bot.claims.reach import may_have_moved, stopped_by, why_not_clean
from bot.claims.reading import Reading
from bot.claims.ruling import HEAP_FLAT, Ruling
from bot.claims.seen import Seen
from bot.claims.sightings import sight
from bot.claims.stated import rule_on_statement
from bot.claims.values import NOISE
from bot.findings import OUR_FAULTS, Reason, Run, VerdictName

_NEEDS: dict[str | None, Reason] = {
    "gpu": "needs-gpu",
    "platform": "needs-platform",
    "debug-build": "needs-debug-build",
}
_HOPELESS = frozenset({"script-error", "missing-api", "never-called", "not-the-runtime"})  # on any machine
# The build ran the script and does something else, so an older failure is not its last word.
_DIFFERS = frozenset(
    {"output-changed", "other-error", "earlier-error", "call-not-reached", "not-the-runtime"}
)


@dataclass(frozen=True)
class Tried:
    """One build. Its Run says which, and why if the script could not be started there."""

    run: Run
    seen: Seen | None = None
    is_reported: bool = False


@dataclass(frozen=True)
class Judgement:
    verdict: VerdictName
    reason: str | None
    rulings: list[Ruling]  # of each build
    claim: Claim | None = None
    anchor: int | None = None  # the build that the others were compared with


def release_order(version: str) -> Version:
    """A build with no version number is the maintainer's own, and the newest."""
    try:
        return Version(version)
    except InvalidVersion:
        return Version("9999!0")


def judge(reading: Reading, builds: Sequence[Tried]) -> Judgement:
    """The builds come oldest first."""
    reported = next((at for at, one in enumerate(builds) if one.is_reported and one.seen), None)
    own = builds[reported].seen if reported is not None else None
    if reading.statement:
        found = next(_stated_claims(reading, builds), None)
    else:
        found = next(_claims(reading, builds, reported), None) or _mended_wish(reading, builds, reported)
    if found is None:
        rulings = [
            _without_a_symptom(reading, one.seen, own) if one.seen else _not_run(one) for one in builds
        ]
        reason = _why_no_all_clear(reading, builds, rulings, reported)
        is_open = reported is None and reason in {"no-anchor", "earlier-error", "other-error"}
        if is_open and (first := _changes_after(reading, builds)) is not None:
            rulings[-1] = Ruling(reason="output-changed")
            return Judgement("cannot-run", "output-changed", rulings, anchor=first)
        reason = reason or _other_machine(reading) or _states_the_symptom(reading, rulings)
        return Judgement("cannot-run" if reason else "not-reproduced", reason, rulings, anchor=reported)
    anchor, claim = found
    rulings = [compare(reading, claim, one.seen) if one.seen else _not_run(one) for one in builds]
    verdict, reason = _verdict(builds, rulings, reported)
    if verdict == "not-reproduced":
        reason = _other_machine(reading) or _states_the_symptom(reading, rulings)
        verdict = "cannot-run" if reason else verdict
    if verdict == "fixed" and not reading.statement:
        if reading.has_untried_case:
            verdict, reason = "cannot-run", "more-to-check"
        elif any(one.error and may_have_moved(one.error, claim.seen) for one in claim.symptoms):
            verdict, reason = "cannot-run", "never-used"
        elif reading.needs_its_seed:
            verdict, reason = "cannot-run", "one-seed"
    return Judgement(verdict, reason, rulings, claim, anchor)


def _other_machine(reading: Reading) -> Reason | None:
    """Why clean runs here say nothing of the reporter's machine.

    A GPU's kernels and limits depend on the card, and on how many there are. Which seeds fail depends on how the
    processor rounds. A maintainer's statement is about our machine.
    """
    if reading.lacks:
        return _NEEDS[reading.lacks]
    if reading.statement:
        return None
    return "other-gpu" if reading.words.needs else "one-seed" if reading.needs_its_seed else None


def _states_the_symptom(reading: Reading, rulings: list[Ruling]) -> Reason | None:
    """Whether the stated error is one that the reporter already got. It is then wanted of another call."""
    met = [ruling.refusal for ruling in rulings if ruling.refusal and reading.statement]
    got = [one for one in reading.quotes.errors if one.message and one.lean is not Lean.WISHED]
    is_old = any(is_same_error(error, one.type, one.message, reading.profile) for error in met for one in got)
    return "more-to-check" if is_old else None


def _changes_after(reading: Reading, builds: Sequence[Tried]) -> int | None:
    """The last build that does otherwise than the newest, and is no older than the report's release."""
    environment, newest = reading.report.environment, builds[-1].seen
    # A development version lies before the release of its number.
    since = release_order("0" if environment.nightly else (environment.version or "0")[:40])
    for at, one in reversed(list(enumerate(builds[:-1]))):
        ran = release_order(one.run.version) >= since and one.seen and not stopped_by(reading, one.seen)
        if ran and one.seen and newest and first_difference(reading, one.seen, newest):
            return at
    return None


def _not_run(build: Tried) -> Ruling:
    return Ruling(reason=build.run.reason)  # type: ignore[arg-type]  # it is one that an installer gives


def _stated_claims(reading: Reading, builds: Sequence[Tried]) -> Iterator[tuple[int, Claim]]:
    assert reading.statement
    wished = [reading.statement.subject] * (reading.statement.form == "raises")
    errors = tuple(QuotedError(name, "", Lean.WISHED, pasted=False) for name in wished)
    for at, build in enumerate(builds):
        if build.seen and (symptom := rule_on_statement(reading, build.seen).symptom):
            yield at, Claim(build.seen, (symptom,), wished_errors=errors)


def _claims(reading: Reading, builds: Sequence[Tried], reported: int | None) -> Iterator[tuple[int, Claim]]:
    """The likeliest first: that of the reported release, then those of the later ones, then of the earlier."""
    since = release_order((reading.report.environment.version or "0")[:40])
    older = [not one.run.own and release_order(one.run.version).release < since.release for one in builds]
    order = sorted(range(len(builds)), key=lambda at: (at != reported, older[at], -at if older[at] else at))
    ran = [(at, seen) for at in order if (seen := builds[at].seen)]
    ran = [(at, seen) for at, seen in ran if not (reading.on_gpu and seen.record.used_gpu is False)]
    own = builds[reported].seen if reported is not None else None
    ran_as_reported = bool(
        own and own.record.finished and all(one.type == "SystemExit" for one in own.errors)
    )

    def quoted() -> Iterator[tuple[int, Claim]]:
        for at, seen in ran:
            trusted = (at == reported or reading.words.bare) and not reading.lacks
            claim = quoted_claim(reading, seen, trusted=trusted, doubted=ran_as_reported and not trusted)
            yield from [(at, claim)] if claim.symptoms else []

    def fatal() -> Iterator[tuple[int, Claim]]:
        lived = reading.quotes.outputs or reading.quotes.errors
        for at, seen in ran:
            if symptom := fatal_symptom(reading, seen):
                is_sure = reading.stresses(symptom.kind) or at == reported or reading.words.bare
                if is_sure or (not older[at] and (symptom.kind in reading.fatal or not lived)):
                    yield at, Claim(seen, (symptom,))

    for claims in (fatal, quoted) if any(map(reading.stresses, reading.fatal)) else (quoted, fatal):
        yield from claims()


def _mended_wish(reading: Reading, builds: Sequence[Tried], reported: int | None) -> tuple[int, Claim] | None:
    """A report may quote only what it wishes for. The value that became that in a later build was the symptom."""
    seen = builds[reported].seen if reported is not None else None
    if reported is None or seen is None or reading.fatal or reading.lacks or why_not_clean(reading, seen):
        return None
    sightings = sight(reading, seen)
    wishes = [
        quote for quote in sightings.unseen if quote.lean is Lean.WISHED or quote in sightings.rivals.values()
    ]
    for later in filter(None, (one.seen for one in reversed(builds[reported + 1 :]))):
        changed = [item for item in changed_items(seen, later) if item.how != "compared"]
        symptoms = tuple(
            value_symptom(seen, item, "prints another value than the wished one") for item in changed
        )
        asked = replace(sightings, unseen=[quote for quote in wishes if quote.lean <= Lean.PLAIN])
        if symptoms and wishes == asked.unseen:
            ruling = compare(reading, claim := Claim(seen, symptoms, asked), later)
            if ruling.is_clear and any(ruling.wish == quote.value.text for quote in wishes):
                return reported, claim
    return None


def _verdict(
    builds: Sequence[Tried], rulings: list[Ruling], reported: int | None
) -> tuple[VerdictName, str | None]:
    usable = _usable(builds, rulings)
    newest, judged = rulings[usable[-1]], [at for at in usable if not rulings[at].reason]
    last_failure = max(at for at, ruling in enumerate(rulings) if ruling.symptom)
    if newest.symptom:
        return "reproduced", None
    if newest.is_clear:  # a fault that had gone before the report was made is not the report's
        if reported is not None and last_failure < reported and rulings[reported].is_clear:
            return "not-reproduced", None
        return "fixed", None
    later = {rulings[at].reason for at in usable if at > judged[-1]}
    if judged[-1] == last_failure and later & _DIFFERS:
        return "cannot-run", "output-changed"
    # Of one's own build, the question is "does my fix work?"
    is_ours = later <= {*OUR_FAULTS, "no-such-version"} and not builds[usable[-1]].run.own
    return ("reproduced", None) if judged[-1] == last_failure and is_ours else ("cannot-run", newest.reason)


def _usable(builds: Sequence[Tried], rulings: list[Ruling]) -> list[int]:
    """A nightly that we could not set up says nothing for or against the releases."""
    ours = {*OUR_FAULTS, "needs-package"}
    every = list(range(len(builds)))
    return [at for at in every if not (builds[at].run.nightly and rulings[at].reason in ours)] or every


def _without_a_symptom(reading: Reading, seen: Seen, reported: Seen | None) -> Ruling:
    """A build is clear only of what the report surely told of. Otherwise it is compared with the reported one."""
    quotes, script = reading.quotes, reading.script
    if reading.statement:
        return rule_on_statement(reading, seen)
    reason = why_not_clean(reading, seen)
    before = reported if reported and not why_not_clean(reading, reported) else None
    if reason and not (before and reason == "other-error"):
        return Ruling(reason=reason)
    printed = [item for item in seen.items if item.how == "printed" and not script.prints_always(item.line)]
    prints = any(item.value.elements or not seen.errors for item in printed)
    fatal = [kind for kind in reading.fatal if reading.stresses(kind) or not prints]
    pasted = any(map(is_pasted_output, quotes.errors))
    refusal = next(reversed(seen.told_errors), None)
    if fatal and not (reason or (pasted and refusal and not any(map(reading.stresses, fatal)))):
        if script.has_commented_work or ("hang" in fatal and script.has_own_timer):
            return Ruling(reason="call-not-reached")
        if refusal and (seen.quotes_garbage(refusal) or script.is_check(refusal)):
            return Ruling(reason="other-error")
        if "leak" not in fatal:
            return Ruling(evidence=ending(refusal), refusal=refusal)
        flat = not seen.record.exception and any(is_flat(one, reading.fewest_turns) for one in seen.measured)
        return Ruling(evidence=HEAP_FLAT) if flat else Ruling(reason="leak-not-measured")
    sightings, is_quiet = sight(reading, seen), not (reason or refusal or script.has_commented_work)
    # The error may be that of a variant which the report only describes.
    is_of_more = reading.stresses("wrong-result") or "missing-error" in reading.words.kinds
    # Or that of a second run, which finds the files of the first.
    if is_quiet and pasted and not (is_of_more or seen.record.left_files):
        return Ruling(evidence="runs to the end without the error")
    wrong = [quote for quote in sightings.unseen if quote.lean > Lean.PLAIN and quote.value.array]
    meets_every_wish = sightings.has_wish and all(one.lean is not Lean.WISHED for one in sightings.unseen)
    if is_quiet and wrong and meets_every_wish and not sightings.quoted:
        return Ruling(evidence="prints the output that the report asks for")
    if before and before is not seen and first_difference(reading, before, seen):
        return Ruling(reason="output-changed")
    if refusal and quotes.errors:
        return Ruling(reason="other-error")
    if any(map(is_pasted_output, sightings.rivals.values())) or quotes.warnings:
        return Ruling(reason="no-anchor")
    if not (refusal or any(item.value.tokens != (NOISE,) for item in seen.items)):
        return Ruling(reason="nothing-to-check")
    return Ruling(reason="unchanged" if before else "no-anchor")


def first_difference(reading: Reading, before: Seen, after: Seen) -> tuple[int, str, str] | None:
    """The first line at which two builds do otherwise, and all that each does otherwise there."""
    found: list[tuple[int, object, object]] = []
    for old in before.items:
        if not is_same(old, new := after.by_place.get(old.place)) and not (new and is_same(new, old)):
            found.append((old.line, old.value.text, new.value.text if new else None))
    found += [(new.line, None, new.value.text) for new in after.items if new.place not in before.by_place]
    raised = [{error.line: error for error in seen.told_errors} for seen in (before, after)]
    for line in raised[0].keys() | raised[1].keys():
        was, now = (errors.get(line) for errors in raised)
        if not (was and now and is_same_error(now, was.type, was.message, reading.profile)):
            found.append((line, was and str(was), now and str(now)))
    if before.record.outcome != after.record.outcome and not (
        before.record.survived and after.record.survived
    ):
        stack = before.record.stack or after.record.stack or [0]
        ended = [None if one.record.survived else one.record.outcome for one in (before, after)]
        found.append((stack[-1], ended[0], ended[1]))
    if not found:
        return None
    line = min(found, key=lambda one: one[0] or len(before.script.source))[0]
    there = [one for one in found if one[0] == line]
    was_there, is_there = ("\n".join(str(one[side]) for one in there if one[side]) for side in (1, 2))
    return line, was_there, is_there


def _why_no_all_clear(
    reading: Reading, builds: Sequence[Tried], rulings: list[Ruling], reported: int | None
) -> str | None:
    usable = _usable(builds, rulings)
    reasons = [reason for at in reversed(usable) if (reason := rulings[at].reason)]
    ran = [rulings[at].reason for at in reversed(usable) if builds[at].seen]
    lacks = [reason for reason in reasons if reason.startswith("needs-")]
    newest = rulings[usable[-1]].reason
    could_run = None in ran or (not lacks and any(reason not in _HOPELESS for reason in ran))
    if reading.lacks and could_run and (reading.words.needs_for_certain or not newest):
        return _NEEDS[reading.lacks]
    if newest == "unchanged" and usable[-1] == reported:
        return "nothing-to-check"
    if newest:
        return next(
            filter(None, [*(lacks if newest not in {"unchanged", "output-changed"} else ()), *ran, *reasons])
        )
    # An older build that met one of our caps, or died some other way, may have been showing the fault.
    doubts = (
        at for at in usable if (seen := builds[at].seen) and (not seen.record.survived or at == reported)
    )
    if doubt := next(filter(None, (rulings[at].reason for at in doubts)), None):
        return "output-changed" if doubt in {"unchanged", "other-error"} else doubt
    own = next(
        (ruling.reason for one, ruling in zip(builds, rulings, strict=True) if one.is_reported), "no-anchor"
    )
    return None if reading.words.bare or reading.statement else own
