"""Strangers' Markdown and code as HTML that runs nothing and loads nothing."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from html import unescape
from typing import Any

import nh3
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape

LONGEST_MARKDOWN = 65_536  # what GitHub's editor takes; a longer text is shown as it was typed

_TYPED_TAGS = "details|summary|br|p|b|i|em|strong|code|pre|kbd|sub|sup|blockquote|ul|ol|li|table|tr|th|td"
_TYPED = re.compile(
    rf"(?P<comment><!--[^<>]*-->)|(?P<kept></?(?:{_TYPED_TAGS})(?: open| ?/)?>)"
    r'|<img [^<>]{0,500}?src="(?P<image>https?://[^"<>]+)"[^<>]*>|<',
    re.IGNORECASE,
)
_CLEANER = nh3.Cleaner(
    tags={*_TYPED_TAGS.split("|"), "a", "hr", "s", "thead", "tbody", "h3", "h4", "dl", "dt", "dd"},
    attributes={"a": {"href"}, "ol": {"start"}, "details": {"open"}},
    url_schemes={"http", "https"},
    attribute_filter=lambda tag, name, value: value if name != "href" else web_address(value),
    link_rel="noopener noreferrer nofollow",
)
_CODE = re.compile(
    r"(?P<comment>#.*)|(?P<string>\"[^\"\n]{0,500}\"|'[^'\n]{0,500}')|\b(?P<number>\d[\w.]*)"
    r"|\b(?P<keyword>and|as|break|class|def|del|elif|else|except|finally|for|from|if|import|in|is|lambda|not|or"
    r"|pass|raise|return|try|while|with|yield|None|True|False)\b"
)
# An issue form's questions would otherwise push the report itself out of sight.
_UNANSWERED = re.compile(r"<h3>[^<]*</h3>\n<p><em>No response</em></p>\n(?=<h3>|\Z)")
_SHORT_ANSWER = re.compile(r"<h3>([^<]*)</h3>\n<p>([^<]{1,60})</p>\n(?=<h3>|\Z)")
_TOKEN = re.compile(r"-?[\w.]+|\s+|.")
_TERMINAL_STYLE = re.compile(r"\x1b\[[0-9;]{0,20}[A-Za-z]")


def web_address(url: str) -> str | None:
    """Neither a script's address nor one that would lead within the dashboard."""
    return url if url.lower().startswith(("https://", "http://")) else None


def _link_to_image(url: str, description: str = "") -> str:
    return f'''<a href="{escape(url)}">Image{description and ": "}{escape(description)}</a>'''


def _typed_html(_: Any, tokens: Sequence[Token], index: int, *__: Any) -> str:
    """Tags that are not ours stay visible, as `<module>` in a traceback should."""

    def replace(found: re.Match[str]) -> str:
        if found["image"]:
            return _link_to_image(unescape(found["image"]))
        return "" if found["comment"] else found["kept"] or "&lt;"

    return _TYPED.sub(replace, tokens[index].content)


def _image(_: Any, tokens: Sequence[Token], index: int, *__: Any) -> str:
    return _link_to_image(str(tokens[index].attrs["src"]), tokens[index].content)


_MARKDOWN = MarkdownIt("commonmark", {"breaks": True}).enable(["table", "strikethrough"])
_MARKDOWN.add_render_rule("html_block", _typed_html)
_MARKDOWN.add_render_rule("html_inline", _typed_html)
_MARKDOWN.add_render_rule("image", _image)


@lru_cache(maxsize=64)
def markdown(text: str) -> Markup:
    if len(text) > LONGEST_MARKDOWN:
        return Markup("<pre>{}</pre>").format(text)
    tokens = _MARKDOWN.parse(text.encode(errors="replace").decode())
    for token in tokens:
        if token.type.startswith("heading"):  # below the page's own
            token.tag = "h3" if token.tag <= "h3" else "h4"
    html = _MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {})
    return Markup(
        _CLEANER.clean(_SHORT_ANSWER.sub(r"<dl><dt>\1</dt><dd>\2</dd></dl>", _UNANSWERED.sub("", html)))
    )


def highlighted(line: str) -> Markup:
    parts, end = [], 0
    for found in _CODE.finditer(line):
        token = Markup('<span class="{}">{}</span>').format(found.lastgroup, found[0])
        parts += [escape(line[end : found.start()]), token]
        end = found.end()
    return Markup().join([*parts, escape(line[end:])])


def without_colours(output: str) -> str:
    return _TERMINAL_STYLE.sub("", output)


def with_code(sentence: str) -> Markup:
    """One of our own sentences, whose only markup is backticks."""
    parts = sentence.split("`")
    return Markup().join(
        Markup("<code>{}</code>").format(part) if at % 2 else part for at, part in enumerate(parts)
    )


def marked_against(line: str, other: str | None) -> Markup:
    """The line, with the words and numbers marked that `other` does not have in their place."""
    ours, theirs = (_TOKEN.findall(without_colours(text or "")) for text in (line, other))
    same = {
        start + at
        for start, _, size in SequenceMatcher(None, ours, theirs).get_matching_blocks()
        for at in range(size)
    }
    return Markup().join(
        token if at in same or token.isspace() or other is None else Markup("<mark>{}</mark>").format(token)
        for at, token in enumerate(ours)
    )
