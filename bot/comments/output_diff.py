"""The reporter's output beside each release's, with the values that differ marked."""

from difflib import SequenceMatcher

from bot.claims.values import Value, values_in
from bot.findings import Run, Verdict

_MOST_PRINTS = 30
_MOST_OUTPUTS = 4


def output_diffs(verdict: Verdict) -> list[tuple[list[Run], str]]:
    """Runs that print the same share one diff. A line is `-` if only the report has it, and `+` if only the run."""
    quoted = _values(verdict.quoted_output or "")[:_MOST_PRINTS]
    diffs: dict[str, list[Run]] = {}
    for run in verdict.runs if quoted else ():
        before_any_error = run.output.partition("Traceback (most recent call last)")[0]
        if prints := _values(before_any_error)[-_MOST_PRINTS:]:
            diffs.setdefault(_diff(quoted, prints), []).append(run)
    return [(runs, diff) for diff, runs in diffs.items()][-_MOST_OUTPUTS:]


def _values(text: str) -> list[Value]:
    return [value for _, value in values_in(text.splitlines())]


def _diff(quoted: list[Value], prints: list[Value]) -> str:
    keys, our_keys = ([one.elements or one.tokens for one in side] for side in (quoted, prints))
    lines = []
    for change, start, end, our_start, our_end in SequenceMatcher(
        None, keys, our_keys, autojunk=False
    ).get_opcodes():
        theirs, ours = quoted[start:end], prints[our_start:our_end]
        for mark, side in [(" ", ours)] if change == "equal" else [("-", theirs), ("+", ours)]:
            lines += [f"{mark} {line[:300]}" for one in side for line in one.text.splitlines()]
    return "\n".join(lines)
