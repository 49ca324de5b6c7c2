"""Chooses the script among a report's snippets, and puts it together with its files."""

import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby

from bot.reports.model import Script
from bot.reports.script.imports import add_imports
from bot.reports.script.introductions import Purpose
from bot.reports.script.snippets import Snippet, with_companions
from bot.reports.script.syntax import names_in, parse

MAX_FILES = 20  # written beside a script
MAX_OTHERS = 4  # further scripts of one report that are run


class Choice:
    """`texts` are the named blocks that hold no Python, by their file names."""

    def __init__(self, snippets: list[Snippet], texts: Mapping[str, str], usual: Mapping[str, str]) -> None:
        self._usual = usual
        taken = {*sys.stdlib_module_names, *usual}  # a library's source, when quoted, must not replace it
        named = {snippet.file_name: snippet for snippet in snippets if snippet.file_name}
        named = {name: snippet for name, snippet in named.items() if _module(name) not in taken}
        self._named = dict(list(named.items())[-MAX_FILES:])
        self._texts = dict(list(texts.items())[-MAX_FILES:])
        helpers: list[Snippet] = []
        for name, helper in self._named.items():
            users = [user for user in snippets if user is not helper and _uses(user, name)]
            helpers += [helper] if users else []
            for user in users:
                user.uses_runtime |= helper.uses_runtime
        self._snippets = [snippet for snippet in snippets if snippet not in helpers] or snippets
        self.parts = self._chosen_parts()

    @property
    def uses_runtime(self) -> bool:
        return any(part.uses_runtime for part in self.parts)

    @property
    def is_whole(self) -> bool:
        return _is_whole(self.parts)

    def script(self, packages: Sequence[str]) -> Script:
        left_out = self._left_out()
        others = (
            self._script(with_companions(one, self._snippets), packages) for one in left_out[:MAX_OTHERS]
        )
        count = len(left_out) + any(part.code.unread for part in [*self.parts, *left_out])
        return replace(self._script(self.parts, packages), left_out=count, others=tuple(others))

    def _script(self, parts: list[Snippet], packages: Sequence[str]) -> Script:
        source = "\n".join(part.code.source for part in parts)
        repairs = [name for part in parts for name in part.code.repairs]
        if any(part.block.nested for part in parts):
            repairs.insert(0, "removed a fence inside the form's own")
        tree, names = parts[0].code.tree, parts[0].names
        if len(parts) > 1:
            repairs.append(f"joined {len(parts)} code blocks")
            tree = parse(source)
            names = names_in(tree)
        if tree:
            source, added = add_imports(source, tree, names, self._usual)
            repairs += [f"added {statement}" for statement in added]
        return Script(
            source,
            repairs=tuple(dict.fromkeys(repairs)),
            requested_packages=tuple(dict.fromkeys(packages)),
            parses=bool(tree),
            files=self._files(parts),
            origin=next((part.origin for part in parts if part.origin), None),
        )

    def _chosen_parts(self) -> list[Snippet]:
        """A later text's script is taken if there was no whole one before, or if it is given as a correction."""
        parts: list[Snippet] = []
        for text, group in groupby(self._snippets, lambda snippet: snippet.text):
            best = max((snippet for snippet in group if snippet.stands_alone), key=Snippet.rank, default=None)
            if best is None or (text > 0 and best.purpose is Purpose.CONTRAST):
                continue
            if _is_whole(parts) and best.purpose is not Purpose.CORRECTION:
                continue
            offered = self._session_of(best)
            if not parts or _is_whole(offered):
                parts = offered
        return parts

    def _session_of(self, best: Snippet) -> list[Snippet]:
        """It and its companions, from the first transcript on if it goes on from that."""
        typed = (one for one in self._snippets if one.code.is_session and one.text == best.text)
        first = next((one for one in typed if one.purpose >= Purpose.UNSAID), best)
        parts = with_companions(first if best.code.is_session else best, self._snippets)
        return parts if best in parts else with_companions(best, self._snippets)

    def _files(self, parts: list[Snippet]) -> tuple[tuple[str, str], ...]:
        files: dict[str, str] = {}
        users = list(parts)
        for user in users:  # grows, since a file may need another
            for name, helper in self._named.items():
                if name not in files and helper not in parts and _uses(user, name):
                    files[name] = self._with_imports(helper)
                    users.append(helper)
            files |= {name: text for name, text in self._texts.items() if _uses(user, name)}
        return tuple(files.items())[:MAX_FILES]

    def _with_imports(self, snippet: Snippet) -> str:
        source, tree = snippet.code.source, snippet.code.tree
        return add_imports(source, tree, snippet.names, self._usual)[0] if tree else source

    def _left_out(self) -> list[Snippet]:
        """Other scripts that may show a fault, the latest first. A copy or an excerpt of the chosen one is none."""
        corrected = max((part.text for part in self.parts if part.purpose is Purpose.CORRECTION), default=-1)
        chosen = frozenset().union(*(part.lines for part in self.parts))
        known = set().union(*(part.names.bound | part.lacks for part in self.parts))
        others = {
            snippet.lines: snippet
            for snippet in self._snippets
            if snippet.text > corrected and snippet.purpose >= Purpose.UNSAID and snippet.block.role != "log"
            if snippet.is_whole
            or (snippet.text > 0 and snippet.uses_runtime and snippet.names.acts)
            or (snippet.borrows and snippet.can_run_with(known))
            if snippet not in self.parts and not snippet.lines <= chosen
            if len(snippet.lines) != 1 or not any(min(snippet.lines) in line for line in chosen)
        }
        return list(others.values())[::-1]


def _is_whole(parts: list[Snippet]) -> bool:
    bound = set().union(*(part.names.bound for part in parts))
    lacks = set().union(*(part.lacks & part.names.missing for part in parts))
    runs = any(part.uses_runtime for part in parts) and any(part.names.acts for part in parts)
    return runs and lacks <= bound


def _module(file_name: str) -> str:
    return re.split(r"[/.]", file_name)[0]


def _uses(user: Snippet, file_name: str) -> bool:
    """Whether it imports the file, or names it in a string."""
    if file_name.endswith(".py") and _module(file_name) in user.names.modules:
        return True
    return any(f"{file_name}{quote}" in user.code.source for quote in "'\"")
