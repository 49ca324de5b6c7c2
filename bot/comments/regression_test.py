"""A regression test as the text of a file. All that came from the report is inside string literals."""

import re

from bot import resources
from bot.findings import RegressionTest

WARNING = """\
# WARNING: SCRIPT below is a stranger's code, cut down from an issue. Nobody has reviewed it.
# Read it before you run this file, which runs it with your rights and in no sandbox.
"""
FAULT_IS_THERE = "The fault is there: "  # how the file's assertion begins, unless it fails for another reason
_HEAD = '''\
"""A regression test made by Reprobot. Run it with pytest, or as a program."""

ISSUE = {issue}
CHECKED = {checked}

SCRIPT = """\\
{script}"""

CASE = {{
{case}}}

'''


def what_was_checked(test: RegressionTest) -> str:
    """One or two sentences of our own."""
    seen = f"Reprobot saw this test fail on {test.fails_on}"
    if test.passes_on:
        return f"{seen} and pass on {test.passes_on}."
    unseen = f"{seen}. No build without the fault is known, so it has not been seen to pass."
    return unseen + " It checks only that the output changes." * ("bad_output" in test.case)


def file_name(repository: str, number: int) -> str:
    """ASCII letters, digits and underscores, and .py."""
    name = re.sub(r"[^a-z0-9]+", "_", repository.rpartition("/")[2].lower())[:60]
    return f"test_{name}_{number}.py"


def file_text(test: RegressionTest, issue: str = "") -> str:
    case = dict(test.case)
    head = _HEAD.format(
        issue=ascii(issue),
        checked=ascii(what_was_checked(test)),
        script=_quoted(str(case.pop("script")).removesuffix("\n") + "\n"),
        case="".join(f"    {name!a}: {value!a},\n" for name, value in case.items()),
    )
    # A comment on GitHub could not hold `<!--` unchanged.
    return (
        WARNING
        + head.replace("<!--", r"\x3c!--")
        + (resources.TEMPLATES / "regression_test.py.txt").read_text()
    )


def _quoted(source: str) -> str:
    """Readable between triple quotes, with what could end them, or hide from a reader, escaped."""
    escaped = source.replace("\\", "\\\\").replace('"""', '\\"\\"\\"')
    return "".join(char if char.isprintable() or char == "\n" else ascii(char)[1:-1] for char in escaped)
