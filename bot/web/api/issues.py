"""Lists issues, and gives one with its evidence and its regression test."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Query

from bot.jobs.issue.results import issue_result
from bot.store.dashboard.search import Entry
from bot.web.api import shapes
from bot.web.api.shapes import Json
from bot.web.dependencies import AppContext, IssueInPath, Looking
from bot.web.pages.evidence import download_of, standing_verdict
from bot.web.pages.inbox_query import InboxQuery

router = APIRouter(prefix="/issues")

_PAGE_SIZE = 50


@router.get("", response_model=shapes.IssueList)
def list_issues(context: AppContext, viewer: Looking, query: Annotated[InboxQuery, Query()]) -> Json:
    """A page of the issues that the inbox shows for the same parameters."""
    match = query.match(viewer.scope_in(query.repo), viewer.login, query.view)
    with context.database.reading() as session:
        page = query.page(session, match, _PAGE_SIZE)
    # As text, since JavaScript would round so large a number.
    cursor = None if page.after is None else str(page.after)
    return Json({"issues": [_listed(entry) for entry in page.entries], "next": cursor})


def _listed(entry: Entry) -> dict[str, object]:
    card = entry.card
    known = vars(entry) | {"owners": card.filters["owner"], "failing": card.failing, "passing": card.passing}
    return {name: known[name] for name in shapes.ListedIssue.model_fields}


@router.get("/{owner}/{repo}/{number}", response_model=shapes.Issue)
def get_issue(context: AppContext, viewer: Looking, named: IssueInPath) -> Json:
    """One issue, with its Plan, its verdict and its runs."""
    row = named.seen_by(viewer)
    with context.database.reading() as session:
        return Json(issue_result(session, row) | {"body": row.body, "open": row.open, "runtime": row.runtime})


@router.get("/{owner}/{repo}/{number}/regression-test", response_model=shapes.RegressionTest)
def get_test(context: AppContext, viewer: Looking, named: IssueInPath) -> Json:
    """The issue's regression test. It holds a stranger's code, and runs it in no sandbox."""
    issue = named.seen_by(viewer)
    test = download_of(issue, standing_verdict(context, issue))
    if test is None:
        raise HTTPException(404, "This issue has no regression test.")
    return Json(vars(test))
