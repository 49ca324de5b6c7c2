"""What reproducing costs, as ratios to a bare `python script.py` on the same installed release.

    python benchmarks/repro.py

Times are wall-clock medians, so use a quiet machine. Exits 1 if a ratio is above its target.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from bot.config.profile import load_profile
from bot.reports.read import report_from_script
from bot.repro.lab import Lab, ReproOptions
from bot.settings import Settings, load_settings
from bot.trials.pool import SessionSpec

# 33 lines that abort on every release. It is the project's own, so it may run outside the sandbox.
SCRIPT = Path(__file__).resolve().parent.parent / "tests/repro/cases/sparseadadelta-dtype-mismatch.txt"
TARGETS = {
    "One more trial": 1 / 15,
    "First outcome, from a warm process": 1 / 4,
    "A whole `reprobot repro` on one release": 1.5,
    "The same, with minimising 33 lines": 10,
}


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def command_line(script: Path, version: str, *flags: str) -> None:
    command = [sys.executable, "-m", "bot", "repro", str(script), "--versions", version, "--json", *flags]
    # Reprobot is byte-compiled too, as an installed one is.
    variables = os.environ | {
        "PYTHONDONTWRITEBYTECODE": "",
        "PYTHONPYCACHEPREFIX": str(script.parent / "pyc"),
    }
    result = json.loads(subprocess.run(command, capture_output=True, check=True, env=variables).stdout)
    assert result["verdict"] == "reproduced", result
    assert result["runs"][0]["frames"] and result["runs"][0]["attempts"] > 1, result
    assert bool(result["minimized"]) == bool(flags), result


def measure_round(lab: Lab, script: Path) -> list[float]:
    """The bare time, then one for each target."""
    profile, source = load_profile("tensorflow"), script.read_text()
    build = lab.pool.find(profile, "cpu", "latest")
    with lab.pool.open(SessionSpec(profile, build)) as session:
        session.start()  # so that the import does not compete with the bare run
        python = session.installed.interpreter.executable

        def bare() -> None:
            command = ["prlimit", "--core=0", python, script]
            done = subprocess.run(command, capture_output=True, env=dict(profile.running.pinned), check=False)
            assert done.returncode < 0, done.stderr

        times = [
            seconds(bare),
            median(seconds(lambda: session.trial(source, 60, trace=True)) for _ in range(9)),
        ]
    times += [
        seconds(lambda f=flags: command_line(script, build.version, *f)) for flags in ((), ("--minimize",))
    ]
    lab.keep_spare(profile).join()
    told, started = [], time.perf_counter()
    report, options = report_from_script(source, profile, script.name), ReproOptions(versions=("latest",))
    lab.reproduce(report, profile, options, on_verdict=lambda _: told.append(time.perf_counter()))
    return [*times[:2], told[0] - started, *times[2:]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    rounds = []
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "script.py")
        script.write_text(SCRIPT.read_text())
        command_line(script, "latest")  # installs the release and indexes its symbols
        for _ in range(parser.parse_args().rounds):
            with Lab(load_settings(Settings).cache) as lab:
                rounds.append(measure_round(lab, script))
    bare, *times = map(median, zip(*rounds, strict=True))
    print(f"{'A bare `python script.py`':<42}{bare:7.2f} s")
    for (work, target), taken in zip(TARGETS.items(), times, strict=True):
        print(f"{work:<42}{taken:7.2f} s  ratio {taken / bare:6.3f}  at most {target:.3g}")
    sys.exit(any(taken / bare > target for taken, target in zip(times, TARGETS.values(), strict=True)))


if __name__ == "__main__":
    main()
