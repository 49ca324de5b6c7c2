"""Which issues of a backlog are swept."""

from dataclasses import dataclass
from datetime import UTC, date
from typing import Literal

from bot.github.shapes import IssueData

State = Literal["open", "closed", "all"]


@dataclass(frozen=True)
class Selection:
    labels: tuple[str, ...] = ()  # an issue has all of them
    state: State = "all"
    since: date | None = None  # the days on which it was filed, both included
    until: date | None = None
    limit: int | None = None  # the newest

    def takes(self, issue: IssueData) -> bool:
        filed = issue.created_at.astimezone(UTC).date()
        return (
            not issue.is_pull_request
            and self.state in {"all", issue.state}
            and (self.since or date.min) <= filed <= (self.until or date.max)
            and {name.casefold() for name in self.labels} <= {label.name.casefold() for label in issue.labels}
        )
