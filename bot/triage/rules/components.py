"""A component label: for an issue the first that it names, for a pull request those that it changes."""

from collections import Counter
from collections.abc import Sequence

from bot.config.patterns import compile_paths
from bot.reports.keywords import lines_in
from bot.triage.case import Case
from bot.triage.draft import Draft, Why
from bot.triage.labelling import among, is_ours_to_choose, want
from bot.triage.rules.routes import narrowness

RULE = "components"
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
        verdict = case.results.verdict
        switched = _owning(case, [verdict.switch_path] if verdict and verdict.switch_path else [])
        chosen = [(name, "the switch that cures it") for name in switched] or _by_text(case)
        chosen = chosen or [(name, "the place of the crash") for name in _owning(case, crash)]
    for name, evidence in chosen:
        want(case, draft, components[name].labels, Why(RULE, f"component {name}, by {evidence}"))


def _owning(case: Case, paths: Sequence[str]) -> list[str]:
    """The narrowest component of each path that has one."""
    globs = [(name, glob) for name, component in case.config.components.items() for glob in component.paths]
    patterns = compile_paths(tuple(glob for _, glob in globs))
    matches = filter(None, map(patterns.matching, paths))
    return [globs[max(sorted(found), key=lambda index: narrowness(globs[index][1]))][0] for found in matches]


def _by_text(case: Case) -> list[tuple[str, str]]:
    """Scripts and logs pass through many components on the way to a fault, so it takes the title, or both."""
    components = case.config.components
    title = lines_in(case.report.lines, {"title"})
    for name, component in components.items():
        if title.find(component):
            return [(name, "its title")]
    return [
        (name, "its log and its text")
        for name in _owning(case, case.report.source_paths[:1])
        if lines_in(case.report.lines, {"script", "prose"}).find(components[name])
    ]
