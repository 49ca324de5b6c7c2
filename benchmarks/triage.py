"""Triage's rate on real issues, and how its time grows with a report's size.

    python benchmarks/triage.py [EXPORT.jsonl]

Times are this process's CPU time, so the rate is that of one core. Exits 1 if time grows faster than size.
"""

import argparse
import json
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from bot.cli._files import issue_from_json
from bot.config.load import load_with_source
from bot.config.profile import load_profile
from bot.reports.builds import build_notes
from bot.reports.problems import diagnose
from bot.reports.read import read_report
from bot.triage.decide import triage
from bot.triage.facts import Facts, Issue

SMALL, LARGE = 8192, 65536
MOST_GROWTH = 2.0  # of the time for each character; quadratic time would give 8
NEGLIGIBLE_SECONDS = 0.01
SAMPLES = Path(__file__).resolve().parent.parent / "tests/reports/cases"

PLACES = {
    "prose": "",
    "script": "### Standalone code to reproduce the issue\n\n```shell\nRun this:\nimport tensorflow as tf\n",
    "log": "### Relevant log output\n\n```shell\n",
}
REPEATED = [
    *[
        "a",
        "a ",
        " ",
        "\n",
        "a\n",
        "1",
        "1.",
        "a.",
        "a,",
        "a/",
        "A=1 ",
        "A=",
        "(",
        "[",
        "{",
        "()",
        "'",
        '"""',
        "\\",
        "\\\n",
    ],
    *[
        "`",
        "```\n",
        "```py\ntf.f(1)\n```\n",
        "`import a; f(1)` ",
        "### Code\n",
        "**",
        "<!--",
        "<summary>",
        "> ",
        "#",
    ],
    *[
        "- OS: a\n",
        "- (",
        ">>> f(\n",
        "x = tf.f(1)\n",
        " x = 1\n",
        "x y z\n",
        "if a:\n",
        "f'{a}' ",
        "\u201c",
        "\u00e9",
    ],
    *[
        "python -c '",
        "pip install ",
        "http://",
        "tensorflow/core/a.cc ",
        "site-packages/",
        "tf 2.17 ",
        "cuda 1",
    ],
    *[
        "no segfault ",
        "Segmentation fault\n",
        "GPU not ",
        "Traceback (most recent call last):\n",
        "@a ",
        "a(1);\n",
    ],
]

Work = Callable[[str, str], object]


def seconds(work: Work, issues: Sequence[tuple[str, str]], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        for title, body in issues:
            work(title, body)
        times.append(time.process_time() - start)
    return min(times)


def real_issues(export: Path | None) -> list[tuple[str, str]]:
    if export:
        files = [issue_from_json(json.loads(line), str(export)) for line in export.open() if line.strip()]
        return [(file.title, file.body) for file in files]
    lines = [line for name in ("scripts", "diagnoses") for line in (SAMPLES / f"{name}.jsonl").open()]
    return [json.loads(line)["issue"][2:].partition("\n")[::2] for line in lines]


def growth(work: Work, start: str, repeated: str) -> tuple[float, float]:
    def timed(size: int, repeats: int) -> float:
        return seconds(work, [("It crashes", (start + repeated * size)[:size])], repeats)

    for repeats in (1, 3):  # a second look tells noise from growth
        small, large = timed(SMALL, repeats + 1), timed(LARGE, repeats)
        ratio = (large / LARGE) / (small / SMALL) if large > NEGLIGIBLE_SECONDS else 0
        if ratio <= MOST_GROWTH * 0.75:
            break
    return ratio, large


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument(
        "export", nargs="?", type=Path, help="REST issues, one a line (default: the tests' samples)"
    )
    issues = real_issues(parser.parse_args().export)
    config = load_with_source(None, "defaults", None, None).config
    profile = load_profile(config.runtime)

    def read(title: str, body: str) -> object:
        report = read_report(title, body, profile)
        return diagnose(report, profile), build_notes(report, profile)

    def whole(title: str, body: str) -> object:
        return triage(Facts(Issue(title, body)), config, profile)

    for name, work in (("whole triage", whole), ("reading alone", read)):
        print(f"{name}: {len(issues) / seconds(work, issues, 3):.0f} issues a second, over {len(issues)}")

    results = [
        (*growth(whole, start, repeated), f"{repeated!r} in the {place}")
        for place, start in PLACES.items()
        for repeated in REPEATED
    ]
    print(f"{len(results)} hostile texts. Time for each character at {LARGE:,}, against {SMALL:,}:")
    for ratio, large, name in sorted(results, reverse=True)[:5]:
        print(f"  {ratio:.2f}x  {large * 1000:.0f} ms  {name}")
    _, large, name = max(results, key=lambda result: result[1])
    print(f"slowest: {large * 1000:.0f} ms, {name}")
    sys.exit(max(results)[0] > MOST_GROWTH)


if __name__ == "__main__":
    main()
