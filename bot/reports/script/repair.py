"""Separates a pasted snippet into Python, prose and output, in one pass.

A line that starts like a statement is kept, valid or not: to drop it would change what the script
means, and a syntax error is the more honest result. Only a session goes on after one, as it did for its user.
"""

import ast
import re
from copy import deepcopy
from dataclasses import dataclass, field

from bot.reports import shapes
from bot.reports.layout import Row, text_of
from bot.reports.script import pasting, shell
from bot.reports.script.statements import Statement
from bot.reports.script.syntax import parse

_TRACEBACK = re.compile(r"Traceback \(most recent|^\s*+File \"")
_EXCEPTION = re.compile(r"[\w.]++(?::|$)")
_IMPORT = re.compile(r"(?:import|from) ")
# Valid Python, but nobody's meaning.
_ALONE = re.compile(r"(?:[A-Z][a-z]++|EOF|python3?|py|shell|bash|output)\s*+$")
_BARE_VALUE = re.compile(rf"\(?({shapes.ARRAY_TYPE})\(")
_BARE_CONTAINER = re.compile(r" ?[(\[{](?=.*,)(?:(?!\w[(\[]|\.[^\W\d]| for )[^=])*+(?<=[)\]}])$")
_DEFINES = re.compile(r"from |def |class |\w++ ?=")
_IMPORTED = re.compile(r"(?<![\w.])\w++|(?<=import )\*")
_ATTRIBUTE = re.compile(r"\w++\.(?!(?:py|ipynb|txt|sh|zip|com|org)\b)\w")
_FIELD = re.compile(r"[a-z_]++: [\w.]++(?:$|\[| [=|] )")  # `error: str` in a class is no log line
_CLAUSE = re.compile(r"@|(?:el(?:se|if)|except|finally|try)\b")
_ELLIPSIS = re.compile(r"\.{3,}+\s*+$|…")


@dataclass
class Repaired:
    rows: list[Row] = field(default_factory=list)
    output: list[Row] = field(default_factory=list)
    repairs: list[str] = field(default_factory=list)
    packages: list[str] = field(default_factory=list)
    tree: ast.Module | None = None
    statements: int = 0
    dropped: int = 0  # lines that were neither Python, shell nor output
    is_session: bool = False
    unread: int = 0  # statements of a session that are not Python, though it shows no error for them

    @property
    def source(self) -> str:
        return text_of(self.rows) + "\n"


def repair(rows: list[Row]) -> Repaired:
    result = Repaired(rows)
    result.tree = parse(result.source)
    printed = _printed_values(rows)
    if result.tree and not any(_is_stray(node, rows, printed) for node in result.tree.body):
        result.statements = len(result.tree.body)
        return result
    result = Repaired()
    for name, undo in pasting.UNDOS.items():
        if undone := undo(rows):
            rows = undone
            result.repairs.append(name)
    if not (session := pasting.typed_at_prompts(rows)):
        return _sorted(rows, result, _printed_values(rows))
    typed, result.output = session
    result.is_session = True
    result.repairs.append("removed interpreter prompts")
    rows = [row for entry in typed for row in entry]
    shows_output = any(row.text.partition("#")[0].strip() for row in result.output)
    printed = set() if shows_output else _printed_values(rows)  # some mark output with a prompt
    whole = _sorted(rows, deepcopy(result), printed)
    if whole.tree:
        return whole
    alone = [(entry, _sorted(entry, Repaired(), printed)) for entry in typed]
    errors = sum(row.text.startswith(("SyntaxError", "IndentationError")) for row in result.output)
    result.unread = max(0, sum(bool(code.statements) and not code.tree for _, code in alone) - errors)
    result.repairs.append("removed statements that are not Python")
    rest = _sorted([row for entry, code in alone if code.tree for row in entry], result, printed)
    return rest if rest.tree else whole


def _sorted(rows: list[Row], result: Repaired, printed: set[int]) -> Repaired:
    _Sorter(result, printed).sort(_with_command_opened(rows, result))
    result.tree = parse(result.source) if result.statements else None
    result.repairs = list(dict.fromkeys(result.repairs))
    return result


def _printed_values(rows: list[Row]) -> set[int]:
    """Lines such as `(1, [x])`, or `array([1, 2])` where nothing of that name was imported or defined."""
    values = {row.number: match[1] for row in rows if (match := _BARE_VALUE.match(row.text))}
    containers = {row.number for row in rows[1:] if _BARE_CONTAINER.match(row.text.rstrip())}
    if not values:
        return containers
    known = set(_IMPORTED.findall(" ".join(row.text for row in rows if _DEFINES.match(row.text))))
    return containers | {number for number, name in values.items() if known.isdisjoint({name, "*"})}


def _is_stray(node: ast.stmt, rows: list[Row], printed: set[int]) -> bool:
    if isinstance(node, ast.AnnAssign):
        return node.value is None
    if not isinstance(node, ast.Expr) or node.col_offset:
        return False
    number, line = rows[node.lineno - 1]
    is_printed = number in printed or shapes.is_output(line) or shapes.is_literal(line)
    return is_printed or bool(_ALONE.match(line)) or shapes.is_shell(line)


def _with_command_opened(rows: list[Row], result: Repaired) -> list[Row]:
    """Puts the code of `python -c` in the command's place, unless there is a script besides."""
    text = text_of(rows)
    if not (command := shell.python_command(text)):
        return rows
    code, start, end = command
    first, last = text.count("\n", 0, start), text.count("\n", 0, end)
    if any(_IMPORT.match(row.text) and shapes.is_code(row.text) for row in rows[:first] + rows[last + 1 :]):
        return rows
    result.repairs.append("took the code out of a shell command")
    numbers = [row.number for row in rows[first : last + 1]]
    inner = [Row(numbers[min(at, len(numbers) - 1)], line) for at, line in enumerate(code.split("\n"))]
    return rows[:first] + inner + rows[last + 1 :]


