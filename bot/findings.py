"""What running a report showed. Every string that came out of a sandbox is untrusted text."""

import re
from typing import Literal

from pydantic import BaseModel, ConfigDict, JsonValue, computed_field

from bot.config.values import Claim

Device = Literal["cpu", "gpu"]
Outcome = Literal["ok", "exception", "segfault", "abort", "fpe", "signal", "timeout", "oom", "leak", "error"]
VerdictName = Literal["reproduced", "fixed", "not-reproduced", "cannot-run"]
FixedIn = Literal["release", "nightly", "own"]  # a release candidate counts as a nightly
Reason = Literal[
    "unchanged", "output-changed", "no-anchor", "more-to-check", "too-few-trials", "nothing-to-check",
    "other-error", "earlier-error", "call-not-reached", "never-called", "not-the-runtime", "leak-not-measured",
    "no-script", "unsupported-language", "script-error", "missing-api", "compile-error", "gpu-unused",
    "needs-file", "needs-network", "needs-package", "needs-gpu", "needs-compiler", "needs-platform",
    "needs-debug-build", "other-python", "other-gpu", "one-seed", "never-used", "time-limit", "memory-limit",
    "process-limit", "disk-limit", "no-such-version", "no-python", "install-failed", "broken-environment",
    "sandbox-lost",
]  # fmt: skip

CRASHES: frozenset[Outcome] = frozenset({"segfault", "abort", "fpe", "signal"})
OUR_FAULTS = frozenset({"install-failed", "no-python", "broken-environment", "sandbox-lost"})
# The script ran, and what is missing is only the knowledge of what it should do.
DECIDED_BY_A_STATEMENT = frozenset(
    {
        "unchanged",
        "output-changed",
        "no-anchor",
        "nothing-to-check",
        "other-error",
        "earlier-error",
        "more-to-check",
    }
)


class Finding(BaseModel):
    model_config = ConfigDict(frozen=True)


class Frame(Finding):
    function: str
    library: str | None = None
    file: str | None = None


class Leak(Finding):
    bytes_per_iteration: float
    samples: list[tuple[int, int]] = []  # (iteration, heap bytes)


class Run(Finding):
    """One script on one build and device."""

    version: str
    device: Device = "cpu"
    outcome: Outcome
    hits: int = 1  # how many trials had this outcome
    attempts: int = 1  # how many trials were made
    exception: str | None = None
    output: str = ""
    signature: str | None = None  # the same text for the same failure
    frames: list[Frame] = []  # the native stack of a crash
    source_path: str | None = None  # the file of the frame that names the crash, or of one just below
    build: str | None = None  # the package and its exact version
    failed: bool = False  # the runtime failed, as a verdict counts it
    fault_address: int | None = None
    leak: Leak | None = None
    reason: str | None = None  # why this run could not be judged
    detail: str | None = None  # what an installer or the control said about it
    python: str | None = None
    nightly: bool = False
    own: bool = False  # a maintainer's build, and not a release
    settings: dict[str, str] = {}  # pinned variables that can decide a crash, as the script left them
    failed_check: str | None = None  # the runtime's last words
    swallowed: str | None = None  # an exception that the script's own `try` caught
    python_line: int | None = None  # where in the script it failed or raised
    python_code: str | None = None  # the script's text at `python_line`
    memory_corruption: bool = False
    heap_flat: bool = False  # a loop was measured, and does not leak
    claim: Claim | None = None  # the one that it shows, if it failed
    evidence: str | None = None  # what decided a judged run, in our own words that follow "the script"
    variant: str | None = None  # how it was run otherwise than the others, in our own words

    @property
    def passed(self) -> bool:
        """It was judged, and does not fail."""
        return not (self.failed or self.reason)

    @property
    def is_release(self) -> bool:
        """Users get it from a plain install, which passes over nightlies and release candidates."""
        return not (self.nightly or self.own or re.search(r"\d(a|b|rc)\d", self.version))


class Change(Finding):
    """Two builds that were both run, of which one fails and the other does not."""

    before: str
    after: str
    adjacent: bool = True  # no release series lies between them
    commits: str | None = None  # the address of a comparison of the two builds' commits
    narrowed: tuple[str, str] | None = None  # a shorter range, where nightlies were run; `commits` is of this


class Difference(Finding):
    """The first statement at which one build does otherwise than another. Its texts are untrusted."""

    line: int | None = None
    code: str | None = None
    before: str  # a version
    after: str
    was: str  # what the statement showed on `before`
    now: str
    later: str | None = None  # if `now` is empty: what only `after` went on to show


class RegressionTest(Finding):
    """A test that was seen to fail on a bad build. Its script and expectations are untrusted text."""

    case: dict[str, JsonValue]  # the constants of the test file
    fails_on: str  # the build, in our own words
    passes_on: str | None = None  # a build or a switch; None where no good one is known yet


