"""Finds the snippets of code in a report's texts."""

import ast
import re
from dataclasses import dataclass, field

from bot.config.profile import Profile
from bot.reports import shapes
from bot.reports.layout import Block, Row, text_of
from bot.reports.model import Script
from bot.reports.script import inline, introductions, languages, pasting
from bot.reports.script.choose import Choice
from bot.reports.script.imports import usual_imports
from bot.reports.script.repair import Repaired, repair
from bot.reports.script.shell import requested_packages
from bot.reports.script.snippets import Snippet
from bot.reports.script.syntax import Names, names_in, parse

MAX_SNIPPETS = 200

_IMPORT = re.compile(
    r"^[ \t>`]*+(?:In ?\[\d*+\]: )?(?:import ([\w.]++)(?= as |,|;| *+#|`| *+$)|from ([\w.]++) import )",
    re.MULTILINE,
)
_PYTEST_FAILURE = re.compile(r"^E {3}", re.MULTILINE)
_DOTTED = re.compile(r"(?<![\w.])(\w++)\.\w")


@dataclass
class Findings:
    code_lines: set[int] = field(default_factory=set)  # of every snippet, chosen or not
    output_lines: set[int] = field(default_factory=set)  # output that was pasted among code


class Finder:
    """Reads the body, and then each reply and linked file, and gives the script of them all."""

    def __init__(self, profile: Profile, title: str = "") -> None:
        own = profile.reading.usual_imports
        self._usual = usual_imports(profile.module, own)
        aliases = (name for name, line in self._usual.items() if re.split("[ .]", line)[1] == profile.module)
        self._runtime_names = {profile.module, *own, *aliases}
        names = "|".join(map(re.escape, sorted(self._runtime_names)))
        self._calls_runtime = re.compile(rf"^(?:\w++ ?= ?|print\()?(?:{names})\.[\w.]++\(", re.MULTILINE)
        self.found = Findings()
        self._texts_read = 0
        self._snippets: list[Snippet] = []
        self._programs: list[tuple[bool, int, Script]] = []
        self._named_texts: dict[str, str] = {}
        self._packages: list[str] = []
        self._mentions = inline.calls_in_title(title)

    def read(self, blocks: list[Block]) -> None:
        """Takes in one text."""
        pieces = [piece for block in blocks for piece in _pieces(block)]
        for before, block in zip([None, *pieces], pieces, strict=False):
            text = text_of(block.rows)
            if "install" in text and block.role != "log":
                commands = (row.text.lstrip("!% `") for row in block.rows)
                self._packages += [
                    name for line in commands if shapes.is_shell(line) for name in requested_packages(line)
                ]
            words = introductions.introduction(before, block)
            name = (
                introductions.file_name(words, block.rows) if block.fenced and block.role != "log" else None
            )
            if name and not name.endswith(".py"):
                self._named_texts[name] = f"{text}\n"
                name = None
            if not (
                "(" in text or "import" in text or (name and "=" in text) or pasting.has_prompt(block.rows)
            ):
                self._read_constants(block, text)
                continue
            language = languages.language_of(block, text)
            if language != "python":
                self._read_native(block, text, language)
                continue
            if self._snippets and introductions.announces_value(words) and self._is_value(block, text):
                self.found.output_lines.update(row.number for row in block.rows)
                continue
            for snippet in self._snippets_in(block, text, offered=bool(name)):
                snippet.purpose = introductions.purpose_of(words, block.rows)
                self._keep(snippet, name)
        self._texts_read += 1

    def read_linked(self, files: list[tuple[str, list[Row]]], url: str) -> None:
        """Takes in the files of one link. A file that does not use the runtime can only be another's helper."""
        for name, rows in files:
            block = Block("script", 0, fenced=True, rows=rows)
            if rows and (snippet := self._snippet(block, rows, offered=True)):
                snippet.origin = url
                self._packages += snippet.code.packages
                self._keep(
                    snippet, name if name.endswith(".py") and introductions.is_safe_name(name) else None
                )
        self._texts_read += 1

    def choose(self) -> tuple[Script | None, bool]:
        """The script, and whether it is whole. C or C++ is taken where no Python uses the runtime."""
        choice = Choice(self._snippets, self._named_texts, self._usual)
        program = max(self._programs, key=lambda entry: entry[:2], default=None)
        if not (choice.parts or program) and (mentioned := self._mentioned()):
            choice = Choice([*self._snippets, mentioned], {}, self._usual)
        is_fetched = any(part.origin for part in choice.parts)
        if choice.parts and (choice.uses_runtime or not (program or is_fetched)):
            return choice.script(self._packages), choice.is_whole
        return (program[2], program[0]) if program else (None, False)

    def in_file(self, rows: list[Row]) -> Script:
        """A file that parses is taken as it is, but for missing imports."""
        code = Repaired(rows)
        code.tree = parse(code.source)
        if code.tree is None and (repaired := repair(rows)).tree:
            code = repaired
        snippet = Snippet(Block("script", 0), code, names_in(code.tree), set(), uses_runtime=True)
        return Choice([snippet], {}, self._usual).script(code.packages)

    def _mentioned(self) -> Snippet | None:
        """The calls in the report's sentences, as one script."""
        rows = list({row.text: row for row in self._mentions}.values())
        if snippet := self._snippet(Block(None, -1), rows, offered=False, inline=True) if rows else None:
            snippet.code.repairs.append("took the code out of a sentence")
        return snippet

    def _is_value(self, block: Block, text: str) -> bool:
        """Many objects print as the call that makes them."""
        tree = parse(text) if block.fenced and not self._calls_runtime.search(text) else None
        return bool(tree and "print(" not in text and all(isinstance(node, ast.Expr) for node in tree.body))

    def _keep(self, snippet: Snippet, file_name: str | None) -> None:
        snippet.text, snippet.file_name = self._texts_read, file_name
        if snippet.prints_versions:  # only its imports may be of use
            snippet.purpose = introductions.Purpose.CONTRAST
        if len(self._snippets) < MAX_SNIPPETS:
            self._snippets.append(snippet)

    def _read_constants(self, block: Block, text: str) -> None:
        """`size = 3` may be code or what was printed, so it is only kept for a script that lacks the name."""
        if block.language in languages.PYTHON_TAGS and block.role != "log" and (tree := parse(text)):
            names = names_in(tree)
            if names.bound and not names.missing:
                self._keep(
                    Snippet(Block(None, -1), Repaired(block.rows, tree=tree), names, set(), False), None
                )

    def _read_native(self, block: Block, text: str, language: languages.Language) -> None:
        rows = languages.native_rows(block.rows)
        self.found.code_lines.update(row.number for row in rows)
        if rows and language != "other" and (block.role == "script" or languages.has_main(text)):
            self._programs.append(
                (languages.has_main(text), len(rows), Script(f"{text_of(rows)}\n", language))
            )

    def _snippets_in(self, block: Block, text: str, offered: bool) -> list[Snippet]:
        offered = offered or block.role == "script" or block.language in languages.PYTHON_TAGS
        imports = "import" in text and (_IMPORT.search(text) or " -c" in text)
        fenced = (block.fenced and block.role != "log") or pasting.has_prompt(block.rows)
        loose = block.role != "log" and self._calls_runtime.search(text)
        if offered or imports or fenced or loose:
            snippet = self._snippet(block, block.rows, offered)
            if snippet and (offered or imports or fenced or not snippet.lacks):
                return [snippet]
        if block.role == "log":
            return []
        if not (block.fenced or self._texts_read):
            self._mentions += inline.calls_in_sentences(block.rows)
        apart = (self._snippet(block, rows, offered=False) for rows in inline.set_apart(block))
        found = [snippet for snippet in apart if snippet and (snippet.borrows or snippet.is_whole)]
        for row in inline.spans(block.rows):
            if "import " in row.text or (offered and "(" in row.text and "()" not in row.text):
                snippet = self._snippet(block, [row], offered=False, inline=True)
                found += [snippet] if snippet and snippet.names.calls and not snippet.lacks else []
        return found

    def _snippet(self, block: Block, rows: list[Row], offered: bool, inline: bool = False) -> Snippet | None:
        code = repair(rows)
        if not code.statements:
            return None
        if code.tree:
            names = names_in(code.tree)
            lacks = set() if "*" in names.bound else names.missing - self._usual.keys()
            mentioned = names.modules | names.missing
        else:
            names = Names(modules={(a or b).partition(".")[0] for a, b in _IMPORT.findall(code.source)})
            lacks, mentioned = set(), names.modules | set(_DOTTED.findall(code.source))
        snippet = Snippet(block, code, names, lacks, not mentioned.isdisjoint(self._runtime_names))
        if not self._is_script(snippet, offered):
            return None
        if not inline:
            self.found.code_lines.update(row.number for row in code.rows)
            remarks = () if block.fenced or not code.is_session else code.output
            said = {number for number, text in remarks if shapes.is_sentence(text)}
            self.found.output_lines.update({row.number for row in code.output} - said)
        return snippet

    @staticmethod
    def _is_script(snippet: Snippet, offered: bool) -> bool:
        code, names = snippet.code, snippet.names
        if code.tree is None:
            if not names.modules and _PYTEST_FAILURE.search(text_of(snippet.block.rows)):
                return False
            return code.statements > code.dropped and (
                snippet.uses_runtime or (offered and bool(names.modules))
            )
        if code.is_session and (snippet.lacks or (snippet.uses_runtime and names.calls)):
            return True
        if snippet.block.role == "log" and not (names.modules or snippet.uses_runtime):
            return False
        if names.modules:
            return (
                offered
                or (names.calls and snippet.block.role != "log")
                or code.statements > code.dropped + len(code.output)
            )
        defines = offered or snippet.uses_runtime or code.source.startswith(("def ", "class "))
        if not names.calls and not (names.bound and defines and not code.dropped):
            return False
        return snippet.uses_runtime or (
            code.statements > code.dropped and len(code.output) < 3 * code.statements
        )


def _pieces(block: Block) -> list[Block]:
    may_hold_scripts = block.role != "log" and (block.fenced or block.role == "script")
    return list(introductions.separate_scripts(block)) if may_hold_scripts else [block]
