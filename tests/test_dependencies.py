"""pyproject.toml declares what `bot` imports, and nothing else."""

import ast
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parent.parent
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
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    declared = [*project["dependencies"], *project["optional-dependencies"]["embeddings"]]
    distributions = packages_distributions()
    modules = set(imported_modules()) - sys.stdlib_module_names - {"bot"}
    imported = {canonicalize_name(distributions[module][0]) for module in modules}
    assert {canonicalize_name(Requirement(line).name) for line in declared} == imported | LOADED_BY_OTHERS
