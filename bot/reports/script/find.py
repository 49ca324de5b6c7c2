"""Chooses the script among a report's snippets, and joins the snippets that belong to it."""

import re
from dataclasses import dataclass, field

from bot.config.profile import Profile
from bot.reports import shapes
from bot.reports.layout import Block, Row
from bot.reports.model import Script
from bot.reports.script import languages
from bot.reports.script.imports import add_imports, usual_imports
from bot.reports.script.repair import Repaired, repair
from bot.reports.script.shell import requested_packages
from bot.reports.script.syntax import Names, names_in, parse

_IMPORT = re.compile(
    r"^[ \t>`]*+(?:In ?\[\d*+\]: )?(?:import ([\w.]++)(?= as |,|;| *+#|`| *+$)|from ([\w.]++) import )",
    re.MULTILINE,
)
_INTRODUCES_A_CURE = re.compile(
    r"(?i)\b(?:work-?arounds?|works|working|worked|fix(?:ed|es)?|instead|expected|propos\w++|correctly|fine"
    r"|(?:no|not|n't) (?:crash|fail|error))\b"
)
_INTRODUCES_A_FAULT = re.compile(
    r"(?i)(?<!no )(?<!not )(?<!n't )\b(?:crash|fail|abort|segfault|repro|error|raise|throw|leak)|n[o']t work"
)
_INLINE_CODE = re.compile(r"`([^`]{8,}+)`")
_DOTTED = re.compile(r"(?<![\w.])(\w++)\.\w")


@dataclass
class Findings:
    script: Script | None = None
    code_lines: set[int] = field(default_factory=set)  # of every snippet, chosen or not
    output_lines: set[int] = field(default_factory=set)  # output that was pasted among code


@dataclass
class _Snippet:
    block: Block
    code: Repaired
    names: Names
    lead: int  # 1 if the words before it announce the fault, -1 if a cure
    lacks: set[str]  # names that no usual import gives
    uses_runtime: bool

    def stands_alone(self) -> bool:
        """Other code in a description is a quotation, though it may still define what the script lacks."""
        return self.uses_runtime or bool(self.names.modules) or self.block.role == "script"

    def rank(self) -> tuple[int, ...]:
        parses = self.code.tree is not None
        return (
            self.uses_runtime,
            self.names.calls or not parses,
            self.lead >= 0 or self.block.role == "script",
            self.block.role != "log",
            parses,
            self.block.role == "script",
            bool(self.names.modules) or not self.lacks,
            self.names.acts,
            self.lead,
        )


