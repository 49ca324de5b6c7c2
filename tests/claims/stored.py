"""The reports of `reports.yml`, and the Records that their scripts gave on each release of `tinycalc.py`."""

import json
from functools import cache
from pathlib import Path

import yaml

from bot.claims.account import account
from bot.claims.reading import Reading
from bot.claims.record import Record
from bot.claims.seen import Seen
from bot.claims.verdict import Tried, judge
from bot.config.load import load_config
from bot.config.profile import Profile
from bot.findings import Run
from bot.reports.read import read_report
from bot.reports.suggestions import with_suggestions

HERE = Path(__file__).parent
RECORDS = HERE / "records.jsonl"
REPORTS = yaml.safe_load((HERE / "reports.yml").read_text())
RELEASES = ("0.9", "1.0", "1.1", "1.5", "2.0")
CONFIG = load_config(None, "")
PROFILE = Profile(
    name="tinycalc", title="tinycalc", module="tinycalc", running={"packages": {"cpu": ["tinycalc"]}}
)


def report_of(title, body):
    return with_suggestions(
        read_report(title, f"{body}\n\nVersion: tinycalc 1.0\n", PROFILE), CONFIG, PROFILE
    )


@cache
def stored_records():
    return {row["script"]: row["releases"] for row in map(json.loads, RECORDS.read_text().splitlines())}


def judged(report, releases):
    """A build `2.0+1.0` is 2.0, and goes in some of its trials as 1.0 does."""
    reading = Reading.of(report, PROFILE, 2**31)
    stored = stored_records()[report.script.source]
    builds = [
        Tried(
            Run(version=like[0], outcome="ok"),
            Seen([Record(**record) for release in like for record in stored[release]], reading.script),
            like[0] == "1.0",
        )
        for like in (build.split("+") for build in releases.split())
    ]
    return account(reading, builds, judge(reading, builds))


def answer(report, releases):
    verdict = judged(report, releases)
    return verdict.reason or verdict.verdict
