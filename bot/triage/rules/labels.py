"""Labels for an issue's kind, version, OS and symptoms, and for a pull request's size."""

import re
from collections.abc import Mapping, Sequence
from typing import TypeVar

from bot.triage.case import Case
from bot.triage.draft import Draft, Why
from bot.triage.label_names import label_names, plain
from bot.triage.labelling import among, is_ours_to_choose, want

Key = TypeVar("Key")

RULE = "labels"
_RELEASE = re.compile(r"\d+\.\d{1,9}")


def apply(case: Case, draft: Draft) -> None:
    labels, kind, system = case.config.labels, case.report.kind, case.report.environment.os
    if case.issue.is_pull_request:
        _size(case, draft)
    else:
        _one_of(case, draft, labels.kind, kind, f"its kind is {kind}")
        if not case.is_wish:
            _version(case, draft)
            _one_of(case, draft, labels.os, system, f"reported on {system}")
    if draft.is_security_report:  # a label would repeat what the report says
        return
    for symptom in draft.symptoms:
        why, is_own = Why(RULE, f"checklist {symptom} matched"), case.config.is_own("checklists", symptom)
        want(case, draft, case.config.checklists[symptom].labels, why, firm=is_own)


def _one_of(case: Case, draft: Draft, family: Mapping[Key, Sequence[str]], key: Key | None, why: str) -> None:
    """Asks for one label of a family, which has the spellings of each."""
    if is_ours_to_choose(case, draft, among(family.values())) and key is not None:
        want(case, draft, family.get(key, ()), Why(RULE, why))


def _version(case: Case, draft: Draft) -> None:
    def in_family(label: str) -> bool:
        own = _version_spellings(case, _release_in(label)) + _version_spellings(case, "nightly")
        return plain(label) in map(plain, own)

    version, nightly = case.report.environment.version, nightly_spellings(case)
    if not is_ours_to_choose(case, draft, in_family):
        return
    spellings = _version_spellings(case, _release_in(version or ""))
    if nightly:
        has_label = label_names(case.facts.repository.labels or ()).find(nightly["nightly"])
        habit = case.model.summary.nightly_habit if case.model else None
        spellings = nightly[habit or ("nightly" if has_label else "coming release")]
    reported_on = "a nightly" if nightly and not version else f"version {version}"
    want(case, draft, spellings, Why(RULE, f"reported on {reported_on}"))


def nightly_spellings(case: Case) -> dict[str, list[str]]:
    """For a report on a nightly: the label of its version by each habit that a repository may have."""
    if not case.report.environment.nightly:
        return {}
    release = _release_in(case.report.environment.version or "")
    major, _, minor = release.partition(".")
    last = f"{major}.{int(minor) - 1}" if minor and int(minor) else ""
    names = {"nightly": "nightly", "coming release": release, "last release": last}
    return {habit: _version_spellings(case, name) for habit, name in names.items()}


def _release_in(text: str) -> str:
    found = _RELEASE.search(text)
    return found[0] if found else ""


def _version_spellings(case: Case, name: str) -> list[str]:
    return [form.replace("{version}", name) for form in case.config.labels.version] if name else []


def _size(case: Case, draft: Draft) -> None:
    lines, labels = case.issue.changed_lines, case.config.labels
    spellings = {size: [form.replace("{size}", size) for form in labels.size] for size in labels.size_from}
    reached = [size for size, least in labels.size_from.items() if lines is not None and lines >= least]
    size = max(reached, key=lambda size: labels.size_from[size], default=None)
    _one_of(case, draft, spellings, size, f"{lines} lines changed")
