"""The time and memory of training on 10,000 issues, and triage's rate with that model.

    python benchmarks/learning.py [--issues N] [EXPORT.jsonl]

The history is made of real reports, each with words of its own from a large vocabulary, under 200 labels in
three families and 40 owners. Times are CPU time. Release 0.1.0, from the git history, triages the same reports.
Exits 1 if a target is missed.
"""

import argparse
import json
import random
import resource
import string
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from itertools import accumulate
from pathlib import Path

from triage import real_issues, seconds

from bot.config.load import load_config
from bot.config.profile import load_profile
from bot.learning.model import Model
from bot.triage.decide import triage
from bot.triage.facts import Facts, Issue, Repository
from bot.triage.history import PastIssue, learn

MOST_MEGABYTES = 1000
MOST_TRAINING = 2.5  # times as long as triaging the same issues
MOST_SLOWDOWN = 1.5  # of triage, with a model
LEAST_RATE = 200  # issues a CPU second, with a model; or else:
LEAST_SHARE = 0.85  # of the rate of release 0.1.0, which had none
FIRST_RELEASE = "7da298d"
ITS_RATE = """
import json, sys
from benchmarks.triage import Facts, Issue, load_profile, load_with_source, seconds, triage
reports, config = json.load(sys.stdin), load_with_source(None, "defaults", None, None).config
profile = load_profile(config.runtime)
print(len(reports) / seconds(lambda *text: triage(Facts(Issue(*text)), config, profile), reports, 5))
"""
FAMILIES = {"module": 150, "type": 10, "topic": 40}
OWNERS = 40


def made_up(reports: Sequence[tuple[str, str]], count: int) -> Iterator[PastIssue]:
    chance = random.Random(0)
    words = ["".join(chance.choices(string.ascii_lowercase, k=7)) for _ in range(50_000)]
    zipf = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    for number in range(count):
        title, body = reports[number % len(reports)]
        chosen = {family: chance.randrange(size) for family, size in FAMILIES.items()}
        if number % 3:
            del chosen["topic"]
        telling = [words[-1 - 200 * place - index] for place, index in enumerate(chosen.values())]
        own = " ".join(telling + chance.choices(words, cum_weights=zipf, k=80))
        labels = tuple(f"{family}: {words[index]}" for family, index in chosen.items())
        owner = f"person{chosen['module'] % OWNERS}"
        yield PastIssue(
            Issue(f"{title} {telling[0]}", f"{own}\n\n{body}", number, labels=labels, assignees=(owner,))
        )


def rate_of_the_first_release(reports: Sequence[tuple[str, str]]) -> float:
    archive = subprocess.check_output(["git", "archive", FIRST_RELEASE], cwd=Path(__file__).parent.parent)
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
        command = [sys.executable, "-c", ITS_RATE]
        return float(subprocess.check_output(command, input=json.dumps(reports), cwd=folder, text=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument(
        "export", nargs="?", type=Path, help="REST issues, one a line (default: the tests' samples)"
    )
    parser.add_argument("--issues", type=int, default=10_000)
    options = parser.parse_args()
    config = load_config(None, "defaults")
    profile = load_profile(config.runtime)
    reports = real_issues(options.export)
    past = list(made_up(reports, options.issues))

    start = time.process_time()
    learned = learn(past, Repository(), config, profile)
    training = time.process_time() - start
    if learned is None:
        sys.exit("That is too few issues to learn from.")
    stored = learned.to_bytes()
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
    print(f"training on {len(past):,}: {training:.0f} s, and {megabytes:.0f} MB at most")
    print(f"the model takes {len(stored) / 1e6:.0f} MB")

    def rate(model: Model | None) -> float:
        def work(title: str, body: str) -> object:
            return triage(Facts(Issue(title, body), model=model), config, profile)

        return len(reports) / seconds(work, reports, 5)

    without, with_model = rate(None), rate(Model.from_bytes(stored))
    slowdown, cost = without / with_model, training * without / len(past)
    print(
        f"triage: {without:.0f} issues a second without a model, {with_model:.0f} with it ({slowdown:.2f}x the time)"
    )
    print(f"training takes {cost:.1f}x as long as triaging as many issues")
    share = with_model / rate_of_the_first_release(reports)
    print(f"with the model, triage has {share:.2f} of the rate of release 0.1.0")
    is_slow = slowdown > MOST_SLOWDOWN or (with_model < LEAST_RATE and share < LEAST_SHARE)
    sys.exit(megabytes > MOST_MEGABYTES or is_slow or cost > MOST_TRAINING)


if __name__ == "__main__":
    main()
