"""Runs a build with other versions of its dependencies, to tell whose fault it is."""

from contextlib import suppress

from packaging.version import InvalidVersion, Version

from bot.builds.index import Build
from bot.claims.compare import compare
from bot.claims.verdict import Tried
from bot.config.judging import Fallback
from bot.errors import BuildUnavailable
from bot.repro.matrix import Matrix

_MOST_PACKAGES = 30
Versions = dict[str, str]  # by distribution


class Dependencies:
    def __init__(self, matrix: Matrix) -> None:
        self._observers, self._matrix = matrix.observers, matrix
        self.notes: list[str] = []
        self.blamed: str | None = None

    def try_the_reporters(self) -> None:
        """Runs the reported release with the versions that the report lists, unless it fails without them."""
        matrix = self._matrix
        ran = [build for build in matrix.builds() if matrix.tried[build].seen and not build.own]
        released = [build for build in ran if not build.nightly]
        build = next((one for one in ran if matrix.tried[one].is_reported), next(reversed(released), None))
        listed = dict(matrix.reading.report.listed_versions)
        symptom, claim = build and matrix.ruling_on(build).symptom, matrix.judgement.claim
        # A value that only differs from the wished one need not be what the reporter got.
        is_shown = symptom and claim and (symptom.item is None or symptom.item in claim.sightings.quoted)
        if not (build and listed) or is_shown or matrix.judgement.verdict == "reproduced":
            return
        with suppress(BuildUnavailable):
            theirs = self._differing(build, listed)
            if not theirs:
                return
            if found := self._deciding(build, theirs, fails=True):
                self._keep(build, *found)
            elif not self._can_run(build, theirs):
                self.notes.append(f"The reporter's versions of {', '.join(theirs)} could not be run here.")

    def tell_apart(self) -> None:
        """Where the newest release and an earlier one differ, runs the newest with that one's dependencies."""
        matrix = self._matrix
        fails = {
            build: bool(ruling.symptom)
            for build in matrix.builds()
            if not (ruling := matrix.ruling_on(build)).reason and not build.own
        }
        newest, failing = next(reversed(fails), None), matrix.newest_failing()
        other = next((build for build in reversed(fails) if newest and fails[build] != fails[newest]), None)
        # A crash's stack has told whose code it is in.
        if not (newest and other and failing) or (
            failing[1].kind == "crash" and other not in matrix.variants
        ):
            return
        self.blamed = self.blamed if fails[newest] else None
        with suppress(BuildUnavailable):
            own, theirs = self._versions(newest), self._versions(other)
            others = self._differing(newest, theirs)
            # Users can well have these beside the newest release, so a clean run without them is no fix.
            later = {name: one for name, one in others.items() if Version(one) > Version(own[name])}
            found = self._deciding(newest, others, fails=not fails[newest]) if others else None
            # The very versions may not fit the newest release's Python, where a later one of their line does.
            ends = {name: f"{Version(version).major}.99" for name, version in theirs.items()}
            for name, end in self._differing(newest, ends).items() if not fails[newest] else ():
                if not found and Version(end) < Version(own[name]):
                    found = self._deciding(newest, {name: end.partition(".")[0]}, fails=True)
            if found and not fails[newest] and found[0].keys() & later.keys():
                self._keep(newest, *found)
            elif found:
                self._blame(newest, found[0], own, fails=not fails[newest])
            elif later and other in matrix.variants and not fails[newest]:
                self._require(newest, later)

    def _versions(self, build: Build, variant: Fallback | None = None) -> Versions:
        found = self._observers.dependencies(build, variant or self._matrix.variants.get(build))
        return {name: one.version for name, one in found.items()}

    def _differing(self, build: Build, wanted: Versions) -> Versions:
        """Gives those of the build's dependencies that it has in another version, and would take in this one."""
        found = {}
        for name, has in self._observers.dependencies(build, self._matrix.variants.get(build)).items():
            with suppress(KeyError, InvalidVersion):
                version = Version(wanted[name])
                numbers = version.release
                is_same = Version(has.version).release[: len(numbers)] == numbers
                if not (is_same or version.is_prerelease) and len(numbers) > 1 and has.may_be(version):
                    found[name] = version.base_version
        return dict(list(found.items())[:_MOST_PACKAGES])

    def _variant(self, build: Build, versions: Versions) -> Fallback:
        base = self._matrix.variants.get(build)
        base = base if isinstance(base, Fallback) else Fallback(note="")
        kept = [package for package in base.packages if package.partition("==")[0] not in versions]
        named = ", ".join(f"{name} {version}" for name, version in list(versions.items())[:3])
        return base.model_copy(
            update={
                "packages": (*kept, *(f"{name}=={version}.*" for name, version in versions.items())),
                "note": f"with {named}{' and more' * (len(versions) > 3)}",
            }
        )

    def _can_run(self, build: Build, versions: Versions) -> bool:
        """A version that cannot be installed is left out of a run."""
        with suppress(BuildUnavailable):
            has = self._versions(build, self._variant(build, versions))
            return all(f"{has[name]}.0.".startswith(f"{version}.") for name, version in versions.items())
        return False

    def _deciding(self, build: Build, versions: Versions, *, fails: bool) -> tuple[Versions, Tried] | None:
        """Halves the versions for as long as the build `fails` with them, or else is clear with them."""
        if not self._observers.oversight.in_time():
            return None
        try:
            tried, ruling = self._matrix.try_out(build, self._variant(build, versions))
        except BuildUnavailable:
            return None
        if not (ruling.symptom if fails else ruling.is_clear):
            return None
        items = list(versions.items())
        halves = (items[: len(items) // 2], items[len(items) // 2 :]) if len(items) > 1 else ()
        narrower = (self._deciding(build, dict(half), fails=fails) for half in halves)
        return next(filter(None, narrower), (versions, tried))

    def _keep(self, build: Build, versions: Versions, tried: Tried) -> None:
        matrix, own, plain = self._matrix, self._versions(build), self._matrix.tried[build]
        variant = self._variant(build, versions)
        matrix.keep(build, tried)
        claim = matrix.judgement.claim
        if (
            claim
            and plain.seen
            and compare(matrix.reading, claim, plain.seen).reason in {None, "output-changed"}
        ):
            self._blame(build, versions, own, fails=True)
        matrix.variants[build] = variant

    def _require(self, build: Build, versions: Versions) -> None:
        variant = self._variant(build, versions)
        try:
            if not self._can_run(build, versions):
                raise BuildUnavailable("install-failed", f"{build} cannot be installed {variant.note}.")
            self._matrix.keep(build, self._matrix.try_out(build, variant)[0])
            self._matrix.variants[build] = variant
        except BuildUnavailable as error:
            self._matrix.not_run(build, error)

    def _blame(self, build: Build, versions: Versions, own: Versions, *, fails: bool) -> None:
        """A fault that comes and goes by itself would seem to depend on anything."""
        if len(versions) == 1 and not self._matrix.is_flaky():
            name = self.blamed = next(iter(versions))
            other = self._versions(build, self._variant(build, versions))[name]
            failing, passing = (other, own[name]) if fails else (own[name], other)
            self.notes = [f"On {build.version} it fails with {name} {failing}, and not with {passing}."]
