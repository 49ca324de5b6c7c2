"""Triage: a pure function from what is known to a Plan. Carrying the Plan out leaves nothing more to do."""

from bot.config.profile import Profile
from bot.config.schema import Config
from bot.triage import difference
from bot.triage.case import Case, open_case
from bot.triage.commands import handlers, hints
from bot.triage.commands.requests import to_remember
from bot.triage.draft import Draft
from bot.triage.facts import Facts
from bot.triage.plan import Plan
from bot.triage.rules import (
    advice,
    assignee,
    automatic_runs,
    checklists,
    components,
    config_health,
    duplicates,
    elsewhere,
    findings,
    labels,
    learned,
    linked_issues,
    reviewers,
    routes,
    script_origin,
    security,
    status,
    suite_areas,
)

# In order: a rule may read what those before it put in the draft. One that asks for runs precedes `findings`.
RULES = (
    checklists.apply,
    security.apply,
    labels.apply,
    components.apply,
    learned.apply,
    routes.apply,
    handlers.apply,
    hints.apply,
    assignee.apply,
    reviewers.apply,
    advice.apply,
    elsewhere.apply,
    duplicates.apply,
    automatic_runs.apply,
    suite_areas.apply,
    findings.apply,
    linked_issues.apply,
    script_origin.apply,
    status.apply,
    config_health.apply,
)


def triage(facts: Facts, config: Config, profile: Profile) -> Plan:
    return plan_for(open_case(facts, config, profile))


def plan_for(case: Case) -> Plan:
    draft = Draft()
    for rule in RULES:
        rule(case, draft)
    report = case.report
    comment = difference.main_comment(case, draft)
    return Plan(
        fields=report.fields,
        environment=report.environment,
        kind=report.kind,
        symptoms=draft.symptoms,
        checklist=tuple(draft.checklist),
        routes=tuple(draft.routes) if case.issue.open and not case.issue.locked else (),
        labels=difference.wanted_labels(case, draft),
        assignees=tuple(draft.assignees),
        reviewers=tuple(draft.reviewers),
        diagnosis=draft.diagnosis,
        script=report.script.source if report.script else None,
        repairs=report.script.repairs if report.script else (),
        comment=comment,
        security=draft.is_private,
        security_report=draft.is_security_report,
        security_owners=case.config.security_owners if draft.is_private else (),
        awaiting_reporter=draft.awaiting_reporter,
        duplicate_of=(draft.closing and draft.closing.original) or case.decisions.duplicate_of,
        commanded=to_remember(case.requests),
        actions=difference.actions(case, draft, comment),
        runs=tuple(draft.runs),
        approved_runs=tuple(draft.approved_runs),
        completed_at=case.issue.completed_at,
        suggested_labels=tuple(draft.suggested_labels),
        suggested_owners=tuple(draft.suggested_owners.values()),
        withheld_labels=draft.withheld_labels,
        belongs_in=draft.belongs_in,
        likely_duplicate_of=case.facts.likely_duplicate_of,
        questions=tuple(question for question in draft.questions if question in (comment or "")),
        verdict_outdated=bool(case.report.script) and case.is_outdated,
        statement=report.statement,
        corrections=case.corrections.made,
        restricted_at=case.facts.restricted_at,
        lifts_restriction=draft.lifts_restriction,
        refusals=draft.refusals,
    )
