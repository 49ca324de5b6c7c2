"""Parses untrusted Python, and says which names it defines and which it lacks. Nothing is run."""

import ast
import builtins
import warnings
from dataclasses import dataclass, field

_FILE = "<report>"
_BUILT_IN = frozenset([*dir(builtins), "__file__", "exit", "quit"])


def parse(source: str) -> ast.Module | None:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module=_FILE)
        try:
            return ast.parse(source, _FILE)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return None


@dataclass
class Names:
    """Scopes are ignored: a name that is bound anywhere is not missing."""

    bound: set[str] = field(default_factory=set)
    first_use: dict[str, int] = field(default_factory=dict)  # the line of its top-level statement
    dotted_or_called: set[str] = field(default_factory=set)
    modules: set[str] = field(default_factory=set)
    calls: bool = False
    acts: bool = False  # a top-level statement does more than import or define

    @property
    def missing(self) -> set[str]:
        return self.first_use.keys() - self.bound - _BUILT_IN


def names_in(tree: ast.Module) -> Names:
    names = Names()
    for statement in tree.body:
        defines = isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
        for node in ast.walk(statement):
            if isinstance(node, ast.Name):
                if isinstance(node.ctx, ast.Load):
                    names.first_use.setdefault(node.id, statement.lineno)
                else:
                    names.bound.add(node.id)
            elif isinstance(node, ast.Attribute):
                if isinstance(node.value, ast.Name):
                    names.dotted_or_called.add(node.value.id)
            elif isinstance(node, ast.Call):
                names.calls = True
                names.acts |= not defines
                if isinstance(node.func, ast.Name):
                    names.dotted_or_called.add(node.func.id)
            elif isinstance(node, _BINDERS):
                _bind(node, names)
    return names


_BINDERS = (
    *(ast.Import, ast.ImportFrom, ast.arg, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef),
    *(ast.ExceptHandler, ast.MatchAs, ast.MatchStar),
)


def _bind(node: ast.AST, names: Names) -> None:
    if isinstance(node, ast.Import | ast.ImportFrom):
        names.bound.update((alias.asname or alias.name).partition(".")[0] for alias in node.names)
        modules = [node.module or ""] if isinstance(node, ast.ImportFrom) else [a.name for a in node.names]
        names.modules.update(module.partition(".")[0] for module in modules)
    elif name := node.arg if isinstance(node, ast.arg) else getattr(node, "name", None):
        names.bound.add(name)
