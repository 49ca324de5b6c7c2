"""Reads the comment that stands beside a field or a constant, which Python itself does not keep."""

import ast
import inspect
import io
import tokenize
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from types import ModuleType

from docgen.markdown import sentence

ROOT = Path(__file__).parent.parent


@cache
def comments_in(module: ModuleType) -> dict[str, str]:
    """By `NAME` or `Class.field`: the comment at the end of its line, or else the one alone on the line above."""
    source = inspect.getsource(module)
    beside: dict[int, str] = {}
    alone: dict[int, str] = {}
    for token in tokenize.generate_tokens(io.StringIO(source).readline):
        if token.type == tokenize.COMMENT:
            kind = alone if token.line.lstrip().startswith("#") else beside
            kind[token.start[0]] = token.string.removeprefix("#").strip()
    return {
        name: sentence(
            next((beside[line] for line in lines if line in beside), alone.get(lines.start - 1, ""))
        )
        for name, lines in _assignments(ast.parse(source).body, "")
    }


def _assignments(statements: list[ast.stmt], prefix: str) -> Iterator[tuple[str, range]]:
    for statement in statements:
        match statement:
            case ast.ClassDef(name=name, body=body):
                yield from _assignments(body, f"{name}.")
            case ast.AnnAssign(target=ast.Name(id=name)) | ast.Assign(targets=[ast.Name(id=name)]):
                yield prefix + name, range(statement.lineno, (statement.end_lineno or 0) + 1)
