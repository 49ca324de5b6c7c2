"""A component label: for an issue the one that a run or its words point to, for a pull request those it changes."""

import re
from collections import Counter
from collections.abc import Sequence

from bot.reports.keywords import lines_in
from bot.reports.paths import suspects
from bot.triage.case import Case
from bot.triage.draft import Draft, Why
from bot.triage.label_names import plain
from bot.triage.labelling import among, is_ours_to_choose, of_a_verdict, want
from bot.triage.plan import SuggestedLabel
from bot.triage.rules.routes import covering

RULE = "components"
_MOST_ON_A_PULL_REQUEST = 3
_MOST_SUGGESTED = 3
_FAMILY = re.compile(r"(?i)^(?:module|mod|topic|area|component|comp|(?:sub)?package)[:/ -]++")


def apply(case: Case, draft: Draft) -> None:
    components = case.config.components
    if not case.issue.is_pull_request:
        draft.suspects = suspects(case.report, case.profile.module)
        if not (components or draft.is_security_report):
            _by_modules(case, draft)
    in_family = among(component.labels for component in components.values())
    if not is_ours_to_choose(case, draft, in_family) or draft.is_security_report:
        return
    if case.issue.is_pull_request:
        changed = Counter(_owning(case, case.issue.changed_paths)).most_common(_MOST_ON_A_PULL_REQUEST)
        chosen = [(name, f"{count} of the changed files", True) for name, count in changed]
    else:
        chosen = _for_an_issue(case)[:1]
    for name, evidence, is_firm in chosen:
        want(
            case, draft, components[name].labels, Why(RULE, f"component {name}, by {evidence}"), firm=is_firm
        )


def _by_modules(case: Case, draft: Draft) -> None:
    """With no components in the config, a label that is named after a module stands for it."""
    is_taken = among(case.config.labels.kind.values())
    named = {
        plain(_FAMILY.sub("", label)): label
        for label in sorted(case.facts.repository.labels or (), key=len)
        if not (is_taken(label) or of_a_verdict(case.config.labels)(label))
    }
    found: dict[str, str] = {}
    for path in draft.suspects:
        parts = path.removesuffix(".py").split("/")[1:]
        modules = (plain(".".join(parts[:depth])) for depth in range(len(parts), 0, -1))
        if label := next(filter(None, map(named.get, modules)), None):
            found.setdefault(label, path)
    sure = [label for label, path in found.items() if draft.suspects[path]]
    if (
        is_ours_to_choose(case, draft, lambda label: label in found or bool(_FAMILY.match(label)))
        and len(sure) == 1
    ):
        want(case, draft, sure, Why(RULE, f"the report points to {found[sure[0]]}"))
    for label, path in list(found.items())[:_MOST_SUGGESTED]:
        confidence = 0.9 if [label] == sure else round(1 / (len(found) + 1), 3)
        settled = plain(label) in case.decisions.settled_labels
        draft.suggested_labels.append(SuggestedLabel(label, confidence, (path,), settled))


def _for_an_issue(case: Case) -> list[tuple[str, str, bool]]:
    """Best first, with the evidence and whether it is firm: the config's own words, a run, the built-in words."""
    verdict, by_text = case.results.verdict, _by_text(case)
    switch = [verdict.switch_path] if verdict and verdict.switch_path else []
    crash = [case.crash_path] if case.crash_path else []
    return [
        *((name, evidence, True) for name, evidence in by_text if case.config.is_own("components", name)),
        *((name, "the switch that cures it", True) for name in _owning(case, switch)),
        *((name, "the place of the crash", True) for name in _owning(case, crash)),
        *((name, evidence, False) for name, evidence in by_text),
    ]


def _owning(case: Case, paths: Sequence[str]) -> list[str]:
    """The narrowest component of each path that has one."""
    globs = {name: component.paths for name, component in case.config.components.items()}
    return [names[0] for _, names in covering(globs, paths)]


def _by_text(case: Case) -> list[tuple[str, str]]:
    """Scripts and logs pass through many components on the way to a fault, so it takes the title, or both."""
    components = case.config.components
    title = lines_in(case.report.lines, {"title"})
    return [(name, "its title") for name, component in components.items() if title.find(component)] or [
        (name, "its log and its text")
        for name in _owning(case, case.report.source_paths[:1])
        if lines_in(case.report.lines, {"script", "prose"}).find(components[name])
    ]
