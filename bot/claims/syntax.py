"""What can be told from a script's syntax. Nothing here runs it."""

import ast
import re
from functools import cached_property

from bot.reports.script.syntax import IMPORTS, imported_by, parse

_SETS_VARIABLES = re.compile(r"\b(environ|putenv|unsetenv)\b")


def dotted(node: ast.AST) -> str | None:
    names = []
    while isinstance(node, ast.Attribute):
        names.append(node.attr)
        node = node.value
    return ".".join([*([node.id] if isinstance(node, ast.Name) else []), *reversed(names)]) or None


def bare(name: str) -> str:
    """`tf.raw_ops.DepthToSpace` and `depth_to_space` are one name."""
    return name.rpartition(".")[2].replace("_", "").lower()


class Syntax:
    def __init__(self, source: str) -> None:
        self.source = source
        self.tree = parse(source) or ast.Module([], [])
        self._lines = re.split(r"\r\n|\r|\n", source)
        self._around: dict[int, list[ast.stmt]] = {}

    @cached_property
    def imports(self) -> set[str]:
        return {module for module, _, _ in self._imported if module}

    @cached_property
    def _imported(self) -> list[tuple[str, str, int]]:
        """Each import's module, the name that it binds, and its line."""
        nodes = (node for node in self.statements if isinstance(node, IMPORTS))
        return [
            (source.partition(".")[0], name, node.lineno)
            for node in nodes
            for name, source in imported_by(node)
        ]

    @cached_property
    def has_loop(self) -> bool:
        return any(isinstance(node, ast.For | ast.While) for node in self.statements)

    def names_for(self, modules: set[str]) -> set[str]:
        """The names that importing these modules, or parts of them, has bound."""
        return {name for module, name, _ in self._imported if module in modules}

    def sets_variables_before(self, module: str, harmless: tuple[str, ...] = ()) -> bool:
        """A fork has done the import already, so such a script would find its settings ignored."""
        first = min((line for one, _, line in self._imported if one == module), default=len(self._lines))
        lines = (line.partition("#")[0] for line in self._lines[:first])
        return any(
            _SETS_VARIABLES.search(line) and not any(name in line for name in harmless) for line in lines
        )

    def code_at(self, line: int) -> str | None:
        """The statement on a line, or just the line if it opens a block."""
        statement = self.statement_at(line)
        first, last = (line, line)
        if statement and not hasattr(statement, "body"):
            first, last = statement.lineno, statement.end_lineno or line
        return " ".join(text.strip() for text in self._lines[max(first - 1, 0) : last])[:300] or None

    def statement_at(self, line: int) -> ast.stmt | None:
        return next(reversed(self.statements_around(line)), None)

    def same_statement(self, line: int, other: int) -> bool:
        return line == other or (self.statement_at(line) or object()) is self.statement_at(other)

    def calls_at(self, line: int) -> list[str]:
        """The dotted names that a statement calls, outermost first."""
        statement = self.statement_at(line)
        calls = (node for node in ast.walk(statement) if isinstance(node, ast.Call)) if statement else ()
        return [name for call in calls if "." in (name := dotted(call.func) or "")]

    def statements_around(self, line: int) -> list[ast.stmt]:
        """Outermost first."""
        if line not in self._around:
            self._around[line] = [
                one for one in self.statements if one.lineno <= line <= (one.end_lineno or 0)
            ]
        return self._around[line]

    @cached_property
    def statements(self) -> list[ast.stmt]:
        """At any depth, in the script's order."""
        return sorted(
            (one for one in ast.walk(self.tree) if isinstance(one, ast.stmt)), key=lambda one: one.lineno
        )
