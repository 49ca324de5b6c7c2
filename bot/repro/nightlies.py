"""Narrows a range of releases to two nightlies, and links the commits between its ends.

These runs stay out of the verdict: they place a change, and say nothing of what users have.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from bot.builds.index import Build
from bot.callbacks import IsCancelled, Progress
from bot.config.profile import Profile
from bot.errors import BuildUnavailable
from bot.findings import Change
from bot.repro.bisect import release_order
from bot.repro.checks.base import Failure
from bot.repro.matrix import Matrix
from bot.repro.observers import Observers

_COMMIT = re.compile(r"(?:\b|(?<=-g))[0-9a-f]{7,40}\b")
_COMMIT_SECONDS = 30


@dataclass(frozen=True)
class Narrower:
    observers: Observers
    matrix: Matrix
    profile: Profile
    in_time: Callable[[], bool]
    on_progress: Progress
    cancelled: IsCancelled

    def narrow(self, change: Change, nightlies: list[Build]) -> Change:
        """With no `nightlies`, it only adds the link."""
        by_version = {self.matrix.seen[build].run.version: build for build in self.matrix.builds()[::-1]}
        ends = by_version[change.before], by_version[change.after]
        if change.before == change.after or any(build.own for build in ends):
            return change
        before, after = self._bisect(*ends, nightlies)
        narrowed = None if (before, after) == ends else (before.version, after.version)
        return change.model_copy(update={"narrowed": narrowed, "commits": self._comparison(before, after)})

    def _bisect(self, before: Build, after: Build, nightlies: list[Build]) -> tuple[Build, Build]:
        failed_before = self.matrix.seen[before].failure
        failure = failed_before or self.matrix.seen[after].failure
        if not (failure and failure.repeatable):  # one lucky trial would send the search the wrong way
            return before, after
        first, last = release_order(before.version), release_order(after.version)
        left = [build for build in nightlies if first < release_order(build.version) < last]
        for _ in range(self.profile.running.history.most_nightlies):
            if not (left and self.in_time()):
                break
            middle = len(left) // 2
            fails = self._fails(left[middle], failure)
            if fails is None:
                del left[middle]
            elif fails == bool(failed_before):
                before, left = left[middle], left[middle + 1 :]
            else:
                after, left = left[middle], left[:middle]
        return before, after

    def _fails(self, build: Build, failure: Failure) -> bool | None:
        """None if the build cannot be judged."""
        with (
            suppress(BuildUnavailable),
            self.observers.open(build, None, self.cancelled, self.on_progress) as observer,
        ):
            self.on_progress(f"Running the script on {build}")
            seen = observer.observe(thorough=False, in_time=self.in_time, on_first=lambda _: None)
            if seen.failure:
                return True if seen.failure.check.claim == failure.check.claim else None
            if seen.sample and not failure.check.rule(seen.sample, failure).reason:
                return False
        return None

    def _comparison(self, before: Build, after: Build) -> str | None:
        history = self.profile.running.history
        if not (history.commit and history.compare):
            return None
        old, new = self._commit(before), self._commit(after)
        return history.compare.replace("{before}", old).replace("{after}", new) if old and new else None

    def _commit(self, build: Build) -> str | None:
        with suppress(BuildUnavailable), self.observers.open(build, None, self.cancelled) as observer:
            trial = observer.session.trial(self.profile.running.history.commit, _COMMIT_SECONDS)
            if trial.outcome == "ok" and (found := _COMMIT.findall(trial.output.strip().rpartition("\n")[2])):
                return str(found[-1])
        return None
