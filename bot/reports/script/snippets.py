"""A piece of Python from a report, and which other pieces it needs or goes on in."""

import ast
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from bot.reports.layout import Block
from bot.reports.script.introductions import Purpose
from bot.reports.script.repair import Repaired
from bot.reports.script.syntax import IMPORTS, Names, first_line, names_in, parse

_VERSION = re.compile(r"__version__|show_versions\(|\.version\b")
_CALL = re.compile(r"(?<!\w)(?!(?:print|format|platform|show_versions)\()\w++\(")
_OF_A_METHOD = re.compile(r"^(?:return\b|def \w++\((?:self|cls)\b)", re.MULTILINE)


@dataclass(eq=False)
class Snippet:
    block: Block
    code: Repaired
    names: Names
    lacks: set[str]  # names that no usual import gives
    uses_runtime: bool
    purpose: Purpose = Purpose.UNSAID
    file_name: str | None = None
    text: int = 0  # the body is text 0, and each reply or linked file is another
    origin: str | None = None  # the link that it was fetched from

    @property
    def stands_alone(self) -> bool:
        """Whether it may be the script. Other code may still define what the script lacks."""
        is_offered = self.uses_runtime or bool(self.names.modules) or self.block.role == "script"
        return (is_offered or self.borrows) and not self.prints_versions

    @property
    def borrows(self) -> bool:
        """It calls names that it never imports, which may be the runtime's, and is not cut out of a method."""
        is_quotation = self.lacks & {"self", "cls"} or _OF_A_METHOD.search(self.code.source)
        lacks_data = any("_" in name for name in self.lacks - self.names.dotted_or_called)  # `x_train`
        if is_quotation or (lacks_data and not self.code.is_session):
            return False
        return self.names.acts and bool(self.lacks & self.names.dotted_or_called - {"array", "tensor"})

    @cached_property
    def prints_versions(self) -> bool:
        """It does nothing else."""
        body = self.code.tree.body if self.code.tree else []
        if not (body and all(isinstance(node, (*IMPORTS, ast.Expr)) for node in body)):
            return False
        return bool(_VERSION.search(self.code.source)) and not _CALL.search(self.code.source)

    def can_run_with(self, known: set[str]) -> bool:
        """Whether the names that it lacks besides these may all be the runtime's."""
        rest = self.lacks - known
        symbols = {name for name in rest if len(name) == 1} - self.names.dotted_or_called
        may_be_public = self.code.is_session or "*" in known or rest <= self.names.called | symbols
        return not rest or (self.borrows and may_be_public)

    @property
    def is_whole(self) -> bool:
        """It could be run by itself, and would call the runtime."""
        return self.uses_runtime and self.names.acts and not self.lacks

    @cached_property
    def lines(self) -> frozenset[str]:
        """Its statements' lines without spacing or comments, by which a copy or an excerpt is known."""
        bare = ("".join(row.text.partition("#")[0].split()) for row in self.code.rows)
        return frozenset(line for line in bare if line and not line.startswith(("import", "from")))

    def rank(self) -> tuple[int, ...]:
        parses = self.code.tree is not None
        is_offered = self.block.role == "script"
        is_complete = bool(self.names.modules) or not self.lacks
        shows_fault = self.purpose > Purpose.UNSAID and self.names.acts
        is_sketch = bool(self.lacks) and "...)" in self.code.source
        return (
            self.uses_runtime and not is_sketch,
            bool(self.names.modules) or is_offered or (self.uses_runtime and not is_sketch),
            self.names.calls or not parses,
            shows_fault or (self.purpose >= Purpose.UNSAID and (is_complete or is_offered)),
            self.block.role != "log",
            parses,
            self.purpose is Purpose.CORRECTION and self.is_whole,
            is_offered,
            is_complete,
            self.names.acts,
            self.purpose,
        )


