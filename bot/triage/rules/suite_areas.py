"""Starts the areas of the runtime's test suite that a crash or leak report points to."""

from collections.abc import Iterator

from bot.config.patterns import compile_paths
from bot.config.suite import Area
from bot.findings import Device
from bot.reports.keywords import Text, lines_in
from bot.reports.model import Line
from bot.triage.case import Case
from bot.triage.draft import Draft
from bot.triage.facts import RunRequest
from bot.triage.results import digest
from bot.triage.rules.automatic_runs import may_run_unasked

_MOST_AREAS = 3  # of the suite, that one report starts
_TOP_FRAMES = 10  # below these, every stack passes through the same executor


def apply(case: Case, draft: Draft) -> None:
    if not draft.is_crash_report or case.hands_off or case.is_wish or _script_goes_first(case, draft):
        return
    areas = _areas(case, draft)
    if not areas or not may_run_unasked(case):
        return
    unasked = [record.request for record in case.facts.runs if record.request.origin == "triage"]
    for device in _devices(case):
        keys = [request.key for request in unasked if (request.kind, request.device) == ("suite", device)]
        key = f"suite:{device}:{digest(sorted(areas), case.report.environment.version)}"
        if key not in keys and len(keys) <= case.config.repro.reruns:
            draft.runs.append(
                RunRequest(
                    key,
                    "suite",
                    device=device,
                    areas=tuple(areas),
                    needs_approval=device == "gpu" and case.config.repro.gpu == "approval",
                    reason="; ".join(f"{name}, by the report's {why}" for name, why in areas.items()),
                    origin="triage",
                )
            )


def _script_goes_first(case: Case, draft: Draft) -> bool:
    """Its verdict matters more, and its stack is evidence too."""
    unfinished = (record.request for record in case.facts.runs if record.goes_on)
    return any(run.kind == "repro" and run.device == "cpu" for run in (*draft.runs, *unfinished))


def _devices(case: Case) -> list[Device]:
    """A report with a script gets its own GPU run, if it needs one."""
    if case.report.script or case.config.repro.gpu == "never":
        return ["cpu"]
    log = "\n".join(line.text[:1000] for line in case.report.lines if line.part == "log")
    on_gpu = any(pattern.search(log) for pattern in case.profile.running.gpu_evidence)
    return ["cpu", "gpu"] if on_gpu else ["cpu"]


def _areas(case: Case, draft: Draft) -> dict[str, str]:
    """Those with the most kinds of evidence, each with that evidence."""
    lines, verdict = case.report.lines, case.results.verdict
    # The areas are named in public, and must not hint at where memory was corrupted.
    crash = verdict.newest_failure if verdict and not draft.is_memory_corruption else None
    stack = [Line(0, frame.function, "log") for frame in crash.frames[:_TOP_FRAMES]] if crash else []
    texts = {
        "keywords": lines_in(lines, {"title", "prose"}),
        "apis": Text(lines),
        "frames": Text([*(line for line in lines if line.part == "log"), *stack]),
    }
    paths = [*case.report.source_paths[:3], *([crash.source_path] if crash and crash.source_path else [])]

    def evidence(area: Area) -> Iterator[str]:
        yield from (kind for kind, text in texts.items() if text.find(area.signs[kind]))
        if any(compile_paths(area.paths).matching(path) for path in paths):
            yield "paths"
        if set(area.symptoms) & set(draft.symptoms):
            yield "symptoms"

    found = {
        name: kinds for name, area in case.profile.suite.areas.items() if (kinds := list(evidence(area)))
    }
    strongest = sorted(found, key=lambda name: ("symptoms" not in found[name], -len(found[name])))
    return {name: " and ".join(found[name]) for name in strongest[:_MOST_AREAS]}
