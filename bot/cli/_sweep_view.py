"""A sweep in the terminal: its progress on stderr, and its summary."""

import math
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn
from rich.table import Column

from bot.cli._output import err, printable, progress
from bot.comments.reasons import explain
from bot.jobs.sweep.summary import Item, Summary
from bot.jobs.sweep.writing import Pending
from bot.words import counted, duration

Step = TypeVar("Step")

_LINE_SECONDS = 10  # between lines of progress, where there is no terminal to draw a bar on
_LONGEST_TITLE = 80
_ACTIONS = {
    "add-label": ("label to add", "labels to add"),
    "remove-label": ("label to remove", "labels to remove"),
    "assign": ("assignee to add", "assignees to add"),
    "unassign": ("assignee to remove", "assignees to remove"),
    "close": ("issue to close", "issues to close"),
    "comment": ("comment", "comments"),
    "delete-comment": ("second copy of a comment to delete", "second copies of comments to delete"),
    "transfer": ("transfer", "transfers"),
}


def seconds_left(ends: Sequence[float], total: int) -> float:
    """From the time of the start, and then of each item's end.

    The pace is that of the last three quarters, since the first items also paid for installs and imports.
    """
    done = len(ends) - 1
    skipped = min(math.ceil(done / 4), done - 1)
    return (ends[-1] - ends[skipped]) / (done - skipped) * (total - done)


class TerminalWatcher:
    def __init__(self) -> None:
        self.faults = 0
        self._bar: Progress | None = None

    def track(self, doing: str, items: Iterable[Step], total: int) -> Iterator[Step]:
        said = time.monotonic()
        ends = [said]
        clipped = Column(no_wrap=True, overflow="ellipsis", ratio=1)
        bar = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(20),
            TextColumn("{task.fields[detail]}", style="dim", markup=False, table_column=clipped),
            console=err,
            transient=True,
            expand=True,
            redirect_stdout=False,
        )
        task = bar.add_task(doing, total=total, detail="")
        progress(f"{doing}: {counted(total, 'issue')}")
        if err.is_terminal:
            self._bar = bar
            bar.start()
        try:
            for done, item in enumerate(items, 1):
                yield item
                ends.append(time.monotonic())
                left = seconds_left(ends, total)
                status = f"{doing}: {done:,} of {total:,}, about {duration(max(left, 1))} left"
                bar.update(task, completed=done, description=status)
                if not self._bar and left and time.monotonic() - said >= _LINE_SECONDS:
                    progress(status)
                    said = time.monotonic()
        finally:
            self.close()

    def close(self) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None

    def say(self, message: str) -> None:
        progress(message)

    def detail(self, message: str) -> None:
        if bar := self._bar:
            bar.update(bar.task_ids[0], detail=_one_line(message, 200))

    def fault(self, message: str) -> None:
        self.faults += 1
        err.print(printable(f"reprobot: {message}"), style="yellow")


def _one_line(text: str, most: int) -> str:
    line = " ".join(printable(text).split())
    return line if len(line) <= most else f"{line[: most - 1]}…"


def _list(console: Console, items: Sequence[Item], indent: str = "  ") -> None:
    for item in items:
        note = f"  ({_one_line(item.note, 200)})" if item.note else ""
        console.print(f"{indent}#{item.number}  {_one_line(item.title, _LONGEST_TITLE)}{note}")


def _numbers(items: Sequence[Item]) -> str:
    return " ".join(f"#{item.number}" for item in items)


def show_summary(console: Console, summary: Summary, name: str, *, ran: bool) -> None:
    def heading(text: str, count: int, *, always: bool = True) -> None:
        if count or always:
            console.print(f"\n{text}: {count:,}", style="bold")

    crashes = counted(summary.crash_reports, "crash report")
    console.print(f"\n{name}: {counted(summary.issues, 'issue')}, with {crashes}", style="bold")
    console.print(f"Bug reports with a script: {summary.bugs_with_script:,}")
    heading("Still failing", sum(map(len, summary.crashing.values())), always=ran)
    for signature, items in sorted(summary.crashing.items(), key=lambda pair: (not pair[0], -len(pair[1]))):
        console.print(f"  {_one_line(signature, 200) or 'With no signature'}", style="red")
        _list(console, items, "    ")
    heading("Fixed, and ready to close", len(summary.fixed), always=ran)
    _list(console, summary.fixed)
    heading("Fixed only in the nightly", len(summary.fixed_unreleased), always=False)
    _list(console, summary.fixed_unreleased)
    heading("Output changed", len(summary.output_changed), always=False)
    _list(console, summary.output_changed)
    heading("Likely duplicates", len(summary.duplicates))
    _list(console, summary.duplicates)
    heading("Not judged", sum(map(len, summary.cannot_run.values())), always=ran)
    for reason, items in sorted(summary.cannot_run.items(), key=lambda pair: -len(pair[1])):
        console.print(f"  {reason} ({explain(reason)}): {_numbers(items)}")
    heading("Unchanged since the reported release", len(summary.unchanged), always=False)
    _list(console, summary.unchanged)
    for text, items in (
        ("Not reproduced", summary.not_reproduced),
        ("With a script that was not run", summary.not_run),
        ("For the security owners", summary.security),
    ):
        if items:
            heading(text, len(items))
            console.print(f"  {_numbers(items)}")


def describe_pending(pending: Pending) -> str:
    kinds = (
        counted(pending.actions[kind], *words) for kind, words in _ACTIONS.items() if pending.actions[kind]
    )
    return f"{counted(pending.requests, 'write')} to {counted(len(pending.entries), 'issue')}: {', '.join(kinds)}"