CONFIRMING = "confirming"  # a pending step


class Verdict(Finding):
    verdict: VerdictName
    reason: str | None = None  # why it could not be judged
    runs: list[Run] = []  # oldest version first
    minimized: str | None = None  # a shorter script that fails in the same way
    hardware: str | None = None  # the machine that ran it
    repairs: list[str] = []  # what was changed in the script
    memory_corruption: bool = False  # a run showed signs of it, so the details are not posted
    introduced: Change | None = None  # where bisecting found the fault to begin
    fixed: Change | None = None  # where bisecting found it to end
    notes: list[str] = []  # our own words on what was left out, safe to post as they are
    pending: list[str] = []  # steps still to come; the verdict may change until there are none
    claim: Claim | None = None  # what the verdict is about
    evidence: str | None = None  # one sentence of our own on what decided it
    switch: str | None = None  # the id of the narrowest switch that cures the failure
    switch_title: str | None = None  # what people call that part
    switch_path: str | None = None  # where that part lies in the repository
    regression: bool = False  # an older release was seen to pass
    quoted_output: str | None = None  # the reporter's, where the runs' output was compared with it
    came_back: bool = False  # the watch found it failing, after a verdict of `fixed`
    outlived_closing: bool = (
        False  # it fails on a build that was made after its issue was closed as completed
    )
    test: RegressionTest | None = None
    outage: str | None = None  # how the index or the machine kept a build from running; never posted
    # Whether a person stated when the fault is gone, or it was read from the report.
    claim_source: Literal["stated", "report"] = "report"
    anchor: str | None = None  # the version whose run says what the fault is
    observed: str | None = None  # what the anchor showed of the fault
    wished: str | None = None  # what the report asks for in its place, or the statement
    # For `/expect`, that would decide it; they quote the report and its runs.
    likely_statements: list[str] = []
    difference: Difference | None = None
    changed: Change | None = None  # where the behaviour changed, if that is no proven fix
    script: str | None = None  # the one that was judged, unless it is the report's first, as typed
    dependency: str | None = None  # the package whose version decides the fault
    only_on_gpu: bool | None = None  # the same build passes on a CPU; None unless that could be judged
    records: str | None = None  # of all trials, packed, so that they can be judged again; never shown

    @property
    def has_all_trials(self) -> bool:
        """Whether every build has been run, and the outcome confirmed. Further steps may still be pending."""
        return CONFIRMING not in self.pending

    @property
    def newest_failure(self) -> Run | None:
        return next((run for run in reversed(self.runs) if run.failed), None)

    @property
    def fixing_run(self) -> Run | None:
        """The build to name as having the fix: the first release that passes, or else the first build."""
        failure = self.newest_failure
        if self.verdict != "fixed" or failure is None:
            return None
        passing = [run for run in self.runs[self.runs.index(failure) :] if run.passed]
        return min(passing, key=lambda run: not run.is_release, default=None)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def fixed_in(self) -> FixedIn | None:
        """Whether users can have the fix yet. None unless the verdict is `fixed`."""
        if (run := self.fixing_run) is None:
            return None
        return "release" if run.is_release else "own" if run.own else "nightly"

    @computed_field  # type: ignore[prop-decorator]
    @property
    def regressed_in(self) -> str | None:
        """The first version seen to fail after one that passes, or "nightly". None unless it is a regression."""
        failure = self.newest_failure
        older = self.runs[: self.runs.index(failure) + 1] if failure else []
        passed = max((at for at, run in enumerate(older) if run.passed), default=None)
        if passed is None or not self.regression:
            return None
        first = next(run for run in older[passed:] if run.failed)
        return "nightly" if first.nightly else first.version

    @property
    def spoiled_by(self) -> str | None:
        """A fault of the machine's, without which the verdict might be another."""
        deciding = self.runs[-1:] if self.newest_failure else self.runs
        return next(filter(OUR_FAULTS.__contains__, [self.reason, *(run.reason for run in deciding)]), None)


class TestResult(Finding):
    __test__ = False  # for pytest, which would collect it by its name

    id: str
    area: str
    device: Device
    outcome: Literal["passed", "failed", "crashed", "skipped"]
    reason: str | None = None
    output: str = ""
    frames: list[Frame] = []
    seconds: float = 0
    known_bug: str | None = None  # what excuses its failure


class SuiteRun(Finding):
    """Areas of the runtime's test suite on one build and device."""

    version: str
    device: Device = "cpu"
    tests: list[TestResult] = []
    build: str | None = None
    hardware: str | None = None
    error: str | None = None  # why the suite could not run at all; it may name the operator's folders
    reason: str | None = None  # the kind of that error
    outage: bool = False  # the index or the machine is at fault, and not the build
    notes: list[str] = []  # as a Verdict's
