"""Runs the scripts of `reports.yml` in the sandbox, and writes `records.jsonl`. `--new` keeps those that it has."""

import json
import sys
import tempfile
from pathlib import Path

from bot.claims.account import unpack
from bot.claims.reading import Reading
from bot.repro.lab import Lab, ReproOptions
from bot.settings import ReproSettings
from tests.claims.stored import HERE, PROFILE, RECORDS, RELEASES, REPORTS, report_of, stored_records
from tests.repro.toy import build_wheel

_LEFT_OUT = {
    "seconds": True,
    "crash": {"frames"},
}  # they differ between machines, and no verdict rests on them


def publish(folder):
    for release in RELEASES:
        build_wheel(
            folder, "tinycalc", release, (HERE / "tinycalc.py").read_text().replace("VERSION", release)
        )


def recorded(lab, report):
    verdict = lab.reproduce(report, PROFILE, ReproOptions(RELEASES))
    return {
        build.run.version: [
            record.model_dump(mode="json", exclude_defaults=True, exclude=_LEFT_OUT)
            for record in build.seen.tried[:2]
        ]
        for build in unpack(verdict.records, Reading.of(report, PROFILE, 0))
    }


if __name__ == "__main__":
    reports = {
        one.script.source: one
        for one in (report_of(case["title"], case["body"]) for case in REPORTS.values())
    }
    with tempfile.TemporaryDirectory() as folder:
        publish(Path(folder))
        with Lab(
            Path(folder, "cache"), ReproSettings(_env_file=None, wheel_folder=folder, index_url=None)
        ) as lab:
            known = stored_records() if "--new" in sys.argv else {}
            rows = [
                {"script": script, "releases": known.get(script) or recorded(lab, report)}
                for script, report in reports.items()
            ]
    RECORDS.write_text("".join(json.dumps(row) + "\n" for row in rows))
