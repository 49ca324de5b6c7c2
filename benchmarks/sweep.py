"""How the time of `reprobot sweep --no-run` grows with the backlog.

    python benchmarks/sweep.py [ISSUES]

Sweeps so many made-up issues (200 by default), and then ten times as many. Times are the command's CPU time.
Exits 1 if the larger takes more than 15 times as long, with or without the time that starting takes.
"""

import argparse
import itertools
import json
import os
import random
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

MOST_GROWTH = 15
SYLLABLES = ["ba", "ko", "ri", "tu", "men", "sal", "vor", "dix", "lu", "pra", "gon", "fe"]
WORDS = ["".join(parts) for parts in itertools.product(SYLLABLES, repeat=4)]
ZIPF = list(itertools.accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
BODY = """### Issue type

Bug

### TensorFlow version

2.{minor}.0

### Current behavior?

{prose}

### Standalone code to reproduce the issue

```shell
import tensorflow as tf
tf.raw_ops.{name}(x=[{minor}], axis=-1)
```

### Relevant log output

```shell
{log}
```
"""


def made_up_issue(number: int) -> dict[str, object]:
    dice = random.Random(number)

    def words(count: int) -> str:
        return " ".join(dice.choices(WORDS, cum_weights=ZIPF, k=count))

    log = dice.choice(["Segmentation fault (core dumped)", f"ValueError: {words(6)}", words(30)])
    body = BODY.format(minor=dice.randint(10, 21), prose=words(120), name=words(1).title(), log=log)
    return {"number": number, "title": words(7), "body": body}


def seconds_to_sweep(count: int) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        export = Path(scratch, "issues.jsonl")
        export.write_text("".join(json.dumps(made_up_issue(at)) + "\n" for at in range(1, count + 1)))
        settings = {name: value for name, value in os.environ.items() if not name.startswith("REPROBOT_")}
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        done = subprocess.run(
            [sys.executable, "-m", "bot", "sweep", export, "--no-run", "--json"],
            env=settings | {"REPROBOT_HOME": scratch},
            cwd=scratch,
            capture_output=True,
            check=True,
        )
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.stdout.count(b"\n") != count:
        sys.exit(f"The sweep of {count} issues lost some.")
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("issues", type=int, nargs="?", default=200)
    count = parser.parse_args().issues
    start, small, large = map(seconds_to_sweep, (2, count, 10 * count))
    print(f"starting: {start:.1f} s")
    for issues, seconds in ((count, small), (10 * count, large)):
        print(f"{issues:,} issues: {seconds:.1f} s, {(seconds - start) / issues * 1000:.0f} ms an issue")
    growth, net_growth = large / small, (large - start) / (small - start)
    print(f"ten times the issues take {growth:.1f} times as long, or {net_growth:.1f} without starting")
    sys.exit(max(growth, net_growth) > MOST_GROWTH)


if __name__ == "__main__":
    main()
