"""What `reprobot sweep` costs, as ratios within one run.

    python benchmarks/sweep.py [ROW...] [--issues EXPORT.jsonl]...

backlog: the time for each TensorFlow script on three installed releases, against a bare import; how busy the
    cores are meanwhile; and how far off the estimate of the time left is, once a fifth is done. The first
    run also installs the packages that the scripts import, so take the second.
no-run: the CPU time of `sweep --no-run` on 500 issues, against `reprobot triage` on the same.
scaling: the CPU time and peak memory of `sweep --no-run` on 5,000 made-up issues, against 500.

Use a quiet machine. Exits 1 if a ratio misses its target.
"""

import argparse
import itertools
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from statistics import mean, median
from typing import Any, NamedTuple

import psutil

from bot.config.profile import load_profile
from bot.repro.lab import Lab
from bot.settings import Settings, load_settings
from bot.trials.pool import SessionSpec

RESTATED_REPORTS = Path(__file__).with_name("reports.jsonl")
RELEASES = ("2.17.0", "2.21.0", "2.22.0")
ESTIMATE = re.compile(r"Running: ([\d,]+) of ([\d,]+), about ([\d.]+) (s|min|h) left")
SECONDS = {"s": 1, "min": 60, "h": 3600}
SYLLABLES = ["ba", "ko", "ri", "tu", "men", "sal", "vor", "dix", "lu", "pra", "gon", "fe"]
WORDS = ["".join(parts) for parts in itertools.product(SYLLABLES, repeat=4)]
ZIPF = list(itertools.accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
BODY = """### Issue type

Bug

### TensorFlow version

{version}

### Current behavior?

{prose}

### Standalone code to reproduce the issue

```shell
{script}
```

### Relevant log output

```shell
{log}
```
"""


Issue = dict[str, Any]


class Ratio(NamedTuple):
    what: str
    value: float
    most: float


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mb: float
    results: list[dict[str, Any]]
    said: list[tuple[float, str]]  # each line of progress, with the seconds that had passed


def made_up_issue(number: int) -> Issue:
    dice = random.Random(number)

    def words(count: int) -> str:
        return " ".join(dice.choices(WORDS, cum_weights=ZIPF, k=count))

    minor = dice.randint(10, 21)
    script = f"import tensorflow as tf\ntf.raw_ops.{words(1).title()}(x=[{minor}], axis=-1)"
    log = dice.choice(["Segmentation fault (core dumped)", f"ValueError: {words(6)}", words(30)])
    body = BODY.format(version=f"2.{minor}.0", prose=words(120), script=script, log=log)
    return {"number": number, "title": words(7), "body": body}


def read_issues(exports: Sequence[Path]) -> list[Issue]:
    lines = (line for export in exports for line in export.read_text().split("\n") if line.strip())
    return [issue | {"number": at} for at, issue in enumerate(map(json.loads, lines), 1)]


def reprobot(scratch: str, *words: str | Path) -> Cost:
    """With a database of its own, and the usual cache."""
    variables = {name: value for name, value in os.environ.items() if name != "REPROBOT_DATABASE_URL"}
    started = time.perf_counter()
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(
            [sys.executable, "-m", "bot", *words, "--json"],
            env=variables | {"REPROBOT_HOME": scratch},
            cwd=scratch,
            stdout=output,
            stderr=subprocess.PIPE,
            text=True,
        )
        said = [(time.perf_counter() - started, line) for line in process.stderr or ()]
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        if status:
            sys.exit(f"`reprobot {words[0]}` ended with {os.waitstatus_to_exitcode(status)}.")
        output.seek(0)
        # Not the whole of each: a child's peak memory starts from its parent's.
        results = [{"repro": json.loads(line).get("repro")} for line in output]
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, results, said)


def sweep(issues: Sequence[Issue], *flags: str) -> Cost:
    with tempfile.TemporaryDirectory() as scratch:
        export = Path(scratch, "issues.jsonl")
        with export.open("w") as file:
            file.writelines(json.dumps(issue) + "\n" for issue in issues)
        cost = reprobot(scratch, "sweep", export, *flags)
    if len(cost.results) != len(issues):
        sys.exit(f"The sweep of {len(issues)} issues lost some.")
    return cost


