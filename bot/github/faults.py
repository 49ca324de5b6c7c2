"""GitHub's failures, sorted by what the caller should do about them."""

from collections.abc import Mapping
from datetime import UTC, datetime

from bot import clock
from bot.errors import ReprobotError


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


def fault_of(request: str, status: int, headers: Mapping[str, str], detail: str) -> GitHubFault:
    message = f"GitHub answered {status} to {request}: {detail}"
    exhausted = headers.get("x-ratelimit-remaining") == "0" and "x-ratelimit-reset" in headers
    wait = headers.get("retry-after", "")
    if status == 429 or (status == 403 and (wait or exhausted or "rate limit" in detail.lower())):
        if wait.isdigit():
            return RateLimited(message, clock.after(int(wait)))
        if exhausted:
            return RateLimited(message, datetime.fromtimestamp(int(headers["x-ratelimit-reset"]) + 1, UTC))
        return RateLimited(message, clock.after(60))
    if status in {404, 410}:
        return Missing(message, status)
    # PyGithub leaves a 307 unfollowed. The repository was renamed, and the next try finds its name.
    if status >= 500 or 300 <= status < 400:
        return Unavailable(message, status)
    return Refused(message, status)
