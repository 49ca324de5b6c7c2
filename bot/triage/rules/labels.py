"""Labels for an issue's kind, version, OS and symptoms, a pull request's size, and the routes taken."""

import re

from bot.triage.case import Case
from bot.triage.draft import Draft, Why
from bot.triage.label_names import plain
from bot.triage.labelling import among, is_ours_to_choose, want

RULE = "labels"
_RELEASE = re.compile(r"\d+\.\d+")


def apply(case: Case, draft: Draft) -> None:
    if case.issue.is_pull_request:
        _size(case, draft)
    else:
        _kind(case, draft)
        if not case.is_wish:
            _version(case, draft)
            _system(case, draft)
    if draft.is_security_report:  # a label would repeat what the report says
        return
    for symptom in draft.symptoms:
        want(case, draft, case.config.checklists[symptom].labels, Why(RULE, f"checklist {symptom} matched"))
    for name, reason in draft.routes.items():
        if route := case.config.all_routes.get(name):
            for label in route.labels:
                want(case, draft, [label], Why(RULE, f"route {name}: {reason}"))


def _kind(case: Case, draft: Draft) -> None:
    kind, spellings = case.report.kind, case.config.labels.kind
    if is_ours_to_choose(case, draft, among(spellings.values())) and kind:
        want(case, draft, spellings.get(kind, ()), Why(RULE, f"its kind is {kind}"))


def _system(case: Case, draft: Draft) -> None:
    system, spellings = case.report.environment.os, case.config.labels.os
    if is_ours_to_choose(case, draft, among(spellings.values())) and system:
        want(case, draft, spellings.get(system, ()), Why(RULE, f"reported on {system}"))


def _version(case: Case, draft: Draft) -> None:
    def spellings(text: str) -> list[str]:
        release = _RELEASE.search(text)
        return (
            [form.replace("{version}", release[0]) for form in case.config.labels.version] if release else []
        )

    version = case.report.environment.version
    if is_ours_to_choose(case, draft, lambda label: plain(label) in map(plain, spellings(label))) and version:
        want(case, draft, spellings(version), Why(RULE, f"reported on version {version}"))


def _size(case: Case, draft: Draft) -> None:
    lines, labels = case.issue.changed_lines, case.config.labels
    spellings = {size: [form.replace("{size}", size) for form in labels.size] for size in labels.size_from}
    if is_ours_to_choose(case, draft, among(spellings.values())) and lines is not None:
        reached = [size for size, least in labels.size_from.items() if lines >= least]
        if reached:
            size = max(reached, key=lambda size: labels.size_from[size])
            want(case, draft, spellings[size], Why(RULE, f"{lines} lines changed"))
