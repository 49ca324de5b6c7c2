"""Whether a run that shows no fault got to every call in question. Only then is it an all-clear."""

import re
from pathlib import PurePosixPath

from bot.claims.errors import obstacle
from bot.claims.reading import Reading
from bot.claims.record import Raised, Record, Site
from bot.claims.seen import Seen
from bot.claims.syntax import bare
from bot.findings import Reason

_CAPS: dict[str, Reason] = {"timeout": "time-limit", "oom": "memory-limit"}
_LIMITS: dict[str | None, Reason] = {"process": "process-limit", "disk": "disk-limit", None: "sandbox-lost"}
_USAGE = re.compile(r"(?im)^\s*usage:")


def stopped_by(reading: Reading, seen: Seen, errors: list[Raised] | None = None) -> Reason | None:
    """What kept a run from asking the runtime at all: a lack, a cap, or a fault of the script's own."""
    script = seen.script
    for error in seen.errors if errors is None else errors:
        wants_input = error.type in {"IndexError", "KeyError"} and script.is_about_the_machine(error.line)
        # Catching an error and going on is how a script does without an optional package.
        cut_off = [step for step in script.work_cut_off(error) if script.uses_the_runtime([step.lineno])]
        is_optional = (
            error.caught and not cut_off and (error not in seen.told_errors or "Module" in error.type)
        )
        is_work = (is_optional and error.line == script.last_work_line) or not script.last_work_line
        counts = (is_work or not is_optional) and not (
            script.is_check(error) or _follows_another(error, seen)
        )
        if counts and (reason := "script-error" if wants_input else obstacle(error, reading.profile)):
            return reason
    for record in seen.records:
        if record.outcome in {"timeout", "oom", "error"}:
            return _CAPS.get(record.outcome) or _LIMITS[record.limit]
        if record.crashed:
            return "other-error" if record.crash.in_runtime else "not-the-runtime"
    record = seen.record
    if _USAGE.search(record.output) or (record.outcome == "exception" and not record.exception):
        return "script-error"
    return "gpu-unused" if reading.on_gpu and not record.used_gpu else None


def why_not_clean(reading: Reading, seen: Seen) -> Reason | None:
    """With no symptom to say which call is in question, it is the one that the title names, or else the last."""
    script, record = seen.script, seen.record
    if reason := stopped_by(reading, seen):
        return reason
    for error in seen.errors:
        is_named = any(
            _is_at(error.site, call.end_lineno, call.end_col_offset) for call in script.named_calls[-1:]
        )
        goes_on = not error.caught and script.works_after(error)
        cut_off = (
            goes_on or script.work_cut_off(error) or (error in seen.told_errors and _is_argument(error, seen))
        )
        if script.ends_a_list_of_cases(error) or (cut_off and not is_named and not script.is_check(error)):
            return "earlier-error"
    if script.has_uncalled_work or not script.uses_the_runtime(
        record.reached or [one.lineno for one in script.statements]
    ):
        return "never-called"
    if not seen.errors and script.last_work_line and not seen.reached(script.last_work_line):
        return "call-not-reached"
    return None


