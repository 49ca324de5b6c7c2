"""Tells C, C++ and other languages from Python."""

import re
from typing import Literal

from bot.reports import shapes
from bot.reports.layout import Block, Row

Language = Literal["python", "c", "c++", "other"]

PYTHON_TAGS = {"python", "python3", "py", "py3", "pycon", "ipython"}
_C_TAGS = {"c", "h", "c++", "cpp", "cc", "cxx", "cuda"}
_OTHER_TAGS = {
    *("java", "kotlin", "swift", "js", "javascript", "ts", "typescript", "go", "rust", "dart", "csharp"),
    *("cmake", "gradle", "groovy", "starlark", "bazel", "dockerfile", "diff", "mlir", "llvm", "proto"),
}
_PYTHON = re.compile(
    r"^ *+(?:(?:import|from) [\w.]++(?: as \w++| import .*+)? *+$|def \w++\(.*:$)", re.MULTILINE
)
_INCLUDE = re.compile(r'^ *+# ?include ?[<"]', re.MULTILINE)
_C = re.compile(r"\w::\w|\w->\w|\bnullptr\b|\bsizeof\(|\w\* ?\w|&\w++[,)]")
_CPP = re.compile(r"\w::\w|\bnullptr\b|\bauto\b|\bnamespace\b|#include ?<\w++>")
_DIFF = re.compile(r"^(?:@@ -\d|diff --git )", re.MULTILINE)
_MAIN = re.compile(r"\bint\s++main\s*+\(")


def language_of(block: Block, text: str) -> Language:
    if block.fenced and _DIFF.search(text):
        return "other"
    if _INCLUDE.search(text) and not _PYTHON.search(text):
        return "c++" if _CPP.search(text) else "c"
    braced = sum(row.text.rstrip().endswith((";", ") {", "){")) for row in block.rows)
    mostly_braced = braced >= 2 and braced * 6 >= sum(bool(row.text.strip()) for row in block.rows)
    if (block.language in _C_TAGS or mostly_braced) and not _PYTHON.search(text):
        if block.language in _C_TAGS or _C.search(text):
            return "c" if block.language == "c" and not _CPP.search(text) else "c++"
        return "other"
    return "other" if block.language in _OTHER_TAGS and not _PYTHON.search(text) else "python"


def has_main(text: str) -> bool:
    return bool(_MAIN.search(text))


def native_rows(rows: list[Row]) -> list[Row]:
    """Without the prose, commands and output before and after the code."""
    code = [at for at, row in enumerate(rows) if _is_native(row.text.strip())]
    if not code:
        return []
    start = code[0]
    while start and rows[start - 1].text.rstrip().endswith(("(", ",", ")", "=")):
        start -= 1
    return rows[start : code[-1] + 1]


def _is_native(line: str) -> bool:
    ends_as_code = line.partition("//")[0].rstrip().endswith((";", "{", "}"))
    return (ends_as_code or line.startswith(("#include", "#define", "#if", "#endif", "/*"))) and not (
        shapes.is_output(line)
    )
