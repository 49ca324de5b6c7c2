"""`reprobot sweep`: what Reprobot would do with the issues that are already there."""

import re
import sys
from contextlib import closing
from dataclasses import replace
from datetime import date, datetime
from pathlib import Path
from typing import Annotated

import typer

from bot.builds.index import parse_version
from bot.cli._history import learn_from_export
from bot.cli._options import (
    HistoryFile,
    JsonFlag,
    NoRunFlag,
    OperatorsConfig,
    Python,
    Runtime,
    Source,
    Wheel,
    flag,
    split_versions,
)
from bot.cli._output import err, out, print_json
from bot.cli._sweep_view import TerminalWatcher, describe_pending, show_summary
from bot.errors import InputError
from bot.findings import Verdict
from bot.jobs.context import Context, open_context
from bot.jobs.issue.repository_state import config_in_force
from bot.jobs.learning.history import facts_for_learning
from bot.jobs.sweep import writing
from bot.jobs.sweep.backlog import Backlog, Entry, from_export, from_github
from bot.jobs.sweep.export import read_export
from bot.jobs.sweep.running import RunChoices, Runner
from bot.jobs.sweep.selection import Selection, State
from bot.jobs.sweep.summary import Summary, results
from bot.jobs.sweep.triaging import triage_backlog
from bot.settings import Settings, load_settings
from bot.similar.embedding import load_embedder
from bot.store.tables import RepositoryRow
from bot.words import counted, duration

_REPOSITORY = re.compile(r"([A-Za-z0-9][\w-]*/[\w.-]+?)(?:\.git)?/?", re.ASCII)
_INTERRUPTED = 130


def command(
    source: Source,
    label: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only issues with this label. Repeat for more.")
    ] = None,
    state: Annotated[
        State | None,
        typer.Option(
            case_sensitive=False, help="By default: a repository's open issues, or all of an export."
        ),
    ] = None,
    since: Annotated[str | None, typer.Option(metavar="DATE", help="Filed on this day or later.")] = None,
    until: Annotated[str | None, typer.Option(metavar="DATE", help="Filed on this day or earlier.")] = None,
    limit: Annotated[
        int | None, typer.Option(min=1, max=10**9, metavar="N", help="Only the newest N.")
    ] = None,
    no_run: NoRunFlag = False,
    again: Annotated[bool, flag("--again", "Do anew what an earlier sweep has done.")] = False,
    apply: Annotated[bool, flag("--apply", "Write labels, assignees and comments to GitHub.")] = False,
    config: OperatorsConfig = None,
    runtime: Runtime = None,
    versions: Annotated[
        str | None,
        typer.Option(
            metavar="A,B", help="Versions to run, in place of the reported one, latest and nightly."
        ),
    ] = None,
    python: Python = None,
    wheel: Wheel = None,
    timeout: Annotated[
        int | None,
        typer.Option(min=1, max=86_400, metavar="S", help="Seconds for one trial, if not the config's."),
    ] = None,
    jobs: Annotated[
        int | None,
        typer.Option(
            min=1, max=256, metavar="N", help="Reports to run at once. By default, what the machine allows."
        ),
    ] = None,
    history: HistoryFile = None,
    as_json: JsonFlag = False,
) -> None:
    """Triage a backlog and run its bug reports. Writes nothing to GitHub without --apply."""
    settings = load_settings(Settings)
    full_name = repository_named(source, settings)
    selection = Selection(
        tuple(label or ()), state or ("open" if full_name else "all"), _day(since), _day(until), limit
    )
    choices = RunChoices(split_versions(versions), python, wheel, timeout, jobs)
    _check_runs(choices, no_run=no_run, apply=apply)
    if apply and not full_name:
        raise InputError("An export is never written back. To apply, sweep OWNER/REPO with a token.")
    context = open_context(settings, config_file=config, dry_run=True)
    context = replace(context, standalone=True, queues_runs=False, runtime=runtime, own_build=wheel or python)
    if runtime:
        context.profile(runtime)
    if apply and (config or runtime or history) and writing.service_is_running(context):
        raise InputError(
            "A running service would do the writing, and by its own config. "
            "Leave out --config, --runtime and --history."
        )
    if model := context.limits.embedding_model:
        load_embedder(model)
    try:
        with closing(context.database), closing(TerminalWatcher()) as watcher:
            if full_name and context.account:
                backlog = from_github(context, context.account, full_name, selection, watcher.say)
            else:
                export = read_export(Path(source), watcher.fault)
                backlog = from_export(context, export, selection, watcher.say)
            if history:
                context = _with_history(context, backlog.repository, history)
            _sweep(context, backlog, None if no_run else choices, watcher, again, apply, as_json)
    except KeyboardInterrupt:
        err.print("Stopped. The same command goes on from here.")
        raise typer.Exit(_INTERRUPTED) from None


