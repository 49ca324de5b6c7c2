"""Checks a pull request that changes the config, and says once that a broken one has landed."""

from bot.comments.render import render
from bot.config.schema import CONFIG_PATH
from bot.errors import InputError
from bot.triage.case import Case
from bot.triage.config_check import check_config
from bot.triage.draft import Draft, Message, Why
from bot.triage.results import digest

RULE = "config"


def apply(case: Case, draft: Draft) -> None:
    facts = case.facts
    if facts.config_fault:
        body = render("config_fault.md", path=CONFIG_PATH, fault=facts.config_fault)
        why = Why(RULE, "the repository's config cannot be loaded")
        draft.notices.append(Message(f"config-fault:{digest(facts.config_fault)}", body, why))
    text, changed = case.issue.proposed_config, case.issue.changed_paths
    if text is not None and not case.hands_off:
        try:
            faults, loads = check_config(text, CONFIG_PATH, facts.repository, facts.runtimes, changed), True
        except InputError as error:
            faults, loads = [str(error)], False
        draft.sections.append(render("config_check.md", path=CONFIG_PATH, faults=faults, loads=loads))