def bare_import_seconds(release: str) -> float:
    """Installs the release, and gives the median time of importing it."""
    profile, times = load_profile("tensorflow"), []
    with (
        Lab(load_settings(Settings).cache) as lab,
        lab.pool.open(SessionSpec(profile, lab.pool.find(profile, "cpu", release))) as session,
    ):
        session.start()
        for _ in range(3):
            started = time.perf_counter()
            command = [str(session.installed.interpreter.executable), "-c", "import tensorflow"]
            subprocess.run(command, capture_output=True, env=dict(profile.running.pinned), check=True)
            times.append(time.perf_counter() - started)
    return median(times)


def error_of_the_estimate(cost: Cost) -> float:
    """The factor by which the first estimate after a fifth of the runs was too long, or too short."""
    for passed, line in cost.said:
        if found := ESTIMATE.search(line):
            done, total, amount = (float(number.replace(",", "")) for number in found.groups()[:3])
            if done >= total / 5:
                ratio = amount * SECONDS[found[4]] / (cost.seconds - passed)
                return max(ratio, 1 / ratio)
    sys.exit("The sweep gave no estimate.")


def backlog(exports: Sequence[Path]) -> list[Ratio]:
    bare = mean(map(bare_import_seconds, RELEASES))
    psutil.cpu_percent()
    cost = sweep(
        read_issues(exports or [RESTATED_REPORTS]), "--versions", ",".join(RELEASES), "--timeout", "30"
    )
    idle = 1 - psutil.cpu_percent() / 100
    verdicts = [result["repro"]["verdict"] for result in cost.results if result["repro"]]
    print(f"{len(verdicts)} in {cost.seconds:.0f} s, an import in {bare:.1f} s: {dict(Counter(verdicts))}")
    if "reproduced" not in verdicts:
        sys.exit("No fault was seen, so the time means nothing.")
    return [
        Ratio("Each script on three releases, in bare imports", cost.seconds / len(verdicts) / bare, 0.8),
        Ratio("The share of the cores that is idle", idle, 0.1),
        Ratio("The error of the estimate", error_of_the_estimate(cost), 1.5),
    ]


def no_run(exports: Sequence[Path]) -> list[Ratio]:
    given = read_issues(exports)
    issues = given[:500] or [made_up_issue(at) for at in range(1, 501)]
    with tempfile.TemporaryDirectory() as scratch:
        files = [Path(scratch, f"{issue['number']}.json") for issue in issues]
        for file, issue in zip(files, issues, strict=True):
            file.write_text(json.dumps(issue))
        triaged = reprobot(scratch, "triage", *files).cpu_seconds
    swept = sweep(issues, "--no-run").cpu_seconds
    print(f"triage: {triaged:.1f} s, sweep --no-run: {swept:.1f} s")
    what = f"--no-run against triage, on {len(issues)} {'real' if given else 'made-up'} issues"
    return [Ratio(what, swept / triaged, 4)]


def scaling() -> list[Ratio]:
    small, large = (
        sweep([made_up_issue(at) for at in range(1, count + 1)], "--no-run") for count in (500, 5000)
    )
    for cost in (small, large):
        print(f"{len(cost.results):,} issues: {cost.cpu_seconds:.1f} s, {cost.peak_mb:.0f} MB")
    return [
        Ratio("The time of 5,000 issues against 500", large.cpu_seconds / small.cpu_seconds, 11),
        Ratio("Their peak memory", large.peak_mb / small.peak_mb, 2),
    ]


def main() -> None:
    rows = {
        "backlog": lambda: backlog(given.issues),
        "no-run": lambda: no_run(given.issues),
        "scaling": scaling,
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("rows", nargs="*", metavar="ROW", help="all of them by default")
    parser.add_argument("--issues", type=Path, action="append", default=[], help="real issues")
    given: argparse.Namespace = parser.parse_args()
    if unknown := set(given.rows) - set(rows):
        parser.error(f"there is no row {min(unknown)!r}; choose from {', '.join(rows)}")
    missed = False
    for row in given.rows or rows:
        for ratio in rows[row]():
            print(f"{ratio.what}: {ratio.value:.2f} (at most {ratio.most})", flush=True)
            missed |= ratio.value > ratio.most
    sys.exit(missed)


if __name__ == "__main__":
    main()
