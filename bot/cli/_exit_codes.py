"""The exit codes of the commands that judge a build. They are those that `git bisect run` reads."""

from collections.abc import Iterator
from contextlib import contextmanager

from bot.errors import ReprobotError

FAILS, NOT_JUDGED = 1, 125
OF_VERDICT = {"reproduced": FAILS, "fixed": 0, "not-reproduced": 0, "cannot-run": NOT_JUDGED}


@contextmanager
def our_faults_are_not_judged(*others: type[ReprobotError]) -> Iterator[None]:
    """Gives `NOT_JUDGED` for a fault of GitHub, the index or the sandbox, and for `others`: 1 means the bug."""
    try:
        yield
    except ReprobotError as error:
        if error.exit_code == FAILS or isinstance(error, others):
            error.exit_code = NOT_JUDGED
        raise
