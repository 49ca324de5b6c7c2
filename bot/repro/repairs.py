"""Repairs what a run's failure names, so that the script runs as it did for its reporter."""

import ast
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal

from bot.claims.errors import lack
from bot.claims.reading import Reading
from bot.claims.record import Raised
from bot.claims.seen import Seen
from bot.findings import Verdict
from bot.reports.model import Script
from bot.reports.script.imports import add_imports
from bot.reports.script.syntax import names_in

_MOST_NAMES = 100
_IMPORT = re.compile(r"(?:from [\w.]{1,200} import|import [\w.]{1,200} as) (\w{1,100})", re.ASCII)
_NO_ATTRIBUTE = re.compile(r"module '([\w.]{1,200})' has no attribute '(\w{1,100})'", re.ASCII)
_ASKS_FOR_A_PACKAGE = re.compile(r"(?i)\b(install|requires?\b|dependenc)")
_GPU = re.compile(r"""(?i)(?<=["'])(/|/device:)?(?:cuda|gpu)(?::\d+)?(?=["'])""")


@dataclass(frozen=True)
class Repair:
    script: Script
    # What its runs must show for it to be kept. A `guess` is kept, but its clean runs prove nothing by themselves.
    kind: Literal["certain", "guess", "if-any-fails", "if-newest-fails"]

    def is_worth_keeping(self, verdict: Verdict) -> bool:
        if self.kind == "if-newest-fails":
            return verdict.verdict == "reproduced"
        return self.kind != "if-any-fails" or verdict.newest_failure is not None


@dataclass(frozen=True)
class Attempt:
    """What a script did on one build."""

    seen: Seen
    errors: list[Raised]  # those that the report is not about
    output_of: Callable[[str], str]  # runs our own Python there


def repairs_for(
    script: Script, reading: Reading, attempts: list[Attempt], allowed: Mapping[str, str]
) -> Iterator[Repair]:
    """Yields the most certain first. `allowed` has the distributions that a script may get, by module."""
    if calls := _uncalled_tests(reading.script.tree):
        yield Repair(
            _changed(script, "\n".join([script.source.rstrip(), *calls, ""]), "called its tests"), "guess"
        )
    for find in (_missing_names, _moved_names):
        for attempt in attempts:
            if repaired := find(script, reading, attempt):
                yield Repair(repaired, "guess")
    errors = [error for attempt in attempts for error in attempt.errors]
    if packages := _asked_packages(script, errors, allowed):
        requested = (*script.requested_packages, *packages)
        yield Repair(
            _changed(
                replace(script, requested_packages=requested),
                script.source,
                f"installed {', '.join(packages)}",
            ),
            "certain",
        )
    if not reading.on_gpu and any(lack(error, reading.profile) == "needs-gpu" for error in errors):
        yield Repair(
            _changed(script, on_the_cpu(script.source), "put the CPU in place of the GPU"), "if-newest-fails"
        )
    ended = [attempt.seen for attempt in attempts if attempt.seen.record.survived]
    if ended and (shown := _as_in_a_notebook(script, reading, ended)):
        yield Repair(shown, "if-any-fails")


def _changed(script: Script, source: str, *how: str) -> Script:
    return replace(script, source=source, repairs=(*script.repairs, *how))


def _uncalled_tests(tree: ast.Module) -> list[str]:
    """Gives a call of each test function that a runner would make. None is made if one needs a fixture or a mark."""
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    functions = (node for node in tree.body if isinstance(node, ast.FunctionDef))
    tests = [node for node in functions if node.name.startswith("test") and node.name not in used]
    needs_a_runner = any(test.args.args or test.decorator_list for test in tests)
    return [] if needs_a_runner else [f"{test.name}()" for test in tests]


def _look_up(
    wanted: Mapping[str, list[str]], stars: list[str], reading: Reading, attempt: Attempt
) -> dict[str, str]:
    """Gives an import for each name that the build has. The answer is a sandbox's, so its shape is checked."""
    roots = [reading.profile.module, *reading.profile.judging.modules]
    asked = roots, stars, dict(list(wanted.items())[:_MOST_NAMES])
    output = attempt.output_of(f"from reprobot_guest.names import print_imports\nprint_imports{asked!r}")
    found = filter(None, map(_IMPORT.fullmatch, output.splitlines()))
    return {line[1]: line[0] for line in found if line[1] in wanted}


def _uses(tree: ast.Module, name: str) -> list[str]:
    """The attributes that the script takes from a name, where a call takes `__call__`."""
    uses = set()
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(ast.Name(id=owner), attr, ast.Load()) if owner == name:
                uses.add(attr)
            case ast.Call(ast.Name(id=called)) if called == name:
                uses.add("__call__")
    return sorted(uses)


