"""The repository's source files that a log names, and the modules that a script uses."""

import ast
import re
from collections.abc import Sequence

from bot.config.profile import Profile
from bot.reports.model import Report
from bot.reports.passages import Passage
from bot.reports.script.syntax import IMPORTS, imported_by, parse

MAX_PATHS = 20

_FILE = re.compile(r"[\w+-]\.(?:cc|cpp|cuh?|h|hpp|c|py|mm|inc)\b(?![./\w])")
_PATH_CHARACTERS = re.compile(r"[\w./+-]*+")
_LONGEST_PATH = 300
_DEEPEST = 8
_CHATTER = re.compile(r"(?:^|[\s\"\[])(?:[IW] [\w./-]{1,200}+:\d++\]|[IW]\d{4} \d\d:)|Warning: |^WARNING")
_FATAL = re.compile(r"(?:^|[\s\"\[])F(?: [\w./-]{1,200}+:\d++\]|\d{4} \d\d:)|Check failed|ASSERT FAILED")


def source_paths(log: Sequence[str], profile: Profile) -> tuple[str, ...]:
    """A failed check's file, then other native files, then Python frames from the innermost outwards."""
    folders = profile.reading.source_folders or {f"{profile.module}/": f"{profile.module}/"}
    named = [line for line in log if profile.module in line or any(folder in line for folder in folders)]
    harmless = set(Passage(named).matching(profile.reading.harmless))
    fatal: list[str] = []
    native: list[str] = []
    frames: list[str] = []
    for at, line in enumerate(named):
        is_fatal = _FATAL.search(line)
        if at in harmless or (not is_fatal and _CHATTER.search(line)):
            continue
        text = line.replace("\\\\", "/").replace("\\", "/")
        for match in _FILE.finditer(text):
            backwards = _PATH_CHARACTERS.match(text[max(0, match.end() - _LONGEST_PATH) : match.end()][::-1])
            if backwards and (path := _in_repository(backwards[0][::-1], folders)):
                (frames if path.endswith(".py") else fatal if is_fatal else native).append(path)
    return tuple(dict.fromkeys([*fatal, *native, *reversed(frames)]))[:MAX_PATHS]


def suspects(report: Report, module: str) -> dict[str, bool]:
    """The paths that a report points to, the likeliest first, each with whether it is nearly sure.

    A script imports helpers on the way, and a traceback ends in shared checks. So first comes what the
    script uses and the title names, then what it uses and the traceback passes through.
    """
    used = _used_paths(report.script.source, module) if report.script else ()
    frames = [path for path in reversed(report.source_paths) if path.startswith(f"{module}/")]
    words = set(re.findall(r"\w++", report.title))
    titled = [path for path in used if words.intersection(path.split("/")[1:])]
    passed = [path for path in frames if _package(path) in map(_package, used)]
    best = titled or passed or frames or list(used)
    is_sure = len(set(map(_package, best))) == 1
    return {path: is_sure and path in best for path in [*best, *passed, *frames, *used]}


def _package(path: str) -> str:
    return path.split("/")[1].removesuffix(".py")


def _used_paths(source: str, module: str) -> tuple[str, ...]:
    """The module's names that a script uses, the last first, as paths: `sklearn/svm/SVC`."""
    nodes = list(ast.walk(tree)) if (tree := parse(source)) else []
    imports = (node for node in nodes if isinstance(node, IMPORTS))
    aliases = {name: dotted for node in imports for name, dotted in imported_by(node) if name != dotted}
    imported = {module: module} | aliases
    inner = {node.value for node in nodes if isinstance(node, ast.Attribute)}
    used = []
    for node in nodes:
        if isinstance(node, (ast.Name, ast.Attribute)) and node not in inner:
            parts: list[str] = []
            root: ast.expr = node
            while isinstance(root, ast.Attribute):
                parts, root = [root.attr, *parts[:_DEEPEST]], root.value
            if isinstance(root, ast.Name) and root.id in imported and "__version__" not in parts:
                used.append((-node.lineno, "/".join([*imported[root.id].split("."), *parts])))
    return tuple(dict.fromkeys(path for _, path in sorted(used) if path.startswith(f"{module}/")))[:MAX_PATHS]


def _in_repository(path: str, folders: dict[str, str]) -> str | None:
    _, packages, inside = path.rpartition("-packages/")
    rooted = f"/{inside}"
    starts = [(at, -len(start), start) for start in folders if (at := rooted.find(f"/{start}")) >= 0]
    if not starts or (packages and min(starts)[0] > 0 and "/include/" not in rooted):
        return None
    at, _, start = min(starts)
    rest = rooted[at + 1 + len(start) :]
    return None if ".." in rest else folders[start] + rest
