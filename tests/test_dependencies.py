"""pyproject.toml declares what `bot` imports, and nothing else, in the versions that are tested."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

ROOT = Path(__file__).parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
DECLARED = list(map(Requirement, [*PROJECT["dependencies"], *PROJECT["optional-dependencies"]["embeddings"]]))
LOADED_BY_OTHERS = {"psycopg", "python-multipart"}  # by SQLAlchemy for PostgreSQL, and by Starlette for forms


def imported_modules():
    for file in (ROOT / "bot").rglob("*.py"):
        if "guest" in file.parts:  # it runs in a release's environment
            continue
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


def test_the_declared_dependencies_are_those_that_are_imported():
    distributions = packages_distributions()
    modules = set(imported_modules()) - sys.stdlib_module_names - {"bot"}
    imported = {canonicalize_name(distributions[module][0]) for module in modules}
    assert {canonicalize_name(one.name) for one in DECLARED} == imported | LOADED_BY_OTHERS


def test_each_dependency_is_bound_to_its_tested_versions():
    pins = re.findall(r"(?m)^([\w-]+)==(\S+)", (ROOT / "constraints.txt").read_text())
    for one in DECLARED:
        tested = [Version(version) for name, version in pins if name == one.name]
        newest = max(tested)
        breaking = newest.major + 1 if newest.major else f"0.{newest.minor + 1}"
        assert one.specifier == f">={min(tested)},<{breaking}", one.name