def with_companions(best: Snippet, snippets: list[Snippet]) -> list[Snippet]:
    """The best snippet, with those that go on from it and those that define what they lack, in running order."""
    if best.code.tree is None:
        return [best]
    snippets = [snippet for snippet in snippets if snippet.code.tree]
    at = snippets.index(best)
    definitions = [snippet for snippet in snippets[at + 1 :] if not snippet.names.acts]
    on_offer = set().union(*(snippet.names.bound for snippet in [*snippets[:at], *definitions]))
    story = [best, *_going_on(best, snippets[at + 1 :], best.names.bound, on_offer)]
    needed = _needed(story, [*reversed(snippets[:at]), *definitions])
    first = min((snippets.index(part) for part in needed if part.purpose >= Purpose.UNSAID), default=at)
    bound = set().union(*(part.names.bound for part in needed))
    steps = _going_on(best, snippets[first:at], bound, set()) if first < at else []
    for_best = _needed([best], [*reversed(snippets[:at]), *definitions])
    before = [part for part in definitions if part in for_best]
    before += [part for part in snippets[:at] if part in needed or part in steps]
    after = [part for part in definitions if part in needed and part not in for_best]
    after += [part for part in story[1:] if part not in for_best]
    return [(for_best | needed).get(part, part) for part in [*before, best, *after]]


def _going_on(best: Snippet, others: list[Snippet], bound: set[str], on_offer: set[str]) -> list[Snippet]:
    """The snippets that use what the ones before them made, as the cells of a notebook do."""
    found, bound, lines = [], set(bound), set(best.lines)
    for snippet in others:
        same_answer = (snippet.text, snippet.block.section) == (best.text, best.block.section)
        is_typed = snippet.code.is_session and snippet.text == best.text
        goes_on = (
            bool(snippet.lacks & bound)
            or (snippet.names.calls and not best.names.acts and (snippet.borrows or not snippet.lacks))
            or (is_typed and best.code.is_session and snippet.borrows and not snippet.names.modules)
        )
        if (
            goes_on
            and (same_answer or is_typed or not best.names.acts)
            and snippet.can_run_with(bound | on_offer | best.lacks)
            and snippet.purpose >= Purpose.UNSAID
            and not (snippet.lines and snippet.lines <= lines)
        ):
            found.append(snippet)
            bound |= snippet.names.bound
            lines |= snippet.lines if is_typed else set()  # typed again, to show what it should print
    return found


def _needed(story: list[Snippet], nearest_first: list[Snippet]) -> dict[Snippet, Snippet]:
    """The snippets that define what the story lacks, each with the part of it that is to be run."""
    lacks: set[str] = set()
    missing: set[str] = set()
    for part in reversed(story):
        lacks = (lacks - part.names.bound) | part.lacks
        missing = (missing - part.names.bound) | part.names.missing
    needed = {}
    for snippet in nearest_first:
        only_imports = snippet.names.modules and not snippet.names.calls
        gives = snippet.names.bound & (missing if only_imports else lacks)
        if snippet not in story and (gives or (lacks and "*" in snippet.names.bound)):
            part = _set_up_of(snippet, missing) if snippet.purpose is Purpose.CONTRAST else snippet
            needed[snippet] = part
            lacks = (lacks - part.names.bound) | (part.lacks & part.names.missing)
            missing = (missing - part.names.bound) | part.names.missing
    return needed


def _set_up_of(contrast: Snippet, wanted: Iterable[str]) -> Snippet:
    """Only its imports and the statements that make the wanted names, so that the control itself is not run."""
    assert contrast.code.tree
    body, wanted = contrast.code.tree.body, set(wanted)
    imports: list[ast.stmt] = [node for node in body if isinstance(node, IMPORTS)]
    variables = contrast.names.bound - names_in(ast.Module(imports, [])).bound
    kept: set[int] = set()
    for statement in reversed(body):
        names = names_in(ast.Module([statement], []))
        changes_one = (receiver := _receiver(statement)) in wanted and receiver in variables
        if names.bound & wanted or changes_one or isinstance(statement, IMPORTS):
            wanted |= names.missing
            start = first_line(statement)
            kept.update(range(start - 1, statement.end_lineno or start))
    code = replace(contrast.code, rows=[row for at, row in enumerate(contrast.code.rows) if at in kept])
    tree = parse(code.source)
    return replace(contrast, code=replace(code, tree=tree), names=names_in(tree)) if tree else contrast


def _receiver(statement: ast.stmt) -> str | None:
    """The `x` of `x.fit()` or `x[0] = 1`."""
    match statement:
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(name)))):
            return name
        case ast.Assign([ast.Subscript(ast.Name(name)) | ast.Attribute(ast.Name(name))]):
            return name
    return None
