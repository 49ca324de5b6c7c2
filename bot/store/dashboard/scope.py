"""Which issues someone may see. Every query of the dashboard is bounded by one of these."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import ColumnElement, true

from bot.store.dashboard.terms import tag


def audience(repository_id: int, security: bool) -> str:
    return tag("security-of" if security else "ordinary-of", repository_id)


@dataclass(frozen=True)
class Scope:
    ordinary: frozenset[int] = frozenset()  # the repositories whose ordinary reports are in it
    security: frozenset[int] = frozenset()
    everything: bool = False
    names: Mapping[str, int] = field(default_factory=dict, compare=False)  # its repositories, in lower case

    def allows(self, repository_id: int, security: bool) -> bool:
        return self.everything or repository_id in (self.security if security else self.ordinary)

    def within(self, repository_id: int) -> "Scope":
        ordinary, security = (
            frozenset([repository_id] if self.allows(repository_id, kind) else []) for kind in (False, True)
        )
        return Scope(ordinary, security, names=self.names)

    def covers(self, table: Any) -> ColumnElement[bool]:
        """For a table that has the columns `repository_id` and `security`."""
        if self.everything:
            return true()
        covered: ColumnElement[bool] = (table.repository_id.in_(self.ordinary) & ~table.security) | (
            table.repository_id.in_(self.security) & table.security
        )
        return covered

    @property
    def audiences(self) -> list[str] | None:
        """The tags of which a listing must have one. None if any listing will do."""
        if self.everything:
            return None
        return [audience(one, False) for one in self.ordinary] + [
            audience(one, True) for one in self.security
        ]
