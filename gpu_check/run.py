"""Runs planted faults and the suite on this machine's GPU, in the sandbox, and says whether each came out right."""

import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from bot.comments.verdict import describe
from bot.config.profile import Profile, load_profile
from bot.errors import ReprobotError
from bot.findings import Verdict
from bot.reports.model import Report
from bot.reports.read import read_report
from bot.repro.lab import Lab, ReproOptions
from bot.settings import Settings, load_settings
from bot.suite.runner import SuiteOptions, SuiteRunner
from bot.trials.gpu import describe_hardware, gpu_present

FAILED, CANNOT_CHECK = 1, 2
_LEAKED_BYTES = 1 << 20  # in each turn of the leak's loop
_IS_RIGHT: dict[str, Callable[[Verdict], bool]] = {
    # A stray pointer may by luck hit nothing, so the CPU is no control for this one.
    "crash": lambda verdict: verdict.claim == "crash" and all(run.signature for run in verdict.runs),
    "wrong-result": lambda verdict: verdict.only_on_gpu is True,
    "leak": lambda verdict: any(
        run.leak and run.leak.bytes_per_iteration > _LEAKED_BYTES / 2 for run in verdict.runs
    ),
}
Row = tuple[str, bool, str]


def report_of(name: str, profile: Profile) -> Report:
    title, _, body = Path(__file__).with_name(f"{profile.name}-{name}.md").read_text().partition("\n")
    return read_report(title.removeprefix("# "), body, profile)


def _has(python: Path, module: str) -> bool:
    look = f"import importlib.util; raise SystemExit(not importlib.util.find_spec({module!r}))"
    return subprocess.run([python, "-c", look], check=False).returncode == 0


def _rows(lab: Lab, profile: Profile, python: Path) -> Iterator[Row]:
    for name, is_right in _IS_RIGHT.items():
        verdict = lab.reproduce(report_of(name, profile), profile, ReproOptions(device="gpu", python=python))
        seen = [f"{run.detail or describe(run)}." for run in verdict.runs]
        yield name, verdict.verdict == "reproduced" and is_right(verdict), " ".join([*seen, *verdict.notes])
    if not profile.suite.areas:
        return
    [suite] = SuiteRunner(lab.pool, profile, SuiteOptions(device="gpu", python=python)).run()
    if suite.error:
        yield "suite", False, suite.error
    ran = [test for test in suite.tests if test.outcome != "skipped"]
    for area in dict.fromkeys(test.area for test in ran):
        tests = [test for test in ran if test.area == area]
        failed = [f"{test.id}: {test.reason}" for test in tests if test.outcome != "passed"]
        yield (
            f"suite: {area}",
            not failed,
            " ".join([f"{len(tests) - len(failed)} of {len(tests)} passed.", *failed]),
        )


def main(arguments: list[str]) -> int:
    if not gpu_present():
        print("This machine has no NVIDIA GPU, so nothing was checked.", file=sys.stderr)
        return CANNOT_CHECK
    python = shutil.which(arguments[0] if arguments else "python3")
    profiles = [
        one for one in map(load_profile, ("pytorch", "jax")) if python and _has(Path(python), one.module)
    ]
    if not (python and profiles):
        print("Name a Python that has PyTorch or JAX: script/gpu-check PYTHON.", file=sys.stderr)
        return CANNOT_CHECK
    print(describe_hardware("gpu"))
    results = []
    with Lab(load_settings(Settings).cache) as lab:
        for profile in profiles:
            for name, is_right, detail in _rows(lab, profile, Path(python).absolute()):
                print(f"{'ok' if is_right else 'FAILED':<7}{profile.title:<9}{name:<22}{detail}", flush=True)
                results.append(is_right)
    return 0 if all(results) else FAILED


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except ReprobotError as error:
        sys.exit(str(error))
