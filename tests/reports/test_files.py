import json

import pytest

from bot.cli._files import read_issue_file
from bot.errors import InputError

ISSUE = {"number": 7, "title": "Dies", "body": "Text", "user": {"login": "ann"}, "labels": [{"name": "bug"}]}


@pytest.fixture
def saved(tmp_path):
    def saved(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_issue_file(tmp_path / name)

    return saved


@pytest.mark.parametrize("text", ["# Dies\n\nText\n", "\ufeff\r\n# Dies \r\n\r\nText\r\n", "#\xa0Dies\nText"])
def test_markdown(saved, text):
    issue = saved("a.MD", text)
    assert (issue.title, issue.body, issue.is_script) == ("Dies", "Text", False)


@pytest.mark.parametrize(
    "data", [ISSUE, {"action": "opened", "issue": ISSUE}, {**ISSUE, "user": None, "author": {"login": "ann"}}]
)
@pytest.mark.parametrize("name", ["a.json", "event"])
def test_json(saved, data, name):
    issue = saved(name, json.dumps(data))
    assert (issue.number, issue.title, issue.body, issue.author, issue.labels) == (
        7,
        "Dies",
        "Text",
        "ann",
        ("bug",),
    )


@pytest.mark.parametrize(
    ("name", "text"), [("a.py", "# A comment\nf()"), ("a.cc", "int x;"), ("crash", "import os")]
)
def test_scripts(saved, name, text):
    issue = saved(name, text)
    assert (issue.is_script, issue.body) == (True, text)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.md", " \n", "is empty"),
        ("a.md", "### Issue type\n", "'# title' on its first line"),
        ("a.md", "# Größe".encode("cp1252"), "not UTF-8"),
        ("a.md", "# Dies\n" + "x" * 300_000, "limit is 262,144"),
        ("a.json", '{"title": }', "a.json:1:11: not valid JSON"),
        ("a.json", "{}\n{}", "sweep"),
        ("a.json", "[]", "holds a list"),
        ("a.json", "[" * 100_000, "nested too deeply"),
        ("a.json", "1" * 10_000, "number that is too long"),
        ("a.json", '{"title": "x"}', "has no 'body'"),
        ("a.json", json.dumps({**ISSUE, "body": 3}), "should be text"),
        ("a.json", json.dumps({**ISSUE, "number": "seven"}), "whole number"),
        ("a.json", json.dumps({**ISSUE, "labels": [3]}), "a label"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_files_name_their_fault(saved, name, content, cause):
    with pytest.raises(InputError, match=cause):
        saved(name, content)


def test_a_missing_file(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        read_issue_file(tmp_path / "none.md")
