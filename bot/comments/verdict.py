"""A verdict in words: for the comment, and line by line for the terminal and the dashboard."""

import re
from typing import Any

from bot.comments.output_diff import output_diffs
from bot.comments.reasons import RAN, explain
from bot.comments.render import render
from bot.findings import CRASHES, Change, Frame, Run, Verdict

_FRAMES_SHOWN = 12
_OUTPUT_LINES_SHOWN = 12

_OUTCOMES = {
    "ok": "runs to the end",
    "exception": "raises an exception",
    "segfault": "segfaults",
    "abort": "aborts",
    "fpe": "dies of an arithmetic fault (SIGFPE)",
    "signal": "is killed by a signal",
    "timeout": "hangs",
    "oom": "runs out of memory",
    "leak": "leaks memory",
    "error": "could not be run",
}
_ANSWERS = {"unchanged": "does what the reported release does", "output-changed": "does something else"}


def label(run: Run) -> str:
    """Versions come from the index or from a maintainer's own build, so they are cut down to plain text."""
    version = re.sub(r"[^\w.+-]", "", run.version)[:60]
    return f"own build {version}" if run.own else f"nightly {version}" if run.nightly else version


def _size(count: float) -> str:
    for unit, size in (("MB", 1e6), ("kB", 1e3)):
        if count >= size:
            return f"{count / size:.1f} {unit}"
    return f"{count:.0f} bytes"


def describe(run: Run) -> str:
    """What one run showed, in our own words alone."""
    how = f" ({run.variant})" if run.variant else ""
    if run.reason in _ANSWERS:
        return f"{_ANSWERS[run.reason]}{how}"
    if run.reason:
        return f"not judged: {explain(run.reason)}{how}"
    if run.leak:
        return f"leaks {_size(run.leak.bytes_per_iteration)} an iteration{how}"
    return _does(run) + how


def _does(run: Run) -> str:
    """A run that release 0.1.0 stored has no `evidence`."""
    if run.evidence:
        return run.evidence
    if run.outcome == "exception" or (run.outcome == "ok" and run.swallowed):
        return "raises the reported error" if run.failed else "raises a clean exception"
    return _OUTCOMES[run.outcome]


def trials(run: Run) -> str:
    return "" if run.outcome == "error" else f"{run.hits} of {run.attempts}"


def _listed(runs: list[Run]) -> str:
    *first, last = map(label, runs)
    return f"{', '.join(first)} and {last}" if first else last


def title_of(verdict: Verdict) -> str:
    """The verdict's name for people. JSON has only `cannot-run` for several."""
    names = {"reproduced": "Reproduced", "fixed": "Fixed", "not-reproduced": "Not reproduced"}
    if verdict.reason in _ANSWERS:
        return "Unchanged" if verdict.reason == "unchanged" else "Output changed"
    if verdict.verdict == "fixed" and verdict.dependency:
        return "Fixed in a dependency"
    if verdict.fixed_in == "nightly" and (run := verdict.fixing_run):
        return "Fixed in the nightly" if run.nightly else "Fixed in a release candidate"
    has_run = verdict.reason in RAN or verdict.newest_failure
    return names.get(verdict.verdict, "Ran, but not judged" if has_run else "Could not run")


def _summary(verdict: Verdict) -> str:
    judged = [run for run in verdict.runs if not run.reason]
    failure = verdict.newest_failure
    if failure is None:
        if verdict.verdict == "not-reproduced" and judged:
            does = "does as stated" if verdict.claim_source == "stated" else "does not fail"
            return f"the script {does} on {_listed(judged)}."
        if verdict.reason == "no-such-version" and len(verdict.runs) == 1:
            return f"the package index has no {label(verdict.runs[0])} for this machine, so nothing was run."
        same = [run for run in verdict.runs if run.reason == "unchanged" and run.version != verdict.anchor]
        others = [run for run in verdict.runs if run.reason == "output-changed"]
        anchor = next((run for run in verdict.runs if run.version == verdict.anchor), None)
        if verdict.reason == "unchanged" and same and anchor:
            return f"on {_listed(same)} the script does just what it does on the reported release, {label(anchor)}."
        if verdict.reason == "output-changed" and others and anchor:
            return f"on {_listed(others)} the script does otherwise than on {label(anchor)}."
        return f"{explain(verdict.reason or 'no version fails')}."
    alike = [run for run in judged if run.failed and _does(run) == _does(failure)]
    fails = f"the script {_does(failure)} on {_listed(alike)}"
    later = verdict.runs[verdict.runs.index(failure) + 1 :]
    clean, unjudged = [run for run in later if not run.reason], [run for run in later if run.reason]
    if verdict.verdict == "reproduced":
        flaky = f" ({trials(failure)} trials)" if failure.hits < failure.attempts else ""
        only_old = any(not run.nightly for run in unjudged)
        return f"{fails}{flaky}{', but only old releases could be judged' if only_old else ''}."
    fails += f", but not on {_listed(clean)}" if clean else ""
    if changed := [run for run in unjudged if run.reason == "output-changed"]:
        return f"{fails}. On {_listed(changed)} that has changed, which is no proof of a fix."
    if verdict.reason in {"more-to-check", "never-used", "one-seed", "too-few-trials", "other-python"}:
        return f"{fails}. That is no proof of a fix, since {explain(verdict.reason)}."
    newer = [run for run in unjudged if not clean or later.index(run) > later.index(clean[-1])]
    if verdict.reason == "output-changed":
        return f"{fails}. On {_listed([run for run in newer if run.attempts])} it does something else."
    return f"{fails}." + (f" It could not be judged on {_listed(newer)}." if newer else "")