class _Sorter:
    def __init__(self, result: Repaired, printed: set[int]) -> None:
        self._result, self._printed = result, printed
        self._statement = Statement()
        self._settings: list[Row] = []
        self._margin: str | None = None  # the indentation that stands for none
        self._at_top = True  # the last statement was not in a block, and opened none
        self._in_traceback = self._in_output = self._in_command = False

    def sort(self, rows: list[Row]) -> None:
        for row in rows:
            if self._statement.is_open:
                self._keep(row)
            elif self._in_command:
                self._in_command = row.text.rstrip().endswith("\\")
            else:
                self._read(row)
        kept = self._settings + self._result.rows
        filled = [at for at, row in enumerate(kept) if row.text.strip()]
        self._result.rows = kept[filled[0] : filled[-1] + 1] if filled else []

    def _read(self, row: Row) -> None:
        line = row.text.lstrip().lstrip("\u200b\ufeff")
        indented = row.text[:1].isspace()
        if not line:
            self._result.rows.append(Row(row.number, ""))
        elif self._in_traceback and not _IMPORT.match(row.text):
            self._in_traceback = not _EXCEPTION.match(row.text) or row.text[0].isdigit()
            self._drop_output(row)
        elif indented and not (self._at_top or self._in_output) and _FIELD.match(line):
            self._start(row)
        elif shapes.is_output(line) or row.number in self._printed or self._is_result(line, indented):
            self._in_traceback = bool(_TRACEBACK.search(line))
            self._drop_output(row)
        elif line[0] in "!%" and line[1:2] not in "=[" and not self._in_output:
            self._read_magic(row, line)
        elif shapes.is_shell(line) and not (shapes.is_code(line) and parse(line)):
            self._drop_command(row, line)
        elif self._in_output and (indented or not self._resumes(line)):
            self._drop_output(row)
        elif line[0] == "#":
            self._result.rows.append(Row(row.number, row.text.removeprefix(self._margin or "")))
        elif shapes.is_code(line) or self._is_other_python(line, indented):
            self._start(row)
        else:
            self._in_output = bool(self._result.statements and shapes.announces_output(line))
            self._result.dropped += 1
            self._result.repairs.append("removed lines of prose")

    def _is_result(self, line: str, indented: bool) -> bool:
        return bool(self._result.statements) and not indented and shapes.is_literal(line)

    def _resumes(self, line: str) -> bool:
        if shapes.is_printed_value(line) or not shapes.is_code(line):
            return False
        statement = Statement()
        statement.add(Row(0, line))
        is_whole = not (statement.is_open or statement.opens_block or _CLAUSE.match(line))
        return not is_whole or parse(line) is not None

    def _is_other_python(self, line: str, indented: bool) -> bool:
        """A docstring, a bare expression, or a line inside a block that does not read as a sentence."""
        if line.lstrip("rbfu").startswith(('"""', "'''")):
            return True
        is_typed = self._result.is_session and not shapes.is_literal(line)
        if not self._at_top and indented:
            return not shapes.is_sentence(line) and "://" not in line[:8]
        if _ALONE.match(line) or _ELLIPSIS.match(line) or not (self._result.statements or is_typed):
            return False
        if line[0] in "([" and line.rstrip().endswith(("(", "[", ",")):
            return True
        tree = parse(line) if is_typed or "(" in line or _ATTRIBUTE.match(line) else None
        return line[0] in ")]}" or bool(tree and tree.body and not isinstance(tree.body[0], ast.AnnAssign))

    def _start(self, row: Row) -> None:
        self._statement = Statement()
        self._in_output = self._in_traceback = False
        self._result.statements += 1
        self._keep(row)

    def _keep(self, row: Row) -> None:
        statement = self._statement
        statement.add(row)
        self._result.repairs += statement.repairs
        statement.repairs.clear()
        if len(statement.rows) == 1:
            statement.rows[0] = self._at_margin(statement.rows[0])
        self._result.rows.append(statement.rows[-1])
        self._at_top = not statement.opens_block and not statement.rows[0].text[:1].isspace()

    def _at_margin(self, row: Row) -> Row:
        """Indentation that no block explains means nothing: GitHub trims the first line of an answer."""
        indent = row.text[: len(row.text) - len(row.text.lstrip())]
        if self._margin is None or self._at_top or len(indent) < len(self._margin):
            self._margin = indent
        if self._margin:
            self._result.repairs.append("mended indentation")
        return Row(row.number, row.text.removeprefix(self._margin))

    def _read_magic(self, row: Row, line: str) -> None:
        indent = row.text[: -len(line)]
        if python := shell.magic_as_python(line):
            self._result.repairs.append("rewrote notebook commands as Python")
            self._start(Row(row.number, indent + python))
            return
        self._drop_command(row, line)
        if indent and not self._at_top:
            self._start(Row(row.number, indent + "pass"))

    def _drop_command(self, row: Row, line: str) -> None:
        self._in_command = line.rstrip().endswith("\\")
        self._result.packages += shell.requested_packages(line)
        self._result.repairs.append("removed shell and notebook commands")
        if line[0] != "!" and (settings := shell.settings(line)):
            self._settings += [Row(row.number, setting) for setting in settings]
            self._result.repairs.append("set the shell's variables in the script")

    def _drop_output(self, row: Row) -> None:
        self._in_output = True
        self._result.output.append(row)
        self._result.repairs.append("removed lines of output")
