"""Keeps the import paths of earlier releases working."""

import sys
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pkgutil import resolve_name
from types import ModuleType

# An old module, and where its names are now: in other modules, or as `old=path.new` under a new name.
MOVED = {
    "bot.config.reading": "Build=bot.config.reading.TestedBuild",
    "bot.config.running": "bot.config.packages",
    "bot.jobs.applying": "bot.jobs.issue.apply",
    "bot.jobs.capacity": "bot.jobs.service.capacity",
    "bot.jobs.catch_up": "bot.jobs.service.catch_up",
    "bot.jobs.converge": "bot.jobs.issue.converge",
    "bot.jobs.gathering": "bot.jobs.issue.facts",
    "bot.jobs.hearsay": "bot.jobs.issue.payload_facts",
    "bot.jobs.identity": "bot.jobs.service.identity",
    "bot.jobs.intake": "bot.jobs.issue.intake",
    "bot.jobs.issue_job": "bot.jobs.issue.issue_job",
    "bot.jobs.one_event": "bot.jobs.issue.one_event",
    "bot.jobs.orders": "bot.jobs.issue.orders",
    "bot.jobs.patience": "bot.jobs.retry patiently=bot.jobs.retry.retrying",
    "bot.jobs.recovery": "bot.jobs.service.recovery",
    "bot.jobs.repository_state": "bot.jobs.issue.repository_state",
    "bot.jobs.results": "bot.jobs.issue.results",
    "bot.jobs.run_job": "bot.jobs.runs.repro_job start=bot.store.runs.start",
    "bot.jobs.similar": "bot.jobs.issue.similar",
    "bot.jobs.suite_job": "bot.jobs.runs.suite_job",
    "bot.jobs.sweep.export": "bot.github.records",
    "bot.jobs.sweep.looking": "bot.jobs.sweep.triaging look=bot.jobs.sweep.triaging.triage_entry",
    "bot.jobs.watch": "bot.jobs.runs.release_watch",
    "bot.jobs.work": "bot.jobs.runs.work",
    "bot.jobs.worker": "bot.jobs.service.worker",
    "bot.jobs.workflows": "bot.jobs.service.queues",
    "bot.repro.bubblewrap": "bot.sandbox.bubblewrap",
    "bot.repro.caps": "bot.sandbox.caps",
    "bot.repro.checkup": "bot.repro.doctor",
    "bot.repro.claims": "bot.reports.claims.model bot.repro.variables",
    "bot.repro.edits": "bot.repro.minimize.edits",
    "bot.repro.environments": "bot.builds.cache",
    "bot.repro.errors": "bot.errors",
    "bot.repro.gpu": "bot.trials.gpu",
    "bot.repro.guest": "bot.trials.guest",
    "bot.repro.guest.heap": "bot.trials.guest.heap",
    "bot.repro.guest.native": "bot.trials.guest.native",
    "bot.repro.guest.record": "bot.trials.guest.record",
    "bot.repro.guest.snippet": "bot.trials.guest.snippet",
    "bot.repro.guest.supervisor": "bot.trials.guest.supervisor",
    "bot.repro.guest.tracing": "bot.trials.guest.tracing",
    "bot.repro.guest.trial": "bot.trials.guest.trial",
    "bot.repro.history": "bot.repro.bisect",
    "bot.repro.index": "bot.builds.index",
    "bot.repro.leaks": "bot.repro.checks.leak",
    "bot.repro.minimizing": "bot.repro.minimize.shrinker",
    "bot.repro.options": "bot.callbacks bot.settings",
    "bot.repro.pythons": "bot.builds.pythons",
    "bot.repro.sandbox": "bot.sandbox.process",
    "bot.repro.scripts": "bot.repro.script_facts",
    "bot.repro.seccomp": "bot.sandbox.seccomp",
    "bot.repro.session": "bot.trials.session",
    "bot.repro.stacks": "bot.trials.stacks",
    "bot.repro.suite": "bot.suite",
    "bot.repro.suite.catalogue": "bot.suite.catalogue",
    "bot.repro.suite.download": "bot.suite.download",
    "bot.repro.suite.junit": "bot.suite.junit",
    "bot.repro.suite.outcomes": "bot.suite.outcomes",
    "bot.repro.suite.regressions": "bot.suite.regressions",
    "bot.repro.suite.runner": "bot.suite.runner",
    "bot.repro.symbols": "bot.trials.elf_symbols",
    "bot.repro.trial": "bot.trials.trial",
    "bot.repro.uv": "bot.builds.uv",
    "bot.repro.workshop": "bot.trials.pool Workshop=bot.trials.pool.Pool Order=bot.trials.pool.SessionSpec",
    "bot.store.crashes": "bot.store.dashboard.crashes",
    "bot.store.jobs_seen": "bot.store.dashboard.jobs_seen",
    "bot.store.listing_tables": "bot.store.dashboard.listing_tables",
    "bot.store.listings": "bot.store.dashboard.listings",
    "bot.store.scope": "bot.store.dashboard.scope",
    "bot.store.search": "bot.store.dashboard.search",
    "bot.store.terms": "bot.store.dashboard.terms Order=bot.store.dashboard.terms.SortOrder",
    "bot.store.trends": "bot.store.dashboard.trends",
    "bot.triage.arguments": "bot.triage.commands.arguments",
    "bot.triage.checkup": "bot.triage.config_check",
    "bot.triage.command_text": "bot.triage.commands.parsing",
    "bot.triage.requests": "bot.triage.commands.requests",
    "bot.triage.rules.commands": "bot.triage.commands.handlers",
    "bot.triage.run_commands": "bot.triage.commands.runs",
    "bot.triage.signs": "bot.reports.keywords",
}


def _look_up(old_path: str, name: str) -> object:
    for home in MOVED[old_path].split():
        old_name, _, path = home.rpartition("=")
        if name == old_name:
            return resolve_name(path)
        if not old_name and not name.startswith("__") and hasattr(import_module(path), name):
            return getattr(import_module(path), name)
    raise AttributeError(f"module {old_path!r} has no attribute {name!r}")


class _OldPath(SourceFileLoader):
    """Loads what is left at an old path, if anything, and looks up the rest when it is asked for."""

    @classmethod
    def find_spec(cls, name: str, path: Sequence[str] | None, _: object = None) -> ModuleSpec | None:
        if name not in MOVED:
            return None
        left = PathFinder.find_spec(name, path)
        spec = left if left and left.origin else ModuleSpec(name, None, is_package=True)
        spec.loader = cls(name, spec.origin or "")
        return spec

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = partial(_look_up, self.name)
        if self.path:
            super().exec_module(module)


def install() -> None:
    sys.meta_path.insert(0, _OldPath)
