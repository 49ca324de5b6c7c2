"""Ways to make a script smaller. Each lists its possible edits of a tree; an edit changes that tree in place."""

import ast
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from functools import partial

Edit = Callable[[], None]
Editor = Callable[[ast.Module], Iterator[Edit]]

_LONGEST_INLINED = 50  # characters; a longer expression reads better under its name


def _blocks(tree: ast.AST) -> Iterator[list[ast.stmt]]:
    for node in ast.walk(tree):
        for _, value in ast.iter_fields(node):
            if isinstance(value, list) and value and isinstance(value[0], ast.stmt):
                yield value


def _statements(tree: ast.Module) -> Iterator[tuple[list[ast.stmt], ast.stmt]]:
    """The last first, so that a use goes before its definition."""
    return ((block, statement) for block in _blocks(tree) for statement in reversed(block))


def _splice(block: list[ast.stmt], old: ast.stmt, new: list[ast.stmt]) -> None:
    if old in block:
        at = block.index(old)
        block[at : at + 1] = new or ([] if len(block) > 1 else [ast.Pass()])


def _replace(tree: ast.AST, old: ast.expr, new: ast.expr) -> None:
    for node in ast.walk(tree):
        for name, value in ast.iter_fields(node):
            if value is old:
                setattr(node, name, new)
            elif isinstance(value, list) and old in value:
                value[value.index(old)] = new


def used_names(tree: ast.AST) -> list[ast.Name]:
    return [node for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)]


def bound_names(tree: ast.AST) -> Counter[str]:
    names: Counter[str] = Counter()
    for node in ast.walk(tree):
        match node:
            case ast.Name(id=name, ctx=ast.Store()) | ast.arg(arg=name):
                names[name] += 1
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name) | ast.ExceptHandler(name=str(name)):
                names[name] += 1
            case ast.alias():
                names[node.asname or node.name.partition(".")[0]] += 1
    return names


def _root_name(node: ast.AST) -> str | None:
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else None


def statements_leading_to(tree: ast.Module, lines: Collection[int]) -> list[ast.stmt]:
    """The top-level statements on these lines, and those before them that define or change what they use."""
    kept: list[ast.stmt] = []
    needed: set[str | None] = set()
    for statement in reversed(tree.body):
        targets = statement.targets if isinstance(statement, ast.Assign) else []
        changed = [*targets, *([statement.value] if isinstance(statement, ast.Expr) else [])]
        provides = {*bound_names(statement), *filter(None, map(_root_name, changed))}
        if (
            any(statement.lineno <= line <= (statement.end_lineno or 0) for line in lines)
            or provides & needed
        ):
            kept.insert(0, statement)
            needed |= {name.id for name in used_names(statement)}
    return kept


def delete_statements(tree: ast.Module) -> Iterator[Edit]:
    return (partial(_splice, block, statement, []) for block, statement in _statements(tree))


def unwrap_statements(tree: ast.Module) -> Iterator[Edit]:
    """A block in place of its `try`, `with`, `if` or loop, and a call in place of what uses its result."""
    used = {name.id for name in used_names(tree)}
    for block, statement in _statements(tree):
        match statement:
            case ast.Try(body=body) | ast.With(body=body) | ast.For(body=body) | ast.While(body=body):
                yield partial(_splice, block, statement, body)
            case ast.If(body=body, orelse=otherwise):
                yield from (partial(_splice, block, statement, side) for side in (body, otherwise) if side)
            case ast.Assign(targets=[ast.Name(id=name)], value=value) if name not in used:
                yield partial(_splice, block, statement, [ast.Expr(value)])
            case ast.Expr(ast.Call(func=ast.Name(id="print"), args=[*_, value])):
                yield partial(_splice, block, statement, [ast.Expr(value)])
            case ast.FunctionDef(decorator_list=[_, *_]):
                yield statement.decorator_list.clear


