"""Whether a trial that did not fail got to the call in question. Only then is it an all-clear."""

import re
from pathlib import PurePosixPath

from bot.config.profile import Profile
from bot.repro.checks.base import Failure, Sample
from bot.repro.minimize.edits import lines_leading_to
from bot.repro.obstacles import obstacle
from bot.repro.script_facts import bare
from bot.repro.script_flow import ScriptFlow
from bot.trials.trial import Raised, Site, Trial

_USAGE = re.compile(r"(?im)^\s*usage:")
_ARGUMENTS = re.compile(r"\b(argv|environ)\[")


def ending(sample: Sample) -> str:
    """How a trial that got there ended, in words that follow "the script"."""
    if sample.trial.exception:
        return "raises a clean exception"
    return "raises a clean exception inside a `try`" if sample.trial.caught else "runs to the end"


def stopped_by(sample: Sample, profile: Profile) -> str | None:
    """What kept a trial from asking the runtime at all: a cap, a lack, or a fault of the script's own."""
    trial = sample.trial
    if reason := _ended_badly(sample):
        return reason
    # Catching a failed import is how a script does without an optional package.
    errors = (
        e
        for e in trial.errors
        if e is trial.exception or sample.script.skips_work(e, caught=True) or "Module" not in e.type
    )
    return next(filter(None, (obstacle(error, profile) for error in errors)), None)


def why_not_clean(sample: Sample, failure: Failure | None, profile: Profile) -> str | None:
    """For a claim about output, which only a script that ran to its end can answer."""
    if reason := stopped_by(sample, profile):
        return reason
    if sample.trial.exception:
        return "output-changed" if failure else "other-error"
    return _why_call_not_reached(sample)


def why_not_reached(sample: Sample, failure: Failure | None, profile: Profile) -> str | None:
    """None if the call was made, and returned or raised. With a failure, the call is the one that failed."""
    trial = sample.trial
    if reason := _ended_badly(sample):
        return "output-changed" if failure and trial.crashed and sample.crash.in_runtime else reason
    if failure and failure.lines:
        return _why_no_fix(sample, failure, profile)
    if reason := stopped_by(sample, profile):
        return reason
    if trial.exception and failure and failure.sample.trial.crashed:
        return "earlier-error"  # it crashed at exit, or at least nowhere known
    return _why_call_not_reached(sample)


def _ended_badly(sample: Sample) -> str | None:
    trial, error = sample.trial, sample.trial.exception
    if trial.outcome == "error":
        return f"{trial.limit}-limit" if trial.limit else "sandbox-lost"
    if trial.outcome in {"timeout", "oom"}:
        return "time-limit" if trial.outcome == "timeout" else "memory-limit"
    if trial.crashed:
        return "other-error" if sample.crash.in_runtime else "not-the-runtime"
    code = (
        sample.script.code_at(error.site[0]) if error and error.type in {"IndexError", "KeyError"} else None
    )
    wants_input = _ARGUMENTS.search(code or "")
    if wants_input or _USAGE.search(trial.output) or (trial.outcome == "exception" and not error):
        return "script-error"
    return None


def _why_call_not_reached(sample: Sample) -> str | None:
    trial, script = sample.trial, sample.script
    if any(script.skips_work(error, caught=error is not trial.exception) for error in trial.errors):
        return "earlier-error"
    if script.has_uncalled_work or script.last_work_line is None:
        return "never-called"
    if trial.reached is None:  # too long to trace
        return None
    lines = {site[0] for site, _ in trial.reached}
    if not script.uses_the_runtime(lines):
        return "never-called"
    if not trial.errors and not any(script.same_statement(line, script.last_work_line) for line in lines):
        return "call-not-reached"
    return None


def _why_no_fix(sample: Sample, failure: Failure, profile: Profile) -> str | None:
    trial, script, failed = sample.trial, sample.script, failure.sample.trial
    line = failure.lines[-1]
    site = failed.last_site if failed.last_site[0] == line else (line, 0, 0, 0)
    site = failure.raised.site if failure.raised else site
    at_the_call = [error for error in trial.errors if _same_call(script, error.site, site)]
    if any(
        _in_another_call(script, error, failed) for error in at_the_call if not (site[2] and error.site[2])
    ):
        return "output-changed"
    if at_the_call:
        reason = next(filter(None, (obstacle(error, profile) for error in at_the_call)), None)
        # A loop that crashed on its third call, and now ends on its first, has not been put to the test.
        needed = failed.last_site_visits if failure.repeatable and failed.last_site == site else 0
        early = trial.reached is not None and not failure.raised and _visits(sample, site) < needed
        return reason or ("output-changed" if early else None)
    error = trial.exception
    ended_later = not error or (error.lines and script.comes_after(error.lines[0], failure.lines[0]))
    if ended_later and _visits(sample, site):
        return None
    if reason := next(filter(None, (obstacle(error, profile) for error in trial.errors)), None):
        return reason
    if any(_refuses_the_culprit(script, error, failure, profile) for error in trial.errors):
        return None
    feeding = lines_leading_to(script.tree, failure.lines[:1])
    if any(error.lines and error.lines[0] in feeding for error in trial.errors):
        return "output-changed"  # it refuses an argument of the call, which may or may not be the fix
    return "earlier-error" if trial.errors else "call-not-reached"


def _same_call(script: ScriptFlow, one: Site, other: Site) -> bool:
    """Columns tell a call from its arguments, where both Pythons give them."""
    return one == other if one[2] and other[2] else script.same_statement(one[0], other[0])


def _in_another_call(script: ScriptFlow, error: Raised, failed: Trial) -> bool:
    """Without columns, the functions' names may still show that an argument raised, and not the call."""
    calls = {bare(name) for name in script.calls_at(error.site[0])}
    crashed = calls & {bare(function) for _, _, function in failed.python_frames}
    raised = calls & set(map(bare, error.functions))
    return bool(crashed and raised) and not crashed & raised


def _visits(sample: Sample, site: Site) -> float:
    if sample.trial.reached is None:  # too long to trace
        return 0 if sample.trial.caught else float("inf")
    return max((n for other, n in sample.trial.reached if _same_call(sample.script, other, site)), default=0)


def _refuses_the_culprit(script: ScriptFlow, error: Raised, failure: Failure, profile: Profile) -> bool:
    """A graph crashes when it is run, and a broken heap when next used, but a fix refuses the op itself.

    That op is the last of those that the title names, or the one that the crashed kernel's file is named after.
    """
    crash, frames = failure.sample.crash, failure.sample.trial.python_frames
    deferred = any(
        pattern.search(file) for file, _, _ in frames for pattern in profile.running.deferred_calls
    )
    called = [*error.functions, *(name for line in error.lines for name in script.calls_at(line))]
    kernel = re.sub(r"_ops?$", "", PurePosixPath(crash.source_path or "?").stem)
    culprits = {bare(kernel), bare(script.call_in_question or kernel)}
    return (crash.memory_corruption or deferred) and any(
        bare(name) in culprits or f"_{kernel}_" in f"_{name}_" for name in called
    )
