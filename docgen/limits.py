"""The named constants that a user may run into."""

import importlib
from collections.abc import Iterator
from datetime import timedelta

from docgen.markdown import Blocks, table
from docgen.source import comments_in

_CONSTANTS = {
    "Reports": {
        "cli._files": "MAX_FILE_BYTES",
        "reports.model": "MAX_BODY_CHARACTERS",
        "reports.replies": "MAX_REPLIES",
        "reports.links": "MAX_FETCHED",
        "reports.listed": "MAX_LISTED",
        "reports.script.choose": "MAX_FILES MAX_OTHERS",
        "jobs.sweep.export": "MAX_BYTES",
    },
    "Configs": {
        "config.yaml_text": "MAX_CHARACTERS MAX_DEPTH MAX_VALUES",
        "config.values": "MAX_ITEMS",
        "config.patterns": "MAX_PATTERN_LENGTH",
        "config.schema": "MAX_PATTERNS MAX_KEYWORDS MAX_READING_CHARACTERS",
        "triage.config_check": "MAX_LOOKUPS",
    },
    "Commands": {
        "triage.commands.parsing": "MAX_COMMANDS",
        "triage.commands.requests": "EXPIRY _REPLIES_TO_OUTSIDERS",
        "triage.commands.runs": "MAX_VERSIONS MAX_SCRIPT_CHARACTERS",
        "triage.corrections": "LONGEST_ADOPTED",
        "claims.statement": "LONGEST_STATEMENT",
    },
    "Runs": {
        "repro.planning": "MOST_VERSIONS _MOST_EXTRAS",
        "repro.lab": "_MOST_REPAIRS",
        "repro.observing": "TRIALS_IF_FLAKY _LONGEST_WATCH_SECONDS",
        "claims.certainty": "MOST_TRIALS",
        "claims.leaks": "_LEAST_RATE _LEAST_GROWTH _LEAST_MAPPED_GROWTH",
        "sandbox.caps": "_MOST_FILES",
        "trials.supervisor": "_MOST_SLOWDOWN",
        "triage.rules.suite_areas": "_MOST_AREAS",
        "jobs.issue.requested_runs": "MAX_UNFINISHED",
        "jobs.runs.pull_request": "MOST_ISSUES",
    },
    "Learning and similar reports": {
        "learning.examples": "LEAST_ISSUES",
        "learning.training": "_MOST_ISSUES _MOST_TESTED _LEAST_USES",
        "jobs.issue.similar": "SUGGESTIONS _CANDIDATES",
    },
    "The service": {
        "web.webhook": "BODY_LIMIT _UNVERIFIED_LIMIT _READ_SECONDS",
        "store.budget": "SHARE",
        "jobs.context": "_LONGEST_PAUSE_SECONDS",
        "jobs.issue.issue_job": "_TRIES _TRIES_IN_AN_OUTAGE",
        "jobs.runs.repro_job": "_STARTS_ALLOWED _TRIES_IN_A_COMMAND _TRIES_FOR_A_SYSTEM_ERROR",
        "jobs.runs.setbacks": "_TRIES_FOR_THE_LATEST _TRIES_FOR_A_LOST_SANDBOX",
        "jobs.service.catch_up": "_REDELIVERY_WINDOW",
        "store.retention": "_KEEP_DELIVERIES_DAYS _KEEP_FAILED_DAYS",
    },
    "The dashboard": {
        "store.sign_ins": "LINK_SECONDS SESSION_SECONDS",
        "web.viewer": "RECHECK_SECONDS TRUST_SECONDS",
        "web.pages.bulk": "MOST_ISSUES",
        "web.protection": "FORM_LIMIT SCRIPT_LIMIT",
        "store.dashboard.terms": "MAX_WORDS",
    },
    "Characters in an answer over MCP": {"mcp.answers": "_LINE _OUTPUT _TEXT _TEST"},
}


def limits() -> Blocks:
    yield "These are fixed. Those that you can change are [settings](settings.md) or [config keys](config.md)."
    for topic, constants in _CONSTANTS.items():
        yield f"## {topic}"
        yield table(["Limit", "Value", "Note"], _rows(constants))


def _rows(constants: dict[str, str]) -> Iterator[list[str]]:
    for path, names in constants.items():
        module = importlib.import_module(f"bot.{path}")
        for name in names.split():
            value, words = getattr(module, name), name.replace("_", " ").strip().capitalize()
            shown = f"{value.days} days" if isinstance(value, timedelta) else f"{value:,}"
            yield [f"[{words}](../../bot/{path.replace('.', '/')}.py)", shown, comments_in(module)[name]]