def evidence_of(verdict: Verdict) -> str:
    """One sentence on what decided the verdict."""
    failure = verdict.newest_failure
    judged = [run for run in verdict.runs if not run.reason]
    deciding = [failure] if failure else []
    deciding += judged[-1:] if verdict.verdict in {"fixed", "not-reproduced"} else []
    parts = [f"on {label(run)} the script {describe(run)}" for run in deciding]
    if verdict.reason:
        where = f"on {label(verdict.runs[-1])} " if failure else ""
        parts.append(where + explain(verdict.reason))
    sentence = "; ".join(parts)
    return f"{sentence[:1].upper()}{sentence[1:]}."


def headline(verdict: Verdict) -> str:
    """One line of plain text that quotes nothing from the report or its run."""
    return f"{title_of(verdict)}: {_summary(verdict)}"


def with_caveats(verdict: Verdict) -> str:
    """The headline, and what was left out on the way to it."""
    return " ".join([headline(verdict), *verdict.notes])


def _range(change: Change, verb: str) -> str:
    before, after = change.narrowed or (change.before, change.after)
    gap = "" if change.adjacent or change.narrowed else "; the releases in between were not judged"
    commits = f" The commits between them: {change.commits}" if change.commits else ""
    return f"It {verb} between {before} and {after}{gap}.{commits}"


def remarks(verdict: Verdict) -> list[str]:
    """Sentences of our own on the failure's history, and on what was left out."""
    lines = [f"Goes away without {verdict.switch_title}."] if verdict.switch_title else []
    changes = {
        "began to fail": verdict.introduced,
        "stopped failing": verdict.fixed,
        "changed": verdict.changed,
    }
    lines += [_range(change, verb) for verb, change in changes.items() if change]
    crashes = [
        run for run in verdict.runs if run.outcome in CRASHES and run.signature and not run.memory_corruption
    ]
    others = [run for run in crashes if run.signature != crashes[-1].signature]
    if others:
        lines.append(
            f"The crash changed: on {label(crashes[-1])} it is not where it was on {_listed(others)}."
        )
    return lines + verdict.notes


def differing(verdict: Verdict) -> list[tuple[str, str]]:
    """Each side of the first statement that differs: our own name of its build, and its untrusted text."""
    difference, names = verdict.difference, {run.version: label(run) for run in verdict.runs}
    if difference is None:
        return []
    newest = label(verdict.runs[-1])  # an own build may have the number of a release
    before = next((label(run) for run in verdict.runs if run.version == difference.before), newest)
    nothing = f"(nothing, and later)\n{difference.later}" if difference.later else "(nothing)"
    return [
        (before, difference.was or "(nothing)"),
        (names.get(difference.after, newest), difference.now or nothing),
    ]


def as_json(verdict: Verdict) -> dict[str, Any]:
    """What programs get."""
    return verdict.model_dump(mode="json", exclude={"records"}) | {"comment": render_verdict(verdict)}


def stack_lines(frames: list[Frame], signature: str | None = None) -> list[str]:
    """From just above the frame that names the crash, since the logging code over it tells nothing."""
    named = next((at for at, frame in enumerate(frames) if frame.function == signature), 0)
    frames = frames[max(named - 1, 0) :]
    return [
        f"{frame.function}  ({frame.file or frame.library or 'unknown'})" for frame in frames[:_FRAMES_SHOWN]
    ]


def telling_lines(run: Run) -> str:
    """A run's last words are the ones that tell."""
    lines = [line[:300] for line in run.output.splitlines() if line.strip()]
    return "\n".join(lines[-_OUTPUT_LINES_SHOWN:])


def quote(run: Run) -> str | None:
    """The one line of untrusted text that belongs beside a run's outcome."""
    return run.detail or run.exception or (run.failed_check if run.outcome in CRASHES else run.swallowed)


def settings(verdict: Verdict) -> list[str]:
    return sorted({f"{name}={value}" for run in verdict.runs for name, value in run.settings.items()})


def most_telling_run(verdict: Verdict) -> Run | None:
    return verdict.newest_failure or next((run for run in reversed(verdict.runs) if run.output), None)


def render_verdict(verdict: Verdict, *, same_crash_as: tuple[int, ...] = (), private: bool = False) -> str:
    """The verdict's section of the comment. What would help to exploit a crash is left out on request."""
    discreet = private or verdict.memory_corruption
    # What the CPU printed must not pass for the values of the device that the report is about.
    elsewhere = verdict.reason in {"needs-gpu", "gpu-unused", "needs-platform"}
    shown = None if discreet or elsewhere else most_telling_run(verdict)
    diffs = [(_listed(runs), diff) for runs, diff in output_diffs(verdict)] if shown else []
    rows = [
        {
            "build": run.build or label(run),
            "run": run,
            "result": describe(run),
            "trials": trials(run),
            # An installer's message can name the operator's index or folders.
            "quote": None
            if run.outcome == "error" or (discreet and (run.failed or run.outcome in CRASHES))
            else quote(run),
        }
        for run in verdict.runs
        if run.reason != "no-such-version"
    ]
    return render(
        "verdict.md.j2",
        name=title_of(verdict),
        sentence=_summary(verdict),
        diffs=diffs,
        verdict=verdict,
        rows=rows,
        remarks=remarks(verdict),
        same_crash_as=same_crash_as,
        settings=settings(verdict),
        shown=shown,
        differing=differing(verdict) if shown else [],
        shown_label=shown and label(shown),
        output=shown and not diffs and telling_lines(shown),
        stack=shown and "\n".join(stack_lines(shown.frames, shown.signature)),
        script=None if discreet else verdict.script,
        minimized=None if discreet else verdict.minimized,
    )
