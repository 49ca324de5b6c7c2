"""Which of a script's calls a report is about. Nothing here runs it."""

import ast
import builtins
import math
import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from bot.config.profile import Profile
from bot.repro.script_checks import ScriptChecks
from bot.repro.script_facts import ScriptFacts, bare, dotted
from bot.trials.trial import Raised, Site

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
# Methods that only fetch or keep a result.
_ACCESSORS = frozenset(
    [
        "numpy",
        "item",
        "tolist",
        "as_list",
        "append",
        "format",
        "join",
        "close",
        "detach",
        "cpu",
        "write",
        "items",
        "flush",
    ]
)
_CODE_WORD = re.compile(
    r"^\W*\w+|`[^`]{1,200}`|\w+(?:\.\w+)+|\w+\(|\w*(?:_|[a-z][A-Z]|[A-Za-z]\d)\w*|\b[A-Z]\w+"
)


class ScriptFlow(ScriptChecks):
    """A script, beside the words of its report.

    *Work* is any call but that of a built-in, an accessor or another library.
    """

    def __init__(self, source: str, profile: Profile, title: str = "", prose: str = "") -> None:
        super().__init__(source)
        self._profile, self._title, self._prose = profile, title, prose
        modules = (profile.module, *profile.judging.modules)
        self._runtime_names = {name for module in modules for name in self.names_for(module)}
        libraries = {name for module in self.imports - set(modules) for name in self.names_for(module)}
        self._idle_names = libraries | set(dir(builtins)) | {"exit", "quit"}

    def edited(self, source: str) -> "ScriptFlow":
        return ScriptFlow(source, self._profile, self._title, self._prose)

    @cached_property
    def code(self) -> str:
        """Without comments and lone strings."""
        return "\n".join(
            line.partition("#")[0] for line in re.sub(r'(?s)""".*?"""', "", self.source).splitlines()
        )

    @cached_property
    def names_in_prose(self) -> set[str]:
        """The script's own identifiers that the report's sentences use."""
        return set(re.findall(r"\w+", f"{self._title} {self._prose}".lower())) & set(
            re.findall(r"\w+", self.code.lower())
        )

    @cached_property
    def long_names_in_title(self) -> set[str]:
        """Those of the named calls that no sentence would hold by chance, such as `TensorArray`."""
        names = {_last_name(call) for call in self.named_calls}
        return {name for name in names if re.search(r"\w{3}(_|[a-z][A-Z])\w{3}", name)}

    @cached_property
    def named_calls(self) -> list[ast.Call]:
        """The calls that the title names as code, or with its first word, in the script's order."""
        words = {
            bare(word) for found in _CODE_WORD.findall(self._title) for word in re.findall(r"[\w.]+", found)
        }
        words -= set(map(bare, self._profile.judging.wrappers))
        calls = (call for call in self._work_in(self.tree) if bare(dotted(call.func) or "?") in words)
        return sorted(calls, key=lambda call: (call.end_lineno, call.end_col_offset))

    @cached_property
    def call_in_question(self) -> str | None:
        """The name of the call that the title names. With none, no name is safe to group reports by."""
        return _last_name(self.named_calls[-1]) if self.named_calls else None

    @cached_property
    def last_work_line(self) -> int | None:
        return max((step.lineno for step in self._steps(self.tree.body)), default=None)

    @cached_property
    def lines_that_show(self) -> list[int]:
        """For a failure that has no one place: the named calls, the last work, and all that prints or loops."""
        showing = (ast.Expr, ast.For, ast.While, ast.Try, ast.With, ast.If, ast.Assert)
        lines = [node.lineno for node in self.tree.body if isinstance(node, showing) and not _is_text(node)]
        return [*lines, *(call.lineno for call in self.named_calls), self.last_work_line or 0]

    def call_on(self, line: int) -> str | None:
        """The name of a line's call of the runtime, and not of the `results.append` around it."""
        calls = sorted(
            self.calls_at(line), key=lambda call: call.partition(".")[0] not in self._runtime_names
        )
        return calls[0].rpartition(".")[2][:100] if calls else None

    def sleeps_on(self, line: int) -> bool:
        return bool(re.search(r"\b(sleep|input)\(", self.code_at(line) or ""))

    def uses_the_runtime(self, lines: Iterable[int]) -> bool:
        """Whether the statements on these lines do more with the runtime than import it."""
        for statement in filter(None, {self.statement_at(line) for line in set(lines)}):
            head = [child for child in ast.iter_child_nodes(statement) if not isinstance(child, ast.stmt)]
            calls = [node for child in head for node in ast.walk(child) if isinstance(node, ast.Call)]
            used = [*(call.func for call in calls), *getattr(statement, "decorator_list", ())]
            if any((dotted(node) or "").partition(".")[0] in self._runtime_names for node in used):
                return True
        return not self._runtime_names and self._profile.module in self.source  # it starts another process

    @cached_property
    def has_uncalled_work(self) -> bool:
        """Whether a function that holds a named call is never used, as in a test file with no runner."""
        used = {getattr(node, "id", None) or getattr(node, "attr", None) for node in ast.walk(self.tree)}
        unused = [node for node in self.tree.body if isinstance(node, _DEFINITIONS) and node.name not in used]
        inside = {call for node in unused for call in ast.walk(node)}
        return "main" not in used and bool(self.named_calls) and inside.issuperset(self.named_calls)

    def skips_work(self, error: Raised, *, caught: bool) -> bool:
        """Whether an error kept the script from the call in question, or from any later work if none is named."""
        if self.named_calls and _is_at(error.site, self.named_calls[-1], self):
            return self._in_a_loop(error.site[0]) and not caught
        statement = self.statement_at(error.site[0])
        outer = [] if statement is None or hasattr(statement, "body") else list(self._work_in(statement))[:1]
        if outer and not _is_at(error.site, outer[0], self) and _holds(outer[0], error.site):
            return True  # an argument raised
        for line in error.lines:
            around = list(self.statements_around(line))
            if not around or isinstance(
                around[-1], _DEFINITIONS
            ):  # compiled code has only its definition's line
                continue
            bounds = (*_DEFINITIONS, ast.Try) if caught else _DEFINITIONS
            scope = next((node for node in reversed(around) if isinstance(node, bounds)), self.tree)
            end = around[-1].end_lineno or line if not hasattr(around[-1], "body") else line
            if any(step.lineno > end for step in self._steps(scope.body)):
                return True
        return self._in_a_loop(error.site[0]) and not caught

    @cached_property
    def ends_in_own_check(self) -> bool:
        last = self.last_work_line or 0
        lines = (node.lineno for node in ast.walk(self.tree) if isinstance(node, ast.Assert | ast.Expr))
        return any(line >= last and self.is_own_check(line) for line in lines)

    @cached_property
    def largest_size(self) -> int:
        """The most elements that the script's own numbers ask for, as one shape or as one call's arguments."""
        known: dict[str, int] = {}
        for node in self.tree.body:
            match node:
                case ast.Assign([ast.Name(id=name)], value):
                    known[name] = _size(value, known)
        return max((_size(node, known) for node in ast.walk(self.tree)), default=0)

    def _work_in(self, node: ast.AST) -> Iterator[ast.Call]:
        """Outermost first."""
        for call in ast.walk(node):
            if isinstance(call, ast.Call):
                name = dotted(call.func) or ""
                root, last = name.partition(".")[0], name.rpartition(".")[2]
                is_method = isinstance(call.func, ast.Attribute)
                if root in self._runtime_names or not (
                    root in self._idle_names or (is_method and last in _ACCESSORS)
                ):
                    yield call

    def _steps(self, body: list[ast.stmt]) -> Iterator[ast.stmt]:
        """The statements that do work when a block runs as meant: none in a definition, handler or `else`."""
        for statement in body:
            if isinstance(statement, _DEFINITIONS):
                continue
            if isinstance(statement, ast.For | ast.With) or not hasattr(statement, "body"):
                head = (child for child in ast.iter_child_nodes(statement) if not isinstance(child, ast.stmt))
                if any(next(self._work_in(child), None) for child in head):
                    yield statement
            yield from self._steps(getattr(statement, "body", []))

    def _in_a_loop(self, line: int) -> bool:
        return any(
            isinstance(node, ast.For | ast.While) and line > node.lineno
            for node in self.statements_around(line)
        )


