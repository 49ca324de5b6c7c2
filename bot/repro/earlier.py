"""What earlier runs of a script saw. A rerun adds to that, and takes nothing away."""

from collections.abc import Sequence

from bot.builds.index import Build
from bot.claims.account import unpack
from bot.claims.reading import Reading
from bot.claims.verdict import Tried
from bot.errors import BuildUnavailable, Outage
from bot.findings import Device, Verdict
from bot.trials.pool import Pool


def earlier_builds(
    pool: Pool, verdicts: Sequence[Verdict], reading: Reading, device: Device, asked: Sequence[Build]
) -> dict[Build, Tried | None]:
    """Each build that was run, with its latest trials. It has None if they were not kept, and must be run again."""
    stored: dict[str, Tried | None] = {}
    for verdict in verdicts:
        stored |= {
            run.version: stored.get(run.version) for run in verdict.runs if run.attempts and not run.own
        }
        for tried in unpack(verdict.records, reading) if verdict.records else ():
            if tried.seen and not tried.run.own:
                stored[tried.run.version] = None if tried.run.variant else tried
    builds, found = {}, {build.version: build for build in asked if not build.own}
    for version, kept in stored.items():
        try:
            builds[found.get(version) or pool.find(reading.profile, device, version)] = kept
        except Outage:
            raise
        except BuildUnavailable:  # nightlies leave the index, and what they showed stays true
            builds |= {Build(reading.profile.module, version): kept} if kept else {}
    return builds
