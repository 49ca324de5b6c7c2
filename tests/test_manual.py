"""The reference is what the code would generate, and the manual's links lead somewhere."""

import re
from itertools import pairwise
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from docgen.files import FOLDER, generated_files

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def blocks_of(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))


def links_in(page):
    tokens = (token for block in blocks_of(page) for token in block.children or ())
    return filter(None, (token.attrs.get("href") or token.attrs.get("src") for token in tokens))


def anchors_in(page):
    """As GitHub makes them from the headings."""
    headings = (text for opening, text in pairwise(blocks_of(page)) if opening.type == "heading_open")
    return {re.sub(r"[^\w -]", "", heading.content.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors_in(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_relative_links_and_anchors_resolve(page):
    assert [link for link in links_in(page) if "://" not in link and not leads_somewhere(page, link)] == []


def test_the_pages_that_messages_and_comments_name_exist():
    patterns = ("Dockerfile", "*.yml", "bot/**/*.py", "config/**/*.yml", "examples/*", "templates/*.*")
    texts = (file.read_text(encoding="utf-8") for pattern in patterns for file in ROOT.glob(pattern))
    named = {name for text in texts for name in re.findall(r"(?<![\w/])docs/[\w/-]+\.md", text)}
    assert named
    assert [name for name in named if not (ROOT / name).exists()] == []


def test_the_reference_and_the_schema_are_current():
    files = generated_files()
    assert set(FOLDER.iterdir()) <= set(files), "nothing generates these any more"
    for path, text in files.items():
        assert path.read_text(encoding="utf-8") == text, f"{path.name} is out of date: run script/reference"
