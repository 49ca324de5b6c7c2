"""Links the commits that lie between two builds, by asking each build for its own."""

import re
from collections.abc import Callable

from bot.builds.index import Build
from bot.repro.observers import Observers
from bot.trials.trial import Trial

_COMMIT = re.compile(r"(?:\b|(?<=-g))[0-9a-f]{7,40}\b")


def comparison(observers: Observers, before: Build, after: Build, note: Callable[[str], None]) -> str | None:
    """Gives the address of a comparison, if the profile has one."""
    history = observers.reading.profile.running.history
    if not (history.commit and history.compare):
        return None
    old, new = (_commit_in(observers.ask(build, history.commit)) for build in (before, after))
    if not (old and new):
        return None
    if history.nightly_commit and (before.nightly or after.nightly):
        first, last = (history.nightly_commit.replace("{commit}", commit) for commit in (old, new))
        note(f"The range is from {first} to {last}. A nightly's commit names the real one in its message.")
        return None
    return history.compare.replace("{before}", old).replace("{after}", new)


def _commit_in(answer: Trial | None) -> str:
    last_line = answer.output.strip().rpartition("\n")[2] if answer and answer.outcome == "ok" else ""
    return "".join(_COMMIT.findall(last_line)[-1:])
