"""From a trial to one of the four outcomes."""

import signal

from bot.config.suite import KnownBug
from bot.findings import Device, TestResult
from bot.trials.session import Session
from bot.trials.stacks import Symboliser
from bot.trials.trial import Trial

_LONGEST_REASON = 500
_LONGEST_OUTPUT = 6000


def result_of(trial: Trial, session: Session, test_id: str, area: str, device: Device) -> TestResult:
    found: dict[str, object] = {"outcome": "failed"}
    output = trial.output + trial.python_stack
    if trial.crashed or trial.timed_out:
        crash = Symboliser(session.installed, session.profile.running.stacks).analyse(trial)
        what = "it did not end in time" if trial.timed_out else _signal_name(trial)
        reason = ": ".join(
            filter(None, [f"{what} in {crash.site}" if crash.site else what, crash.failed_check])
        )
        found = {"outcome": "crashed" if trial.crashed else "failed", "frames": crash.frames}
    elif trial.limit:
        reason = f"it met the sandbox's {trial.limit} limit"
    elif not trial.finished:
        found["outcome"] = "crashed"
        reason = "its sandbox ended" if trial.lost else f"its process exited with status {trial.exit_code}"
    elif trial.exception and trial.exception.type == "SkipTest":
        found["outcome"], reason, output = "skipped", trial.exception.message, ""
    elif trial.exception:
        reason = str(trial.exception).removeprefix("AssertionError: ")
    else:
        found["outcome"], reason, output = "passed", "", ""
    return TestResult.model_validate(
        found
        | {
            "id": test_id,
            "area": area,
            "device": device,
            "reason": " ".join(reason.split())[:_LONGEST_REASON] or None,
            "output": output[-_LONGEST_OUTPUT:],
            "seconds": round(trial.seconds, 3),
        }
    )


def excusing(bug: KnownBug, trial: Trial, result: TestResult) -> TestResult:
    if result.outcome not in {"passed", bug.outcome} or trial.timed_out or trial.limit:
        return result
    excused = expecting_failure(result, f"known bug: {bug.what}")
    return excused if result.outcome == "passed" else excused.model_copy(update={"known_bug": bug.what})


def expecting_failure(result: TestResult, why: str) -> TestResult:
    """There is no fifth outcome: a known bug is `skipped`, and keeps its stack and output."""
    if result.outcome == "skipped":
        return result
    if result.outcome == "passed":
        return result.model_copy(update={"reason": f"passes, though it was expected to fail ({why})"})
    reason = f"expected failure ({why}): {result.reason}"
    return result.model_copy(update={"outcome": "skipped", "reason": reason})


def _signal_name(trial: Trial) -> str:
    return next((known.name for known in signal.Signals if known == trial.signal), f"signal {trial.signal}")
