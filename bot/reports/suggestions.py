"""What a report's words suggest, by the config's `checklists` and `claims`. Only a run can prove any of it."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from bot.config.profile import Profile
from bot.config.schema import Config
from bot.config.values import Claim
from bot.reports.keywords import Sighting, Text, statements
from bot.reports.model import ChecklistHit, Line, Need, Report, Suggestions
from bot.reports.outcomes import sentences

FATAL: frozenset[Claim] = frozenset({"crash", "leak", "hang", "out-of-memory"})

_LONGEST_QUOTE, _LONGEST_LINE = 300, 1000
_CORRUPT_HEAP = "heap corruption"  # an item of the default checklists
_NO_ERROR = "does not raise"  # an item of the default claims, which is often said beside a wrong result
_GPU = re.compile(r"(?<![\w-])(gpus?|cuda|cudnn|rocm)(?![\w-])|\b(gpu-only|multi-gpus?)\b", re.IGNORECASE)
_NOT_ABOUT_THE_GPU = re.compile(
    r"\b(no|without( a| the| any)?|not (on|with|using|use|have)( a| the)?|disabl\w+( the)?) (gpu|cuda)"
    r"|(\bnot|n't|\bnever) (tr[iy]|test|check)\w*( \w+){0,4} (gpu|cuda)"
    r"|\b(gpu|cuda)\b[^,;]{0,30}\b(works|is fine|is ok|no difference|irrelevant|unaffected"
    r"|(not|n't) (crash|matter|used))"
    r"|\b(works|fine|ok)\b( \w+)? (on|with)( a| the)? gpu|\bboth( on)?( the)? [cg]pu and( on)?( the)? [cg]pu",
    re.IGNORECASE,
)


def with_suggestions(report: Report, config: Config, profile: Profile) -> Report:
    report = replace(report, lines=report.lines or _lines_of(report))
    lines = list(statements(report))
    if is_bare := report.script is not None and _is_bare_script(report):
        lines = [line for line in lines if line.part != "title"]  # which is the file's name
    text, hits = Text(lines), []
    stressed: dict[Claim, bool] = {"crash": True} if is_bare else {}
    titles_and_logs = Text(line for line in lines if line.part in {"title", "log"})
    for name, checklist in config.checklists.items():
        found = text.find(checklist)
        hits += [
            ChecklistHit(name, one.item, one.line.number, one.line.text.strip()[:_LONGEST_QUOTE])
            for one in found
        ]
        if found and (checklist.claim or checklist.run):
            # "It crashes" is often said of an exception, and "memory corruption" of a wrong value.
            sure = (
                one for one in titles_and_logs.find(checklist) if one.item != _CORRUPT_HEAP or one.line.number
            )
            kind = checklist.claim or "crash"
            stressed[kind] = stressed.get(kind) or bool(checklist.claim and any(sure))
    said: dict[str, list[Sighting]] = defaultdict(list)
    spoken = Text(line for line in lines if line.part != "log")
    for name, signs in config.claims.items() if report.script else ():
        said[name] = (text if name == "debug-build" else spoken).find(signs)
    said["missing-error"] = [
        one for one in said["missing-error"] if one.item != _NO_ERROR or not one.line.number
    ]
    others: tuple[Claim, ...] = ("missing-error", "warning", "wrong-result", "exception")
    stressed |= {kind: any(not one.line.number for one in said[kind]) for kind in others if said[kind]}
    needs, for_certain = _needs(replace(report, title="") if is_bare else report, said, profile)
    suggestions = Suggestions(
        kinds=tuple(sorted(stressed, key=lambda kind: not stressed[kind])),
        asides=tuple(kind for kind in stressed if not stressed[kind]),
        hits=tuple(hits),
        needs=needs,
        needs_for_certain=for_certain,
        disagreement=bool(said["disagreement"]),
        precision=bool(said["precision"]),
        corrupt_heap=any(hit.item == _CORRUPT_HEAP for hit in hits),
        bare=is_bare,
    )
    return replace(report, claims=suggestions)


def _needs(report: Report, said: Mapping[str, list[Sighting]], profile: Profile) -> tuple[Need | None, bool]:
    """What the fault may need that a release wheel on a Linux CPU lacks, and whether the report itself says so."""
    if report.script is None:
        return None, False
    code_and_log = [line[:_LONGEST_LINE] for line in f"{report.script.source}\n{report.log}".splitlines()]

    def shows(patterns: tuple[re.Pattern[str], ...]) -> bool:
        return any(pattern.search(line) for pattern in patterns for line in code_and_log)

    if any(sighting.line.number == 0 for sighting in said["platform"]):
        return "platform", True
    told = (_NOT_ABOUT_THE_GPU.sub("", one[:_LONGEST_LINE]) for one in sentences(report.title_and_prose))
    if any(map(_GPU.search, told)) or shows(profile.running.gpu_evidence):
        return "gpu", True
    if said["debug-build"]:
        return "debug-build", False
    if said["platform"] or report.environment.os not in {None, "linux", "wsl"}:
        return "platform", False
    return ("gpu" if shows(profile.judging.gpu_in_use) else None), False


def _is_bare_script(report: Report) -> bool:
    only_code = all(line.part in {"title", "script"} for line in report.lines)
    return only_code and "```" not in report.body and " " not in report.title


def _lines_of(report: Report) -> tuple[Line, ...]:
    """For a Report that a program has put together by hand."""
    prose = (Line(1, text, "prose") for text in report.prose.splitlines())
    log = (Line(1, text, "log") for text in report.log.splitlines())
    return Line(0, report.title, "title"), *prose, *log
