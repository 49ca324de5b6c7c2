"""Finds the profile of any library: a written one, or else one from the metadata of its latest wheel."""

import re
import sys
import tempfile
import threading
import time
import zipfile
from collections import Counter
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from pydantic import ValidationError

from bot.builds.index import Index
from bot.builds.pythons import own_python, site_packages
from bot.builds.shared_files import write_whole
from bot.builds.uv import Uv, UvFailed
from bot.config.layers import suggestion
from bot.config.library import Library
from bot.config.packages import Packages
from bot.config.profile import Profile, is_whole_profile, load_profile, profile_paths, runtime_called
from bot.config.schema import RuntimeChoice
from bot.errors import BuildUnavailable, InputError, Outage
from bot.settings import ReproSettings, Settings, load_settings

_FRESH_SECONDS = 7 * 86_400
_GITHUB = re.compile(
    r"https?://(?:www\.)?github\.com/(?!sponsors/|orgs/)([\w.-]{1,100}/[\w.-]{1,100})", re.ASCII
)
_NO_PART_OF_IT = {"benchmarks", "bin", "doc", "docs", "examples", "test", "tests"}
_lock = threading.Lock()


def find_profile(choice: RuntimeChoice | str, settings: Settings, own_build: Path | None = None) -> Profile:
    """Raises `InputError` for a library that does not exist or is not allowed, and `Outage`.

    `own_build` is a wheel or an environment, which may hold a library that no index has.
    """
    name, folder = choice if isinstance(choice, str) else choice.runtime, settings.runtimes
    name = runtime_called(name, folder)
    packages = () if isinstance(choice, str) else choice.packages
    allowed = {runtime_called(one, folder) for one in settings.allowed_libraries}
    for asked in (name, *(entry.rpartition("=")[2] for entry in packages)) if allowed else ():
        if runtime_called(asked, folder) not in allowed:
            raise InputError(f"{asked} is not among the operator's REPROBOT_ALLOWED_LIBRARIES.")
    if is_whole_profile(name, folder):
        profile = load_profile(name, folder)
    else:
        library = (own_build and _in_build(name, own_build)) or _published(name, settings)
        profile = load_profile(name, folder, library)
    return profile if isinstance(choice, str) else profile.adjusted(choice.reading, packages)


def _in_build(name: str, build: Path) -> Library | None:
    if build.suffix == ".whl":
        return _read(name, build) if zipfile.is_zipfile(build) else None
    return _read(name, site_packages(build if build.is_dir() else build.absolute().parent.parent))


def _published(name: str, settings: Settings) -> Library:
    """What was read earlier serves for a week, and for as long as the index is down."""
    path = settings.cache / "libraries" / f"{name}.json"
    with _lock:
        known = None
        with suppress(OSError, ValidationError):
            known = Library.model_validate_json(path.read_bytes())
            if 0 <= time.time() - path.stat().st_mtime < _FRESH_SECONDS:
                return known
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
                try:
                    known = _download(name, settings, Path(scratch))
                except (Outage, InputError):
                    if known is None:
                        raise
            write_whole(path, known.model_dump_json().encode())
            return known
        except OSError as error:
            raise Outage(f"Cannot write to the cache, {settings.cache}: {error.strerror}.") from None


def _download(name: str, settings: Settings, scratch: Path) -> Library:
    """Unpacks the wheel, and runs nothing of it."""
    uv = Uv(settings.cache, load_settings(ReproSettings))
    try:
        build = Index(uv, Packages(cpu=(name,)), "cpu").find("latest")
        minor = min(build.pythons, key=lambda minor: abs(minor - sys.version_info.minor))
        place = ("--python", own_python(), "--python-version", f"3.{minor}", "--target", scratch / "files")
        uv.install(scratch, *place, "--no-deps", "--", build.requirement)
    except Outage:
        raise
    except BuildUnavailable:
        hint = suggestion(name, profile_paths(settings.runtimes))
        raise InputError(
            f"There is no runtime called {name!r}: no profile has that name, "
            f"and the package index has no wheel of it for this machine."
            f"{hint or ' Give the name that pip installs, which may not be the one that is imported.'}"
        ) from None
    except UvFailed as error:
        raise (Outage if error.is_our_fault else InputError)(f"{name} could not be read: {error}") from None
    if library := _read(name, scratch / "files"):
        return library
    raise InputError(f"{build} holds no module. Name the distribution that has the code.")


def _read(name: str, place: Path) -> Library | None:
    found = next(iter(metadata.distributions(name=name, path=[str(place)])), None)
    if found is None:
        return None
    paths = [path.parts for path in found.files or ()]
    if not paths and place.is_dir():  # a wheel may leave its list of files empty
        paths = [path.relative_to(place).parts for path in place.rglob("*")]
    elif not paths:
        with zipfile.ZipFile(place) as wheel:
            paths = [Path(one).parts for one in wheel.namelist()]
    sizes = Counter(parts[0].partition(".")[0] for parts in paths if parts[-1].endswith((".py", ".so")))
    modules = [one for one in sizes if one.isidentifier() and one.isascii() and one not in _NO_PART_OF_IT]
    modules.sort(key=lambda one: (one.lower() != name.replace("-", "_"), one.startswith("_"), -sizes[one]))
    names = []
    for line in found.requires or ():
        with suppress(InvalidRequirement):
            names.append(canonicalize_name(Requirement(line).name))
    addresses = " ".join(found.metadata.get_all("Project-URL", []) + found.metadata.get_all("Home-page", []))
    repositories = Counter(one.removesuffix(".git") for one in _GITHUB.findall(addresses))
    return (
        Library(
            name=found.name if canonicalize_name(found.name) == name else name,
            modules=tuple(modules[:20]),
            names=tuple(dict.fromkeys(names)),
            repository=max(repositories, key=repositories.__getitem__, default=None),
        )
        if modules
        else None
    )