def _is_text(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _last_name(call: ast.Call) -> str:
    return (dotted(call.func) or "").rpartition(".")[2][:100]


def _is_at(site: Site, call: ast.Call, script: ScriptFacts) -> bool:
    """Before Python 3.11 a site has only its line. Later, a method's call may start at its name."""
    if not site[2]:
        return script.same_statement(site[0], call.lineno)
    return site[2:] == (call.end_lineno, call.end_col_offset)


def _holds(call: ast.Call, site: Site) -> bool:
    return (call.lineno, call.col_offset) <= site[:2] and site[2:] <= (call.end_lineno, call.end_col_offset)


def _size(node: ast.AST, known: dict[str, int]) -> int:
    match node:
        case ast.Constant(value=int(number) | float(number)) if math.isfinite(number):
            return abs(int(number)) if number < 1e15 else 0  # beyond this it is a value, and no size
        case ast.Name(id=name):
            return known.get(name, 0)
        case ast.BinOp(left, ast.Pow(), right):
            return int(min(_size(left, known), 10**15) ** min(_size(right, known), 64))
        case ast.BinOp(left, ast.Mult(), right):
            return max(_size(left, known), 1) * max(_size(right, known), 1)
        case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Call(args=items) if len(items) <= 8:
            return min(math.prod(max(_size(item, known), 1) for item in items), 10**18)
    return 0
