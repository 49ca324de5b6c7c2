"""Finds where a failure began and ended. History is not monotonic, so only ends that were run are stated."""

from bisect import bisect_right
from collections.abc import Callable
from contextlib import suppress

from bot.builds.index import Build
from bot.claims.verdict import release_order
from bot.errors import BuildUnavailable
from bot.findings import Change, Run


def _is_as_reported(run: Run) -> bool:
    return run.failed or run.reason == "unchanged"


def _boundaries(runs: list[Run]) -> tuple[Run | None, Run | None, Run | None, Run | None]:
    """Around the newest stretch of failures: the run before it, its first, its last, and the run after.

    A later build that does something else ends the stretch, as a fix does. Only one that passes begins it.
    """
    last = max((at for at, run in enumerate(runs) if _is_as_reported(run)), default=None)
    if last is None:
        return None, None, None, None
    later = [run for run in runs[last + 1 :] if run.reason in {None, "output-changed"}]
    known = [run for run in runs[: last + 1] if not run.reason or _is_as_reported(run)]
    last = len(known) - 1
    first = last
    while first and _is_as_reported(known[first - 1]):
        first -= 1
    before, after = known[first - 1] if first else None, next(iter(later), None)
    return before, known[first], known[last], after


def _step(releases: list[Build], version: str) -> int:
    """The position of the last of the releases that is no newer than this version."""
    return bisect_right(releases, release_order(version), key=lambda build: release_order(build.version)) - 1


def _between(releases: list[Build], older: Run | None, newer: Run) -> list[Build]:
    """A nightly comes after the last release, and not within it."""
    end = _step(releases, newer.version) + (newer.nightly or newer.own)
    return releases[_step(releases, older.version) + 1 if older else 0 : max(end, 0)]


def bisect(
    releases: list[Build], runs: Callable[[], list[Run]], run_build: Callable[[Build], bool]
) -> tuple[Change | None, Change | None]:
    """Finds where the failure began, and where it ended, among `releases` or nightlies, oldest first.

    `run_build` adds to `runs`, or says that time is up. A build that it cannot run is passed over.
    """
    tried: set[str] = set()
    while True:
        before, first, last, after = _boundaries(runs())
        if first is None or last is None:
            return None, None
        tried |= {run.version for run in runs()}
        # Where the script cannot be used as it is, older releases will not take it either.
        too_old = [
            run
            for run in runs()
            if run.reason == "missing-api" and release_order(run.version) < release_order(first.version)
        ]
        floor = before or (too_old[-1] if too_old else None)
        gaps = [
            _between(releases, last, after) if after else [],
            _between(releases, floor, first) * first.failed,
        ]
        untried = next(filter(None, ([b for b in gap if b.version not in tried] for gap in gaps)), None)
        if not untried:
            break
        middle = untried[len(untried) // 2]
        tried.add(middle.version)
        with suppress(BuildUnavailable):
            if not run_build(middle):
                break
    introduced = _change(releases, before, first) if before else None
    return introduced, _change(releases, last, after) if after else None


def _change(releases: list[Build], before: Run, after: Run) -> Change:
    return Change(before=before.version, after=after.version, adjacent=not _between(releases, before, after))
