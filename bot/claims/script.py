"""What a script's statements do, and what each needs from the others. Nothing here runs it."""

import ast
import builtins
import io
import math
import re
import tokenize
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property

from bot.claims.record import Raised
from bot.claims.syntax import Syntax, bare, dotted
from bot.claims.values import Value, read_value
from bot.config.profile import Profile
from bot.reports.script.syntax import DEFINITIONS, parse

# Methods that only fetch or keep a result.
_ACCESSOR = re.compile(r"numpy|item|tolist|as_list|append|format|join|close|detach|cpu|write|items|flush")
_CODE_WORD = re.compile(
    r"^\W*\w+|`[^`]{1,200}`|\w+(?:\.\w+)+|\w+\(|\w*(?:_|[a-z][A-Z]|[A-Za-z]\d)\w*|\b[A-Z]\w+"
)
_ABOUT_THE_MACHINE = re.compile(
    r"__(git_)?version__|\b(sys|platform)\.(version|platform)|\.version\b|VERSION\b|show_versions|\bargv\b|\benviron\b"
    r"|\bos\.path\b|is_\w*available|is_built_with|device_count|\w*devices\(|gpu_device_name"
)
# An argument that says where to compute.
_PLACEMENT = re.compile(r"(?:device=|, )[\w.]*devices\([^()]*\)\[\w+\]")
_EQUALITY = re.compile(r"==|\b(allclose|array_equal|equal|isclose|array_equiv)\(")
_OWN_TIMER = re.compile(
    r"\b(alarm|setitimer|Timer|dump_traceback_later|is_alive)\(|\btimeout ?=|\.(join|result)\(\d"
)
_MOST_COMMENT_LINES = 20
_LAUNCHER = "reprobot_guest"  # through which a report's C or C++ calls the runtime


