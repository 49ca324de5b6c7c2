"""A component label: for an issue the one with most evidence, for a pull request those that it changes."""

from collections import Counter
from collections.abc import Sequence

from bot.config.patterns import compile_paths
from bot.triage.case import Case
from bot.triage.draft import Draft, Why
from bot.triage.labelling import among, is_ours_to_choose, want
from bot.triage.rules.routes import narrowness
from bot.triage.signs import lines_in

RULE = "components"

# Scripts and logs pass through many components on the way to a fault, so it takes the title, or both.
_WEIGHTS = {"title": 4, "script": 2, "prose": 1}
_LOG_WEIGHT = 2
_ENOUGH = 4
_MOST_ON_A_PULL_REQUEST = 3


def apply(case: Case, draft: Draft) -> None:
    components = case.config.components
    in_family = among(component.labels for component in components.values())
    if not is_ours_to_choose(case, draft, in_family) or draft.is_security_report:
        return
    if case.issue.is_pull_request:
        changed = Counter(_owning(case, case.issue.changed_paths)).most_common(_MOST_ON_A_PULL_REQUEST)
        chosen = [(name, f"{count} of the changed files") for name, count in changed]
    else:
        crash = [case.crash_path] if case.crash_path else []
        chosen = _by_text(case) or [(name, "the place of the crash") for name in _owning(case, crash)]
    for name, evidence in chosen:
        want(case, draft, components[name].labels, Why(RULE, f"component {name}, by {evidence}"))


def _owning(case: Case, paths: Sequence[str]) -> list[str]:
    """The narrowest component of each path that has one."""
    globs = [(name, glob) for name, component in case.config.components.items() for glob in component.paths]
    patterns = compile_paths(tuple(glob for _, glob in globs))
    matches = filter(None, map(patterns.matching, paths))
    return [globs[max(sorted(found), key=lambda index: narrowness(globs[index][1]))][0] for found in matches]


def _by_text(case: Case) -> list[tuple[str, str]]:
    texts = {part: lines_in(case.report.lines, {part}) for part in _WEIGHTS}
    in_log = _owning(case, case.report.source_paths[:1])
    best, most = [], _ENOUGH - 1
    for name, component in case.config.components.items():
        if name not in in_log and not texts["title"].find(component):
            continue
        evidence = {part: weight for part, weight in _WEIGHTS.items() if texts[part].find(component)}
        if name in in_log:
            evidence["log"] = _LOG_WEIGHT
        if sum(evidence.values()) > most:
            best, most = [(name, "its " + " and ".join(evidence))], sum(evidence.values())
    return best