def _sweep(
    context: Context,
    backlog: Backlog,
    choices: RunChoices | None,
    watcher: TerminalWatcher,
    again: bool,
    apply: bool,
    as_json: bool,
) -> None:
    config, name = config_in_force(context, backlog.repository), backlog.repository.full_name
    bad_records = watcher.faults
    summary, console, left = Summary(), err if as_json else out, set(backlog.entries)

    def tell(entries: list[Entry], verdict: Verdict | None = None) -> None:
        left.difference_update(entries)
        for result in results(context, replace(backlog, entries=entries), verdict):
            summary.add(result, config)
            if as_json:
                print_json(result)

    scripts = triage_backlog(
        context, backlog, config, watcher, tell, will_run=choices is not None, again=again
    )
    if choices:
        runner = Runner(context, backlog, config, choices, watcher)
        runner.run(scripts, lambda entry, verdict: tell([entry], verdict), again=again)
    tell([entry for entry in backlog.entries if entry in left])
    summary.finish()
    show_summary(console, summary, name, ran=choices is not None)
    console.print()
    if bad_records:
        console.print(f"Skipped {counted(bad_records, 'record')} that could not be read; see above.")
    if choices and choices.own_build:
        console.print("The verdicts on your own build are not stored.")
    pending = writing.pending_writes(context, backlog)
    if not pending.entries:
        console.print("There is nothing to write.")
    elif not (apply and context.account):
        console.print(f"Nothing was written. Reprobot would make {describe_pending(pending)}.")
    else:
        console.print(f"About to make {describe_pending(pending)}.")
        if hours := (pending.requests - 1) // context.limits.writes_per_hour:
            console.print(f"Within GitHub's write limits, that takes at least {duration(hours * 3600)}.")
        if not sys.stdin.isatty() or typer.confirm(f"Write to {name}?", err=True):
            writing.apply(context, context.account, backlog, pending, watcher)
            done = len(pending.entries) - len(writing.pending_writes(context, backlog).entries)
            console.print(f"Wrote to {done:,} of {counted(len(pending.entries), 'issue')}.")
    console.print(f"The dashboard of `reprobot serve` has these results under {name}.", style="dim")
    if failed := watcher.faults - bad_records:
        err.print(f"reprobot: {counted(failed, 'issue')} could not be finished; see above.")
        raise typer.Exit(1)


def repository_named(source: str, settings: Settings) -> str | None:
    """None for an export. A checkout called OWNER/REPO is not one."""
    path = Path(source)
    named = _REPOSITORY.fullmatch(source.removeprefix(f"{settings.github_site}/").removesuffix("/issues"))
    if not named or (path.exists() and not path.is_dir()) or path.suffix.lower() in {".json", ".jsonl"}:
        return None
    if not settings.has_credentials:
        raise InputError(
            f"There is no file {source}. To read the repository of that name, set REPROBOT_GITHUB_TOKEN."
        )
    return named[1]


def _day(text: str | None) -> date | None:
    try:
        return None if text is None else datetime.fromisoformat(text.strip()).date()
    except ValueError:
        raise InputError(f"{text!r} is not a date. Write it as 2026-01-31.") from None


def _check_runs(choices: RunChoices, *, no_run: bool, apply: bool) -> None:
    if no_run and (choices.versions or choices.own_build):
        raise InputError("--no-run runs nothing, so --versions, --python and --wheel do not go with it.")
    if apply and choices.own_build:
        raise InputError("What your own build does is never posted, so --apply does not go with it.")
    if choices.python and choices.wheel:
        raise InputError("Give either --python or --wheel, not both.")
    for word in sorted(set(choices.versions) - {"latest", "nightly"}):
        parse_version(word)  # now, and not after hours of triage
    for path in (choices.python, choices.wheel):
        if path and not path.exists():
            raise InputError(f"There is nothing at {path}.")


def _with_history(context: Context, repository: RepositoryRow, history: Path) -> Context:
    config = config_in_force(context, repository)
    model = learn_from_export(history, facts_for_learning(repository.files), config, context.profile(config))
    return replace(context, model=model)
