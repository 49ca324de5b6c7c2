"""Runs a script as a notebook would: it shows bare expressions, and goes on after an exception."""

from __future__ import annotations

import ast
import builtins
import contextlib
import io
import math
import sys
import tokenize
from collections import Counter, deque
from inspect import ismodule
from typing import Any, Callable, Iterator

from .record import Record
from .tracing import MOST_ERRORS, SCRIPT, Tracer

_FIRST_LINES, _LAST_LINES, _LONGEST_LINE, _MOST_CHARACTERS = 600, 200, 2000, 100_000
_MOST_ELEMENTS = 1_000_000  # showing a larger array may copy it
_MOST_OPERANDS = 6  # on one line
_DISPLAYS = ("_repr_png_", "_repr_svg_", "_repr_html_", "_repr_latex_", "_repr_mimebundle_")
_HOOK = "__reprobot__"


class _Stdout:
    """Notes each printed line with the script's line, and passes it on."""

    def __init__(self, record: Record) -> None:
        self._record, self._real = record, sys.stdout
        self._open, self._opened_at, self._lines, self._characters = "", 0, 0, 0
        self._last: deque[dict[str, Any]] = deque(maxlen=_LAST_LINES)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)

    def write(self, text: str) -> int:
        written = self._real.write(text)
        *whole, rest = (self._open + text).split("\n")
        for part in whole:
            self.note("printed", part, self._opened_at if self._open else 0)
            self._open = ""
        if rest and not self._open:  # a line belongs to the statement that began it, and not to a `print()`
            self._opened_at = _script_line()
        self._open = rest[:_LONGEST_LINE]
        return written

    def note(self, how: str, text: str, line: int = 0) -> None:
        line = line or _script_line()
        text = text[:_LONGEST_LINE].encode(errors="replace").decode()
        shown = {"line": line, "how": how, "text": text}
        self._lines, self._characters = self._lines + 1, self._characters + len(text)
        if self._lines <= _FIRST_LINES and self._characters < _MOST_CHARACTERS:
            self._record.note(shown=[shown])
        else:
            self._last.append(shown)

    def finish(self, line: int) -> None:
        if self._open:
            self.note("printed", self._open, line)
        self._record.note(shown=list(self._last))


def _script_line() -> int:
    frame: Any = sys._getframe()
    while frame and frame.f_code.co_filename != SCRIPT:
        frame = frame.f_back
    return int(frame.f_lineno or 0) if frame else 0


def _spelled(value: object) -> str | None:
    with contextlib.suppress(Exception):
        shape = getattr(value, "shape", None)
        with contextlib.suppress(Exception):  # a symbolic shape has no size
            if shape is not None and math.prod(shape) > _MOST_ELEMENTS:
                return f"{type(value).__name__}(shape={tuple(shape)})"
        return repr(value)
    return None


