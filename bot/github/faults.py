"""GitHub's failures, sorted by what the caller should do about them."""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta

from bot import clock
from bot.errors import ReprobotError

_FIRST_WAIT, _LONGEST_WAIT = timedelta(minutes=1), timedelta(hours=1)


class GitHubFault(ReprobotError):
    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class Unavailable(GitHubFault):
    """Worth another try. A write that ends this way may have happened."""


class Refused(GitHubFault):
    """GitHub understood and did not do it."""


class Missing(Refused):
    """Not there, or not for us to see."""


class AccessLost(Refused):
    """The App was uninstalled or suspended, or the repository is gone."""


class RateLimited(GitHubFault):
    def __init__(self, message: str, until: datetime) -> None:
        super().__init__(message)
        self.until = until


class Backoff:
    """The wait after a limit that names no time. It doubles while each limit comes soon after the last has ended."""

    def __init__(self) -> None:
        self._wait, self._end = _FIRST_WAIT, datetime.min.replace(tzinfo=UTC)

    def next_end(self) -> datetime:
        now = clock.now()
        if now >= self._end:  # or else it is the same limit, met by another thread
            self._wait = min(2 * self._wait, _LONGEST_WAIT) if now - self._end < self._wait else _FIRST_WAIT
            self._end = now + self._wait
        return self._end


def fault_of(
    request: str, status: int, headers: Mapping[str, str], detail: str, backoff: Backoff
) -> GitHubFault:
    message = f"GitHub answered {status} to {request}: {detail}"
    exhausted = headers.get("x-ratelimit-remaining") == "0" and "x-ratelimit-reset" in headers
    wait = headers.get("retry-after", "")
    is_secondary = "rate limit" in detail.lower() or "submitted too quickly" in detail
    if status == 429 or (status == 403 and (wait or exhausted)) or (status in {403, 422} and is_secondary):
        if wait.isdigit():
            return RateLimited(message, clock.after(int(wait)))
        if exhausted:
            return RateLimited(message, datetime.fromtimestamp(int(headers["x-ratelimit-reset"]) + 1, UTC))
        return RateLimited(message, backoff.next_end())
    if status in {404, 410}:
        return Missing(message, status)
    # A write is redirected if its repository was renamed or its issue moved, which the next try finds.
    if status >= 500 or 300 <= status < 400:
        return Unavailable(message, status)
    return Refused(message, status)
