"""What the whole CPU suite costs, as a ratio to a bare import of the same installed release.

    python benchmarks/suite.py [--version V]

Times are wall-clock, so use a quiet machine. Exits 1 if the ratio is above its target, or a test fails.
"""

import argparse
import json
import subprocess
import sys
import time
from collections import Counter
from statistics import median

from bot.config.profile import load_profile
from bot.repro.lab import Lab
from bot.settings import Settings, load_settings
from bot.trials.gpu import describe_hardware
from bot.trials.pool import SessionSpec

TARGET = 25
IMPORTS = 2  # before the suite and again after it, so that a change in the machine's load shows in both


def timed(*command: object) -> tuple[float, subprocess.CompletedProcess[bytes]]:
    started = time.perf_counter()
    done = subprocess.run([*map(str, command)], capture_output=True, check=False)
    return time.perf_counter() - started, done


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--version", default="latest")
    profile = load_profile("tensorflow")
    with Lab(load_settings(Settings).cache) as lab:
        build = lab.pool.find(profile, "cpu", parser.parse_args().version)
        with lab.pool.install(SessionSpec(profile, build)) as installed:
            bare = (installed.interpreter.executable, "-c", f"import {profile.module}")
            timed(*bare)[1].check_returncode()  # also warms the disk's cache
            imports = [timed(*bare)[0] for _ in range(IMPORTS)]
            seconds, done = timed(sys.executable, "-m", "bot", "suite", "--json", "--version", build.version)
            imports += [timed(*bare)[0] for _ in range(IMPORTS)]
    counts = Counter(json.loads(line)["outcome"] for line in done.stdout.splitlines())
    ratio = seconds / median(imports)
    print(f"{installed.build} on {describe_hardware()}")
    print(f"A bare import: {median(imports):.1f} s")
    print(f"The suite: {seconds:.1f} s ({', '.join(f'{count} {name}' for name, count in counts.items())})")
    print(f"Ratio: {ratio:.1f} (target: at most {TARGET})")
    return int(ratio > TARGET or done.returncode != 0)


if __name__ == "__main__":
    sys.exit(main())
