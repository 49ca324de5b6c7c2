"""Which Python runs a release, and which folders an interpreter needs inside a sandbox."""

import json
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.machinery import EXTENSION_SUFFIXES, ExtensionFileLoader, FileFinder, SourceFileLoader
from pathlib import Path
from typing import Any

from bot.builds.uv import Uv
from bot.errors import InputError

# Minor versions of Python 3. The code that runs in the sandbox needs 3.8.
MINORS = range(8, max(14, sys.version_info.minor + 1) + 1)

_DESCRIBE = """\
import json, sys, sysconfig, importlib.util
spec = sys.argv[1] and importlib.util.find_spec(sys.argv[1])
print(json.dumps({
    "version": "%d.%d" % sys.version_info[:2],
    "executable": sys.executable,
    "prefixes": [sys.prefix, sys.base_prefix],
    "path": sys.path,
    "module": spec and (list(spec.submodule_search_locations or []) or [spec.origin]),
}))
"""
# Only these parts of a prefix are shown, since a prefix may be a whole home or project folder.
_PREFIX_PARTS = ("bin", "lib", "lib64", "include", "pyvenv.cfg")


@dataclass(frozen=True)
class Interpreter:
    executable: Path
    version: str
    mounts: tuple[Path, ...]
    module_folder: Path
    extra_paths: tuple[Path, ...] = ()  # folders of extra packages, which belong on the PYTHONPATH


def installed_pythons(uv: Uv) -> dict[int, str]:
    """Paths by minor version."""
    listing = json.loads(uv.run("python", "list", "--only-installed", "--output-format", "json"))
    found = {
        row["version_parts"]["minor"]: str(Path(row["path"]).resolve())
        for row in reversed(listing)
        if (row["implementation"], row["variant"], row["version_parts"]["major"]) == ("cpython", "default", 3)
    }
    return found | {sys.version_info.minor: str(Path(sys.executable).resolve())}


def choose_python(supported: Iterable[int], installed: Iterable[int]) -> int:
    """The one nearest to our own, so that a matrix differs in the runtime alone. Downloading comes last."""
    present = set(installed)
    return min(supported, key=lambda minor: (minor not in present, abs(minor - sys.version_info.minor)))


def inspect_python(python: Path, module: str) -> Interpreter:
    """Asks an interpreter that the operator trusts. The runtime is located, not imported."""
    return _interpreter(_describe(python, "-I", module), module)


def inspect_environment(folder: Path, module: str) -> Interpreter:
    """Describes an environment of the cache. `-S` keeps its packages, and their `.pth` files, from running."""
    facts = _describe(folder, "-IS", "")
    packages = site_packages(folder)
    finder = FileFinder(str(packages), (SourceFileLoader, [".py"]), (ExtensionFileLoader, EXTENSION_SUFFIXES))
    spec = finder.find_spec(module.partition(".")[0])
    facts["prefixes"].insert(0, folder)
    facts["path"].append(packages)
    facts["module"] = spec and (list(spec.submodule_search_locations or []) or [spec.origin])
    return _interpreter(facts, module)


def site_packages(environment: Path) -> Path:
    return next(environment.glob("lib/python3*/site-packages"), environment / "lib" / "site-packages")


def _describe(python: Path, flags: str, module: str) -> dict[str, Any]:
    executable = (python / "bin" / "python" if python.is_dir() else python).absolute()
    try:
        answer = subprocess.run(
            [executable, flags, "-c", _DESCRIBE, module], capture_output=True, check=True, timeout=60, env={}
        )
        return dict(json.loads(answer.stdout))
    except (OSError, subprocess.SubprocessError, ValueError):
        raise InputError(f"{python} is not a working Python interpreter or virtual environment.") from None


def _interpreter(facts: dict[str, Any], module: str) -> Interpreter:
    executable = Path(facts["executable"])
    if not facts["module"]:
        raise InputError(f"{executable} cannot import {module}. Install it there first.")
    if int(facts["version"].split(".")[1]) < MINORS.start:
        raise InputError(f"{executable} is Python {facts['version']}; 3.{MINORS.start} or later is needed.")
    wanted = [Path(prefix, part) for prefix in facts["prefixes"] for part in _PREFIX_PARTS]
    wanted += [Path(folder) for folder in facts["module"]]
    for folder in map(Path, facts["path"]):
        # An editable install puts a whole checkout on the path: show its packages, not its `.env`.
        whole = folder.name in {"site-packages", "dist-packages"}
        inside = any(folder.is_relative_to(known) for known in wanted)
        wanted += [folder] if whole or inside else [init.parent for init in folder.glob("*/__init__.py")]
    wanted += _link_chain(executable)
    mounts = tuple(dict.fromkeys(path for path in wanted if path.exists()))
    return Interpreter(executable, facts["version"], mounts, Path(facts["module"][0]))


def _link_chain(path: Path) -> list[Path]:
    return [path, *_link_chain(path.parent / path.readlink())] if path.is_symlink() else [path]
