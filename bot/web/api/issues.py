"""Lists issues, and gives one with its evidence and its regression test."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Query

from bot.jobs.issue.results import issue_result
from bot.store import runs
from bot.store.dashboard import search
from bot.store.dashboard.search import Entry
from bot.suite.download import regression_test
from bot.web.api import shapes
from bot.web.api.shapes import Json
from bot.web.dependencies import AppContext, Looking, visible_issue
from bot.web.pages.inbox_query import SORTS, InboxQuery
from bot.web.pages.narrowing import scope_of

router = APIRouter(prefix="/issues")

_PAGE_SIZE = 50


@router.get("", response_model=shapes.IssueList, operation_id="list_issues")
def list_issues(context: AppContext, viewer: Looking, query: Annotated[InboxQuery, Query()]) -> Json:
    """A page of the issues that the inbox shows for the same parameters."""
    match = query.match(scope_of(viewer, query.repo), viewer.login, query.view)
    with context.database.reading() as session:
        page = search.page(
            session,
            match,
            SORTS[query.sort][1],
            _PAGE_SIZE,
            ascending=query.sort == "oldest",
            after=query.after,
            before=query.before,
        )
    # As text, since JavaScript would round so large a number.
    cursor = None if page.after is None else str(page.after)
    return Json({"issues": [_listed(entry) for entry in page.entries], "next": cursor})


def _listed(entry: Entry) -> dict[str, object]:
    card = entry.card
    known = vars(entry) | {"owners": card.filters["owner"], "failing": card.failing, "passing": card.passing}
    return {name: known[name] for name in shapes.ListedIssue.model_fields}


@router.get("/{owner}/{repo}/{number}", response_model=shapes.Issue, operation_id="get_issue")
def issue(owner: str, repo: str, number: int, context: AppContext, viewer: Looking) -> Json:
    """One issue, with its Plan, its verdict and its runs."""
    with context.database.reading() as session:
        row = visible_issue(session, viewer, owner, repo, number)
        return Json(issue_result(session, row) | {"body": row.body, "open": row.open, "runtime": row.runtime})


@router.get(
    "/{owner}/{repo}/{number}/regression-test", response_model=shapes.RegressionTest, operation_id="get_test"
)
def get_test(owner: str, repo: str, number: int, context: AppContext, viewer: Looking) -> Json:
    """The issue's regression test. It holds a stranger's code, and runs it in no sandbox."""
    with context.database.reading() as session:
        row = visible_issue(session, viewer, owner, repo, number)
        standing = runs.standing(session, row)
    verdict = runs.record_of(standing).verdict if standing else None
    test = regression_test(row.repository.full_name, row.number, verdict) if verdict else None
    if test is None:
        raise HTTPException(404, "This issue has no regression test.")
    return Json(vars(test))