class Finder:
    def __init__(self, profile: Profile) -> None:
        own = profile.reading.usual_imports
        self._usual = usual_imports(profile.module, own)
        self._runtime_names = {profile.module, *own}
        names = "|".join(map(re.escape, sorted(self._runtime_names)))
        self._calls_runtime = re.compile(rf"^(?:\w++ ?= ?|print\()?(?:{names})\.[\w.]++\(", re.MULTILINE)
        self._found = Findings()

    def in_blocks(self, blocks: list[Block]) -> Findings:
        snippets: list[_Snippet] = []
        programs: list[tuple[bool, int, Script]] = []
        packages: list[str] = []
        for before, block in zip([None, *blocks], blocks, strict=False):
            text = "\n".join(row.text for row in block.rows)
            if "install" in text and block.role != "log":
                commands = (row.text.lstrip("!% `") for row in block.rows)
                packages += [
                    name for line in commands if shapes.is_shell(line) for name in requested_packages(line)
                ]
            if "(" not in text and "import" not in text:
                continue
            language = languages.language_of(block, text)
            if language == "python":
                snippets += self._snippets(block, text, _lead(before))
            elif rows := languages.native_rows(block.rows):
                self._found.code_lines.update(row.number for row in rows)
                if language != "other" and (block.role == "script" or languages.has_main(text)):
                    source = "\n".join(row.text for row in rows) + "\n"
                    programs.append((languages.has_main(text), len(rows), Script(source, language)))
        best = max(filter(_Snippet.stands_alone, snippets), key=_Snippet.rank, default=None)
        program = max(programs, key=lambda entry: entry[:2], default=None)
        if best and (best.uses_runtime or not program):
            self._found.script = self._script(_with_companions(best, snippets), packages)
        elif program:
            self._found.script = program[2]
        return self._found

    def in_file(self, rows: list[Row]) -> Script:
        """A file that parses is taken as it is, but for missing imports."""
        code = Repaired(rows)
        code.tree = parse(code.source)
        if code.tree is None and (repaired := repair(rows)).tree:
            code = repaired
        names = names_in(code.tree) if code.tree else Names()
        return self._script([_Snippet(Block("script", 0), code, names, 0, set(), True)], code.packages)

    def _snippets(self, block: Block, text: str, lead: int) -> list[_Snippet]:
        offered = block.role == "script" or block.language in languages.PYTHON_TAGS
        imports = "import" in text and (_IMPORT.search(text) or " -c" in text)
        fenced = block.fenced and block.role != "log"
        loose = block.role != "log" and self._calls_runtime.search(text)
        if offered or imports or fenced or loose:
            snippet = self._snippet(block, block.rows, lead, offered)
            if snippet and (offered or imports or fenced or not snippet.lacks):
                return [snippet]
        if block.role == "log" or "`" not in text:
            return []
        spans = (Row(row.number, span) for row in block.rows for span in _INLINE_CODE.findall(row.text))
        whole = [
            self._snippet(block, [row], 0, False, inline=True)
            for row in spans
            if self._is_call(row.text, offered)
        ]
        return [snippet for snippet in whole if snippet]

    def _is_call(self, span: str, offered: bool) -> bool:
        """In a description, `f(1)` mostly names a function; with an import it is a script."""
        return "import " in span or (offered and "(" in span and "()" not in span)

    def _snippet(
        self, block: Block, rows: list[Row], lead: int, offered: bool, inline: bool = False
    ) -> _Snippet | None:
        code = repair(rows)
        if not code.statements:
            return None
        if code.tree:
            names = names_in(code.tree)
            lacks = names.missing - self._usual.keys()
            mentioned = names.modules | names.missing
        else:
            names = Names(modules={(a or b).partition(".")[0] for a, b in _IMPORT.findall(code.source)})
            lacks, mentioned = set(), names.modules | set(_DOTTED.findall(code.source))
        snippet = _Snippet(block, code, names, lead, lacks, not mentioned.isdisjoint(self._runtime_names))
        if not self._is_script(snippet, offered) or (inline and (lacks or not names.calls)):
            return None
        if not inline:
            self._found.code_lines.update(row.number for row in code.rows)
            self._found.output_lines.update(row.number for row in code.output)
        return snippet

    @staticmethod
    def _is_script(snippet: _Snippet, offered: bool) -> bool:
        code, names = snippet.code, snippet.names
        if code.tree is None:
            return code.statements > code.dropped and (
                snippet.uses_runtime or (offered and bool(names.modules))
            )
        if names.modules:
            return (
                offered
                or (names.calls and snippet.block.role != "log")
                or code.statements > code.dropped + len(code.output)
            )
        if not names.calls and not (names.bound and (offered or snippet.uses_runtime) and not code.dropped):
            return False
        return snippet.uses_runtime or (
            code.statements > code.dropped and len(code.output) < 3 * code.statements
        )

    def _script(self, parts: list[_Snippet], packages: list[str]) -> Script:
        source = "\n".join(part.code.source for part in parts)
        repairs = [name for part in parts for name in part.code.repairs]
        if any(part.block.nested for part in parts):
            repairs.insert(0, "removed a fence inside the form's own")
        tree, names = parts[0].code.tree, parts[0].names
        if len(parts) > 1:
            repairs.append(f"joined {len(parts)} code blocks")
            tree = parse(source)
            names = names_in(tree) if tree else Names()
        if tree:
            source, added = add_imports(source, tree, names, self._usual)
            repairs += [f"added {statement}" for statement in added]
        return Script(
            source, "python", tuple(dict.fromkeys(repairs)), tuple(dict.fromkeys(packages)), bool(tree)
        )


def _lead(before: Block | None) -> int:
    words = before.rows[-1].text[-200:].rpartition(". ")[2] if before else ""
    if before is None or before.language in languages.PYTHON_TAGS or shapes.is_code(words):
        return 0
    return 1 if _INTRODUCES_A_FAULT.search(words) else -1 if _INTRODUCES_A_CURE.search(words) else 0


def _with_companions(best: _Snippet, snippets: list[_Snippet]) -> list[_Snippet]:
    """Adds the snippets that define what the best one lacks, and the later ones that go on from it."""
    if best.code.tree is None:
        return [best]
    at = next(at for at, snippet in enumerate(snippets) if snippet is best)
    parts, lacks, bound = [best], set(best.lacks), set(best.names.bound)
    missing = best.names.missing
    later = [snippet for snippet in snippets[at + 1 :] if snippet.code.tree]
    definitions = [snippet for snippet in later if not snippet.names.acts]
    for snippet in [*reversed(snippets[:at]), *definitions]:
        only_imports = snippet.names.modules and not snippet.names.calls
        if (snippet.names.bound - bound) & (missing if only_imports else lacks):
            parts.append(snippet)
            bound |= snippet.names.bound
            lacks -= snippet.names.bound
            lacks |= snippet.lacks - bound
    parts.reverse()
    taken = set(map(id, parts))
    for snippet in later:
        same_answer = snippet.block.section == best.block.section or not best.names.acts
        goes_on = snippet.lacks <= bound and (snippet.lacks or not best.names.acts)
        if id(snippet) not in taken and same_answer and goes_on and snippet.lead >= 0:
            parts.append(snippet)
            bound |= snippet.names.bound
    return parts
