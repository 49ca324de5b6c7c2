"""Follows one Python statement over its lines, mending stray characters outside its strings."""

import re
from dataclasses import dataclass, field

from bot.reports.layout import Row

_TOKEN = re.compile(
    r"""\"\"\"|'''|["'#()\[\]{}\u2018\u2019\u201c\u201d\u00a0\u2000-\u200d\u3000\ufeff]"""
    r"|\\_|\\{1,2}[ \t]*+$"
)
_STRING_END = {
    quote: re.compile(rf"(?:[^\\{quote[0]}]|\\.|(?!{quote}){quote[0]})*+{quote}")
    for quote in ('"""', "'''", '"', "'")
}
_CURLY = {"\u201c": '"', "\u201d": '"', "\u2018": "'", "\u2019": "'"}
_CURLY_END = {'"': re.compile('[\u201c\u201d"]'), "'": re.compile("[\u2018\u2019']")}
_BOLD_DUNDER = re.compile(r"(?:(?<=def )|(?<=[.\"'])|(?<=if ))\*\*(init|call|name|main|len|getitem)\*\*")
_OLD_PRINT = re.compile(r"(\s*+print) ++(?=[\w\"'\[])")


@dataclass
class Statement:
    rows: list[Row] = field(default_factory=list)
    repairs: list[str] = field(default_factory=list)
    opens_block: bool = False
    _depth: int = 0
    _quote: str = ""
    _continued: bool = False
    _is_old_print: bool = False

    @property
    def is_open(self) -> bool:
        return self._depth > 0 or bool(self._quote) or self._continued

    def add(self, row: Row) -> None:
        text, at, pieces, comment = row.text, 0, [], ""
        if "**" in text and not self._quote and (text := _BOLD_DUNDER.sub(r"__\1__", text)) != row.text:
            self.repairs.append("restored underscores that Markdown took for bold")
        if not self.rows and (old := _OLD_PRINT.match(text)):
            text, self._is_old_print = f"{old[1]}({text[old.end() :]}", True
            pieces, at = [f"{old[1]}("], old.end(1) + 1
            self.repairs.append("rewrote Python 2's print")
        self._continued = False
        while True:
            if self._quote:
                end = _STRING_END[self._quote].match(text, at)
                if not end:
                    self._quote = self._quote if len(self._quote) == 3 or text.endswith("\\") else ""
                    break
                pieces.append(end[0])
                at, self._quote = end.end(), ""
            if not (token := _TOKEN.search(text, at)):
                break
            if token[0] == "#":
                text, comment = text[: token.start()], text[token.start() :]
                break
            pieces.append(text[at : token.start()])
            piece, at = self._read(token, text)
            pieces.append(piece)
        self.opens_block = text.rstrip().endswith(":")
        code = "".join(pieces) + text[at:]
        if self._is_old_print and not self.is_open:
            code = f"{code.rstrip()}){code[len(code.rstrip()) :]}"
        self.rows.append(Row(row.number, code + comment))

    def _read(self, token: re.Match[str], text: str) -> tuple[str, int]:
        mark, end = token[0], token.end()
        if mark in _STRING_END:
            self._quote = mark
        elif mark in "([{":
            self._depth += 1
        elif mark in ")]}":
            self._depth -= 1
        elif mark in _CURLY:
            closing = _CURLY_END[_CURLY[mark]].search(text, end)
            stop = closing.start() if closing else len(text)
            self.repairs.append("straightened curly quotes")
            return _CURLY[mark] + text[end:stop] + (_CURLY[mark] if closing else ""), stop + 1
        elif mark == "\\_":
            self.repairs.append("removed Markdown's escapes")
            return "_", end
        elif mark[0] == "\\":
            self._continued = True
            if mark != "\\":
                self.repairs.append("mended a line continuation")
            return "\\", end
        else:
            self.repairs.append("replaced invisible characters")
            return ("" if mark in "\u200b\u200c\u200d\ufeff" else " "), end
        return mark, end
