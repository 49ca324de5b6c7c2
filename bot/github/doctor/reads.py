"""Makes each kind of read that Reprobot needs, once."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice

from bot.checkup import Check
from bot.config.load import load_with_source
from bot.config.schema import CONFIG_PATH
from bot.errors import InputError
from bot.github.client import PAGE_SIZE
from bot.github.faults import Missing, Refused
from bot.github.repository import RepositoryReader, read_role
from bot.github.shapes import IssueData, login_of
from bot.github.thread import read_thread
from bot.reports.libraries import packaged_name
from bot.settings import Settings

_LOW_QUOTA = 0.1


class _Note(Exception):
    """A read worked, or had nothing to be tried on, and the operator should know more."""


def check(reader: RepositoryReader, settings: Settings) -> Iterator[Check]:
    reads = _Reads(reader, settings)
    needs: list[tuple[Callable[[], str], str]] = [
        (reads.config, "`contents: read`"),
        (reads.files, "`contents: read` and `issues: read`"),
        (reads.commits, "`contents: read`"),
        (reads.issues, "`issues: read`"),
        (reads.pulls, "`pull_requests: read` and `issues: read`"),
        (reads.assignees, "`issues: read`"),
        (
            reads.roles,
            "`metadata: read`, and push access for a person's token. Until then nobody is a maintainer",
        ),
        (reads.quota, ""),
    ]
    for read, need in needs:
        try:
            yield Check(read.__name__, "ok", read())
        except _Note as note:
            yield Check(read.__name__, "note", str(note))
        except Refused as refusal:
            yield Check(read.__name__, "failed", f"{str(refusal).rstrip('.')}. This needs {need}.")
        except InputError as error:
            yield Check(read.__name__, "failed", f"{error} `reprobot check-config` checks a mended file.")


class _Reads:
    """Each method says what it found."""

    def __init__(self, reader: RepositoryReader, settings: Settings) -> None:
        self._reader, self._client, self._settings = reader, reader.client, settings

    @cached_property
    def _newest(self) -> list[IssueData]:
        listed = self._client.pages(f"{self._reader.path}/issues", state="all")
        return [IssueData.model_validate(one) for one in islice(listed, PAGE_SIZE)]

    @cached_property
    def _assignable(self) -> list[str]:
        return [one["login"] for one in self._client.get(f"{self._reader.path}/assignees")]

    def config(self) -> str:
        text = self._reader.text(CONFIG_PATH)
        if text is None:
            raise _Note(f"There is no {CONFIG_PATH}, so the defaults hold. `reprobot init` writes one.")
        loaded = load_with_source(text, CONFIG_PATH, self._settings.runtimes)
        if loaded.ignored:
            raise _Note(" ".join(loaded.ignored))
        if not loaded.names_runtime:
            found = packaged_name(self._reader.text)
            raise _Note(f"{CONFIG_PATH} names no runtime, and the packaging files name {found or 'none'}.")
        return f"{CONFIG_PATH} loads, for the runtime {loaded.config.runtime}."

    def files(self) -> str:
        files = self._reader.read_files()
        codeowners = "no" if files.codeowners is None else "yes"
        reporting = {True: "on", False: "off", None: "unknown"}[files.private_reporting]
        return (
            f"Labels: {len(files.labels or ())}. Issue forms: {len(files.forms)}. CODEOWNERS: {codeowners}."
            f" Private vulnerability reporting: {reporting}."
        )

    def commits(self) -> str:
        try:
            self._client.get(f"{self._reader.path}/commits", per_page=1)
        except Refused as refusal:
            if refusal.status != 409:
                raise
            raise _Note("The repository has no commit yet.") from None
        return "Listed the newest."

    def issues(self) -> str:
        return f"Read #{self._read_one('issue', is_pull_request=False)} with its comments and history."

    def pulls(self) -> str:
        number = self._read_one("pull request", is_pull_request=True)
        self._client.get(f"{self._reader.path}/pulls/{number}/commits", per_page=1)
        return f"Read #{number} with its files and commits."

    def _read_one(self, kind: str, *, is_pull_request: bool) -> int:
        """Prefers one with a few comments, so that they are read too, and cheaply."""
        found = [one for one in self._newest if one.is_pull_request == is_pull_request]
        if not found:
            raise _Note(f"Not tried: there is no {kind} among the newest {PAGE_SIZE}.")
        number = min(found, key=lambda one: (not one.comments, one.comments or 0)).number
        if read_thread(self._reader, number, "") is None:
            raise Missing(f"#{number} is listed, and cannot be read")
        return number

    def assignees(self) -> str:
        if not self._assignable:
            raise _Note("Nobody can be assigned. Give the config's assignees access to the repository.")
        login = self._assignable[0]
        return f"{login}, for one, can be assigned, and has {self._reader.open_count(login)} open."

    def roles(self) -> str:
        for login in (self._assignable or [login_of(one.user) for one in self._newest])[:3]:
            with suppress(Missing):  # a bot, or a deleted account
                return f"{login} has the role {read_role(self._client, self._reader.data.full_name, login)}."
        raise _Note("Not tried: nobody was found to ask about.")

    def quota(self) -> str:
        if (quota := self._client.quota) is None:
            return "This GitHub states no limit."
        left = f"{quota.remaining:,} of {quota.limit:,} requests are left until {quota.resets_at:%H:%M} UTC."
        if quota.remaining < quota.limit * _LOW_QUOTA:
            raise _Note(f"{left} Work waits when they run out, so do not share these credentials.")
        return left
