"""The reporter's output beside each release's, with the values that differ marked."""

from difflib import SequenceMatcher

from bot.findings import Run, Verdict
from bot.reports.values import Printed, printed_in

_MOST_PRINTS = 30
_MOST_OUTPUTS = 4


def output_diffs(verdict: Verdict) -> list[tuple[list[Run], str]]:
    """Runs that print the same share one diff. A line is `-` if only the report has it, and `+` if only the run."""
    quoted = printed_in(verdict.quoted_output or "")[:_MOST_PRINTS]
    diffs: dict[str, list[Run]] = {}
    for run in verdict.runs if quoted else ():
        before_any_error = run.output.partition("Traceback (most recent call last)")[0]
        if prints := printed_in(before_any_error)[-_MOST_PRINTS:]:
            diffs.setdefault(_diff(quoted, prints), []).append(run)
    return [(runs, diff) for diff, runs in diffs.items()][-_MOST_OUTPUTS:]


def _diff(quoted: list[Printed], prints: list[Printed]) -> str:
    keys, our_keys = [
        [(one.values, one.shapes) if one.has_values else one.label for one in side]
        for side in (quoted, prints)
    ]
    lines = []
    for change, start, end, our_start, our_end in SequenceMatcher(
        None, keys, our_keys, autojunk=False
    ).get_opcodes():
        theirs, ours = quoted[start:end], prints[our_start:our_end]
        for mark, side in [(" ", ours)] if change == "equal" else [("-", theirs), ("+", ours)]:
            lines += [f"{mark} {line[:300]}" for one in side for line in one.text.splitlines()]
    return "\n".join(lines)
