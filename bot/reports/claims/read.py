"""Reads a report's claims, with the words of the config's `checklists` and `claims`."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from bot.config.profile import Profile
from bot.config.schema import Config
from bot.config.values import Claim
from bot.reports.claims.errors import WARNING, errors_in, warnings_in
from bot.reports.claims.model import ChecklistHit, Claims
from bot.reports.claims.outputs import outputs_in
from bot.reports.claims.passages import blocks_of, clauses_of
from bot.reports.claims.setups import needs_of
from bot.reports.keywords import Sighting, Text, statements
from bot.reports.model import Line, Report
from bot.reports.values import printed_in

_LONGEST_QUOTE = 300
_CORRUPT_HEAP = "heap corruption"  # an item of the default checklists
_NO_ERROR = "does not raise"  # an item of the default claims
_NAME = re.compile(r"\b[A-Za-z][a-z]+(?:[A-Z][a-z]+)+\b")  # such as AutoGraph


def with_claims(report: Report, config: Config, profile: Profile) -> Report:
    return replace(report, claims=read_claims(report, config, profile))


def read_claims(report: Report, config: Config, profile: Profile) -> Claims:
    report = replace(report, lines=report.lines or _lines_of(report))
    lines = list(statements(report))
    if is_bare := report.script is not None and _is_bare_script(report):
        lines = [line for line in lines if line.part != "title"]  # which is the file's name
    text = Text(lines)
    hits = tuple(
        ChecklistHit(name, found.item, found.line.number, found.line.text.strip()[:_LONGEST_QUOTE])
        for name, checklist in config.checklists.items()
        for found in text.find(checklist)
    )
    # "Memory corruption" is said of wrong values too. Only an allocator's own message is sure to mean a crash.
    logged = {line.number for line in lines if line.part == "log"}
    loose = [hit for hit in hits if hit.item == _CORRUPT_HEAP and hit.line not in logged]
    checklists = [config.checklists[hit.checklist] for hit in hits if hit not in loose]
    fatal = tuple(dict.fromkeys(checklist.claim for checklist in checklists if checklist.claim))
    if report.script is None:
        return Claims(fatal, hits)

    spoken = Text(line for line in lines if line.part != "log")
    said: dict[str, list[Sighting]] = defaultdict(list)
    said |= {
        name: (text if name == "debug-build" else spoken).find(signs) for name, signs in config.claims.items()
    }
    needs, for_certain = needs_of(replace(report, title="") if is_bare else report, said, profile)
    claims = Claims(
        fatal,
        hits,
        needs=needs,
        needs_for_certain=for_certain,
        disagreement=bool(said["disagreement"]),
        precision=bool(said["precision"]),
        corrupt_heap=any(hit.item == _CORRUPT_HEAP for hit in hits),
        bare=is_bare,
    )
    if "crash" in fatal:  # beside it, an exception is what the reporter hoped for, or saw on another path
        return claims
    # "It crashes" is often said of an ordinary exception. A script that comes alone is asked whether it crashes.
    vague = is_bare or bool(loose) or any(checklist.run and not checklist.claim for checklist in checklists)
    claims = _with_quotes(claims, report, said, profile, may_crash=vague)
    if not vague or claims.errors or fatal:
        return claims
    if "wrong-result" in claims.kinds and claims.outputs and not is_bare:
        return replace(claims, kinds=(*claims.kinds, "crash"))
    return replace(claims, kinds=("crash", *claims.kinds))


def _with_quotes(
    claims: Claims, report: Report, said: Mapping[str, list[Sighting]], profile: Profile, *, may_crash: bool
) -> Claims:
    """Adds the claims that are no crash, leak or hang. Most reports use such words, so the title's count for more."""

    def in_title(name: str) -> bool:
        return any(sighting.line.number == 0 for sighting in said[name])

    blocks, clauses = blocks_of(report), list(clauses_of(report))
    errors, wished = errors_in(blocks, clauses, wished=False), errors_in(blocks, clauses, wished=True)
    own_check = any(error.type == "AssertionError" for error in errors)
    if claims.kinds:
        return replace(claims, errors=errors, kinds=(*claims.kinds, *(("exception",) if errors else ())))
    warnings = warnings_in(blocks, clauses, profile)
    named = [text for text in warnings if any(name in text for name in _NAME.findall(report.title))]
    found: dict[Claim, object] = {}
    asks_for_one = any(sighting.item != _NO_ERROR for sighting in said["missing-error"])
    found["missing-error"] = in_title("missing-error") or (asks_for_one and not errors)
    if found["missing-error"]:  # an error that it quotes is the one that is missing
        errors, wished = (), (*wished, *errors)
    found["exception"] = errors
    found["warning"] = named or (warnings and (in_title("warning") or (said["warning"] and not errors)))
    if found["warning"]:  # what was printed around it was healthy
        blocks = [block for block in blocks if not any(map(WARNING.search, block.lines))]
    outputs = outputs_in(blocks, clauses, profile, after_errors=bool(errors))
    is_wrong = said["wrong-result"] + said["disagreement"] + said["precision"]
    is_other = any(found.values()) or (in_title("exception") and not said["disagreement"])
    shows_values = (
        report.kind == "bug"
        and not may_crash
        and any(printed.has_values for quote in outputs for printed in printed_in(quote.text))
    )
    found["wrong-result"] = (
        own_check
        or any(sighting.line.number == 0 for sighting in is_wrong)
        or (not is_other and (is_wrong or shows_values))
    )
    found["exception"] = errors or (said["exception"] and not (found["missing-error"] or found["warning"]))
    kinds = [kind for kind, is_claimed in found.items() if is_claimed]
    return replace(
        claims,
        kinds=tuple(sorted(kinds, key=lambda kind: kind == "exception" and (own_check or not errors))),
        errors=errors,
        wished_errors=wished,
        warnings=tuple(named or warnings) if found["warning"] else (),
        outputs=outputs,
    )


def _is_bare_script(report: Report) -> bool:
    only_code = all(line.part in {"title", "script"} for line in report.lines)
    return only_code and "```" not in report.body and " " not in report.title


def _lines_of(report: Report) -> tuple[Line, ...]:
    """For a Report that a program has put together by hand."""
    prose = (Line(1, text, "prose") for text in report.prose.splitlines())
    log = (Line(1, text, "log") for text in report.log.splitlines())
    return Line(0, report.title, "title"), *prose, *log
