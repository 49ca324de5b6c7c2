"""The way in: from a report to a verdict."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Self

from packaging.version import Version

from bot.callbacks import IsCancelled, Progress, ignore, never
from bot.config.load import load_config
from bot.config.profile import Profile
from bot.errors import BuildUnavailable, Cancelled, SandboxUnavailable
from bot.findings import Verdict
from bot.reports.model import Report, Script
from bot.reports.suggestions import with_suggestions
from bot.repro import snippets
from bot.repro.investigation import Investigation
from bot.repro.more_scripts import covering_all
from bot.repro.options import ReproOptions
from bot.repro.oversight import Oversight
from bot.repro.reporters_python import with_reporters_python
from bot.settings import ReproSettings, load_settings
from bot.trials.gpu import gpu_present
from bot.trials.pool import Pool

__all__ = ["Cancelled", "Lab", "ReproOptions", "SandboxUnavailable"]

_MOST_REPAIRS = 5  # that are tried on one script


def _refusal(report: Report, profile: Profile, options: ReproOptions) -> str | None:
    if report.script is None:
        return "no-script"
    if report.script.language != "python":
        if not profile.running.native.includes:
            return "unsupported-language"
        if not snippets.find_compiler():
            return "needs-compiler"
    return "needs-gpu" if options.device == "gpu" and not gpu_present() else None


def _repaired(script: Script, start: Callable[[Script, bool], Investigation], say: Progress) -> Investigation:
    """Runs the script, and while that tells nothing, repairs it and runs it again."""
    best, is_a_guess, tried = start(script, False), False, {(script.source, script.requested_packages)}
    while len(tried) <= _MOST_REPAIRS and best.first_verdict.verdict in {"cannot-run", "not-reproduced"}:
        untried = (
            one for one in best.repairs() if (one.script.source, one.script.requested_packages) not in tried
        )
        if best.first_verdict.outage or (repair := next(untried, None)) is None:
            break
        tried.add((repair.script.source, repair.script.requested_packages))
        say(f"Trying again, having {repair.script.repairs[-1]}")
        again = start(repair.script, is_a_guess or repair.kind == "guess")
        if repair.is_worth_keeping(again.first_verdict):
            best, is_a_guess = again, is_a_guess or repair.kind == "guess"
    return best


class Lab:
    """Safe to share between threads. Closing it ends the runs in progress."""

    def __init__(self, cache: Path, settings: ReproSettings | None = None, *, niceness: int = 0) -> None:
        self.pool = Pool(cache, settings or load_settings(ReproSettings), niceness)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def reproduce(
        self,
        report: Report,
        profile: Profile,
        options: ReproOptions,
        *,
        on_progress: Progress = ignore,
        on_verdict: Callable[[Verdict], None] = ignore,
        cancelled: IsCancelled = never,
        earlier: Sequence[Verdict] = (),
    ) -> Verdict:
        """`on_verdict` gets each verdict as it stands, with `pending` steps, and last the one returned.

        `earlier` are verdicts on the same script and device. The new one covers their builds too.

        Raises `InputError` for a version, Python or wheel in `options` that does not exist,
        `SandboxUnavailable`, and `Cancelled`.
        """
        reason = _refusal(report, profile, options)
        if reason or report.script is None:
            verdict = Verdict(verdict="cannot-run", reason=reason)
            on_verdict(verdict)
            return verdict
        self.pool.require_sandbox()
        self.pool.require_cache()

        def stopped() -> bool:
            return self.pool.closed.is_set() or cancelled()

        script = snippet = report.script
        is_native = script.language != "python"
        worded = report if report.claims else with_suggestions(report, load_config(None, ""), profile)
        if is_native:
            script = snippets.launcher(script, profile, options.timeout, self.pool.caps)
            options = replace(options, minimize=False, switches=False, regression_test=False)
        oversight = Oversight(on_progress, stopped, time.monotonic() + options.budget)

        def shown(verdict: Verdict) -> Verdict:
            return snippets.without_launcher(verdict, snippet) if is_native else verdict

        def investigate(found: Script, publish: Callable[[Verdict], None]) -> Investigation:
            def start(one: Script, is_a_guess: bool) -> Investigation:
                # Records are of use only for the very script that gave them, run in the same way.
                known = [
                    old
                    if found is script
                    and (old.script or script.source, *old.repairs) == (one.source, *one.repairs)
                    else old.model_copy(update={"records": None})
                    for old in earlier
                ]
                its_report = replace(worded, script=one)
                return Investigation(
                    self.pool, its_report, profile, options, known, oversight, publish, is_a_guess
                ).start()

            if is_native:
                return start(found, False)
            usual = _repaired(found, start, on_progress)
            if theirs := with_reporters_python(found, worded, usual.first_verdict):
                on_progress(f"Trying again, having {theirs.repairs[-1]}")
                again = _repaired(theirs, start, on_progress)
                if not again.first_verdict.spoiled_by:
                    return again
            return usual

        if report.statement:  # which is about this script
            script = replace(script, others=())
        verdict = shown(
            covering_all(script, investigate, lambda one: on_verdict(shown(one)), oversight.in_time)
        )
        on_verdict(verdict)
        return verdict

    def keep_spare(self, profile: Profile) -> threading.Thread:
        """Readies a sandbox on the latest release, in the thread returned. Once used, it is replaced."""
        return self.pool.keep_spare(profile)

    def newest_builds(self, profile: Profile) -> tuple[str, ...]:
        """The versions of the latest release and nightly, and of a release candidate if there is one.

        Raises `BuildUnavailable` if the index is down.
        """
        versions = []
        for word in ("latest", "nightly"):
            try:
                versions.append(self.pool.find(profile, "cpu", word, refresh=True).version)
            except BuildUnavailable as error:
                if error.reason != "no-such-version":
                    raise
        candidate = self.pool.index(profile, "cpu").candidate()
        return tuple(dict.fromkeys([*versions, *([candidate.version] if candidate else [])]))

    def holds_main_of(self, profile: Profile, version: str) -> datetime | None:
        """A time up to which that build surely has all that was merged, if one is known."""
        number, lag = Version(version), timedelta(days=profile.running.history.nightly_lag_days)
        if number.is_devrelease:
            with suppress(ValueError):
                if len(str(number.dev)) == 8:  # or `dev202511` would be the first of January
                    return datetime.strptime(f"{number.dev} Z", "%Y%m%d %z") - lag
            return (uploaded := self.pool.find(profile, "cpu", version).uploaded) and uploaded - lag
        # A release is branched weeks before it is published, but not before the series ahead of it came out.
        own = number.release if profile.running.packages.bisect_patches else number.release[:2]
        earlier = [
            one for one in self.pool.index(profile, "cpu").series() if Version(one.version).release < own
        ]
        return earlier[-1].uploaded if earlier else None

    def close(self) -> None:
        self.pool.close()
