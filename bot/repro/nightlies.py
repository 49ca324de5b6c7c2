"""Narrows a range of releases to two nightlies, and links the commits between its ends.

These runs stay out of the verdict: they place a change, and say nothing of what users have.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from bot.builds.index import Build
from bot.callbacks import IsCancelled, Progress
from bot.claims.ruling import Ruling
from bot.claims.verdict import Tried, judge, release_order
from bot.config.profile import Profile
from bot.errors import BuildUnavailable
from bot.findings import Change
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
    note: Callable[[str], None]

    def narrow(self, change: Change, nightlies: list[Build]) -> Change:
        """With no `nightlies`, it only adds the link."""
        by_version = {self.matrix.tried[build].run.version: build for build in self.matrix.builds()[::-1]}
        ends = by_version[change.before], by_version[change.after]
        if change.before == change.after or any(build.own for build in ends):
            return change
        before, after = self._bisect(*ends, nightlies)
        narrowed = None if (before, after) == ends else (before.version, after.version)
        return change.model_copy(update={"narrowed": narrowed, "commits": self._comparison(before, after)})

    def _bisect(self, before: Build, after: Build, nightlies: list[Build]) -> tuple[Build, Build]:
        if self.matrix.is_flaky():  # one lucky trial would send the search the wrong way
            return before, after
        ends = [self._kind(self.matrix.ruling_on(build)) for build in (before, after)]
        first, last = release_order(before.version), release_order(after.version)
        left = [build for build in nightlies if first < release_order(build.version) < last]
        for _ in range(self.profile.running.history.most_nightlies):
            if not (left and self.in_time()):
                break
            middle = len(left) // 2
            kind = self._kind_of(left[middle])
            if kind not in ends:
                del left[middle]
            elif kind == ends[0]:
                before, left = left[middle], left[middle + 1 :]
            else:
                after, left = left[middle], left[:middle]
        return before, after

    def _kind_of(self, build: Build) -> str | None:
        """How the judge would rule on it among the others. None if it cannot be run."""
        with (
            suppress(BuildUnavailable),
            self.observers.open(build, None, self.cancelled, self.on_progress) as observer,
        ):
            self.on_progress(f"Running the script on {build}")
            builds = [*self.matrix.in_order(), Tried(observer.run, observer.observe(self.in_time))]
            return self._kind(judge(self.matrix.reading, builds).rulings[-1])
        return None

    @staticmethod
    def _kind(ruling: Ruling) -> str:
        return ruling.symptom.kind if ruling.symptom else ruling.reason or "clear"

    def _comparison(self, before: Build, after: Build) -> str | None:
        history = self.profile.running.history
        if not (history.commit and history.compare):
            return None
        old, new = self._commit(before), self._commit(after)
        if not (old and new):
            return None
        if history.nightly_commit and (before.nightly or after.nightly):
            first, last = (history.nightly_commit.replace("{commit}", commit) for commit in (old, new))
            self.note(
                f"The range is from {first} to {last}. A nightly's commit names the real one in its message."
            )
            return None
        return history.compare.replace("{before}", old).replace("{after}", new)

    def _commit(self, build: Build) -> str | None:
        with suppress(BuildUnavailable), self.observers.open(build, None, self.cancelled) as observer:
            trial = observer.session.trial(self.profile.running.history.commit, _COMMIT_SECONDS)
            if trial.outcome == "ok" and (found := _COMMIT.findall(trial.output.strip().rpartition("\n")[2])):
                return str(found[-1])
        return None
