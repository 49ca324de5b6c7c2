"""What one action would do to each of many issues: the order that it gets, or why it is left out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from bot.comments.closing import duplicate_note, fixed_note
from bot.errors import InputError
from bot.jobs.context import Context
from bot.store import issues, orders
from bot.store.tables import IssueRow
from bot.triage.commands import closing
from bot.triage.commands.requests import MAINTAINER
from bot.triage.plan import Plan
from bot.triage.results import digest
from bot.web.pages.evidence import standing_verdict
from bot.web.pages.order_forms import FORMS, Filled
from bot.web.viewer import Viewer

ActionName = Literal["close", "close-duplicate", "duplicate", "label", "assign", "rerun"]
TITLES: dict[ActionName, str] = {
    "close": "Close as fixed",
    "close-duplicate": "Close as duplicates",
    "duplicate": "Mark as duplicates",
    "label": "Label",
    "assign": "Assign",
    "rerun": "Rerun",
}


class Choice(BaseModel, str_strip_whitespace=True):
    action: ActionName = "close"
    value: Annotated[str, Field(max_length=300)] = ""
    unreleased: bool = False  # whether to close what is fixed only in the nightly too


@dataclass(frozen=True)
class Step:
    issue: IssueRow
    words: str  # what is done, or why nothing is
    order: str | None = None
    comment: str | None = None
    writes: int = 0

    @property
    def stamp(self) -> str:
        """Names the issue and all that the preview shows for it, so that nothing else can be carried out."""
        return f"{self.issue.id}:{digest(self.order, self.comment)}"


class Planner:
    def __init__(self, context: Context, viewer: Viewer, choice: Choice) -> None:
        self._context, self._viewer, self._choice = context, viewer, choice
        self._assignments: dict[int, str | InputError] = {}  # by repository, since each costs requests

    def steps(self, selected: Sequence[IssueRow]) -> list[Step]:
        if "duplicate" in self._choice.action and len({issue.repository_id for issue in selected}) > 1:
            return [Step(issue, "Duplicates must all be of one repository.") for issue in selected]
        return list(map(self._step, selected))

    def _step(self, issue: IssueRow) -> Step:
        planners: dict[ActionName, Callable[[IssueRow], Step]] = {
            "close": self._close,
            "close-duplicate": self._close_duplicate,
            "duplicate": self._mark_duplicate,
            "label": self._label,
            "assign": self._assign,
            "rerun": self._rerun,
        }
        if not self._viewer.has(MAINTAINER, issue.repository_id):
            return Step(issue, f"That needs the {MAINTAINER} role in this repository.")
        try:
            step = planners[self._choice.action](issue)
        except InputError as error:
            return Step(issue, str(error))
        with self._context.database.reading() as session:
            is_repeat = any(order.text == step.order for order in orders.open_orders(session, issue.id))
        return Step(issue, "That has been asked for already.") if is_repeat else step

    def _order(self, form: str, issue: IssueRow) -> str:
        filled = Filled.model_validate({"action": form, "value": self._choice.value})
        return FORMS[form].text(self._context, issue, filled)

    def _close(self, issue: IssueRow) -> Step:
        _require_closable(issue)
        verdict, plan = standing_verdict(self._context, issue), Plan.from_json(issue.plan or {})
        if clause := closing.why_not_fixed(verdict, is_outdated=plan.verdict_outdated):
            raise _left_open(clause)
        assert verdict and verdict.fixing_run
        if verdict.fixed_in != "release" and not self._choice.unreleased:
            raise _left_open("it is fixed only in the nightly")
        version = verdict.fixing_run.version
        note = fixed_note(verdict, self._viewer.name, private=issue.security)
        return Step(issue, f"Close as completed: fixed in {version}", f"/close fixed {version}", note, 2)

    def _original(self, issue: IssueRow) -> int:
        return int(self._order("duplicate", issue).rpartition("#")[2])

    def _close_duplicate(self, issue: IssueRow) -> Step:
        _require_closable(issue)
        number = self._original(issue)
        with self._context.database.reading() as session:
            original = issues.by_number(session, issue.repository_id, number)
            alike = issues.earlier_with_signature(session, issue, issue.signature) if issue.signature else ()
        if original is None or original.is_pull_request:
            raise _left_open(f"Reprobot knows no issue #{number} in this repository")
        note = duplicate_note(number, self._viewer.name, same_crash=number in alike and not issue.security)
        return Step(issue, f"Close as a duplicate of #{number}", f"/close duplicate #{number}", note, 2)

    def _mark_duplicate(self, issue: IssueRow) -> Step:
        number = self._original(issue)
        if (issue.plan or {}).get("duplicate_of") == number:
            raise InputError("It is marked so already.")
        words = f"Label it as a duplicate of #{number}, and leave it open"
        return Step(issue, words, f"/duplicate #{number}", f"Duplicate of #{number}", 2)

    def _label(self, issue: IssueRow) -> Step:
        order = self._order("label", issue)
        removes = self._choice.value.startswith("-")
        label = order.removeprefix("/label -" if removes else "/label ")
        if removes != (label in issue.labels):
            raise InputError("It does not have that label." if removes else "It has that label already.")
        return Step(issue, f"{'Remove' if removes else 'Add'} the label {label}", order, writes=1)

    def _assign(self, issue: IssueRow) -> Step:
        if issue.repository_id not in self._assignments:
            try:
                self._assignments[issue.repository_id] = self._order("assign", issue)
            except InputError as error:
                self._assignments[issue.repository_id] = error
        order = self._assignments[issue.repository_id]
        if isinstance(order, InputError):
            raise order
        login = order.partition("@")[2]
        if login.lower() in map(str.lower, issue.assignees):
            raise InputError("They are assigned already.")
        return Step(issue, f"Assign {login}, in place of anyone whom Reprobot chose", order, writes=2)

    def _rerun(self, issue: IssueRow) -> Step:
        versions = self._choice.value or "the usual versions"
        return Step(issue, f"Run its script on {versions}", self._order("rerun", issue), writes=1)


def _require_closable(issue: IssueRow) -> None:
    if clause := closing.obstacle(
        is_pull_request=issue.is_pull_request, is_open=issue.open, is_locked=issue.locked
    ):
        raise _left_open(clause)


def _left_open(clause: str) -> InputError:
    return InputError(f"{clause[0].upper()}{clause[1:]}.")
