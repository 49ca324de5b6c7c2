"""From what each build did to a verdict. It never claims more than was seen."""

from dataclasses import dataclass

from bot.findings import OUR_FAULTS, Run, VerdictName
from bot.reports.claims.model import Claims
from bot.repro.checks.choosing import Checks
from bot.repro.checks.leak import HEAP_FLAT
from bot.repro.observing import Observation

_HOPELESS = frozenset({"script-error", "missing-api", "never-called", "not-the-runtime"})  # on any machine
# The build got to the call or its arguments, so an older failure is not its last word.
_GOT_THERE = frozenset({"output-changed", "other-error", "nothing-to-check", "not-the-runtime"})


@dataclass(frozen=True)
class Judge:
    checks: Checks
    claims: Claims

    def runs(self, observations: list[Observation]) -> list[Run]:
        """Rules on each run that does not fail, against the nearest failure before it, or else after. Oldest first."""
        runs = []
        for at, seen in enumerate(observations):
            run = seen.run
            if seen.sample and not seen.failure:
                others = (*reversed(observations[:at]), *observations[at:])
                ruling = self.checks.rule(
                    seen.sample, next(filter(None, (other.failure for other in others)), None)
                )
                flat = ruling.evidence == HEAP_FLAT
                run = run.model_copy(
                    update={"reason": ruling.reason, "evidence": ruling.evidence, "heap_flat": flat}
                )
            runs.append(run)
        return runs

    def verdict(self, runs: list[Run]) -> tuple[VerdictName, str | None]:
        # A nightly that we could not set up says nothing for or against the releases.
        usable = [
            run for run in runs if not (run.nightly and run.reason in {*OUR_FAULTS, "needs-package"})
        ] or runs
        newest, judged = usable[-1], [run for run in usable if not run.reason]
        if newest.failed:
            return "reproduced", None
        if any(run.failed for run in judged):
            if not newest.reason:
                return "fixed", None
            got_there = any(run.reason in _GOT_THERE for run in usable[usable.index(judged[-1]) :])
            if newest.reason == "leak-not-measured":  # it ran, and may well have stopped leaking
                return "cannot-run", newest.reason
            if got_there and judged[-1].failed:
                return "cannot-run", "output-changed"
            if (
                judged[-1].failed and not newest.own
            ):  # of one's own build, the question is "does my fix work?"
                return "reproduced", None
            return "cannot-run", newest.reason
        reason = self._why_no_all_clear(usable)
        return ("cannot-run", reason) if reason else ("not-reproduced", None)

    def _why_no_all_clear(self, runs: list[Run]) -> str | None:
        reasons = [run.reason for run in reversed(runs) if run.reason]
        lacks = [reason for reason in reasons if reason.startswith("needs-")]
        ran = [run for run in runs if run.outcome != "error"]
        need = self.claims.needs
        if need == "gpu" and ran and ran[-1].device == "gpu":
            need = None
        could_run = any(not run.reason for run in ran) or (
            not lacks and any(r.reason not in _HOPELESS for r in ran)
        )
        if need and could_run and (self.claims.needs_for_certain or not runs[-1].reason):
            return f"needs-{need}"
        if runs[-1].reason:
            return next(iter([*lacks, *(run.reason for run in reversed(ran) if run.reason), *reasons]))
        # An older build that met one of our caps, or died some other way, may have been showing the fault.
        doubts = {"output-changed", "gpu-unused"}
        unexplained = (run for run in ran if run.outcome not in {"ok", "exception"} or run.reason in doubts)
        return next((run.reason for run in unexplained if run.reason), None)