def why_not_past(
    reading: Reading, seen: Seen, before: Seen, lines: tuple[int, ...], site: Site, turn: int
) -> tuple[Reason | None, Raised | None]:
    """Why a run says nothing of the call at which another failed, and the error with which it refused that call."""
    script, line = seen.script, lines[-1] if lines else seen.script.last_work_line or 0
    usual = {error.line_and_type for error in before.errors if error.site != site}
    new = [error for error in seen.errors if error.line_and_type not in usual]
    on_the_line = [error for error in new if any(script.same_statement(line, one) for one in error.lines)]
    refusal = next((error for error in on_the_line if not _is_elsewhere(error, site, line, seen)), None)
    reached = bool(refusal) or (seen.reached(line) and not on_the_line)
    if not reached:
        refusal = next(
            (error for error in new if _refuses_the_cause(error, line, before.record, reading)), None
        )
    blocking = seen.errors
    if reached:
        blocking = [one for one in blocking if one is refusal or not (one.caught or one.type == "SystemExit")]
    if reason := (refusal and obstacle(refusal, reading.profile)) or stopped_by(reading, seen, blocking):
        return reason, None
    if not (reached or refusal):
        is_argument = any(script.feeds(one, line) for error in new for one in error.lines)
        return "output-changed" if is_argument else "earlier-error" if new else "call-not-reached", None
    uncaught = [error for error in new if not error.caught]
    earlier = (error for error in uncaught if error is not refusal and error.lines < list(lines))
    if any(not script.is_check(error) for error in earlier) or (uncaught and not lines):
        return "earlier-error", None
    if refusal and ((refusal.site == site and refusal.turn < turn) or seen.quotes_garbage(refusal)):
        return "output-changed", None
    for error in new:  # the report may be about the calls after it too
        others = [
            step
            for step in script.work_cut_off(error)
            if not any(script.feeds(at, step.lineno) for at in error.lines)
            if not error.line < step.lineno < line  # the failing run got past these
        ]
        if script.ends_a_list_of_cases(error) or any(script.uses_the_runtime([one.lineno]) for one in others):
            return "more-to-check", None
    return None, refusal


def may_have_moved(error: Raised, seen: Seen) -> bool:
    """Whether a constructor refused its arguments, and no later call uses the object.

    A library may then have put the same check off until the first use.
    """
    script, functions = seen.script, error.functions
    # Called by the script or by a factory, and raised by itself or by its helper.
    is_at_construction = "__init__" in functions[:2] and "__init__" in functions[-2:]
    if not (is_at_construction and any(map(error.is_a, ("TypeError", "ValueError")))):
        return False
    later = (one.lineno for one in script.statements if one.lineno > error.line)
    is_used = any(script.outer_work_at(line) and script.feeds(error.line, line) for line in later)
    return not (is_used or _is_argument(error, seen))


def _follows_another(error: Raised, seen: Seen) -> bool:
    """A name is not defined, since the statement that was to set it raised inside a `try`."""
    earlier = seen.errors[: seen.errors.index(error)]
    return error.is_a("NameError") and any(seen.script.feeds(one.line, error.line) for one in earlier)


def _is_at(site: Site, end_line: int | None, end_column: int | None) -> bool:
    """A method's call may start at its name, so its end is what tells it. Before Python 3.11 there is only a line."""
    return site[2:] == (end_line, end_column) if site[2] else site[0] == end_line


def _is_argument(error: Raised, seen: Seen) -> bool:
    outer = seen.script.outer_work_at(error.line)
    return bool(outer and error.site[2] and error.site[2:] < (outer.end_lineno, outer.end_col_offset))


def _is_elsewhere(error: Raised, site: Site, line: int, seen: Seen) -> bool:
    """Whether it is raised before the call of that statement: by one of its arguments, say."""
    is_on_it = seen.script.same_statement(error.line, line) and site[0] and error.site[2] and site[2]
    return bool(is_on_it and seen.script.same_statement(site[0], line) and error.site[2:] < site[2:])


def _refuses_the_cause(error: Raised, line: int, failed: Record, reading: Reading) -> bool:
    """Whether an error in making a call's argument is about what the report is about.

    It is if the title or the crashed kernel's file names the refusing call, or if the message speaks of a name or
    a number that is both in that statement and in the report's words.
    """
    script = reading.script
    # A graph crashes when it is run, and a heap when it is next used.
    is_late = failed.deferred or failed.crash.memory_corruption
    if not (failed.crashed and (is_late or any(script.feeds(one, line) for one in error.lines))):
        return False
    called = [*error.functions, *(name for one in error.lines for name in script.calls_at(one))]
    kernel = re.sub(r"_ops?$", "", PurePosixPath(failed.crash.source_path or "?").stem)
    culprits = {bare(kernel), bare(script.call_in_question or kernel)}
    if any(bare(name) in culprits or f"_{kernel}_" in f"_{name}_" for name in called):
        return True
    texts = (error.message[:500], script.code_at(error.line) or "", reading.report.title_and_prose)
    shared = set.intersection(*(set(re.findall(r"-\d+|\d{2,}|[a-z_]{4,}", text.lower())) for text in texts))
    return bool(shared - {reading.profile.module})
