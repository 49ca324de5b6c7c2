"""Parses untrusted Python, and says which names it defines and which it lacks. Nothing is run."""

import ast
import builtins
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
IMPORTS = (ast.Import, ast.ImportFrom)

_NOTED = (
    *DEFINITIONS,
    *IMPORTS,
    ast.Call,
    ast.Global,
    ast.arg,
    ast.ExceptHandler,
    ast.MatchAs,
    ast.MatchStar,
)
_FILE = "<report>"
_BUILT_IN = frozenset([*dir(builtins), "__file__", "exit", "quit"])


def parse(source: str) -> ast.Module | None:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module=_FILE)
        try:
            return ast.parse(source, _FILE)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return None


def imported_by(node: ast.AST) -> Iterator[tuple[str, str]]:
    """Each name that an import binds, with the dotted name of what it then stands for."""
    if isinstance(node, ast.ImportFrom):
        yield from ((one.asname or one.name, f"{node.module or ''}.{one.name}") for one in node.names)
    elif isinstance(node, ast.Import):
        for one in node.names:
            package = one.name.partition(".")[0]
            yield (one.asname, one.name) if one.asname else (package, package)


def first_line(statement: ast.stmt) -> int:
    """That of its first decorator, if it has one."""
    return min(node.lineno for node in [statement, *getattr(statement, "decorator_list", [])])


@dataclass
class Names:
    """What a piece of Python defines for the code after it, and what it needs from the code before it."""

    bound: set[str] = field(default_factory=set)  # outside its functions and classes
    first_use: dict[str, int] = field(default_factory=dict)  # the top-level statement's line, if unbound
    dotted_or_called: set[str] = field(default_factory=set)
    called: set[str] = field(default_factory=set)
    modules: set[str] = field(default_factory=set)
    calls: bool = False
    acts: bool = False  # a top-level statement does more than import or define

    @property
    def missing(self) -> set[str]:
        return self.first_use.keys() - _BUILT_IN


def names_in(tree: ast.Module | None) -> Names:
    names = Names()
    used_when_called: dict[str, int] = {}
    for statement in tree.body if tree else ():
        seen = _Walk(statement, names)
        names.calls |= seen.calls
        if isinstance(statement, DEFINITIONS):
            for name in seen.used - seen.bound:
                used_when_called.setdefault(name, statement.lineno)
            names.bound |= {statement.name, *seen.globals}
            continue
        names.acts |= seen.calls
        own = seen.bound
        if isinstance(statement, ast.Assign) and own & seen.used:  # `x = f(x)` needs an earlier x
            own = _Walk(statement.value, names).bound
        for name in seen.used - own - names.bound:
            names.first_use.setdefault(name, statement.lineno)
        names.bound |= seen.bound
    for name in used_when_called.keys() - names.bound:
        names.first_use[name] = min(used_when_called[name], names.first_use.get(name, used_when_called[name]))
    return names


class _Walk:
    """The names that one node uses and binds. Its modules and dotted names go straight into `names`."""

    def __init__(self, root: ast.AST, names: Names) -> None:
        self.used: set[str] = set()
        self.bound: set[str] = set()
        self.globals: set[str] = set()
        self.calls = False
        waiting = [root]
        while waiting:
            node = waiting.pop()
            if isinstance(node, ast.Name):
                (self.used if isinstance(node.ctx, ast.Load) else self.bound).add(node.id)
            elif isinstance(node, ast.Attribute):
                if isinstance(node.value, ast.Name):
                    names.dotted_or_called.add(node.value.id)
                waiting.append(node.value)
            elif not isinstance(node, ast.Constant):
                if isinstance(node, _NOTED):
                    self._note(node, names)
                waiting += ast.iter_child_nodes(node)

    def _note(self, node: ast.AST, names: Names) -> None:
        if isinstance(node, ast.Call):
            self.calls = True
            if isinstance(node.func, ast.Name):
                names.dotted_or_called.add(node.func.id)
                names.called.add(node.func.id)
        elif isinstance(node, IMPORTS):
            for bound, source in imported_by(node):
                self.bound.add(bound)
                names.modules.add(source.partition(".")[0])
        elif isinstance(node, ast.Global):
            self.globals.update(node.names)
        elif name := node.arg if isinstance(node, ast.arg) else getattr(node, "name", None):
            self.bound.add(name)
