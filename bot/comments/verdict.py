"""A verdict in words: for the comment, and line by line for the terminal and the dashboard."""

import re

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
_REASONS = {
    "no-script": "the report has no script",
    "needs-file": "the script needs a file that is not in the report",
    "needs-network": "the script needs the network, and the sandbox has none",
    "needs-package": "the script needs a package that is not installed here",
    "needs-gpu": "it needs a GPU",
    "unsupported-language": "for this runtime only Python scripts can be run",
    "needs-compiler": "it is C or C++, and no compiler is installed here",
    "compile-error": "the code does not build against this version's headers",
    "script-error": "the script stops on an error of its own",
    "missing-api": "the script uses an API that this version lacks",
    "earlier-error": "an error stops the script before the call that failed",
    "call-not-reached": "the script never reaches the call that failed",
    "never-called": "the script defines functions, and calls none of them",
    "other-error": "the script raises an error other than the one reported",
    "leak-not-measured": "no loop in the script ran often enough to measure a leak",
    "time-limit": "the script did not finish within the sandbox's time limit",
    "memory-limit": "the script needs more memory than the sandbox allows",
    "process-limit": "the script starts more processes or threads than the sandbox allows",
    "disk-limit": "the script writes more than the sandbox allows",
    "no-such-version": "the package index has no such build for this machine",
    "no-python": "no Python that this version supports is installed",
    "install-failed": "the build could not be installed",
    "broken-environment": "the control test failed, so the environment is at fault",
    "sandbox-lost": "the sandbox ended before the script did",
}


def explain(reason: str) -> str:
    return _REASONS.get(reason, reason.replace("-", " "))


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
    if run.reason:
        return f"not judged: {explain(run.reason)}"
    if run.leak:
        return f"leaks {_size(run.leak.bytes_per_iteration)} an iteration"
    if run.outcome == "exception":
        return "raises the reported error" if run.failed else "raises a clean exception"
    if run.outcome == "ok" and run.swallowed:
        return (
            f"raises {'the reported error' if run.failed else 'a clean exception'}, which the script catches"
        )
    if run.heap_flat and not run.failed:
        return f"{'runs to the end' if run.outcome == 'ok' else 'keeps running'}, and the heap stays flat"
    return _OUTCOMES[run.outcome]


def trials(run: Run) -> str:
    return "" if run.outcome == "error" else f"{run.hits} of {run.attempts}"


def _listed(runs: list[Run]) -> str:
    *first, last = map(label, runs)
    return f"{', '.join(first)} and {last}" if first else last


def _summary(verdict: Verdict) -> tuple[str, str]:
    judged = [run for run in verdict.runs if not run.reason]
    failure = verdict.newest_failure
    if failure is None or verdict.verdict == "cannot-run":
        if verdict.verdict == "not-reproduced" and judged:
            return "Not reproduced", f"the script does not fail on {_listed(judged)}."
        name = "Could not run" if verdict.verdict == "cannot-run" else "Not reproduced"
        return name, f"{explain(verdict.reason or 'no version fails')}."
    alike = [run for run in judged if run.failed and run.outcome == failure.outcome]
    does = (
        "raises the reported error" if failure.outcome in {"exception", "ok"} else _OUTCOMES[failure.outcome]
    )
    fails = f"the script {does} on {_listed(alike)}"
    if verdict.verdict == "fixed":
        newer = verdict.runs[verdict.runs.index(judged[-1]) + 1 :]
        doubt = f" It could not be judged on {_listed(newer)}." if newer else ""
        return "Fixed", f"{fails}, but not on {_listed(judged[judged.index(failure) + 1 :])}.{doubt}"
    flaky = f" ({trials(failure)} trials)" if failure.hits < failure.attempts else ""
    return "Reproduced", f"{fails}{flaky}."


def headline(verdict: Verdict) -> str:
    """One line of plain text that quotes nothing from the report or its run."""
    return ": ".join(_summary(verdict))


def _range(change: Change, verb: str) -> str:
    if change.adjacent:
        return f"{verb} between {change.before} and {change.after}."
    return f"{verb} between {change.before} and {change.after}; the releases in between were not judged."


def remarks(verdict: Verdict) -> list[str]:
    """Sentences of our own on the failure's history, and on what was left out."""
    lines = []
    if verdict.introduced:
        lines.append(_range(verdict.introduced, "It began to fail"))
    if verdict.fixed:
        lines.append(_range(verdict.fixed, "It stopped failing"))
    crashes = [run for run in verdict.runs if run.failed and run.signature and not run.memory_corruption]
    others = [run for run in crashes if run.signature != crashes[-1].signature]
    if others:
        lines.append(
            f"The crash changed: on {label(crashes[-1])} it is not where it was on {_listed(others)}."
        )
    return lines + verdict.notes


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
    name, sentence = _summary(verdict)
    shown = None if discreet else most_telling_run(verdict)
    rows = [
        {
            "build": run.build or label(run),
            "run": run,
            "result": describe(run),
            "trials": trials(run),
            # An installer's message can name the operator's index or folders.
            "quote": None if run.outcome == "error" or (discreet and run.failed) else quote(run),
        }
        for run in verdict.runs
    ]
    return render(
        "verdict.md.j2",
        name=name,
        sentence=sentence,
        verdict=verdict,
        rows=rows,
        remarks=remarks(verdict),
        same_crash_as=same_crash_as,
        settings=settings(verdict),
        shown=shown,
        shown_label=shown and label(shown),
        output=shown and telling_lines(shown),
        stack=shown and "\n".join(stack_lines(shown.frames, shown.signature)),
        minimized=None if discreet else verdict.minimized,
    )
