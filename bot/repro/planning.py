"""Which builds a report is run on, and with which packages beside them."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime

from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from bot.builds.cache import wheel_build
from bot.builds.index import Build
from bot.config.library import by_module
from bot.config.profile import Profile
from bot.errors import BuildUnavailable, InputError, NoSuchVersion
from bot.reports.model import Report, Script
from bot.repro.options import ReproOptions
from bot.settings import ReproSettings
from bot.trials.pool import Pool

MOST_VERSIONS = 20  # named on the command line
_MOST_EXTRAS = 15  # extra packages for one script


@dataclass
class BuildPlan:
    builds: list[Build] = field(default_factory=list)  # oldest first, and a maintainer's own last
    unreachable: dict[Build, BuildUnavailable] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    reported: Build | None = None  # the release that the report's version stands for


def _default_words(report: Report, profile: Profile, options: ReproOptions) -> list[str]:
    try:
        reported = Version((report.environment.version or "")[:40])
        words = [reported.public] if len(reported.release) > 1 else []
    except InvalidVersion:
        words = []
    return [*words, "latest", *(["nightly"] if options.nightly and profile.running.packages.nightly else [])]


def _of_the_day(steps: list[Build], filed: datetime, planned: Collection[Version]) -> Build | None:
    """Gives the series that was current when a report was filed, or else the oldest, unless that is run anyway."""
    dated = [build for build in steps if build.uploaded]
    current = [build for build in dated if build.uploaded and build.uploaded <= filed][-1:] or dated[:1]
    series = {version.release[:2] for version in planned}
    return next((build for build in current if Version(build.version).release[:2] not in series), None)


def plan_builds(pool: Pool, report: Report, profile: Profile, options: ReproOptions) -> BuildPlan:
    """A version that the caller names must exist. One that the report names may not."""
    if options.python and options.wheel:
        raise InputError("Give either a Python or a wheel, not both.")
    if len(options.versions) > MOST_VERSIONS:
        raise InputError(f"At most {MOST_VERSIONS} versions can be run at once.")
    own = [wheel_build(options.wheel)] if options.wheel else []
    own += [Build(profile.module, "local", own=True)] if options.python else []
    plan, found = BuildPlan(), {}
    for word in options.versions or ([] if own else _default_words(report, profile, options)):
        try:
            build = pool.find(profile, options.device, word)
            found[Version(build.version)] = build
            plan.reported = build if word == report.environment.version else plan.reported
        except BuildUnavailable as error:
            if error.reason == "no-such-version" and options.versions:
                raise NoSuchVersion(word, str(error)) from None
            if error.reason == "no-such-version" and word != "latest":
                which = "The nightly" if word == "nightly" else f"The reported version, {word},"
                plan.notes.append(f"{which} has no build that can be installed here.")
            else:
                plan.unreachable[Build(profile.module, word)] = error
    is_anchored = plan.reported and not report.environment.nightly
    if report.filed and not (options.versions or own or is_anchored or plan.unreachable):
        with suppress(BuildUnavailable):
            if then := _of_the_day(pool.index(profile, options.device).series(), report.filed, found):
                found[Version(then.version)] = then
    plan.builds = [*(found[version] for version in sorted(found)), *own]
    return plan


def allowed_packages(profile: Profile, settings: ReproSettings) -> dict[str, str]:
    """Lists the distributions that a script may get, by module."""
    return profile.running.packages.allowed | by_module(settings.allowed_packages)


def allowed_extras(
    script: Script, imports: set[str], profile: Profile, settings: ReproSettings
) -> tuple[str, ...]:
    """A script only picks from the allow-list: no name or address of its own reaches the installer."""
    packages = profile.running.packages
    requested, imported = set(map(canonicalize_name, script.requested_packages)), set(map(str.lower, imports))
    wanted = {
        name
        for module, name in allowed_packages(profile, settings).items()
        if module.lower() in imported or canonicalize_name(name) in requested
    }
    texts = [script.source, *(text for _, text in script.files)]
    for name, patterns in packages.implied.items():
        if any(pattern.search(text) for pattern in patterns for text in texts):
            wanted.add(name)
    return tuple(sorted(wanted))[:_MOST_EXTRAS]