def gather_keywords(tree: ast.Module) -> Iterator[Edit]:
    """`d = {}`, `d["a"] = 1` and `f(**d)` become `f(a=1)`."""

    def gather(block: list[ast.stmt], call: ast.Call, spread: ast.keyword, name: str) -> None:
        keywords = []
        for statement in list(block):
            match statement:
                case ast.Assign([ast.Name(id=target)], ast.Dict(keys, values)) if target == name:
                    pairs = zip(keys, values, strict=True)
                case ast.Assign([ast.Subscript(ast.Name(id=target), key)], value) if target == name:
                    pairs = zip([key], [value], strict=True)
                case _:
                    continue
            keywords += [ast.keyword(str(getattr(key, "value", "")), value) for key, value in pairs]
            _splice(block, statement, [])
        call.keywords = [*(keyword for keyword in call.keywords if keyword is not spread), *keywords]

    for block, statement in _statements(tree):
        for call in (node for node in ast.walk(statement) if isinstance(node, ast.Call)):
            for keyword in call.keywords:
                if keyword.arg is None and isinstance(keyword.value, ast.Name):
                    yield partial(gather, block, call, keyword, keyword.value.id)


def inline_variables(tree: ast.Module) -> Iterator[Edit]:
    """A variable that is set once gives way to its value, if that is plain or used once."""

    def inline(block: list[ast.stmt], statement: ast.Assign, name: str) -> None:
        uses = [use for use in used_names(tree) if use.id == name]
        text = ast.unparse(statement.value)
        plain = isinstance(statement.value, ast.Constant | ast.Name | ast.Attribute) and "(" not in text
        short = len(text) <= _LONGEST_INLINED or isinstance(statement.value, ast.Dict)  # which folds away
        if short and (plain or len(uses) == 1):
            for use in uses:
                _replace(tree, use, ast.parse(text, mode="eval").body)
            _splice(block, statement, [])

    bound = bound_names(tree)
    for block, statement in reversed(list(_statements(tree))):
        match statement:
            case ast.Assign(targets=[ast.Name(id=name)]) if bound[name] == 1:
                yield partial(inline, block, statement, name)


def inline_functions(tree: ast.Module) -> Iterator[Edit]:
    """A plain function's body in place of a statement that only calls it."""

    def inline(statement: ast.stmt, call: ast.Call, function: ast.FunctionDef) -> None:
        given = zip(
            (parameter.arg for parameter in function.args.args), map(ast.unparse, call.args), strict=False
        )
        lines = [f"{name} = {value}" for name, value in given if name != value]
        body = [ast.Expr(s.value) if isinstance(s, ast.Return) and s.value else s for s in function.body]
        _splice(tree.body, statement, [*ast.parse("\n".join(lines)).body, *body])
        _splice(tree.body, function, [])

    functions = {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef)}
    uses = Counter(name.id for name in used_names(tree))
    for statement in tree.body:
        match statement:
            case ast.Expr(ast.Call(ast.Name(id=name), keywords=[]) as call) if (
                name in functions and uses[name] == 1
            ):
                yield partial(inline, statement, call, functions[name])


def fold_constants(tree: ast.Module) -> Iterator[Edit]:
    """What inlining leaves behind: sums of numbers, a list times one, and lookups in a literal."""
    for node in ast.walk(tree):
        match node:
            case ast.BinOp(ast.Constant(int(left)), ast.Add(), ast.Constant(int(right))):
                yield partial(_replace, tree, node, ast.Constant(left + right))
            case ast.BinOp(ast.List() as items, ast.Mult(), ast.Constant(1)):
                yield partial(_replace, tree, node, items)
            case ast.Subscript(ast.Dict(keys, values), ast.Constant(value=wanted)):
                chosen = (v for k, v in zip(keys, values, strict=True) if getattr(k, "value", k) == wanted)
                yield from (partial(_replace, tree, node, value) for value in chosen)


def drop_arguments(tree: ast.Module) -> Iterator[Edit]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Call):
            yield from (partial(node.keywords.remove, keyword) for keyword in node.keywords)
            if len(node.args) > 1:
                yield partial(node.args.remove, node.args[-1])
        elif isinstance(node, ast.Import | ast.ImportFrom) and len(node.names) > 1:
            yield from (partial(node.names.remove, alias) for alias in node.names)


def shrink_values(tree: ast.Module) -> Iterator[Edit]:
    for node in ast.walk(tree):
        match node:
            case ast.List(elts=[_, _, *_] as items) | ast.Tuple(elts=[_, _, *_] as items):
                yield partial(setattr, node, "elts", items[: len(items) // 2])
            case ast.Constant(value=int(number)) if number > 9:
                yield partial(setattr, node, "value", 2)


STATEMENT_EDITORS: tuple[Editor, ...] = (
    delete_statements,
    unwrap_statements,
    gather_keywords,
    inline_functions,
    inline_variables,
    fold_constants,
)
ARGUMENT_EDITORS: tuple[Editor, ...] = (drop_arguments, shrink_values)
