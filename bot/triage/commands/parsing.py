"""Finds slash commands in a comment. Those in quotes, lists, code or HTML are not commands."""

import re
from collections.abc import Iterator
from functools import lru_cache

from markdown_it import MarkdownIt
from markdown_it.token import Token

NAMES = (
    "repro",
    "expect",
    "adopt",
    "withdraw",
    "test",
    "retriage",
    "assign",
    "unassign",
    "label",
    "duplicate",
    "close",
    "transfer",
    "quiet",
    "help",
)
MAX_COMMANDS = 10  # in one comment

_COMMAND = re.compile(r"^ {0,3}/([a-z][a-z-]{1,30})(?:[ \t]+(.*))?$", re.IGNORECASE | re.MULTILINE)
_QUOTING_TAG = re.compile(r"<(/?)(?:blockquote|code|pre|kbd|samp|tt|q)[\s>]", re.IGNORECASE)
_LONGEST_ARGUMENT = 500
_LONGEST_PARAGRAPH = 5000  # inline Markdown is not linear, and nobody buries a command in a longer one

_BLOCKS = MarkdownIt("commonmark").disable("inline")
_INLINE = MarkdownIt("zero", {"html": True}).enable(["backticks", "newline", "html_inline"])


def find_commands(body: str) -> tuple[tuple[str, str], ...]:
    """Each command's name and the rest of its line."""
    return tuple(command for command in _any_commands(body) if command[0] in NAMES)[:MAX_COMMANDS]


def find_unknown_commands(body: str) -> list[str]:
    return [name for name, _ in _any_commands(body) if name not in NAMES]


def script_under_repro(body: str) -> str | None:
    """The text of the fenced block that directly follows the paragraph with `/repro`."""
    blocks = _BLOCKS.parse(_tidied(body))
    for paragraph, fence in zip(blocks, blocks[2:], strict=False):
        follows = fence.type == "fence" and fence.level == 0 and paragraph.type == "inline"
        if follows and any(name == "repro" for name, _ in find_commands(paragraph.content)):
            return fence.content if fence.content.strip() else None
    return None


def _tidied(body: str) -> str:
    return body.removeprefix("\ufeff").replace("\r\n", "\n").replace("\xa0", " ")


def _any_commands(body: str) -> tuple[tuple[str, str], ...]:
    text = _tidied(body)
    return _parse(text) if _COMMAND.search(text) else ()


@lru_cache(maxsize=256)  # every triage asks about each comment, from several rules
def _parse(text: str) -> tuple[tuple[str, str], ...]:
    found = (_COMMAND.match(line) for line in _plain_lines(text))
    commands = [(match[1].lower(), (match[2] or "").strip()[:_LONGEST_ARGUMENT]) for match in found if match]
    return tuple(dict.fromkeys(commands))


def _plain_lines(text: str) -> Iterator[str]:
    quoted = 0
    blocks = _BLOCKS.parse(text)
    for index, block in enumerate(blocks):
        if block.type == "html_block":
            quoted = _depth(quoted, block)
        elif block.type == "inline" and block.level == 1 and blocks[index - 1].type == "paragraph_open":
            if len(block.content) > _LONGEST_PARAGRAPH:
                continue
            line = "\0" if quoted else ""
            for token in _INLINE.parseInline(block.content)[0].children or ():
                if token.type in {"softbreak", "hardbreak"}:
                    yield line
                    line = "\0" if quoted else ""
                elif token.type == "text":
                    line += token.content
                elif token.type == "code_inline":
                    line += f"`{token.content}`"
                else:
                    quoted = _depth(quoted, token)
                    # In a statement such as `assert a<b or c>d` it only looks like a tag.
                    line = line + token.content if line.lower().startswith("/expect") else line or "\0"
            yield line


def _depth(depth: int, html: Token) -> int:
    for closing in _QUOTING_TAG.findall(html.content):
        depth = max(0, depth - 1) if closing else depth + 1
    return depth
