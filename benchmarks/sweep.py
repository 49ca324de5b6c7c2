"""What `reprobot sweep` costs, as ratios within one run.

    python benchmarks/sweep.py [ROW...] [--issues EXPORT.jsonl]... [--crashes FOLDER]

two-releases, three-releases: wall-clock time for each crash report, against a bare `python script.py`.
no-run: the CPU time of `sweep --no-run` on 500 issues, against `reprobot triage` on the same.
scaling: the CPU time and peak memory of `sweep --no-run` on 5,000 made-up issues, against 500.

Use a quiet machine. Exits 1 if a ratio is above its target.
"""

import argparse
import itertools
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from bot.config.profile import load_profile
from bot.repro.lab import Lab
from bot.settings import Settings, load_settings
from bot.trials.pool import SessionSpec

# The project's own crashes, so they may run outside the sandbox too.
SCRIPTS = sorted((Path(__file__).resolve().parent.parent / "tests/repro/cases").glob("*.txt"))
RELEASES = ("2.17.0", "2.22.0", "2.21.0")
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


def made_up_issue(number: int) -> Issue:
    dice = random.Random(number)

    def words(count: int) -> str:
        return " ".join(dice.choices(WORDS, cum_weights=ZIPF, k=count))

    minor = dice.randint(10, 21)
    script = f"import tensorflow as tf\ntf.raw_ops.{words(1).title()}(x=[{minor}], axis=-1)"
    log = dice.choice(["Segmentation fault (core dumped)", f"ValueError: {words(6)}", words(30)])
    body = BODY.format(version=f"2.{minor}.0", prose=words(120), script=script, log=log)
    return {"number": number, "title": words(7), "body": body}


def crash_reports(count: int, folder: Path | None) -> list[Issue]:
    """Those of the folder, or the project's own, again and again until there are enough."""
    if folder:
        texts = [path.read_text()[2:].partition("\n")[::2] for path in sorted(folder.glob("*/issue.md"))]
    else:
        words = {"version": RELEASES[0], "prose": "It crashes.", "log": "Aborted (core dumped)"}
        texts = [(f"Crash in {path.stem}", BODY.format(script=path.read_text(), **words)) for path in SCRIPTS]
    chosen = itertools.islice(itertools.cycle(texts), count)
    return [{"number": at, "title": title, "body": body} for at, (title, body) in enumerate(chosen, 1)]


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
            stderr=subprocess.DEVNULL,
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        if status:
            sys.exit(f"`reprobot {words[0]}` ended with {os.waitstatus_to_exitcode(status)}.")
        output.seek(0)
        # Not the whole of each: a child's peak memory starts from its parent's.
        results = [{"repro": json.loads(line).get("repro")} for line in output]
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, results)


def sweep(issues: Sequence[Issue], *flags: str) -> Cost:
    with tempfile.TemporaryDirectory() as scratch:
        export = Path(scratch, "issues.jsonl")
        with export.open("w") as file:
            file.writelines(json.dumps(issue) + "\n" for issue in issues)
        cost = reprobot(scratch, "sweep", export, *flags)
    if len(cost.results) != len(issues):
        sys.exit(f"The sweep of {len(issues)} issues lost some.")
    return cost


def bare_seconds(releases: Iterable[str]) -> float:
    """Installs the releases, and gives the median time of the project's crashes on them."""
    profile, times = load_profile("tensorflow"), []
    with Lab(load_settings(Settings).cache) as lab:
        for release in releases:
            with lab.pool.install(SessionSpec(profile, lab.pool.find(profile, "cpu", release))) as installed:
                for script in SCRIPTS:
                    command = ["prlimit", "--core=0", str(installed.interpreter.executable), str(script)]
                    started = time.perf_counter()
                    subprocess.run(
                        command, capture_output=True, env=dict(profile.running.pinned), check=False
                    )
                    times.append(time.perf_counter() - started)
    return median(times)


def with_runs(reports: list[Issue], releases: Sequence[str], most: float) -> list[Ratio]:
    bare = bare_seconds(releases)
    cost = sweep(reports, "--versions", ",".join(releases))
    verdicts = [result["repro"]["verdict"] for result in cost.results if result["repro"]]
    print(
        f"{len(verdicts)} run in {cost.seconds:.0f} s, a bare run in {bare:.1f} s: {dict(Counter(verdicts))}"
    )
    if not {"reproduced", "fixed"} & set(verdicts):
        sys.exit("No crash was seen, so the time means nothing.")
    what = f"Each of {len(verdicts)} crash reports on {len(releases)} releases, in bare runs"
    return [Ratio(what, cost.seconds / len(verdicts) / bare, most)]


def no_run(exports: Sequence[Path]) -> list[Ratio]:
    lines = (line for export in exports for line in export.read_text().split("\n") if line.strip())
    given = [issue | {"number": at} for at, issue in enumerate(map(json.loads, lines), 1)]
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
        Ratio("The time of 5,000 issues against 500", large.cpu_seconds / small.cpu_seconds, 12),
        Ratio("Their peak memory", large.peak_mb / small.peak_mb, 1.25),
    ]


def main() -> None:
    rows = {
        "two-releases": lambda: with_runs(crash_reports(24, given.crashes), RELEASES[:2], 1.2),
        "three-releases": lambda: with_runs(crash_reports(100, given.crashes), RELEASES, 1),
        "no-run": lambda: no_run(given.issues),
        "scaling": scaling,
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("rows", nargs="*", metavar="ROW", help="all of them by default")
    parser.add_argument("--issues", type=Path, action="append", default=[], help="real issues, for no-run")
    parser.add_argument(
        "--crashes", type=Path, help="a folder of NAME/issue.md, in place of the project's own"
    )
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
