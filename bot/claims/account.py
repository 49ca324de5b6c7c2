"""A judgement as the Verdict that people read, and its Records packed for storing."""

import base64
import hashlib
import lzma
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from pydantic import TypeAdapter

from bot.claims.changes import changed_items
from bot.claims.offers import likely_statements
from bot.claims.quotes import Lean
from bot.claims.reading import Reading
from bot.claims.record import Record
from bot.claims.ruling import HEAP_FLAT, Ruling
from bot.claims.seen import Seen
from bot.claims.verdict import Judgement, Tried, first_difference, judge
from bot.config.profile import Profile
from bot.findings import DECIDED_BY_A_STATEMENT, Difference, Run, Verdict
from bot.reports.model import Report

_LONGEST_TEXT, _LARGEST_PACK = 1000, 200_000
_PACK = TypeAdapter(list[tuple[Run, bool, list[Record]]])


def account(reading: Reading, builds: Sequence[Tried], judgement: Judgement) -> Verdict:
    rulings, claim = judgement.rulings, judgement.claim
    runs = [_run(reading, build, ruling) for build, ruling in zip(builds, rulings, strict=True)]
    failing = [at for at, run in enumerate(runs) if run.failed]
    anchor = builds[judgement.anchor] if judgement.anchor is not None else None
    symptoms = (
        [one for one in claim.symptoms if one.certain or not claim.symptoms[0].certain] if claim else []
    )
    if claim and judgement.verdict == "fixed" and (newest := builds[-1].seen):  # what stayed was healthy
        changed = list(changed_items(claim.seen, newest))
        symptoms = [one for one in symptoms if one.item is None or one.item in changed]
    # Each build may miss a statement in its own way.
    if reading.statement and rulings and (live := rulings[-1].symptom):
        symptoms = [live]
    blocks = [block for block in reading.quotes.outputs if any(quote.value.array for quote in block.quotes)]
    pasted = [quote.value.text for block in blocks for quote in block.quotes]
    is_compared = any(one.item for one in symptoms) or (
        not claim and judgement.reason in {"output-changed", "no-anchor"}
    )
    return Verdict(
        verdict=judgement.verdict,
        reason=judgement.reason,
        runs=runs,
        claim=runs[failing[-1]].claim if failing else next(iter(reading.words.kinds), None),
        memory_corruption=any(run.memory_corruption for run in runs),
        regression=any(run.passed for run in runs[: failing[-1]]) if failing else False,
        anchor=anchor.run.version if anchor else None,
        observed=_text([symptom.text for symptom in symptoms]),
        wished=reading.report.statement or _text(_wishes(judgement)),
        claim_source="stated" if reading.statement else "report",
        likely_statements=likely_statements(reading, [one.seen for one in builds if one.seen])
        if judgement.reason in DECIDED_BY_A_STATEMENT and not reading.statement
        else [],
        difference=_difference(reading, builds, judgement),
        quoted_output=_text(pasted, 4000) if is_compared and not reading.statement else None,
    )


def _text(parts: Sequence[str | None], longest: int = _LONGEST_TEXT) -> str | None:
    return "\n".join(dict.fromkeys(filter(None, parts)))[:longest] or None


def _wishes(judgement: Judgement) -> list[str]:
    claim, met = judgement.claim, [ruling.wish for ruling in judgement.rulings if ruling.wish]
    if claim is None or not (claim.symptoms[0].item or claim.symptoms[0].kind == "missing-error"):
        return met[-1:]
    items = [symptom.item for symptom in claim.symptoms if symptom.item]
    placed = [claim.sightings.rivals[item].value.text for item in items if item in claim.sightings.rivals]
    asked = [quote.value for quote in claim.sightings.unseen if quote.lean is Lean.WISHED]
    alike = [value.text for value in asked if any(value.sort == item.value.sort for item in items)]
    errors = [one.type for one in claim.wished_errors if one.lean is Lean.WISHED]
    return placed or met[-1:] or alike or errors


