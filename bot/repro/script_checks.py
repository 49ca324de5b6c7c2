"""What a script asserts and prints, from its syntax."""

import ast
import re
from functools import cached_property

from bot.reports.values import read_printed
from bot.repro.script_facts import ScriptFacts, bare, dotted

_EQUALITY = re.compile(r"allclose|array_equal|^equal$|^isclose$|array_equiv")
_ABOUT_THE_SET_UP = re.compile(
    r"(?i)version|gpu|cuda|tpu|device|argv|environ|exists|isfile|isdir|usage|import"
)


class ScriptChecks(ScriptFacts):
    def is_own_check(self, line: int, raised: str = "AssertionError") -> bool:
        """Whether the script gives up here because a result is wrong, and not because of its set-up."""
        outer, statement = list(self.statements_around(line)), self.statement_at(line)
        conditions = [
            node.test for node in outer if isinstance(node, ast.If) and "__name__" not in ast.dump(node.test)
        ]
        if statement is None or hasattr(statement, "body"):
            return False
        subject = statement.test if isinstance(statement, ast.Assert) else statement
        if any(_ABOUT_THE_SET_UP.search(ast.unparse(node)) for node in (subject, *conditions[-1:])):
            return False
        match statement:
            case ast.Assert():
                return raised == "AssertionError"
            case ast.Raise(exc=ast.expr() as what):
                return bool(conditions) and raised in ast.unparse(what)
            case ast.Expr(ast.Call(func=called, args=arguments)):
                name = bare(dotted(called) or "")
                if name == "exit":
                    computed = not all(isinstance(argument, ast.Constant) for argument in arguments)
                    return raised == "SystemExit" and (bool(conditions) or computed)
                return raised == "AssertionError" and name.startswith("assert")
        return False

    def prints(self, label: tuple[str, ...]) -> bool:
        """Whether a line with these words could be one that the script prints."""
        return any(words and words <= set(label) for words, _, _ in self._prints)

    def prints_on_a_condition(self, label: tuple[str, ...]) -> bool:
        return any(words and words <= set(label) and conditional for words, conditional, _ in self._prints)

    def prints_comparison(self, label: tuple[str, ...]) -> bool:
        """Whether a print with these words ends in a test of equality, such as `allclose`."""
        return any(compares for words, _, compares in self._prints if words == set(label))

    @cached_property
    def _prints(self) -> list[tuple[set[str], bool, bool]]:
        """Each print's literal words, whether it is under a condition, and whether it shows a comparison."""
        compared = {
            target.id
            for node in ast.walk(self.tree)
            if isinstance(node, ast.Assign) and _compares(node.value, set())
            for target in node.targets
            if isinstance(target, ast.Name)
        }
        found = []
        for node in ast.walk(self.tree):
            match node:
                case ast.Expr(ast.Call(func=called, args=[*_, last] as arguments)) if "print" in (
                    dotted(called) or ""
                ):
                    parts = [part for one in arguments for part in getattr(one, "values", [one])]
                    texts = [part.value for part in parts if isinstance(part, ast.Constant)]
                    words = set(read_printed(" ".join(map(str, texts))).label)
                    branches = [
                        one
                        for one in self.statements_around(node.lineno)
                        if isinstance(one, ast.If | ast.Try)
                    ]
                    conditional = any(
                        "__name__" not in ast.dump(getattr(one, "test", last)) for one in branches
                    )
                    found.append((words, conditional, _compares(last, compared)))
                case ast.Expr(value) if _compares(value, compared):  # echoed, as in a notebook
                    found.append((set(), False, True))
        return found


def _compares(node: ast.AST, compared: set[str]) -> bool:
    """Whether an expression is true when two things are equal."""
    match node:
        case ast.Name(id=name):
            return name in compared
        case ast.JoinedStr(values=values):
            shown = [value.value for value in values if isinstance(value, ast.FormattedValue)]
            return bool(shown) and _compares(shown[-1], compared)
        case ast.Compare(ops=[ast.Eq()]):
            return not _ABOUT_THE_SET_UP.search(ast.unparse(node))
        case ast.Call(func=ast.Attribute(value=inner, attr="all" | "numpy" | "item"), args=[]):
            return _compares(inner, compared)
        case ast.Call(func=called, args=[first, *_]):
            name = (dotted(called) or "").rpartition(".")[2]
            return bool(_EQUALITY.search(name)) or (
                name in {"all", "reduce_all", "bool"} and _compares(first, compared)
            )
    return False
