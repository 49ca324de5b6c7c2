"""Which Python runs a release, and which folders an interpreter needs inside a sandbox."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from importlib.machinery import EXTENSION_SUFFIXES, ExtensionFileLoader, FileFinder, SourceFileLoader
from pathlib import Path
from urllib.parse import unquote, urlsplit

from bot.builds.uv import Uv
from bot.errors import IncompleteBuild, InputError

# Minor versions of Python 3. The code that runs in the sandbox needs 3.8.
MINORS = range(8, max(14, sys.version_info.minor + 1) + 1)

_VERSION = re.compile(r"(?:python)?(3\.\d{1,2})\b")
# Only these parts of a prefix are shown, since a prefix may be a whole home or project folder.
_PREFIX_PARTS = ("bin", "lib", "lib64", "include", "pyvenv.cfg")


@dataclass(frozen=True)
class Interpreter:
    executable: Path
    version: str
    mounts: tuple[Path, ...]
    module_folder: Path
    extra_paths: tuple[Path, ...] = ()  # folders of extra packages, which belong on the PYTHONPATH


def own_python() -> str:
    return str(Path(sys.executable).resolve())


def installed_pythons(uv: Uv) -> dict[int, str]:
    """Paths by minor version."""
    listing = json.loads(uv.run("python", "list", "--only-installed", "--output-format", "json"))
    found = {
        row["version_parts"]["minor"]: str(Path(row["path"]).resolve())
        for row in reversed(listing)
        if (row["implementation"], row["variant"], row["version_parts"]["major"]) == ("cpython", "default", 3)
    }
    return found | {sys.version_info.minor: own_python()}


def pythons_to_try(
    supported: Iterable[int], installed: Iterable[int], released: datetime | None
) -> list[int]:
    """Gives the best Python, and after it the best that needs no download.

    A pure wheel claims every later Python, so those of the release's day come first. Of these it is one that is
    installed, and the nearest to our own, so that a matrix differs in the runtime alone.
    """
    present = set(installed)
    # Python 3.8 came out in October 2019, and one more each year. Other packages take some months to follow.
    newest = (released - timedelta(days=31)).year - 2012 if released else MINORS[-1]
    ranked = sorted(
        supported,
        key=lambda minor: (max(minor - newest, 0), minor not in present, abs(minor - sys.version_info.minor)),
    )
    return list(dict.fromkeys([ranked[0], *[minor for minor in ranked if minor in present][:1]]))


def behind_wrapper(python: Path) -> Path:
    """The interpreter that a wrapper script, such as pyenv's shim, starts. It runs the script, so trust it first."""
    with suppress(OSError, subprocess.SubprocessError), python.open("rb") as file:
        if file.read(2) == b"#!":
            asking = [str(python.absolute()), "-I", "-c", "import sys; print(sys.executable)"]
            return Path(subprocess.check_output(asking, text=True, timeout=60, env={}).strip())
    return python


def inspect_python(python: Path, module: str, *, editable: bool = True) -> Interpreter:
    """Describes an interpreter or a virtual environment from its files.

    It is never started here: it may be a pull request's, and would run its `.pth` files outside the sandbox.
    What a wheel has installed is not `editable`: its `.pth` files could name any folder of this machine.
    """
    executable = (python / "bin" / "python" if python.is_dir() else python).absolute()
    environment = executable.parent.parent
    settings = _venv_settings(environment)
    links = _link_chain(executable) if executable.is_file() else []
    names = (settings.get("version", ""), settings.get("version_info", ""), *(link.name for link in links))
    version = next((named[1] for name in names if (named := _VERSION.match(name))), "")
    folders = [link.parent for link in (*links, executable.resolve())] + [Path(settings.get("home", "/"))]
    bases = [folder.parent for folder in folders if any(folder.parent.glob(f"lib*/python{version}/os.py"))]
    if not (links and version and bases):
        raise InputError(f"{python} is not a working Python interpreter or virtual environment.")
    if int(version.split(".")[1]) < MINORS.start:
        raise InputError(f"{executable} is Python {version}; 3.{MINORS.start} or later is needed.")
    own = [environment] if settings else []
    sees_base = not settings or settings.get("include-system-site-packages", "").lower() == "true"
    sites = _site_folders([*own, *(bases if sees_base else ())], version)
    checkouts = [folder for site in sites if editable for folder in _checkouts(site)]
    found = next(filter(None, (_module_in(folder, module) for folder in (*sites, *checkouts))), None)
    if found is None:
        raise IncompleteBuild(f"{executable} cannot import {module}. Install it there first.")
    wanted = [prefix / part for prefix in (*own, *bases) for part in _PREFIX_PARTS]
    # Of a checkout, show its packages and not its `.env`.
    packages = [init.parent for folder in checkouts for init in folder.glob("*/__init__.py")]
    mounts = dict.fromkeys(path for path in (*wanted, found, *sites, *packages, *links) if path.exists())
    return Interpreter(executable, version, tuple(mounts), found)


def site_packages(environment: Path) -> Path:
    return next(environment.glob("lib/python3*/site-packages"), environment / "lib" / "site-packages")


def _lines(path: Path) -> list[str]:
    return path.read_text(errors="replace").splitlines() if path.is_file() else []


def _venv_settings(environment: Path) -> dict[str, str]:
    pairs = (line.partition("=") for line in _lines(environment / "pyvenv.cfg"))
    return {name.strip().lower(): value.strip() for name, _, value in pairs}


def _site_folders(prefixes: list[Path], version: str) -> list[Path]:
    """Debian's Python has folders of its own."""
    places = (f"lib*/python{version}", f"local/lib/python{version}", "lib/python3")
    found = (prefix.glob(f"{place}/*-packages") for prefix in prefixes for place in places)
    return [site for sites in found for site in sorted(sites)]  # `lib` before its link `lib64`


def _checkouts(site: Path) -> list[Path]:
    """The folders that editable installs import from, by a line of a `.pth` file or by an import hook."""
    lines = (line.strip() for file in sorted(site.glob("*.pth")) for line in _lines(file))
    folders = [site / line for line in lines if line and not line.startswith(("#", "import ", "import\t"))]
    for record in sorted(site.glob("*.dist-info/direct_url.json")):
        with suppress(ValueError, LookupError, TypeError):
            origin = json.loads("".join(_lines(record)))
            if origin["dir_info"]["editable"]:
                project = Path(unquote(urlsplit(origin["url"]).path))
                folders += [project, project / "src"]
    return [Path(os.path.normpath(folder)) for folder in folders if os.path.isdir(folder)]


def _module_in(folder: Path, module: str) -> Path | None:
    finder = FileFinder(str(folder), (SourceFileLoader, [".py"]), (ExtensionFileLoader, EXTENSION_SUFFIXES))
    spec = finder.find_spec(module.partition(".")[0])
    return Path((spec.submodule_search_locations or [spec.origin or ""])[0]) if spec else None


def _link_chain(path: Path) -> list[Path]:
    return [path, *_link_chain(path.parent / path.readlink())] if path.is_symlink() else [path]