def _difference(reading: Reading, builds: Sequence[Tried], judgement: Judgement) -> Difference | None:
    """Between the last build that does as the anchor does and the newest, or else the last one before the fault."""
    rulings, ran = judgement.rulings, [at for at, build in enumerate(builds) if build.seen]
    alike = [
        at for at in ran if rulings[at].symptom or at == judgement.anchor or rulings[at].reason == "unchanged"
    ]
    if not alike:
        return None
    older = [at for at in ran if at < alike[0] and rulings[at].is_clear]
    before, after = (alike[-1], ran[-1]) if alike[-1] < ran[-1] else (max(older, default=alike[0]), alike[0])
    old, new = builds[before], builds[after]
    assert old.seen and new.seen
    if before == after or not (found := first_difference(reading, old.seen, new.seen)):
        return None
    line, was, now = found
    later = [item.value.text for item in new.seen.results if item.place not in old.seen.by_place]
    return Difference(
        line=line or None,
        code=reading.script.code_at(line) if line else None,
        before=old.run.version,
        after=new.run.version,
        was=was[:_LONGEST_TEXT],
        now=now[:_LONGEST_TEXT],
        later=None if now else _text(later),
    )


def _run(reading: Reading, build: Tried, ruling: Ruling) -> Run:
    seen, symptom = build.seen, ruling.symptom
    if seen is None:
        return build.run
    record = symptom.records[0] if symptom else seen.record
    crashes = [one.crash for one in seen.records if one.crashed]
    error = (symptom and symptom.error) or ruling.refusal
    caught = [one for one in (*record.errors, *filter(None, [error])) if one.caught]
    raised = error if error and not error.caught and error.type != "SystemExit" else record.exception
    lines = symptom.lines if symptom else record.stack or (raised.lines if raised else [])
    status = f"exit status {record.exit_code}" if record.outcome == "exception" else None
    facts = {
        "outcome": "leak" if symptom and symptom.leak else record.outcome,
        "failed": symptom is not None,
        "reason": ruling.reason,
        "claim": symptom and symptom.kind,
        "evidence": symptom.evidence if symptom else ruling.evidence,
        "heap_flat": ruling.evidence == HEAP_FLAT,
        "hits": len(symptom.records)
        if symptom
        else sum(one.outcome == record.outcome for one in seen.records),
        "attempts": len(seen.records),
        "output": record.output,
        "exception": str(raised) if raised else status,
        "swallowed": str(caught[-1]) if caught else None,
        "python_line": lines[-1] if lines else None,
        "python_code": reading.script.code_at(lines[-1]) if lines else None,
        "signature": symptom and symptom.signature,
        "frames": record.crash.frames if symptom or record.crashed else [],
        "source_path": record.crash.source_path if symptom and record.crashed else None,
        "failed_check": record.crash.failed_check if record.crashed else None,
        "fault_address": record.crash.fault_address,
        "memory_corruption": any(one.memory_corruption for one in crashes)
        and any(one.in_runtime for one in crashes),
        "leak": symptom and symptom.leak,
    }
    return build.run.model_copy(update=facts)


def pack(reading: Reading, builds: Sequence[Tried]) -> str | None:
    """The Records, after what they were judged by. None if they are too large to keep."""
    rows = [(one.run, one.is_reported, list(one.seen.tried) if one.seen else []) for one in builds]
    packed = _compressed(_PACK.dump_json(rows, exclude_defaults=True))
    return (
        f"{wording(reading.report)} {reading.memory_cap} {packed}" if len(packed) <= _LARGEST_PACK else None
    )


@lru_cache(maxsize=4)  # a run stores its verdict before each step, and most steps add no Record
def _compressed(data: bytes) -> str:
    return base64.b64encode(lzma.compress(data, preset=1)).decode()


def unpack(packed: str, reading: Reading) -> list[Tried]:
    rows = _PACK.validate_json(lzma.decompress(base64.b64decode(packed.split()[-1])))
    return [Tried(run, Seen(records, reading.script) if records else None, own) for run, own, records in rows]


def wording(report: Report) -> str:
    return hashlib.sha256(ascii([line.text for line in report.lines]).encode()).hexdigest()[:16]


def is_judged_otherwise(verdict: Verdict, report: Report, profile: Profile) -> bool:
    """Whether the verdict's own Records give another, now that the words around its script were edited."""
    if verdict.records is None or verdict.records.startswith(wording(report)):
        return False
    if report.script and verdict.script:
        report = replace(report, script=replace(report.script, source=verdict.script))
    reading = Reading.of(report, profile, int(verdict.records.split()[1]))
    builds = unpack(verdict.records, reading)
    again = account(reading, builds, judge(reading, builds))
    return any(
        getattr(again, key) != getattr(verdict, key) for key in ("verdict", "reason", "observed", "wished")
    )