class Script(Syntax):
    """*Work* is any call but that of a built-in, an accessor or another library."""

    def __init__(self, source: str, profile: Profile, title: str = "") -> None:
        super().__init__(source)
        self.profile, self._title = profile, title
        modules = {profile.module, *profile.judging.modules, _LAUNCHER}
        self._runtime_names = self.names_for(modules)
        self._idle_names = self.names_for(self.imports - modules) | set(dir(builtins)) | {"exit", "quit"}

    def edited(self, source: str) -> "Script":
        return Script(source, self.profile, self._title)

    @cached_property
    def lone_strings(self) -> list[str]:
        nodes = (node.value for node in self.tree.body if isinstance(node, ast.Expr))
        return [
            node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)
        ]

    @cached_property
    def comments(self) -> list[tuple[int, str]]:
        """Each after its line. An array over several lines is one comment."""
        found: list[tuple[int, str]] = []
        with suppress(tokenize.TokenError, SyntaxError):
            for token in tokenize.generate_tokens(io.StringIO(self.source).readline):
                if token.type == tokenize.COMMENT:
                    line, before = found[-1] if found else (0, "")
                    is_open = sum(map(before.count, "([")) > sum(map(before.count, ")]"))
                    if is_open and before.count("\n") + 1 == token.start[0] - line < _MOST_COMMENT_LINES:
                        found[-1] = line, f"{before}\n{token.string.lstrip('# ')}"
                    else:
                        found.append((token.start[0], token.string.lstrip("# ")))
        return found

    @cached_property
    def code(self) -> str:
        """Without comments and lone strings."""
        code = self.source
        for text in (*self.lone_strings, *(text for _, text in self.comments)):
            code = re.sub(rf"(#\s*|\"\"\"|''')(?:{re.escape(text)})", r"\1", code, count=1) if text else code
        return code

    def spells(self, value: Value) -> bool:
        """Whether the code itself holds that text, as it holds an input."""
        return _spaced(value.body or value.tokens) in self._spelling

    def says(self, text: str) -> bool:
        """Whether it holds all of these words, so that it may have printed them."""
        words = set(re.findall(r"[^\W\d]\w*", text))
        return bool(words) and words <= self._words

    def is_beside(self, comment: int, line: int) -> bool:
        """Whether a comment is on a line's statement, or is on its own just before or after it."""
        own = self.statement_at(comment)
        if own and not hasattr(own, "body"):
            return self.same_statement(comment, line)
        before = [node for node in self._simple if node.lineno < comment]
        after = [node for node in self._simple if node.lineno > comment]
        return self.statement_at(line) in before[-1:] + after[:1]

    @cached_property
    def named_calls(self) -> list[ast.Call]:
        """The calls that the title names as code, or with its first word, in the script's order."""
        words = {
            bare(word) for found in _CODE_WORD.findall(self._title) for word in re.findall(r"[\w.]+", found)
        }
        words -= set(map(bare, self.profile.judging.wrappers))
        calls = (call for call in self._work_in(self.tree) if bare(dotted(call.func) or "?") in words)
        return sorted(calls, key=lambda call: (call.end_lineno, call.end_col_offset))

    @cached_property
    def call_in_question(self) -> str | None:
        """The name of the call that the title names. With none, no name is safe to group reports by."""
        return (
            (dotted(self.named_calls[-1].func) or "").rpartition(".")[2][:100] if self.named_calls else None
        )

    def signature(self, fault: str) -> str | None:
        """Names a fault after the call in question, as in "leak in fit"."""
        return self.call_in_question and f"{fault} in {self.call_in_question}"

    @cached_property
    def last_work_line(self) -> int | None:
        return max((step.lineno for step in self._steps(self.tree.body)), default=None)

    def call_on(self, line: int) -> str | None:
        """The name of a line's call of the runtime, and not of the `results.append` around it."""
        calls = sorted(
            self.calls_at(line), key=lambda call: call.partition(".")[0] not in self._runtime_names
        )
        return calls[0].rpartition(".")[2][:100] if calls else None

    def outer_work_at(self, line: int) -> ast.Call | None:
        statement = self.statement_at(line)
        return next(
            (call for part in (_head(statement) if statement else ()) for call in self._work_in(part)), None
        )

    def uses_the_runtime(self, lines: Iterable[int]) -> bool:
        """Whether the statements on these lines do more with the runtime than import it."""
        statements = filter(None, {self.statement_at(line) for line in set(lines)})
        uses_a_name = any(_names(node, ast.Load) & self._runtime_names for node in statements)
        in_a_child = rf"""["';]\s*(import|from) {self.profile.module}\b"""
        return uses_a_name or "*" in self._runtime_names or bool(re.search(in_a_child, self.code))

    @cached_property
    def has_uncalled_work(self) -> bool:
        """Whether a function that holds a named call is never used, as in a test file with no runner."""
        used = {getattr(node, "id", None) or getattr(node, "attr", None) for node in ast.walk(self.tree)}
        unused = [node for node in self.tree.body if isinstance(node, DEFINITIONS) and node.name not in used]
        inside = {call for node in unused for call in ast.walk(node)}
        return "main" not in used and bool(self.named_calls) and inside.issuperset(self.named_calls)

    @cached_property
    def has_commented_work(self) -> bool:
        """Whether a comment is a statement that would call the runtime, and that the script does not have."""
        texts = (text for _, text in self.comments if "(" in text and not self.spells(read_value(text)))
        return any(map(self.would_do_work, texts))

    def would_do_work(self, code: str) -> bool:
        """Whether other code uses the runtime or this script's variables."""
        tree = parse(code)
        statements = (node for node in (tree.body if tree else ()) if not _is_a_value(node))
        return any(_names(node, ast.Load) & (self._runtime_names | self._variables) for node in statements)

    @cached_property
    def has_own_timer(self) -> bool:
        return bool(_OWN_TIMER.search(self.code))

    def is_about_the_machine(self, line: int) -> bool:
        """Whether a statement prints or tests a version, a device or an argument."""
        own = [*self._guards(line)[-1:], self.statement_at(line)]
        texts = ((one, ast.unparse(part)) for one in self._with_assignments(*own) for part in _head(one))
        return any(
            _ABOUT_THE_MACHINE.search(text if one in own else _PLACEMENT.sub("", text)) for one, text in texts
        )

    def is_check(self, error: Raised) -> bool:
        """Whether the script gives up here because of a result: an assert, or a `raise` or an exit under an `if`."""
        match statement := self.statement_at(error.line):
            case ast.Expr(ast.Call(func=called)) if error.type != "SystemExit":
                gives_up = error.is_a("AssertionError") and "assert" in ast.unparse(called)
            case ast.Assert():
                gives_up = error.type == "AssertionError" and not error.functions
            case ast.Raise(exc=ast.expr()) | ast.Expr():
                is_own = error.type in ast.unparse(statement) or "exit(" in ast.unparse(statement)
                is_failure = error.type == "SystemExit" and error.message != "0"
                is_computed = is_failure and _names(statement, ast.Load) & self._variables
                gives_up = is_own and bool(self._guards(error.line) or is_computed)
            case _:
                return False
        if not gives_up or statement is None or self.is_about_the_machine(error.line):
            return False
        tested = [statement, *self._guards(error.line)[-1:]]
        return any(next(self._work_in(part), None) for node in self._feeders(tested) for part in _head(node))

    def fails_without_the_runtime(self, error: Raised) -> bool:
        """Whether nothing of the runtime's went into the statements that raised an error."""
        around = [node for line in sorted(error.lines) for node in self.statements_around(line)]
        return bool(around) and not self.uses_the_runtime(one.lineno for one in self._feeders(around[::-1]))

    def check_line(self, line: int) -> int:
        """Where the condition of a check is tested."""
        asserts = isinstance(self.statement_at(line), ast.Assert) or "assert" in (self.code_at(line) or "")
        return self._guards(line)[-1].lineno if self._guards(line) and not asserts else line

    def prints_comparison(self, line: int) -> bool:
        """Whether a statement shows a test of equality, or a variable that holds one."""
        shown = self._with_assignments(self.statement_at(line))
        return any(_EQUALITY.search(re.sub(r"'[^'{]*'", "", ast.unparse(node))) for node in shown)

    def prints_always(self, line: int) -> bool:
        """Whether a statement prints a fixed text, under no condition."""
        statement = self.statement_at(line)
        branches = self._guards(line) or any(isinstance(one, ast.Try) for one in self.statements_around(line))
        return bool(statement and not branches and _names(statement, ast.Load) <= {"print"})

    def tells_of(self, error: Raised) -> bool:
        """Whether the `try` that caught an error prints anything about it, and does not just do without."""
        around = self.statements_around(error.lines[0]) if error.lines else []
        handlers = next((node.handlers for node in reversed(around) if isinstance(node, ast.Try)), [])
        return any("print" in ast.unparse(handler) for handler in handlers)

    def feeds(self, line: int, target: int) -> bool:
        """Whether one statement makes what a later one uses."""
        statement = self.statement_at(target)
        return statement is not None and self.statement_at(line) in self._feeders([statement])

    def work_cut_off(self, error: Raised) -> list[ast.stmt]:
        """The statements that an error kept from running, inside the blocks and functions that it ended."""
        cut: list[ast.stmt] = []
        for line in error.lines:
            around = self.statements_around(line)
            # Compiled code has only its definition's line.
            if around and not isinstance(around[-1], DEFINITIONS):
                bounds = (*DEFINITIONS, ast.Try) if error.caught and line == error.lines[0] else DEFINITIONS
                scope = next((node for node in reversed(around) if isinstance(node, bounds)), around[0])
                end = line if hasattr(around[-1], "body") else around[-1].end_lineno or line
                cut += [step for step in self._steps(getattr(scope, "body", [])) if step.lineno > end]
        return cut

    def ends_a_list_of_cases(self, error: Raised) -> bool:
        """Whether an error ends a loop whose turns may each try another input."""
        around = [node for line in error.lines for node in self.statements_around(line) if node.lineno < line]
        caught_at = max((at for at, node in enumerate(around) if isinstance(node, ast.Try)), default=0)
        loops = (node for node in around[caught_at if error.caught else 0 :] if isinstance(node, ast.For))
        return any(not ast.unparse(loop.iter).startswith("range(") for loop in loops)

    def works_after(self, error: Raised) -> bool:
        line = error.lines[0] if error.lines else 0
        statement = self.statement_at(line)
        end = statement.end_lineno if statement and not hasattr(statement, "body") else line
        return (self.last_work_line or 0) > (end or line)

    @cached_property
    def largest_size(self) -> int:
        """The most elements that the script's own numbers ask for, as one shape or as one call's arguments."""
        known: dict[str, int] = {}
        for node in self.tree.body:
            match node:
                case ast.Assign([ast.Name(id=name)], value):
                    known[name] = _size(value, known)
        return max((_size(node, known) for node in ast.walk(self.tree)), default=0)

    @cached_property
    def _spelling(self) -> str:
        return _spaced(token for line in self.code.splitlines() for token in read_value(line).tokens)

    @cached_property
    def _words(self) -> set[str]:
        return set(re.findall(r"[^\W\d]\w*", self.code.replace("\\n", " ")))

    @cached_property
    def _simple(self) -> list[ast.stmt]:
        return [node for node in self.statements if not hasattr(node, "body")]

    @cached_property
    def _variables(self) -> set[str]:
        return {name for node in self.statements for name in _names(node, ast.Store)}

    def _guards(self, line: int) -> list[ast.stmt]:
        around = self.statements_around(line)
        return [node for node in around if isinstance(node, ast.If) and "__name__" not in ast.dump(node.test)]

    def _with_assignments(self, *statements: ast.stmt | None) -> list[ast.stmt]:
        """These, and every plain assignment to a name that they read."""
        found = [node for node in statements if node]
        read = {name for node in found for name in _names(node, ast.Load)}
        assignments = (node for node in self._simple if isinstance(node, ast.Assign))
        return found + [node for node in assignments if _names(node, ast.Store) & read]

    def _feeders(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        """These, and the earlier statements that set the names that they use, whatever their scopes."""
        found, needed = list(statements), {name for node in statements for name in _names(node, ast.Load)}
        for node in reversed(self.statements):
            if node.lineno < statements[0].lineno and _names(node, ast.Store) & needed:
                inside = [one for one in ast.walk(node) if isinstance(one, ast.stmt)]
                found += inside if isinstance(node, DEFINITIONS) else [node]
                needed |= _names(node, ast.Load)
        return found

    def _work_in(self, node: ast.AST) -> Iterator[ast.Call]:
        """Outermost first."""
        for call in ast.walk(node):
            if isinstance(call, ast.Call):
                name = dotted(call.func) or ""
                root, last = name.partition(".")[0], name.rpartition(".")[2]
                is_accessor = isinstance(call.func, ast.Attribute) and _ACCESSOR.fullmatch(last)
                if root in self._runtime_names or not (root in self._idle_names or is_accessor):
                    yield call

    def _steps(self, body: list[ast.stmt]) -> Iterator[ast.stmt]:
        """The statements that do work when a block runs as meant: none in a definition, handler or `else`."""
        for statement in body:
            if not isinstance(statement, DEFINITIONS):
                if any(next(self._work_in(part), None) for part in _head(statement)):
                    yield statement
                yield from self._steps(getattr(statement, "body", []))


def _head(statement: ast.stmt) -> list[ast.AST]:
    """Its own parts, without the blocks under it."""
    parts = ast.iter_child_nodes(statement)
    return [part for part in parts if not isinstance(part, ast.stmt | ast.ExceptHandler | ast.match_case)]


def _names(statement: ast.stmt, use: type[ast.expr_context]) -> set[str]:
    """Those that it reads or sets. To set an item or an attribute is to set its owner."""
    nodes = [node for part in _head(statement) for node in ast.walk(part)]
    found = [node for node in nodes if isinstance(getattr(node, "ctx", None), use)]
    names = {one.id for node in found for one in ast.walk(node) if isinstance(one, ast.Name)}
    return names | ({statement.name} if isinstance(statement, DEFINITIONS) and use is ast.Store else set())


def _is_a_value(statement: ast.stmt) -> bool:
    """Such as `tf.Tensor(0.0, shape=(), dtype=float64)`, which is output and no call."""
    return isinstance(statement, ast.Expr) and read_value(ast.unparse(statement)).array is not None


def _spaced(tokens: Iterable[str]) -> str:
    return f" {' '.join(token for token in tokens if token != ',')} "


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