class Notebook:
    """Only statements outside functions are rewritten, since compilers read a function's source and bytecode."""

    def __init__(self, source: str, record: Record, tracer: Tracer) -> None:
        self._record, self._tracer, self._stdout = record, tracer, _Stdout(record)
        self._operands: Counter[int] = Counter()
        self._value: object = None
        self._failures = 0
        tree = ast.parse(source, SCRIPT)
        self._flags = compile(tree, SCRIPT, "exec", dont_inherit=True).co_flags & ~0xFFF  # its __future__s
        self._statements = tree.body
        tokens = tokenize.generate_tokens(io.StringIO(source).readline)
        self._remarked = {token.start[0] for token in tokens if token.type == tokenize.COMMENT}

    def run(self, variables: dict[str, Any], on_error: Callable[[BaseException], None]) -> None:
        """A statement is left out if it uses a name that a failed one was to set or change."""
        sys.stdout = self._stdout
        setattr(builtins, _HOOK, self)
        spoiled: set[str] = set()
        line = 0
        try:
            for statement in self._statements:
                line, (used, bound) = statement.lineno, _names(statement)
                changed = {name for name in _changed(statement) if not ismodule(variables.get(name))}
                if used & spoiled or self._failures >= MOST_ERRORS:
                    self._record.note(skipped=[line])
                elif self._succeeds(statement, variables, on_error):
                    spoiled -= bound
                    continue
                spoiled |= bound | changed
        finally:
            self._stdout.finish(line)

    def keep(self, value: object) -> None:
        self._value = value

    def operand(self, line: int, value: object) -> object:
        self._operands[line] += 1
        if self._operands[line] <= _MOST_OPERANDS:
            self._stdout.note("compared", _spelled(value) or "?", line)
        return value

    def _succeeds(
        self, statement: ast.stmt, variables: dict[str, Any], on_error: Callable[[BaseException], None]
    ) -> bool:
        module = ast.Module([_rewritten(statement)], [])
        code = compile(module, SCRIPT, "exec", self._flags, dont_inherit=True)
        try:
            # Tracing would slow an import down several times.
            with self._tracer.following(not isinstance(statement, (ast.Import, ast.ImportFrom))):
                exec(code, variables)
                self._show(statement, variables)
        except Exception as error:
            on_error(error)
            self._failures += 1
            return False
        self._tracer.note_errors()
        return True

    def _show(self, statement: ast.stmt, variables: dict[str, Any]) -> None:
        value, self._value = self._value, None
        # A call that gives None is a command. An attribute or an item is there to be looked at.
        kept = getattr(statement.value, "args", [None])[0] if isinstance(statement, ast.Expr) else None
        is_shown = value is not None or isinstance(kept, (ast.Attribute, ast.Subscript))
        if value is not None:
            builtins._ = value  # type: ignore[attr-defined]  # as at a prompt
        if is_shown and (text := _spelled(value)) is not None:
            sys.__stdout__.write(f"{text}\n")  # type: ignore[union-attr]
            for part in text.split("\n")[:_FIRST_LINES]:
                self._stdout.note("echoed", part, statement.lineno)
            self._record.note(
                unshown=[(statement.lineno, how) for how in _DISPLAYS if hasattr(type(value), how)]
            )
        elif value is not None:
            self._record.note(unshown=[(statement.lineno, "__repr__")])
        is_of_note = statement.end_lineno in self._remarked or statement is self._statements[-1]
        if is_of_note and isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Call):
            name = getattr(statement.targets[0], "id", None)
            if name and (text := _spelled(variables[name])) is not None:
                self._stdout.note("assigned", f"{name} = {text}", statement.lineno)


def _rewritten(statement: ast.stmt) -> ast.stmt:
    """Hands the notebook a bare expression's value, and the operands of an assert's or an `if`'s comparison."""
    if isinstance(statement, ast.Expr) and not isinstance(statement.value, ast.Constant):
        statement.value = _call("keep(0)", statement.value)
    for node in _outside_functions(statement):
        test = getattr(node, "test", None) if isinstance(node, (ast.Assert, ast.If)) else None
        if isinstance(test, ast.Compare) and getattr(test.left, "id", "") != "__name__":
            hook = f"operand({test.lineno}, 0)"
            test.left, *test.comparators = (_call(hook, side) for side in (test.left, *test.comparators))
    return statement


def _call(hook: str, argument: ast.expr) -> ast.expr:
    call: Any = ast.parse(f"{_HOOK}.{hook}", mode="eval").body
    for node in ast.walk(call):
        ast.copy_location(node, argument)
    call.args[-1] = argument
    return call  # type: ignore[no-any-return]


def _outside_functions(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    if not isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)):
        for child in list(ast.iter_child_nodes(node)):
            yield from _outside_functions(child)


def _names(statement: ast.stmt) -> tuple[set[str], set[str]]:
    """Those that it takes from earlier statements, and those that it sets for later ones."""
    names = [node for node in ast.walk(statement) if isinstance(node, ast.Name)]
    used = {name.id for name in names if isinstance(name.ctx, ast.Load)}
    if hasattr(statement, "body"):  # what a block or a function sets itself is its own
        used -= {name.id for name in names if isinstance(name.ctx, ast.Store)}
        used -= {node.arg for node in ast.walk(statement) if isinstance(node, ast.arg)}
    bound = set()
    for node in _outside_functions(statement):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            bound.add(node.id)
        elif isinstance(node, (ast.alias, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
            bound.add(getattr(node, "asname", None) or node.name.partition(".")[0])
    return used, bound


def _changed(statement: ast.stmt) -> Iterator[str]:
    """The `x` of `x.fit()` or `x[0] = 1`."""
    called = getattr(statement.value, "func", None) if isinstance(statement, ast.Expr) else None
    for node in getattr(statement, "targets", [called]):
        if isinstance(node, (ast.Attribute, ast.Subscript)) and isinstance(node.value, ast.Name):
            yield node.value.id
