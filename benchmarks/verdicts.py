"""Judges reports on real bugs of many libraries, and counts the right, withheld and false verdicts.

    python benchmarks/verdicts.py [PREFIX]

A model wrote each report of `library_reports.jsonl`, and ran it on two releases to learn whether the later one has the
fix. A name starts with the number of its set, so `5-` takes the fifth. Exits 1 if a verdict is false.
"""

import argparse
import json
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from bot.builds.libraries import find_profile
from bot.errors import InputError
from bot.reports.read import read_report
from bot.repro.lab import Lab, ReproOptions
from bot.settings import Settings, load_settings

REPORTS = Path(__file__).with_name("library_reports.jsonl")
RIGHT = {"fixed": "fixed", "live": "reproduced"}


def outcome(lab: Lab, settings: Settings, case: dict[str, str]) -> str:
    profile = find_profile(case["library"], settings)
    report = read_report(case["title"], case["body"], profile)
    try:
        verdict = lab.reproduce(report, profile, ReproOptions((case["reported"], case["later"]), timeout=30))
    except InputError as error:  # a release with no wheel
        print(f"{case['name']}: {error}")
        return "could not tell"
    if verdict.verdict == RIGHT[case["truth"]]:
        return "right"
    print(f"{case['name']} is {case['truth']}: {verdict.reason or verdict.verdict.upper()}")
    return "could not tell" if verdict.reason else "false"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("prefix", nargs="?", default="", help="of the reports' names")
    prefix, settings = parser.parse_args().prefix, load_settings(Settings)
    every = map(json.loads, REPORTS.read_text(encoding="utf-8").splitlines())
    cases = [case for case in every if case["name"].startswith(prefix)]
    with Lab(settings.cache) as lab, ThreadPoolExecutor(3) as threads:
        outcomes = list(threads.map(partial(outcome, lab, settings), cases))
    counts = Counter(zip((case["truth"] for case in cases), outcomes, strict=True))
    for (truth, name), count in sorted(counts.items()):
        print(f"{truth:<6} {name:<15} {count}")
    sys.exit("false" in outcomes)


if __name__ == "__main__":
    main()
