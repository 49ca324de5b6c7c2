"""What `reprobot doctor` asks of the machine. Each check that is not `ok` says how to mend it."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

from packaging.version import Version

from bot.builds.pythons import MINORS, installed_pythons
from bot.builds.uv import UvFailed
from bot.checkup import Check
from bot.config.profile import Profile
from bot.errors import BuildUnavailable, ReprobotError, SandboxUnavailable
from bot.repro.snippets import find_compiler
from bot.trials.gpu import driver_versions, gpu_present
from bot.trials.pool import Pool

_ROOM_FOR_A_BUILD = 4e9


def check_machine(pool: Pool, profile: Profile) -> Iterator[Check]:
    yield _sandbox(pool)
    yield (cache := _cache(pool))
    yield _compiler(pool, profile)
    yield _gpu(pool, profile)
    if cache.status != "failed":
        yield from _releases(pool, profile)


def _sandbox(pool: Pool) -> Check:
    try:
        pool.require_sandbox()
    except SandboxUnavailable as error:
        return Check("sandbox", "failed", str(error))
    caps = pool.caps
    limits = f"{caps.memory >> 20} MB of memory, {caps.processes} processes and {caps.disk >> 20} MB of disk"
    return Check("sandbox", "ok", f"bubblewrap and seccomp work. A run may use {limits}.")


def _compiler(pool: Pool, profile: Profile) -> Check:
    """It fails only for a runtime whose Python scripts compile."""
    status: Literal["failed", "note"] = "failed" if "compiler" in profile.running.needs else "note"
    if not (compiler := find_compiler()):
        return Check(
            "compiler", status, "No g++ in /usr/bin. Install it, or scripts that compile get no verdict."
        )
    with suppress(UvFailed):  # which the check of the releases tells of
        for minor, python in sorted(installed_pythons(pool.uv).items()):
            if (
                minor in MINORS
                and not Path(python).parents[1].joinpath(f"include/python3.{minor}/Python.h").exists()
            ):
                return Check("compiler", status, f"{python} has no headers. Install python3.{minor}-dev.")
    return Check("compiler", "ok", f"{compiler} and Python's headers are there.")


def _gpu(pool: Pool, profile: Profile) -> Check:
    if not gpu_present():
        return Check("gpu", "note", "None found. Reports that need one want a machine with NVIDIA's driver.")
    try:
        pool.require_sandbox()
    except SandboxUnavailable:
        return Check("gpu", "note", "An NVIDIA GPU is present, and cannot be tried without a sandbox.")
    try:
        cuda, capability = driver_versions(pool.caps)
    except BuildUnavailable as fault:
        cure = (
            "Load its module with `nvidia-modprobe -u -c 0`, and check CUDA_VISIBLE_DEVICES. "
            "A container needs the image built with GPUS=all. See docs/runtimes.md."
        )
        return Check("gpu", "failed", f"NVIDIA's driver does not start in a sandbox ({fault}). {cure}")
    needs, newest = profile.running.gpu_needs, f"The newest {profile.title} needs"
    if cuda < Version(needs.cuda):
        return Check(
            "gpu", "failed", f"{newest} CUDA {needs.cuda}, and the driver has {cuda}. Update the driver."
        )
    if capability < Version(needs.capability):
        lack = f"{newest} compute capability {needs.capability}, and this GPU has {capability}."
        return Check("gpu", "failed", f"{lack} Use another GPU, or a build of your own with --python.")
    detail = "NVIDIA's driver starts in a sandbox. `reprobot suite --device gpu` tries a release on it."
    return Check("gpu", "ok", detail)


def _cache(pool: Pool) -> Check:
    folder = pool.uv.cache
    try:
        pool.require_cache()
    except ReprobotError as error:
        return Check("cache", "failed", str(error))
    free = shutil.disk_usage(folder).free
    used = f"{pool.environments.size() / 1e9:.1f} of {pool.settings.cache_gb:g} GB"
    detail = f"{folder} holds {used}, and its disk has {free / 1e9:.0f} GB free."
    if damaged := pool.environments.damaged():
        cure = "Each is installed again when it is next needed; or delete it now."
        return Check("cache", "note", f"{detail} Damaged: {', '.join(map(str, damaged))}. {cure}")
    if free < _ROOM_FOR_A_BUILD:
        return Check("cache", "note", f"{detail} Make room, or set REPROBOT_CACHE to a larger disk.")
    return Check("cache", "ok", detail)


def _releases(pool: Pool, profile: Profile) -> Iterator[Check]:
    try:
        releases, pythons = pool.index(profile, "cpu").series(), installed_pythons(pool.uv)
    except (BuildUnavailable, UvFailed) as error:
        yield Check("releases", "failed", f"{error} Check the network, or REPROBOT_INDEX_URL.")
        return
    usable = [build.version for build in releases if set(build.pythons) & set(pythons)]
    if usable:
        yield Check(
            "releases", "ok", f"{profile.title} {', '.join(usable)} can run with the installed Pythons."
        )
    lacking: dict[int, list[str]] = {}
    for build in releases:
        if build.version not in usable:
            lacking.setdefault(max(build.pythons), []).append(build.version)
    for minor, versions in lacking.items():
        cure = f"It is downloaded when first needed; where that fails, put python3.{minor} on the PATH."
        yield Check("releases", "note", f"{profile.title} {', '.join(versions)}: no Python 3.{minor}. {cure}")
    if not releases:
        cure = "Check REPROBOT_INDEX_URL and REPROBOT_WHEEL_FOLDER, or use --python."
        yield Check(
            "releases", "failed", f"The index has no wheel of {profile.title} for this machine. {cure}"
        )
