"""A verdict's regression test as a file that a maintainer can take into their own repository."""

from dataclasses import dataclass

from bot.comments.regression_test import file_name, file_text, what_was_checked
from bot.findings import Verdict


@dataclass(frozen=True)
class Download:
    filename: str  # ASCII letters, digits and underscores, and .py
    text: str
    checked: str = ""  # on which builds Reprobot ran it, in our own words


def regression_test(repository: str, number: int, verdict: Verdict) -> Download | None:
    """None unless the verdict has a test that Reprobot has run."""
    if verdict.test is None:
        return None
    text = file_text(verdict.test, f"{repository}#{number}")
    return Download(file_name(repository, number), text, what_was_checked(verdict.test))