def _missing_names(script: Script, reading: Reading, attempt: Attempt) -> Script | None:
    if not any(error.type == "NameError" and not error.functions for error in attempt.errors):
        return None
    tree = reading.script.tree
    names = names_in(tree)
    stars = [
        node.module
        for node in tree.body
        if isinstance(node, ast.ImportFrom) and node.module and node.names[0].name == "*"
    ]
    missing = sorted(names.missing)[:_MOST_NAMES]
    uses = {name: _uses(tree, name) for name in missing}
    found = {name: f"import {name}" for name in missing if name in sys.stdlib_module_names and uses[name]}
    found |= _look_up(uses, stars, reading, attempt)
    source, added = add_imports(script.source, tree, replace(names, dotted_or_called=set(found)), found)
    return _changed(script, source, f"imported {', '.join(sorted(found))}") if added else None


def _moved_names(script: Script, reading: Reading, attempt: Attempt) -> Script | None:
    """The old import stays first, so that one script serves every release."""
    roots, tree = {reading.profile.module, *reading.profile.judging.modules}, reading.script.tree
    for error in attempt.errors:
        statement = reading.script.statement_at(error.line)
        if (lacking := _NO_ATTRIBUTE.match(error.message)) and lacking[1].partition(".")[0] in roots:
            load = (
                f"import {lacking[1]}.{lacking[2]}"  # which something else in the reporter's process had done
            )
            if load not in script.source and attempt.output_of(f"{load}\nprint(True)").endswith("True\n"):
                first = (reading.script.statements_around(error.lines[0]) or tree.body)[0]
                lines = script.source.split("\n")
                lines.insert(first.lineno - 1, load)
                return _changed(script, "\n".join(lines), f"added {load}")
        if "ImportError" not in (error.type, *error.bases) or error.functions or statement not in tree.body:
            continue
        match statement:
            case ast.ImportFrom(str(module), aliases) if module.partition(".")[0] in roots:
                bound = {alias.name: alias.asname or alias.name for alias in aliases}
            case ast.Import([ast.alias(module, str(short))]) if module.partition(".")[0] in roots:
                bound = {module.rpartition(".")[2]: short}
            case _:
                continue
        found = _look_up({name: _uses(tree, short) for name, short in bound.items()}, [], reading, attempt)
        if found.keys() == bound.keys():
            others = [_bound_as(found[name], name, short) for name, short in bound.items()]
            either = "\n    ".join(["try:", f"{ast.unparse(statement)}\nexcept ImportError:", *others])
            if source := _replacing(script.source, statement, either):
                return _changed(script, source, *(f"fell back on {other}" for other in others))
    return None


def _bound_as(statement: str, name: str, short: str) -> str:
    return statement if name == short else f"{statement.removesuffix(f' as {name}')} as {short}"


def _replacing(source: str, statement: ast.stmt, text: str) -> str | None:
    """Gives None if the statement shares a line with another."""
    lines, last = source.split("\n"), statement.end_lineno or statement.lineno
    rest = lines[last - 1].encode()[statement.end_col_offset :].decode()
    if statement.col_offset or rest.lstrip().startswith(";"):
        return None
    return "\n".join([*lines[: statement.lineno - 1], text + rest, *lines[last:]])


def _asked_packages(script: Script, errors: list[Raised], allowed: Mapping[str, str]) -> list[str]:
    """An error can only point to one that is allowed."""
    words = {
        word
        for error in errors
        if "ImportError" in (error.type, *error.bases) or _ASKS_FOR_A_PACKAGE.search(error.message)
        for word in re.findall(r"\w[\w-]*", error.message[:1000].lower())
    }
    named = {name for module, name in allowed.items() if words & {module.lower(), name.lower()}}
    return sorted(named - set(script.requested_packages))


def on_the_cpu(source: str) -> str:
    source = _GPU.sub(lambda found: "/CPU:0" if found[1] else "cpu", source)
    return re.sub(r"\.cuda\(\d*\)", ".cpu()", source)


def _as_in_a_notebook(script: Script, reading: Reading, runs: list[Seen]) -> Script | None:
    """A notebook shows each last value and draws each figure, and the fault may be in that, or in a hidden warning."""
    source, how = script.source, []
    unshown = sorted({one for seen in runs for one in seen.record.unshown}) if reading.quotes.errors else []
    for node in reversed(reading.script.tree.body):
        if calls := [f"text = shown.{method}()" for line, method in unshown if line == node.lineno]:
            source = _replacing(source, node, "\n".join([f"shown = {ast.unparse(node)}", *calls])) or source
            how = ["showed the values as a notebook would"]
    if reading.quotes.warnings and "simplefilter" not in source and "__future__" not in source:
        source = f'import warnings\nwarnings.simplefilter("default")\n{source}'  # as under a test runner
        how.append("turned on all warnings")
    if any(seen.record.has_figures for seen in runs) and "draw_all(" not in source:
        source = f"{source.rstrip()}\nimport matplotlib.pyplot as plt\nplt.draw_all(force=True)\n"
        how.append("drew the figures")
    return _changed(script, source, *how) if source != script.source else None
