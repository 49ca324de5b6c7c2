"""A minimised crash as a test file that a maintainer can take into their own repository."""

import re
from dataclasses import dataclass

from bot.findings import Verdict
from bot.suite.regressions import regression_of

WARNING = """\
# WARNING: SCRIPT below is a stranger's code, cut down from an issue. Nobody has reviewed it.
# Read it before you run this file, which runs it with your rights and in no sandbox.
"""
_FILE = '''\
"""A regression test made by Reprobot. Run it with pytest, or as a program."""

import os
import subprocess
import sys
import unittest

ISSUE = {issue!r}
SEEN = {seen!r}
VARIABLES = {variables!r}
TRIALS = {trials}

SCRIPT = """\\
{script}"""

# A fix usually turns the crash into an exception. These mean that the script never came to its call.
NOT_REACHED = ("ImportError", "ModuleNotFoundError", "AttributeError", "NameError", "SyntaxError")


class RegressionTest(unittest.TestCase):
    def test_the_process_survives(self):
        for _ in range(TRIALS):
            done = subprocess.run(
                [sys.executable, "-c", SCRIPT],
                env={{**os.environ, **VARIABLES}},
                capture_output=True,
                errors="replace",
                timeout=600,
            )
            log = f"{{ISSUE}} ({{SEEN}}) ended with status {{done.returncode}}:\\n{{done.stderr[-4000:]}}"
            self.assertIn(done.returncode, (0, 1), log)
            last_line = done.stderr.strip().rpartition("\\n")[2]
            self.assertFalse(done.returncode and last_line.startswith(NOT_REACHED), log)


if __name__ == "__main__":
    unittest.main()
'''
_TRIALS_IF_FLAKY = 10


@dataclass(frozen=True)
class Download:
    filename: str  # ASCII letters, digits and underscores, and .py
    text: str


def regression_test(repository: str, number: int, verdict: Verdict) -> Download | None:
    """None unless the verdict has a minimised crash. All that came from the report is inside string literals."""
    regression = regression_of(f"{repository}#{number}", verdict, issue_is_open=True)
    if regression is None:
        return None
    crash = regression.crash
    where = f" in {crash.signature}" if crash.signature else ""
    text = _FILE.format(
        issue=regression.issue,
        seen=f"{crash.outcome}{where} on {crash.version}, {crash.device.upper()}",
        variables=crash.settings,
        trials=_TRIALS_IF_FLAKY if crash.hits < crash.attempts or crash.memory_corruption else 1,
        script=_quoted(regression.source.removesuffix("\n") + "\n"),
    )
    name = re.sub(r"[^a-z0-9]+", "_", repository.rpartition("/")[2].lower())[:60]
    return Download(f"test_{name}_{number}.py", WARNING + text)


def _quoted(source: str) -> str:
    """Readable between triple quotes, with what could end them, or hide from a reader, escaped."""
    escaped = source.replace("\\", "\\\\").replace('"""', '\\"\\"\\"')
    return "".join(char if char.isprintable() or char == "\n" else ascii(char)[1:-1] for char in escaped)
